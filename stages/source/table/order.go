package table

import (
	"fmt"
	"math/big"
	"slices"
	"time"

	"github.com/baum-pipelines/baum/plugins/data"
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
