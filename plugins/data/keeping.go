package data

import (
	"context"

	"github.com/baum-pipelines/baum/plugins/memory"
	"github.com/baum-pipelines/baum/plugins/trees"
)

// Watch implements [contract.Lazy] for the set that a source made. Its carried columns are loaded in the course of
// some later stage, and outlast that.
func (s *Set) Watch(unchanged func() error) {
	read := s.Origin.Read
	if read == nil {
		return
	}
	s.Origin.Read = func(ctx context.Context, names []string) (columns []*Column, err error) {
		memory.Forever(func() { columns, err = read(ctx, names) })
		if changed := unchanged(); changed != nil {
			return nil, changed
		}
		return columns, err
	}
}

// Arrays implements [contract.Disposable].
func (t *Table) Arrays() [][]byte {
	arrays := [][]byte{trees.Bytes(t.Rows), trees.Bytes(t.LogOdds)}
	if t.Set != nil {
		arrays = append(arrays, trees.Bytes(t.Set.Values), trees.Bytes(t.Set.CovariateValues))
	}
	for _, c := range t.Columns {
		arrays = append(arrays, trees.Bytes(c.Numbers), trees.Bytes(c.Integers))
	}
	return arrays
}
