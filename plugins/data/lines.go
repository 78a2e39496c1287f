package data

import (
	"context"
	"fmt"
	"slices"

	"github.com/baum-pipelines/baum/plugins/blame"
	"github.com/baum-pipelines/baum/plugins/trees"
)

// Column returns a column with a cell for each line: one that a stage added, or else one of the line's first row.
func (t *Table) Column(ctx context.Context, name string) (*Column, error) {
	if c := t.Find(name); c != nil {
		return c, nil
	}
	c, err := t.Set.ruleColumn(ctx, name)
	if err != nil {
		var own []string
		for _, c := range t.Columns {
			own = append(own, c.Name)
		}
		if i := Match(name, own); i >= 0 {
			return t.Columns[i], nil
		}
		return nil, fmt.Errorf("the table has no column %q.%s", name, blame.Suggest(name, slices.Concat(own, t.Set.Origin.Carried)))
	}
	return c.Take(t.Lines(), t.Row), nil
}

// Holds tests a rule on each line.
func (t *Table) Holds(ctx context.Context, rule trees.Rule) ([]bool, error) {
	return holdsOn(ctx, rule, t.Lines(), t.Column, func(line int) string { return t.Set.Place(t.Row(line)) })
}

// Select returns a table of the lines that keep accepts.
func (t *Table) Select(keep func(line int) bool) *Table {
	var lines []int
	kept := *t
	kept.Rows, kept.Columns, kept.LogOdds = []int32{}, nil, nil
	for line := range t.Lines() {
		if !keep(line) {
			continue
		}
		lines, kept.Rows = append(lines, line), append(kept.Rows, int32(t.Row(line)))
		if t.LogOdds != nil {
			kept.LogOdds = append(kept.LogOdds, t.LogOdds[line])
		}
	}
	for _, c := range t.Columns {
		kept.Columns = append(kept.Columns, c.Take(len(lines), func(i int) int { return lines[i] }))
	}
	kept.CountTrained()
	return &kept
}

// CountTrained sets Trained from Seen. A line about a sequence counts for all its rows.
func (t *Table) CountTrained() {
	t.Trained = 0
	end := 0
	for line := 0; t.Seen != nil && line < t.Lines(); line++ {
		first := t.Row(line)
		if first < end {
			continue
		}
		end = first + 1
		if t.PerSequence {
			first, end = t.Set.Sequence(t.Set.SequenceOf(first))
		}
		for row := first; row < end; row++ {
			record := t.Set.Record(row)
			t.Trained += int(t.Seen[record/8] >> (record % 8) & 1)
		}
	}
}

// WithFeatures returns the table with its rows' features, and any covariates that a transform made, before its own
// columns. A feature whose name is taken gets the prefix input_.
func (t *Table) WithFeatures() *Table {
	var columns []*Column
	for d := range t.Set.Features {
		columns = append(columns, t.Set.feature(d))
	}
	for i, c := range t.Set.Covariates {
		if c.Lag == 0 && !slices.Contains(t.Set.Origin.Carried, c.Name) {
			columns = append(columns, t.Set.covariateSet().feature(i))
		}
	}
	for i, c := range columns {
		if t.Rows != nil {
			columns[i] = c.Take(t.Lines(), t.Row)
		}
		for t.Find(columns[i].Name) != nil {
			columns[i].Name = "input_" + columns[i].Name
		}
	}
	with := *t
	with.Columns = append(columns, t.Columns...)
	return &with
}
