package csv

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/baum-pipelines/baum/plugins/data"
	"github.com/baum-pipelines/baum/plugins/parallel"
	"github.com/baum-pipelines/baum/stages/source/table"
)

// A room is the memory that one block needs.
type room struct {
	text    []byte
	numbers []float64
}

var rooms = parallel.NewPool(func() *room { return new(room) })

// A target is where a field's cells go. It takes numbers, text, both or neither.
type target struct {
	*column
	numbers    []float64
	codes      []int64
	dictionary data.Dictionary
}

func (t *target) setText(row int, cell string) {
	t.codes[row] = data.Null
	if cell != "" && cell != "NA" && cell != "NaN" {
		t.codes[row] = t.dictionary.Code(cell)
	}
}

// read decodes a block.
func (r *reader) read(b block, requests []table.Request, take func(int, []*data.Column) error) error {
	room := rooms.Get()
	defer rooms.Put(room)
	s, err := r.scan(&room.text, b)
	if err != nil {
		return err
	}
	targets := r.newTargets(room, b.rows, requests)
	above := ""
	for row := range b.rows {
		closing := b.last && row >= b.rows-2
		if !closing && s.readPlain(targets, row) {
			continue
		}
		if err := r.readRecord(s, targets, row); err != nil {
			return err
		}
		if !closing || len(r.columns) < 2 {
			continue
		}
		name := summaryName(s.cells)
		if row == b.rows-1 && name != "" && name != above && !r.ordinary[name] {
			return fmt.Errorf("line %d is a total or a summary (%q), not data; delete it", s.started, name)
		}
		above = name
	}
	columns := make([]*data.Column, len(requests))
	for i, request := range requests {
		t := &targets[request.Field]
		columns[i] = &data.Column{Numbers: t.numbers}
		if !request.Numbers {
			columns[i] = &data.Column{Type: data.Type{Kind: data.Text}, Integers: t.codes, Symbols: slices.Clone(t.dictionary.Symbols)}
			table.Respell(columns[i], t.text)
		}
	}
	return take(b.rows, columns)
}

func (r *reader) newTargets(room *room, rows int, requests []table.Request) []target {
	targets := make([]target, len(r.columns))
	for i := range targets {
		targets[i].column = &r.columns[i]
	}
	room.numbers = slices.Grow(room.numbers[:0], rows*len(requests))
	for i, request := range requests {
		if request.Numbers {
			targets[request.Field].numbers = room.numbers[i*rows : (i+1)*rows]
		} else {
			targets[request.Field].codes = make([]int64, rows)
		}
	}
	return targets
}

// readRecord reads the next record, however it is written.
func (r *reader) readRecord(s *scanner, targets []target, row int) error {
	if !s.next(true) {
		return errors.New("the file changed while it was read")
	}
	if !fits(s.cells, len(targets)) {
		return fmt.Errorf("line %d needs a cell for each of the %d columns, separated by %q, but has %d", s.started, len(targets), r.separator, len(s.cells))
	}
	for i := range targets {
		t, cell := &targets[i], s.cells[i]
		if t.codes != nil {
			t.setText(row, cell)
		}
		if t.numbers == nil {
			continue
		}
		number, err := r.number(cell, t.style)
		if err != nil {
			return fmt.Errorf("line %d, column %q: %w", s.started, t.name, err)
		}
		t.numbers[row] = number
		if t.mayBeCodes {
			t.noteCode(cell)
		}
	}
	return nil
}

var summaryNames = []string{
	"total", "totals", "grand total", "subtotal", "sum", "sums", "average", "averages", "avg", "mean", "means", "median",
}

// summaryName gives the name of a row that reads like a spreadsheet's last: such a word, and then only amounts.
func summaryName(cells []string) string {
	first := slices.IndexFunc(cells, func(cell string) bool { return cell != "" })
	if first < 0 {
		return ""
	}
	name := strings.ToLower(strings.TrimRight(cells[first], ":."))
	isWords := func(cell string) bool { return cell != "" && !isAmount(cell) }
	if !slices.Contains(summaryNames, name) || slices.ContainsFunc(cells[first+1:], isWords) {
		return ""
	}
	return name
}

// fits allows empty cells past the last column, which spreadsheets leave.
func fits(cells []string, columns int) bool {
	return len(cells) == columns || len(cells) > columns && filled(cells[columns:]) == 0
}
