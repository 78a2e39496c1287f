package data

import (
	"slices"
	"sync"

	"github.com/baum-pipelines/baum/plugins/memory"
	"github.com/baum-pipelines/baum/plugins/trees"
)

// Select returns a view of the rows that keep accepts. A sequence that loses every row is dropped.
func (s *Set) Select(keep func(row int) bool) *Set {
	return s.Divide(1, func(row int) int {
		if keep(row) {
			return 0
		}
		return -1
	})[0]
}

// Divide deals the rows out among several views. A part of -1 drops a row.
func (s *Set) Divide(count int, part func(row int) int) []*Set {
	return s.divide(count, s.Rows(), func(row int) (int, int) { return row, row + 1 }, part)
}

// DivideUnits is Divide for whole units.
func (s *Set) DivideUnits(count int, part func(unit int) int) []*Set {
	return s.divide(count, s.Units(), s.Unit, part)
}

func (s *Set) divide(count, pieces int, rowsOf func(piece int) (first, end int), part func(piece int) int) []*Set {
	sizes := make([]int, count+1)
	for piece := range pieces {
		first, end := rowsOf(piece)
		sizes[part(piece)+1] += end - first
	}
	views, lastSequence := make([]*Set, count), slices.Repeat([]int{-1}, count)
	for i := range views {
		view := *s
		view.Index, view.Starts = memory.Allocate[int32](sizes[i+1])[:0], nil
		view.digest = sync.OnceValue(func() string { return trees.Digest(s.Digest(), view.shape()) })
		views[i] = &view
	}
	for piece, sequence := 0, 0; piece < pieces; piece++ {
		i := part(piece)
		if i < 0 {
			continue
		}
		first, end := rowsOf(piece)
		for s.Starts != nil && int(s.Starts[sequence+1]) <= first {
			sequence++
		}
		view := views[i]
		if s.Starts != nil && lastSequence[i] != sequence {
			view.Starts, lastSequence[i] = append(view.Starts, int32(len(view.Index))), sequence
		}
		index := view.Index
		for row := first; row < end; row++ {
			index = append(index, int32(s.Stored(row)))
		}
		view.Index = index
	}
	for _, view := range views {
		if view.Starts != nil {
			view.Starts = append(view.Starts, int32(len(view.Index)))
		}
	}
	return views
}

// Heads returns a set with the first row of each run of rows that share a record, and so all carried columns. Run i
// is the rows of run(i).
func (s *Set) Heads() (heads *Set, run func(i int) (first, end int)) {
	if !s.Origin.Expands {
		return s, func(row int) (int, int) { return row, row + 1 }
	}
	view := *s
	view.Index, view.Starts = make([]int32, s.Sequences()), make([]int32, s.Sequences()+1)
	for i := range view.Index {
		first, _ := s.Sequence(i)
		view.Index[i], view.Starts[i+1] = int32(s.Stored(first)), int32(i+1)
	}
	return &view, s.Sequence
}
