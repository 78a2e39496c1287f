package unfolded

import (
	"context"
	"math"

	"github.com/baum-pipelines/baum/plugins/data"
	"github.com/baum-pipelines/baum/plugins/kernel"
	"github.com/baum-pipelines/baum/plugins/model"
	"github.com/baum-pipelines/baum/plugins/parallel"
	"github.com/baum-pipelines/baum/plugins/tiling"
	"github.com/baum-pipelines/baum/stages/hmm/dense"
	"github.com/baum-pipelines/baum/stages/hmm/emission"
	"github.com/baum-pipelines/baum/stages/hmm/graph"
)

// sparse is the sparse passes over a plan, with no beam. Place p is the graph's state p + 1, after its start.
type sparse struct {
	plan    Plan
	graph   *graph.Graph
	workers *parallel.Pool[*worker]
}

type worker struct {
	graph.Pass
	rows *emission.Window
}

func newSparse(pool emission.Pool, plan Plan) *sparse {
	return &sparse{plan, graph.New(), parallel.NewPool(func() *worker { return &worker{rows: pool.NewWindow()} })}
}

func (s *sparse) Update() {
	s.graph.Reset()
	for place, member := range s.plan.Members {
		state := s.graph.AddState(member)
		if s.plan.mayEnd(place) {
			s.graph.SetFinal(state, 0)
		}
	}
	for _, a := range s.plan.arcs {
		s.graph.AddArc(a.from+1, a.to+1, math.Log(*a.chance), max(a.count, graph.NoTag))
	}
	s.graph.Finish()
}

// each opens a chunk's sequences in turn. The statistics are those of the emissions.
func (s *sparse) each(chunk *model.Chunk, statistics []float64, visit func(w *worker, line int, span tiling.Span) error) error {
	w := s.workers.Get()
	defer s.workers.Put(w)
	for line, span := range chunk.Spans {
		w.rows.Open(chunk.Data, span, statistics)
		if err := visit(w, line, span); err != nil {
			return err
		}
	}
	return nil
}

// fill sets every state's posterior at some rows.
func fill(posteriors [][]float64, first, end int, value float64) {
	for _, own := range posteriors {
		kernel.Repeat(own[first:end], 1).Fill(value)
	}
}

func (s *sparse) Smooth(ctx context.Context, p dense.Pass) error {
	var emissions []float64
	counts := p.Statistics
	if p.Statistics != nil {
		emissions = p.Statistics[s.plan.Statistics:]
	} else if p.Posteriors != nil {
		counts = make([]float64, s.plan.Statistics)
	}
	return s.each(p.Chunk, emissions, func(w *worker, line int, span tiling.Span) (err error) {
		if p.LogLikelihoods[line], err = w.Forward(ctx, s.graph, w.rows); err != nil {
			return err
		}
		weight := 1.0
		if p.Weights != nil {
			weight = p.Weights[line]
		}
		if math.IsInf(p.LogLikelihoods[line], -1) {
			fill(p.Posteriors, span.First, span.End, math.NaN())
			return nil
		}
		if counts == nil || weight == 0 {
			return nil
		}
		fill(p.Posteriors, span.First, span.End, 0)
		defer w.rows.Flush()
		return w.Backward(ctx, weight, counts, func(row, state int, gamma float64) {
			if emissions != nil {
				w.rows.Add(row, s.graph.Emission(state), gamma)
			}
			if p.Posteriors != nil {
				p.Posteriors[s.graph.Emission(state)][span.First+row] += gamma / weight
			}
		})
	})
}

// Filter puts the chance of ending in a final state into a sequence's last score.
func (s *sparse) Filter(ctx context.Context, chunk *model.Chunk, scores []float64, posteriors [][]float64) error {
	return s.each(chunk, nil, func(w *worker, _ int, span tiling.Span) error {
		fill(posteriors, span.First, span.End, 0)
		err := w.Filter(ctx, s.graph, w.rows, func(row int, logC float64, states []int, shares []float64) {
			if scores != nil {
				scores[row] = logC
			}
			for i := 0; posteriors != nil && i < len(states); i++ {
				posteriors[s.graph.Emission(states[i])][span.First+row] += shares[i]
			}
			if len(states) == 0 {
				fill(posteriors, span.First+row, span.First+row+1, math.NaN())
			}
		})
		if scores == nil || err != nil {
			return err
		}
		own, last := scores[:span.Len()], span.Len()-1
		scores = scores[span.Len():]
		if s.plan.Final == nil || math.IsInf(own[last], -1) {
			return nil
		}
		total, err := w.Forward(ctx, s.graph, w.rows)
		own[last] = total - kernel.Sum(own[:last])
		return err
	})
}

func (s *sparse) Viterbi(ctx context.Context, chunk *model.Chunk, path []int64) (total float64, err error) {
	err = s.each(chunk, nil, func(w *worker, _ int, span tiling.Span) error {
		arcs, best, err := w.Viterbi(ctx, s.graph, w.rows)
		for row := range span.Len() {
			path[span.First+row] = data.Null
			if row < len(arcs) {
				path[span.First+row] = int64(s.graph.Emission(int(arcs[row].To)))
			}
		}
		if weight := chunk.Weight(span.First); weight > 0 {
			total += float64(weight * best)
		}
		return err
	})
	return total, err
}
