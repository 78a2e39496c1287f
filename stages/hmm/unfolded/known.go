package unfolded

import (
	"context"
	"math"
	"slices"

	"github.com/baum-pipelines/baum/plugins/kernel"
	"github.com/baum-pipelines/baum/plugins/model"
	"github.com/baum-pipelines/baum/plugins/tiling"
	"github.com/baum-pipelines/baum/stages/hmm/dense"
)

// Update must follow every change of the arcs' chances.
func (g *Graph) Update() {
	g.passes.Update()
	for i, a := range g.plan.arcs {
		g.logs[i] = math.Log(*a.chance)
	}
}

// arcsByState gives, for the start and then for each place, the arc that leads to each state, or -1.
func (p *Plan) arcsByState(states int) []int32 {
	arcs := slices.Repeat([]int32{-1}, (1+len(p.Members))*states)
	for i, a := range p.arcs {
		arcs[(a.from+1)*states+p.Members[a.to]] = int32(i)
	}
	return arcs
}

// Smooth is forward-backward. Where labels give every state there is only one path, which it counts.
func (g *Graph) Smooth(ctx context.Context, p dense.Pass) error {
	if p.Statistics == nil || !allKnown(p.Chunk) {
		return g.passes.Smooth(ctx, p)
	}
	for line, span := range p.Spans {
		p.LogLikelihoods[line] = g.countMoves(p, span, p.Weights[line])
	}
	return g.countEmissions(ctx, p)
}

func allKnown(chunk *model.Chunk) bool {
	for _, span := range chunk.Spans {
		for row := span.First; row < span.End; row++ {
			if chunk.State(row) < 0 {
				return false
			}
		}
	}
	return true
}

// countMoves follows a sequence's states, and returns the log-probability of that path.
func (g *Graph) countMoves(p dense.Pass, span tiling.Span, weight float64) (total float64) {
	place := Start
	for row := span.First; row < span.End; row++ {
		i := g.toState[(place+1)*g.pool.Shape.Size+p.State(row)]
		if i < 0 {
			return math.Inf(-1)
		}
		a := &g.plan.arcs[i]
		if a.count != uncounted {
			p.Statistics[a.count] += weight
		}
		place = a.to
		total += g.logs[i]
	}
	if !g.plan.mayEnd(place) {
		return math.Inf(-1)
	}
	return total
}

// A counter is one goroutine's room for rows whose states are known.
type counter struct {
	*tiling.Tiler
	worker model.Worker
	scores kernel.Matrix
}

func (g *Graph) newCounter() *counter {
	bank := g.pool.Bank
	return &counter{tiling.NewTiler(g.pool.Shape.Width(), bank.MemoRows()), bank.NewWorker(), kernel.NewTile(g.pool.Shape.Size)}
}

// countEmissions gives each row to its state's density.
func (g *Graph) countEmissions(ctx context.Context, p dense.Pass) error {
	c := g.counters.Get()
	defer g.counters.Put(c)
	unlabelled := *p.Data // A mixture would take known states for its components.
	unlabelled.StateOf = nil
	return c.Each(ctx, &model.Chunk{Data: &unlabelled, Spans: p.Spans}, func() error {
		scores := c.scores.Narrow(c.Tile.X.Cols)
		c.worker.Score(c.Tile, scores)
		for t, row := range c.Rows {
			p.LogLikelihoods[c.Lines[t]] += scores.At(p.State(row), t)
		}
		clear(scores.Data)
		for t, row := range c.Rows {
			scores.Set(p.State(row), t, p.Weights[c.Lines[t]])
		}
		c.worker.Accumulate(c.Tile, scores, p.Statistics[g.plan.Statistics:])
		return nil
	})
}
