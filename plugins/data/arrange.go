package data

import (
	"cmp"
	"slices"

	"github.com/baum-pipelines/baum/plugins/memory"
)

// Arrange makes the rows of each sequence adjacent, and puts them in order. Sequences follow their earliest
// rows, and otherwise keep the order in which they first appear.
func (s *Set) Arrange(sequence, order *Column) {
	if sequence != nil && order == nil {
		if starts := sequence.runs(); starts != nil {
			s.Starts = starts
			return
		}
	}
	rows, sorted := s.Rows(), true
	var groups []int32
	if sequence != nil {
		var firsts []int
		groups, firsts = sequence.Groups()
		if order != nil {
			sortGroups(groups, firsts, order)
		}
		s.Starts, sorted = make([]int32, len(firsts)+1), slices.IsSorted(groups)
		for _, group := range groups {
			s.Starts[group+1]++
		}
		for i := range firsts {
			s.Starts[i+1] += s.Starts[i]
		}
	}
	for row := 1; sorted && order != nil && row < rows; row++ {
		sorted = groups != nil && groups[row] != groups[row-1] || order.Compare(row-1, row) <= 0
	}
	if sorted {
		return
	}
	index, next := memory.Allocate[int32](rows), slices.Clone(s.Starts)
	for row := range rows {
		place := row
		if groups != nil {
			place = int(next[groups[row]])
			next[groups[row]]++
		}
		index[place] = int32(row)
	}
	for i := 0; order != nil && i < s.Sequences(); i++ {
		first, end := s.Sequence(i)
		slices.SortFunc(index[first:end], func(a, b int32) int { return cmp.Or(order.Compare(int(a), int(b)), cmp.Compare(a, b)) })
	}
	s.Index = index
}

func sortGroups(groups []int32, earliest []int, order *Column) {
	for row, group := range groups {
		if order.Compare(row, earliest[group]) < 0 {
			earliest[group] = row
		}
	}
	slices.SortStableFunc(earliest, order.Compare)
	ranks := make([]int32, len(earliest))
	for rank, row := range earliest {
		ranks[groups[row]] = int32(rank)
	}
	for row, group := range groups {
		groups[row] = ranks[group]
	}
}

// runs returns where each value's cells start, and then the column's length, if every value's cells are adjacent.
func (c *Column) runs() (starts []int32) {
	if c.Kind == Number {
		return nil
	}
	seen := map[int64]bool{}
	for row, cells := 0, c.Integers; row < len(cells); {
		key := cells[row]
		if seen[key] {
			return nil
		}
		seen[key] = true
		starts = append(starts, int32(row))
		for row < len(cells) && cells[row] == key {
			row++
		}
	}
	return append(starts, int32(len(c.Integers)))
}
