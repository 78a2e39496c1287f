package table

import (
	"fmt"
	"slices"
	"sync"

	"github.com/baum-pipelines/baum/plugins/data"
)

// An assembly puts the pieces of one column together.
type assembly struct {
	*data.Column
	loose      bool
	mutex      sync.Mutex
	dictionary data.Dictionary
}

func (t *table) assemble(field Field, numbers bool) (*assembly, sink) {
	whole := field.Type
	if numbers {
		whole = data.Type{}
	}
	a := &assembly{Column: data.NewColumn(field.Name, whole, t.records), loose: field.Loose && !numbers}
	return a, sink{field: field, numbers: numbers, store: a.store}
}

func (a *assembly) store(p part, piece *data.Column) error {
	switch a.Kind {
	case data.Number:
		numbers, err := Numbers(piece)
		copy(a.Numbers[p.first:], numbers)
		if err != nil {
			return fmt.Errorf("%s, column %q: %w", p.name, a.Name, err)
		}
	case data.Text:
		codes, symbols := piece.Integers, piece.Symbols
		if piece.Kind != data.Text {
			codes, symbols = spell(piece)
		}
		a.mutex.Lock()
		recoded := make([]int64, len(symbols))
		for i, symbol := range symbols {
			recoded[i] = a.dictionary.Code(symbol)
		}
		a.mutex.Unlock()
		for i, code := range codes {
			a.Integers[p.first+i] = code
			if code != data.Null {
				a.Integers[p.first+i] = recoded[code]
			}
		}
	default:
		copy(a.Integers[p.first:], piece.Integers)
	}
	return nil
}

func spell(c *data.Column) (codes []int64, symbols []string) {
	var dictionary data.Dictionary
	codes = slices.Repeat([]int64{data.Null}, c.Len())
	for i := range codes {
		if !c.IsNull(i) {
			codes[i] = dictionary.Code(c.Text(i))
		}
	}
	return codes, dictionary.Symbols
}

// text returns the column as it was read. The pieces came in any order, and digests cover the codes, so it numbers the
// symbols again in the order of the records.
func (a *assembly) text() *data.Column {
	if a.Kind != data.Text {
		return a.Column
	}
	recoded := slices.Repeat([]int64{data.Null}, len(a.dictionary.Symbols))
	for i, code := range a.Integers {
		if code == data.Null {
			continue
		}
		if recoded[code] == data.Null {
			recoded[code] = int64(len(a.Symbols))
			a.Symbols = append(a.Symbols, a.dictionary.Symbols[code])
		}
		a.Integers[i] = recoded[code]
	}
	return a.Column
}

// finish returns the column with the type that its cells have.
func (a *assembly) finish() *data.Column {
	if a.loose && a.Kind == data.Text {
		return Infer(a.text())
	}
	return a.text()
}
