package table

import (
	"context"
	"fmt"
	"math"
	"math/big"
	"slices"
	"strconv"
	"sync"

	"github.com/x448/float16"

	"github.com/baum-pipelines/baum/plugins"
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
	if numbers {
		field.Type = data.Type{}
	}
	a := &assembly{Column: data.NewColumn(field.Name, field.Type, t.records), loose: field.Loose && !numbers}
	return a, sink{field: field, numbers: numbers, store: a.store}
}

func (a *assembly) store(p part, piece *data.Column) error {
	if piece == nil {
		piece = constantColumn("", p.Rows)
	}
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

func (a *assembly) finish() *data.Column {
	a.Symbols = a.dictionary.Symbols
	if a.loose && a.Kind == data.Text {
		return Infer(a.Column)
	}
	return a.Column
}

// columns reads some carried columns.
func (t *table) columns(ctx context.Context, names []string) ([]*data.Column, error) {
	var assemblies []*assembly
	var batches []batch
	all := t.names()
	for _, name := range names {
		a, s := t.assemble(t.fields[slices.Index(all, name)], false)
		s.optional = true
		assemblies, batches = append(assemblies, a), append(batches, batch{sinks: []sink{s}})
	}
	if err := t.read(ctx, batches); err != nil {
		return nil, err
	}
	columns := make([]*data.Column, len(names))
	for i, a := range assemblies {
		columns[i] = a.finish()
	}
	return columns, nil
}

// Numbers returns a column's cells as numbers. Times count in seconds.
func Numbers(c *data.Column) ([]float64, error) {
	if c.Kind == data.Number {
		return c.Numbers, nil
	}
	numbers, spelt := make([]float64, c.Len()), make([]float64, len(c.Symbols))
	for i, symbol := range c.Symbols {
		var err error
		if spelt[i], err = strconv.ParseFloat(symbol, 64); err != nil {
			return nil, fmt.Errorf("%q is not a number", symbol)
		}
	}
	for i, v := range c.Integers {
		numbers[i] = float64(v)
		if c.Kind == data.Integer && v != data.Null {
			continue
		}
		switch numbers[i] = c.Number(i); {
		case c.Kind == data.Text && !c.IsNull(i):
			numbers[i] = spelt[c.Integers[i]]
		case c.Kind == data.Time:
			numbers[i] *= c.Tick.Seconds()
		}
	}
	return numbers, nil
}

// Lists pads a list column's empty cells with missing values, given each cell's length.
func Lists(values []float64, lengths []int) ([]float64, error) {
	width := max(1, slices.Max(lengths))
	if len(values) == width*len(lengths) {
		return values, nil
	}
	padded, gap := make([]float64, 0, width*len(lengths)), slices.Repeat([]float64{math.NaN()}, width)
	for row, length := range lengths {
		switch cell := values[:length]; {
		case length == width:
			padded = append(padded, cell...)
		case length == 0 || length == 1 && math.IsNaN(cell[0]):
			padded = append(padded, gap...)
		default:
			return nil, fmt.Errorf("a list has %d values where others have %d (row %d of its part); a list column must be vectors of one length", length, width, row+1)
		}
		values = values[length:]
	}
	return padded, nil
}

// Bit is a truth as a column holds it.
func Bit(truth bool) int64 {
	if truth {
		return 1
	}
	return 0
}

// Decimal returns the number nearest to unscaled / 10^scale.
func Decimal(unscaled *big.Int, scale int) float64 {
	if unscaled.BitLen() <= 53 && scale >= 0 && scale <= 22 { // Both are exact, so the quotient is rounded once.
		return float64(unscaled.Int64()) / math.Pow10(scale)
	}
	number, _ := strconv.ParseFloat(fmt.Sprintf("%de%d", unscaled, -scale), 64)
	return number
}

// Half widens a 16-bit float. Arrow's own conversion gets the denormal ones wrong.
func Half(bits uint16) float64 { return float64(float16.Frombits(bits).Float32()) }

// EachColumn visits every field that can be read, with its cells unless it is a list.
func EachColumn(ctx context.Context, files []plugins.File, describe func(string) (File, error), visit func(Field, *data.Column)) error {
	t, err := open(ctx, files, nil, describe)
	if err != nil {
		return err
	}
	origin := t.origin(nil)
	columns, err := origin.Columns(ctx, origin.Carried)
	if err != nil {
		return err
	}
	for _, field := range t.fields {
		if i := slices.Index(origin.Carried, field.Name); i >= 0 {
			visit(field, columns[i])
		} else if _, ragged := (&layout{table: t}).listWidth(ctx, field); field.List && ragged == nil {
			visit(field, nil)
		}
	}
	return nil
}
