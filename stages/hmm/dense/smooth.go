package dense

import (
	"context"
	"math"

	"github.com/baum-pipelines/baum/plugins/kernel"
	"github.com/baum-pipelines/baum/plugins/model"
)

// A Pass is forward-backward over a chunk, with what it is to find: statistics or posteriors, but not both.
type Pass struct {
	*model.Chunk
	Weights        []float64   // of each sequence; nil for 1
	LogLikelihoods []float64   // of each sequence
	Statistics     []float64   // to add to, unless nil
	Posteriors     [][]float64 // by member and row, unless nil

	causal bool      // It only goes forward, for [Graph.Filter].
	scores []float64 // of each row, unless nil
	shifts []int     // of each sequence, from its rows to its scores
}

// keepsApart reports whether a sequence's layout must ignore its neighbours, lest they change its bits.
func (pass *Pass) keepsApart() bool { return len(pass.Statistics) == 0 && !pass.causal }

// floor is what the forward pass rounds small numbers up to.
func (pass *Pass) floor() float64 {
	if pass.causal {
		return 0
	}
	return least
}

// tolerance is how near two courses of α must come.
func (pass *Pass) tolerance() float64 {
	if pass.causal {
		return 0
	}
	return meeting
}

func (pass *Pass) weight(line int) float64 {
	if pass.Weights == nil {
		return 1
	}
	return pass.Weights[line]
}

// Smooth runs forward-backward.
func (g *Graph) Smooth(ctx context.Context, p Pass) error {
	if err := g.run(ctx, &p); err != nil {
		return err
	}
	for line, span := range p.Spans {
		for member := 0; math.IsInf(p.LogLikelihoods[line], -1) && member < len(p.Posteriors); member++ {
			kernel.Dense(p.Posteriors[member][span.First:], 1, span.Len()).Fill(math.NaN())
		}
	}
	return nil
}

// runPage is forward-backward over a page's pieces, except those that it marks as inexact.
func (t *trellis) runPage(ctx context.Context, p *page, statistics []float64) error {
	if err := t.sweepForward(ctx, p); err != nil {
		return err
	}
	if t.causal {
		t.reportCausal()
		return nil
	}
	t.addLogs()
	t.sweepBackward()
	t.check()
	if len(statistics) > 0 {
		t.accumulate(t.Counts(statistics))
	}
	if t.Posteriors != nil {
		t.report()
	}
	return ctx.Err()
}
