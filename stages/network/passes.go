package network

import (
	"context"
	"fmt"
	"iter"
	"math"

	"github.com/baum-pipelines/baum/plugins/data"
	"github.com/baum-pipelines/baum/plugins/estimator"
	"github.com/baum-pipelines/baum/plugins/kernel"
	"github.com/baum-pipelines/baum/plugins/model"
	"github.com/baum-pipelines/baum/stages/hmm/graph"
)

// Accumulate is the E-step of embedded Baum-Welch: forward and backward through each sequence's own graph, whose arcs
// and states count for the units that they are copies of.
func (n *Network) Accumulate(ctx context.Context, c *model.Chunk, _ kernel.Matrix, statistics []float64) (total float64, err error) {
	c, scale := n.growth.part(c)
	err = n.each(c, c.Transcribed(), statistics, func(w *worker, line int, g *graph.Graph) error {
		first := c.Spans[line].First
		logLikelihood, err := w.Forward(ctx, g, w)
		if err != nil {
			return err
		}
		if !(logLikelihood > math.Inf(-1)) {
			return fmt.Errorf("the sequence at %s is impossible under the network; check its values, its labels or transcript, and any probability given as 0", c.Place(first))
		}
		weight := c.Weight(first)
		total += scale * weight * logLikelihood
		statistics[totalLogLikelihood] += weight * logLikelihood
		statistics[totalRows] += weight * float64(w.Rows())
		defer w.flush()
		return w.Backward(ctx, weight, statistics, func(row, state int, gamma float64) { w.add(row, g.Emission(state), gamma) })
	})
	for _, part := range n.parts {
		part.countStays(statistics)
	}
	return total, err
}

// Score gives log p(sequence), or log p(row | earlier rows). Both are given the transcript, if the data has one.
func (n *Network) Score(ctx context.Context, c *model.Chunk, dst kernel.Matrix) error {
	scores := dst.Row(0)[:0]
	return n.each(c, c.Transcribed(), nil, func(w *worker, _ int, g *graph.Graph) error {
		if c.PerRow {
			return w.Filter(ctx, g, w, func(_ int, logC float64, _ []int, _ []float64) { scores = append(scores, logC) })
		}
		logLikelihood, err := w.Forward(ctx, g, w)
		scores = append(scores, logLikelihood)
		return err
	})
}

// Decode implements [estimator.Decoder]: it finds each row's unit, and does not look at transcripts.
func (n *Network) Decode(ctx context.Context, c *model.Chunk, dst *estimator.Decoding) (total float64, err error) {
	err = n.each(c, false, nil, func(w *worker, line int, g *graph.Graph) error {
		span := c.Spans[line]
		if dst.Path == nil {
			return w.posteriors(ctx, g, span.First, dst)
		}
		path, logProbability, err := w.Viterbi(ctx, g, w)
		for row := span.First; row < span.End; row++ {
			dst.Path[row] = data.Null
		}
		for row, emission := range emissions(g, path) {
			dst.Path[span.First+row] = int64(n.unitOf(emission))
		}
		if weight := c.Weight(span.First); weight > 0 {
			total += weight * logProbability
		}
		return err
	})
	return total, err
}

// emissions visits each row of a path.
func emissions(g *graph.Graph, path []graph.Arc) iter.Seq2[int, int] {
	return func(yield func(row, emission int) bool) {
		row := 0
		for _, arc := range path {
			if emission := g.Emission(int(arc.To)); emission != graph.Silent {
				if !yield(row, emission) {
					return
				}
				row++
			}
		}
	}
}

func (w *worker) posteriors(ctx context.Context, g *graph.Graph, first int, dst *estimator.Decoding) error {
	fill := func(from, end int, v float64) {
		for _, posteriors := range dst.Posteriors {
			kernel.Repeat(posteriors[first+from:first+end], 1).Fill(v)
		}
	}
	add := func(row, state int, gamma float64) { dst.Posteriors[w.unitOf(g.Emission(state))][first+row] += gamma }
	fill(0, w.Rows(), 0)
	if dst.Filtered {
		return w.Filter(ctx, g, w, func(row int, _ float64, states []int, posteriors []float64) {
			if len(states) == 0 {
				fill(row, row+1, math.NaN())
			}
			for i, state := range states {
				add(row, state, posteriors[i])
			}
		})
	}
	logLikelihood, err := w.Forward(ctx, g, w)
	if err != nil || math.IsInf(logLikelihood, -1) {
		fill(0, w.Rows(), math.NaN())
		return err
	}
	return w.Backward(ctx, 1, nil, add)
}
