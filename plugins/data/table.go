package data

import (
	"cmp"
	"context"
	"slices"

	"github.com/baum-pipelines/baum/plugins/memory"
	"github.com/baum-pipelines/baum/plugins/trees"
)

// Tabular is a table or a data set.
type Tabular interface {
	trees.Product
	// Flatten returns every column, with the lines in input order.
	Flatten(ctx context.Context) ([]*Column, error)
	// Holds tests a rule on each row or line.
	Holds(ctx context.Context, rule trees.Rule) ([]bool, error)
}

// A Table holds what a stage found out about a data set. Each line is about one row, or starts at one.
type Table struct {
	Set         *Set
	Columns     []*Column
	Rows        []int32 // of each line; nil if each row has one
	PerSequence bool    // Each line is about a whole sequence.

	LabelType string // that the columns prediction and state have outside baum, as in [Origin]

	Classes []string    // that the p_ columns are for
	Loss    [][]float64 // by truth and prediction, over Classes; nil for 0 if right and 1 if wrong
	LogOdds []float64   // of the second of two classes; they still rank lines whose posterior rounds to 1
	Unnamed bool        // States have numbers that no label gave.
	Words   bool        // Each prediction is words between blanks, to compare with a transcript.
	Trained int         // rows that also trained the model
	Seen    []byte      // a bit for each of the origin's records that did; nil for none
}

// NewTable starts a table with a line for each row or sequence.
func NewTable(s *Set, perSequence bool) *Table {
	t := &Table{Set: s, PerSequence: perSequence}
	if perSequence {
		t.Rows = []int32{0}
		if s.Starts != nil {
			t.Rows = s.Starts[:len(s.Starts)-1]
		}
	}
	return t
}

// Noun implements [trees.Product].
func (*Table) Noun() string { return "table" }

// Digest implements [trees.Product].
func (t *Table) Digest() string {
	return trees.Digest(t.Set, digestColumns(t.Columns)+t.LabelType, trees.DigestOf(t.Rows), trees.DigestOf(t.LogOdds), t.PerSequence, t.Classes, t.Loss, t.Unnamed, t.Words, t.Trained)
}

// Lines counts the lines.
func (t *Table) Lines() int {
	if t.Rows != nil {
		return len(t.Rows)
	}
	return t.Set.Rows()
}

// Row returns the first row of a line.
func (t *Table) Row(line int) int {
	if t.Rows != nil {
		return int(t.Rows[line])
	}
	return line
}

// Add appends a new column of a kind other than text.
func (t *Table) Add(name string, kind Kind) *Column {
	t.Columns = append(t.Columns, NewColumn(name, Type{Kind: kind}, t.Lines()))
	return t.Columns[len(t.Columns)-1]
}

// AddText appends a new column of indexes in symbols.
func (t *Table) AddText(name string, symbols []string) *Column {
	c := t.Add(name, Text)
	c.Symbols = symbols
	return c
}

// Find returns a column that a stage added, or nil.
func (t *Table) Find(name string) *Column {
	if i := slices.IndexFunc(t.Columns, func(c *Column) bool { return c.Name == name }); i >= 0 {
		return t.Columns[i]
	}
	return nil
}

// Flatten implements [Tabular]. A line about a sequence carries only the columns that are constant along sequences.
// A carried column whose name is taken gets the prefix input_.
func (t *Table) Flatten(ctx context.Context) ([]*Column, error) {
	record := func(line int32) int { return t.Set.Record(t.Row(int(line))) }
	order := memory.Allocate[int32](t.Lines())
	for line := range order {
		order[line] = int32(line)
	}
	byRecord := func(a, b int32) int { return cmp.Or(cmp.Compare(record(a), record(b)), cmp.Compare(a, b)) }
	own := append(t.positions(), t.Columns...)
	if !slices.IsSortedFunc(order, byRecord) {
		slices.SortFunc(order, byRecord)
		for k, c := range own {
			own[k] = c.Take(len(order), func(i int) int { return int(order[i]) })
		}
	}
	for k, c := range own {
		if c.Name == "prediction" || c.Name == "state" {
			own[k] = withLabelType(c, t.LabelType)
		}
	}
	all, err := t.Set.Origin.Columns(ctx, t.Set.Origin.Carried)
	if err != nil {
		return nil, err
	}
	var carried []*Column
	for _, c := range all {
		name := c.Name
		if t.PerSequence && Varies(t.Set.AsSequences(), func(row int) int64 { return c.Key(t.Set.Record(row)) }) >= 0 {
			continue
		}
		c = c.Take(len(order), func(i int) int { return record(order[i]) })
		for slices.ContainsFunc(own, func(o *Column) bool { return o.Name == c.Name }) || c.Name != name && slices.Contains(t.Set.Origin.Carried, c.Name) {
			c.Name = "input_" + c.Name
		}
		carried = append(carried, c)
	}
	return append(carried, own...), nil
}

// positions tells apart the rows that share a record, such as the frames of a recording.
func (t *Table) positions() []*Column {
	if !t.Set.Origin.Expands || t.PerSequence || t.Find("position") != nil {
		return nil
	}
	c := NewColumn("position", Type{Kind: Integer}, t.Lines())
	for line := range c.Integers {
		first, _ := t.Set.Sequence(t.Set.SequenceOf(t.Row(line)))
		c.Integers[line] = int64(t.Row(line) - first + 1)
	}
	return []*Column{c}
}

// Flatten implements [Tabular].
func (s *Set) Flatten(ctx context.Context) ([]*Column, error) {
	return NewTable(s, false).WithFeatures().Flatten(ctx)
}

// TableResult is what a stage that makes a table returns.
type TableResult struct {
	Table *Table `baum:",product"`
	Rows  int    `baum:"rows" help:"The number of lines in the table."`
}

// Made returns the table, also of a result that embeds this one.
func (r TableResult) Made() *Table { return r.Table }

// Result describes the table to the pipeline.
func (t *Table) Result() TableResult { return TableResult{t, t.Lines()} }
