package dense

import (
	"math"

	"github.com/baum-pipelines/baum/plugins/model"
)

// online is the forward pass, a row at a time.
type online struct {
	*trellis
	started              bool
	alpha, next          []float64 // logs
	predicted, posterior []float64 // by member
}

// NewFilter returns a filter at a sequence's start.
func (g *Graph) NewFilter() model.Filter {
	members := g.pool.Shape.Size
	return &online{
		trellis: g.newTrellis(), alpha: make([]float64, g.n), next: make([]float64, g.n),
		predicted: make([]float64, members), posterior: make([]float64, members),
	}
}

func (f *online) Reset()               { f.started = false }
func (f *online) Predicted() []float64 { return f.predicted }
func (f *online) Posterior() []float64 { return f.posterior }

func (f *online) Step(d *model.Data, row int) float64 {
	_, logB := f.scorer.Rows(d, row, 1)
	if f.started {
		f.carry(f.next, &f.into, f.alpha)
	} else {
		copy(f.next, f.logInitial)
	}
	f.started = true
	for j, log := range f.next {
		f.alpha[j] = log + logB.At(j, 0)
	}
	logC := normalize(f.alpha)
	f.fold(f.predicted, f.next)
	f.fold(f.posterior, f.alpha)
	for member := 0; math.IsInf(logC, -1) && member < len(f.posterior); member++ {
		f.posterior[member] = math.NaN()
	}
	return logC
}

func (f *online) fold(members, logs []float64) {
	clear(members)
	for j, log := range logs {
		members[f.pool.Member(j)] += exp(log)
	}
}
