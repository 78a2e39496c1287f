package network

import (
	"context"
	"math/rand/v2"
	"slices"

	"github.com/baum-pipelines/baum/plugins/model"
	"github.com/baum-pipelines/baum/plugins/partition"
)

const (
	firstStay = 4.0 // rows in a state
	edgeRows  = 5   // at each end of a sequence
)

// Initialize is the flat start: every state begins as the data as a whole, so the first E-step shares each sequence
// about evenly among the states of its transcript. Only the filler has a hint, which is the rows at the sequences' ends.
func (n *Network) Initialize(ctx context.Context, groups []model.Group, start model.Start) error {
	if n.mayGrow(start) {
		if _, err := n.setGrowth(n.growthAt(1, groups[0].Source)); err != nil {
			return err
		}
	}
	defer n.prepare()
	if n.Lexicon == nil {
		return n.startFromLabels(ctx, groups[0].Source, start.Random)
	}
	for _, c := range n.parts {
		g := groups[0]
		if c == n.filler {
			g = edges(g)
		}
		for k := range c.count {
			if err := c.startMoves(k, 1-1/firstStay); err != nil {
				return err
			}
		}
		if err := c.startFlat(ctx, g, start); err != nil {
			return err
		}
	}
	return nil
}

// edges keeps the rows near the ends of their sequences, if there are enough to estimate a density from.
func edges(g model.Group) model.Group {
	rows := slices.DeleteFunc(slices.Clone(g.Rows), func(row int) bool {
		first, end := g.Sequence(g.SequenceOf(row))
		return row >= first+edgeRows && row < end-edgeRows
	})
	if len(rows) >= 50+2*len(g.Features) {
		g.Rows = rows
	}
	return g
}

// startFlat starts all copies alike. The states of a copy get rows of the same kind, but not the same rows, since
// states that began equal could stay so.
func (c *copies) startFlat(ctx context.Context, g model.Group, start model.Start) error {
	const enough = 2048
	groups := make([]model.Group, c.Shape.Size)
	for i := range c.n {
		own := model.Group{Data: &model.Data{Set: g.Set}, Rows: g.Rows}
		if !c.leftToRight() && len(g.Rows) >= enough {
			own.Rows = partition.Thin(g.Rows[i%len(g.Rows):], len(g.Rows)/max(2, c.n))
		}
		own.Rows = partition.Thin(own.Rows, enough)
		for k := range c.count {
			groups[k*c.n+i] = own
		}
	}
	return c.startEmissions(ctx, groups, start.Random)
}

// startEmissions starts each member from its group, unless the pattern gives their parameters.
func (c *copies) startEmissions(ctx context.Context, groups []model.Group, random *rand.Rand) error {
	if err := c.density.Initialize(ctx, c.Bank, groups, model.Start{Random: random}); err != nil {
		return err
	}
	for k := range c.count {
		if err := c.setParameters(k, map[string]any{"emissions": c.given["emissions"]}); err != nil {
			return err
		}
	}
	return nil
}
