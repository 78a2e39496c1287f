package data

import (
	"context"
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/baum-pipelines/baum/plugins/memory"
	"github.com/baum-pipelines/baum/plugins/parallel"
	"github.com/baum-pipelines/baum/plugins/trees"
)

// Holds tests a rule on each row. Unless a column has that name, row.number counts the source's records from 1.
func (s *Set) Holds(ctx context.Context, rule trees.Rule) ([]bool, error) {
	heads, run := s.Heads()
	if heads == s || slices.ContainsFunc(rule.Columns(), func(name string) bool { return Match(name, FeatureNames(s.Features)) >= 0 }) {
		return s.holdsByRow(ctx, rule)
	}
	byRun, err := heads.holdsByRow(ctx, rule)
	holds := memory.Allocate[bool](s.Rows())
	for i, truth := range byRun {
		for row, end := run(i); truth && row < end; row++ {
			holds[row] = true
		}
	}
	return holds, err
}

func (s *Set) holdsByRow(ctx context.Context, rule trees.Rule) ([]bool, error) {
	return holdsOn(ctx, rule, s.Rows(), s.ruleColumn, s.Place)
}

func (s *Set) ruleColumn(ctx context.Context, name string) (*Column, error) {
	c, err := s.Measure(ctx, name)
	if err == nil || name != "number" {
		return c, err
	}
	c = NewColumn(name, Type{Kind: Integer}, s.Rows())
	for row := range c.Integers {
		c.Integers[row] = int64(s.Record(row)) + 1
	}
	return c, nil
}

// holdsOn tests a rule on each of some rows, whose columns it finds by name.
func holdsOn(ctx context.Context, rule trees.Rule, rows int, find func(context.Context, string) (*Column, error), place func(row int) string) ([]bool, error) {
	var columns []*Column
	for _, name := range rule.Columns() {
		c, err := find(ctx, name)
		if err != nil {
			return nil, err
		}
		columns = append(columns, c.inSeconds(c.Tick))
	}
	holds := memory.Allocate[bool](rows)
	return holds, parallel.Ranges(ctx, rows, 1<<14, func(first, end int) error {
		// HCL is slow, and most rules see few distinct values.
		known, values := map[string]bool{}, make([]any, len(columns))
		var key, lastKey []byte
		for row := first; row < end; row++ {
			key, lastKey = lastKey[:0], key
			for _, c := range columns {
				key = binary.LittleEndian.AppendUint64(key, uint64(c.Key(row)))
			}
			if row > first && slices.Equal(key, lastKey) {
				holds[row] = holds[row-1]
				continue
			}
			result, found := known[string(key)]
			if !found {
				for i, c := range columns {
					values[i] = c.Value(row)
				}
				var err error
				if result, err = rule.Holds(values); err != nil {
					return fmt.Errorf("%s: %w", place(row), err)
				}
				known[string(key)] = result
			}
			holds[row] = result
		}
		return nil
	})
}
