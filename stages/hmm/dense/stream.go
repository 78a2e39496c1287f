package dense

import (
	"github.com/baum-pipelines/baum/plugins/filtering"
	"github.com/baum-pipelines/baum/plugins/kernel"
	"github.com/baum-pipelines/baum/plugins/model"
)

// A stream is a filter that answers after every row, with the bits that [Graph.Filter] gives.
type stream struct {
	*filter
	predicted, posterior []float64 // by member
}

// NewFilter returns a filter at a sequence's start.
func (g *Graph) NewFilter() filtering.Filter { return g.newWorker().newBench().newStream() }

func (b *bench) newStream() *stream {
	return &stream{b.newFilter(), make([]float64, b.pool.Shape.Size), make([]float64, b.pool.Shape.Size)}
}

func (s *stream) Fork() filtering.Filter { return s.newStream() }
func (s *stream) Reset()                 { s.started = false }

func (s *stream) Step(d *model.Data, row int) float64 { return s.takeRows(d, row, 1, nil)[0] }

func (s *stream) Steps(d *model.Data, first, end int, visit func(row int, logC float64)) {
	inverse, logScale := s.lines.Row(0)[:1], s.lines.Row(1)[:1]
	for ; first < end; first += kernel.TileWidth {
		count := min(kernel.TileWidth, end-first)
		s.open(d, first, count)
		for col := range count {
			inverse[0], logScale[0] = s.take(col)
			visit(first+col, rowScores(inverse, logScale)[0])
		}
	}
}

func (s *stream) Posterior() []float64 { return s.fold(s.posterior, s.u, s.weights, s.inverse) }

func (s *stream) Predicted() []float64 {
	if !s.inLogs {
		return s.fold(s.predicted, s.prior, s.weights, s.formerInverse)
	}
	clear(s.predicted)
	for j, log := range s.logPrior {
		s.predicted[s.pool.Member(j)] += exp(log)
	}
	return s.predicted
}

func (s *stream) fold(members, states, weights []float64, scale float64) []float64 {
	clear(members)
	for j, p := range states {
		members[s.pool.Member(j)] += float64(p * weights[j] * scale)
	}
	return members
}
