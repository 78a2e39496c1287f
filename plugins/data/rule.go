package data

import (
	"context"
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/baum-pipelines/baum/plugins"
	"github.com/baum-pipelines/baum/plugins/parallel"
)

// Holds tests a rule on each row. Unless a column has that name, row.number counts the source's records from 1.
func (s *Set) Holds(ctx context.Context, rule plugins.Rule) ([]bool, error) {
	heads, run := s.Heads()
	if heads == s || slices.ContainsFunc(rule.Columns(), func(name string) bool { return Match(name, FeatureNames(s.Features)) >= 0 }) {
		return s.holdsByRow(ctx, rule)
	}
	byRun, err := heads.holdsByRow(ctx, rule)
	holds := Allocate[bool](s.Rows())
	for i, truth := range byRun {
		for row, end := run(i); truth && row < end; row++ {
			holds[row] = true
		}
	}
	return holds, err
}

func (s *Set) holdsByRow(ctx context.Context, rule plugins.Rule) ([]bool, error) {
	var columns []*Column
	for _, name := range rule.Columns() {
		c, err := s.Column(ctx, name)
		if err != nil && name == "number" {
			c, err = NewColumn(name, Type{Kind: Integer}, s.Rows()), nil
			for row := range c.Integers {
				c.Integers[row] = int64(s.Record(row)) + 1
			}
		}
		if err != nil {
			return nil, err
		}
		columns = append(columns, c)
	}
	holds := Allocate[bool](s.Rows())
	return holds, parallel.Ranges(ctx, s.Rows(), 1<<14, func(first, end int) error {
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
					return fmt.Errorf("%s: %w", s.Place(row), err)
				}
				known[string(key)] = result
			}
			holds[row] = result
		}
		return nil
	})
}
