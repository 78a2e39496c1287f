package network

import (
	"cmp"
	"context"
	"math/rand/v2"
	"slices"

	"github.com/baum-pipelines/baum/plugins/model"
	"github.com/baum-pipelines/baum/plugins/partition"
	"github.com/baum-pipelines/baum/plugins/tiling"
)

// A spot is a labelled row, and where it lies in its run of one label.
type spot struct{ row, offset, length int }

// A layout says which of n states takes a spot.
type layout func(s spot, n int) int

func inStretches(s spot, n int) int { return s.offset * n / max(s.length, n) }
func inTurns(s spot, n int) int     { return s.offset % n }

// startFromLabels shares each label's rows among its states, since from a flat start nothing would tell those apart.
// They take turns if that clearly fits better, as with the three bases of a codon. Otherwise a left-to-right unit's take
// consecutive stretches of each run, and an ergodic one's take clusters.
func (n *Network) startFromLabels(ctx context.Context, d *model.Data, random *rand.Rand) error {
	c, plain := n.units, &model.Data{Set: d.Set}
	spots := sampleSpots(d, c.count, random)
	fitInTurns, err := c.fitOf(ctx, plain, spots, inTurns, random)
	if err != nil {
		return err
	}
	fitInStretches, err := c.fitOf(ctx, plain, spots, inStretches, random)
	if err != nil {
		return err
	}
	var groups []model.Group
	for k, own := range spots {
		passes := meanLength(own) / float64(c.n) // through the unit, if each state takes one row
		parts := c.divide(plain, own, inStretches)
		c.setTopology(k, 1-1/max(2, passes))
		switch {
		case fitInTurns[k] > fitInStretches[k]+20+0.005*float64(len(own)):
			parts = c.divide(plain, own, inTurns)
			n.takeTurns(k, passes)
		case !c.leftToRight():
			all := model.Group{Data: plain, Rows: rowsOf(own)}
			if parts, err = partition.Divide(ctx, all, c.n, "", random); err != nil {
				return err
			}
		}
		if err := c.keepGivenMoves(k); err != nil {
			return err
		}
		groups = append(groups, parts...)
	}
	return c.startEmissions(ctx, groups, random)
}

// takeTurns makes each state of a unit nearly always go on to the next, and the unit come some times in a row.
func (n *Network) takeTurns(k int, passes float64) {
	const slip = 0.02
	c := n.units
	c.setTopology(k, slip)
	for i := 0; !c.leftToRight() && i < c.n; i++ {
		toNext := slices.Repeat([]float64{slip / float64(c.n)}, c.n)
		toNext[(i+1)%c.n]++
		c.transitions.Normalize(k*c.n+i, toNext)
		if i == c.n-1 {
			c.initial.Normalize(k, toNext)
		}
	}
	following := slices.Repeat([]float64{1 / float64(c.count)}, c.count)
	following[k] += passes
	n.next.Normalize(k, following)
}

// sampleSpots picks a few thousand rows of each label at random, and lists them in order.
func sampleSpots(d *model.Data, labels int, random *rand.Rand) [][]spot {
	const most = 8192
	spots, seen := make([][]spot, labels), make([]int, labels)
	for sequence := range d.Sequences() {
		for first, end := range runs(d.Set, sequence) {
			k := d.State(first)
			for row := first; k >= 0 && row < end; row++ {
				s := spot{row, row - first, end - first}
				seen[k]++
				if seen[k] <= most {
					spots[k] = append(spots[k], s)
				} else if i := random.IntN(seen[k]); i < most {
					spots[k][i] = s
				}
			}
		}
	}
	for _, own := range spots {
		slices.SortFunc(own, func(a, b spot) int { return cmp.Compare(a.row, b.row) })
	}
	return spots
}

// meanLength is that of the runs from which some spots come.
func meanLength(spots []spot) float64 {
	runs := 0.0
	for _, s := range spots {
		runs += 1 / float64(s.length)
	}
	return float64(len(spots)) / runs
}

func rowsOf(spots []spot) (rows []int) {
	for _, s := range spots {
		rows = append(rows, s.row)
	}
	return rows
}

// divide makes a group for each state of one unit. One that would be empty gets all the rows.
func (c *copies) divide(d *model.Data, spots []spot, stateOf layout) []model.Group {
	parts := slices.Repeat([]model.Group{{Data: d}}, c.n)
	for _, s := range spots {
		part := &parts[stateOf(s, c.n)]
		part.Rows = append(part.Rows, s.row)
	}
	for i := range parts {
		if parts[i].Rows == nil {
			parts[i].Rows = rowsOf(spots)
		}
	}
	return parts
}

// fitOf starts the emissions from a layout, and gives the log-likelihood of each label's spots under it.
func (c *copies) fitOf(ctx context.Context, d *model.Data, spots [][]spot, stateOf layout, random *rand.Rand) ([]float64, error) {
	var groups []model.Group
	for _, own := range spots {
		groups = append(groups, c.divide(d, own, stateOf)...)
	}
	if err := c.startEmissions(ctx, groups, random); err != nil {
		return nil, err
	}
	fits, window := make([]float64, c.count), c.NewWindow()
	window.Open(d, tiling.Span{End: d.Rows()}, nil)
	for k, own := range spots {
		for _, s := range own {
			fits[k] += window.Score(s.row, k*c.n+stateOf(s, c.n))
		}
	}
	return fits, nil
}
