package table

import (
	"cmp"
	"fmt"
	"math/big"
	"slices"
	"time"

	"github.com/baum-pipelines/baum/plugins/data"
	"github.com/baum-pipelines/baum/stages/source/dates"
)

// orderOf makes a column sort as what it spells. It notes in reading how it took day and month.
func (a *Arguments) orderOf(c *data.Column, reading map[string]any) (*data.Column, error) {
	order, err := a.sortable(c, reading)
	if err != nil {
		return nil, err
	}
	return order, checkDisguise(c, order)
}

// checkDisguise refuses dates that would be sorted as numbers or names. A file that is already in that order vouches for it.
func checkDisguise(c, order *data.Column) error {
	var firsts []int // the first row with each value
	seen := map[string]bool{}
	for row := range c.Len() {
		cell := c.Text(row)
		if seen[cell] {
			continue
		}
		if !dates.MayBeDisguised(cell) {
			return nil
		}
		seen[cell], firsts = true, append(firsts, row)
	}
	if slices.IsSortedFunc(firsts, order.Compare) {
		return nil
	}
	slices.SortStableFunc(firsts, order.Compare)
	cells := make([]string, len(firsts))
	for i, row := range firsts {
		cells[i] = c.Text(row)
	}
	if earlier, later, found := dates.Missorted(cells); found {
		return fmt.Errorf("the order column %q seems to hold dates, but %s would be sorted before %s; "+
			"write them as 2027-01-31 or, if they are no dates, sort the file by them", c.Name, later, earlier)
	}
	return nil
}

func (a *Arguments) sortable(c *data.Column, reading map[string]any) (*data.Column, error) {
	if c.Kind != data.Text {
		if !holdsPackedDates(c) {
			return c, nil
		}
		codes, symbols := spell(c)
		c = &data.Column{Name: c.Name, Type: data.Type{Kind: data.Text}, Integers: codes, Symbols: symbols}
	}
	ranks, err := a.rank(slices.DeleteFunc(slices.Clone(c.Symbols), IsGap), reading)
	if err != nil {
		return nil, fmt.Errorf("the order column %q %w", c.Name, err)
	}
	if ranks == nil {
		return c, nil
	}
	ordered := parsed(c, data.Null, func(symbol string) (rank int64, ok bool) { // It visits the symbols in order.
		if ok = !IsGap(symbol); ok {
			rank, ranks = ranks[0], ranks[1:]
		}
		return rank, ok
	})
	return &data.Column{Name: c.Name, Type: data.Type{Kind: data.Integer}, Integers: ordered}, nil
}

// holdsPackedDates reports whether every number of a column is a date such as 31012027.
func holdsPackedDates(c *data.Column) bool {
	for i := range c.Len() {
		if !dates.IsPacked(c.Text(i)) {
			return false
		}
	}
	return true
}

// rank ranks cells that are numbers, spans of time or dates. For names it gives nil.
func (a *Arguments) rank(cells []string, reading map[string]any) ([]int64, error) {
	if unpacked := dates.Unpack(cells); unpacked != nil {
		cells = unpacked
	} else if ranks := numberRanks(cells); ranks != nil {
		return ranks, nil
	} else if spans := dates.Spans(cells); spans != nil {
		return dates.Ranks(spans, cmp.Compare), nil
	} else if !dates.Dated(cells) {
		return nil, nil
	}
	moments, settled, err := dates.Read(cells, a.Dates)
	if settled != "" {
		reading["dates"] = settled
	}
	return dates.Ranks(moments, time.Time.Compare), err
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
