package table

import (
	"cmp"
	"fmt"
	"math/big"
	"slices"
	"time"

	"github.com/baum-pipelines/baum/plugins/data"
	"github.com/baum-pipelines/baum/plugins/memory"
	"github.com/baum-pipelines/baum/stages/source/dates"
)

// orderOf makes a column of text sort as what it spells. It notes in reading how it took day and month.
func (a *Arguments) orderOf(c *data.Column, reading map[string]any) (*data.Column, error) {
	if c.Kind != data.Text {
		return c, nil
	}
	cells := slices.DeleteFunc(slices.Clone(c.Symbols), IsGap)
	ranks := numberRanks(cells)
	if ranks == nil {
		if !slices.ContainsFunc(cells, dates.Resembles) {
			return c, nil
		}
		moments, settled, err := dates.Read(cells, a.Dates)
		if err != nil {
			return nil, fmt.Errorf("the order column %q %w", c.Name, err)
		}
		if settled != "" {
			reading["dates"] = settled
		}
		ranks = dates.Ranks(moments, time.Time.Compare)
	}
	ordered := parsed(c, data.Null, func(symbol string) (rank int64, ok bool) { // It visits the symbols in order.
		if ok = !IsGap(symbol); ok {
			rank, ranks = ranks[0], ranks[1:]
		}
		return rank, ok
	})
	return &data.Column{Name: c.Name, Type: data.Type{Kind: data.Integer}, Integers: ordered}, nil
}

// numberRanks ranks cells that are all numbers, by far more digits than a float64 has. For others it gives nil.
func numberRanks(cells []string) []int64 {
	const bits = 320 // for the 76 digits of the longest decimal type
	var numbers []*big.Float
	for _, cell := range cells {
		number, _, err := big.ParseFloat(cell, 10, bits, big.ToNearestEven)
		if err != nil {
			return nil
		}
		numbers = append(numbers, number)
	}
	if numbers == nil {
		return nil
	}
	return dates.Ranks(numbers, (*big.Float).Cmp)
}

// arrange makes the rows of each sequence adjacent, and puts them in order. Sequences follow their earliest
// rows, and otherwise keep the order in which they first appear.
func arrange(s *data.Set, sequence, order *data.Column) {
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

func sortGroups(groups []int32, earliest []int, order *data.Column) {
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
