package predict

import (
	"context"
	"fmt"
	"slices"

	"github.com/baum-pipelines/baum/plugins/data"
)

// Transforms and lags need a row's neighbours. So a stream puts each sequence's last rows before its new ones, has the
// model prepare that window as it would a file, and answers just the rows whose neighbours are all there.

// A row is a line of a table.
type row struct {
	table *Table
	line  int
}

// A window is rows to prepare together. Those of each sequence are in order.
type window struct {
	rows    []row
	of      []*sequence
	waiting []bool // The row has no answer yet.
	locate  func(record int) string
}

func (w *window) add(r row, of *sequence, waiting bool) {
	w.rows = append(w.rows, r)
	w.of = append(w.of, of)
	w.waiting = append(w.waiting, waiting)
}

// addTail takes a sequence's last rows away from it.
func (w *window) addTail(s *sequence) {
	for i, r := range s.tail {
		w.add(r, s, i >= len(s.tail)-s.waiting)
	}
	s.tail, s.waiting = nil, 0
}

// extend returns a set's rows after the tails of their sequences.
func (s *Stream) extend(ctx context.Context, set *data.Set, of []*sequence) (*window, error) {
	columns, err := set.Flatten(ctx)
	if err != nil {
		return nil, err
	}
	s.units = data.Set{Features: set.Features, Covariates: set.Covariates}
	table, w := Table(columns), new(window)
	for _, own := range of {
		w.addTail(own)
	}
	earlier := len(w.rows)
	w.locate = func(record int) string {
		if record < earlier {
			return "a row before " + set.Origin.Place(0)
		}
		return set.Origin.Place(record - earlier)
	}
	for line, own := range of {
		w.add(row{&table, line}, own, true)
	}
	return w, nil
}

// remainder returns the tails of all sequences.
func (s *Stream) remainder() *window {
	w := &window{locate: func(int) string { return "one of a sequence's last rows" }}
	for _, own := range s.all {
		w.addTail(own)
	}
	return w
}

// answerWindow answers the waiting rows that have some rows after them, and gives each sequence its new tail.
func (s *Stream) answerWindow(ctx context.Context, w *window, after int) (Table, error) {
	if len(w.rows) == 0 {
		return nil, nil
	}
	table, err := gather(w.rows)
	if err != nil {
		return nil, err
	}
	set, err := s.model.newSet(table, s.column)
	if err != nil {
		return nil, err
	}
	set.Origin.Locate = w.locate
	set.Features = s.units.InTheirUnits(set.Features)
	for _, c := range s.units.Covariates {
		if own := c.In(set.Covariates); own >= 0 {
			set.Covariates[own].Unit = c.Unit
		}
	}
	due := make([]bool, len(w.rows))
	for i := range set.Sequences() {
		first, end := set.Sequence(i)
		own := w.of[set.Record(first)]
		var tail []row
		for at := first; at < end; at++ {
			record := set.Record(at)
			waiting := w.waiting[record] && at-first >= s.reach.lags
			due[record] = waiting && at < end-after
			if waiting && !due[record] {
				own.waiting++
			}
			if at >= end-s.reach.before-s.reach.after {
				tail = append(tail, row{&table, record})
			}
		}
		if own.tail, err = detach(tail); err != nil {
			return nil, err
		}
	}
	if !slices.Contains(due, true) {
		return nil, nil
	}
	return s.answer(ctx, set, w.of, due)
}

// detach copies rows, so that they keep no large table alive.
func detach(rows []row) ([]row, error) {
	table, err := gather(rows)
	for line := range rows {
		rows[line] = row{&table, line}
	}
	return rows, err
}

// gather copies rows into one table. They must have the same columns.
func gather(rows []row) (Table, error) {
	last := *rows[len(rows)-1].table
	aligned := map[*Table]Table{}
	sources := make([]Table, len(rows))
	for i, r := range rows {
		if aligned[r.table] == nil {
			for _, c := range last {
				aligned[r.table] = append(aligned[r.table], r.table.Column(c.Name))
			}
			if len(*r.table) != len(last) || slices.Contains(aligned[r.table], nil) {
				return nil, fmt.Errorf("the rows have the columns %q, but earlier ones had %q", last.names(), r.table.names())
			}
		}
		sources[i] = aligned[r.table]
	}
	table := make(Table, len(last))
	for k := range table {
		table[k] = gatherColumn(len(rows), func(i int) (*Column, int) { return sources[i][k], rows[i].line })
	}
	return table, nil
}

// gatherColumn copies cells into one column. If their types differ it holds numbers, or else text.
func gatherColumn(count int, cell func(i int) (*Column, int)) *Column {
	last, _ := cell(count - 1)
	common, found, spelt := last.Type, false, false
	for i := range count {
		switch c, line := cell(i); {
		case c.IsNull(line):
		case !found, c.Type == common:
			common, found = c.Type, true
			spelt = spelt || c.Spelling != nil
		case c.Kind <= data.Integer && common.Kind <= data.Integer:
			common, spelt = data.Type{Kind: data.Number}, true
		default:
			common = data.Type{Kind: data.Text}
		}
	}
	if common.Kind == data.Text {
		return Texts(last.Name, spell(count, cell)...)
	}
	gathered := data.NewColumn(last.Name, common, count)
	if spelt { // Nothing compares spellings, so each cell may have a symbol of its own.
		gathered.Spelling = data.NewText(last.Name, spell(count, cell), count)
		for i := range count {
			gathered.Spelling.Integers[i] = int64(i)
		}
	}
	for i := range count {
		switch c, line := cell(i); {
		case common.Kind == data.Number:
			gathered.Numbers[i] = c.Number(line)
		case c.IsNull(line):
			gathered.Integers[i] = data.Null
		default:
			gathered.Integers[i] = c.Integers[line]
		}
	}
	return gathered
}

func spell(count int, cell func(i int) (*Column, int)) []string {
	texts := make([]string, count)
	for i := range texts {
		c, line := cell(i)
		texts[i] = c.Text(line)
	}
	return texts
}
