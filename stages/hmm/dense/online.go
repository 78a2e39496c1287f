package dense

import (
	"math"

	"github.com/baum-pipelines/baum/plugins/kernel"
	"github.com/baum-pipelines/baum/plugins/model"
)

// online is the forward pass in log space, a row at a time.
type online struct {
	*worker
	started              bool
	alpha, prior         []float64 // logs, after and before the last row
	distances            []float64 // by arc
	plain, sums          []float64 // with whole lanes
	predicted, posterior []float64 // by member
}

// NewFilter returns a filter at a sequence's start.
func (g *Graph) NewFilter() model.Filter {
	members, wide := g.pool.Shape.Size, kernel.Padded(g.n)
	return &online{
		worker: g.newWorker(), alpha: make([]float64, g.n), prior: make([]float64, g.n),
		plain: make([]float64, wide), sums: make([]float64, wide),
		predicted: make([]float64, members), posterior: make([]float64, members),
	}
}

func (f *online) Reset()               { f.started = false }
func (f *online) Predicted() []float64 { return f.predicted }
func (f *online) Posterior() []float64 { return f.posterior }

func (f *online) Step(d *model.Data, row int) float64 {
	tile, logB := f.load(d, row, 1)
	if !f.started {
		copy(f.prior, f.logsAtStart(tile))
	} else if !f.predictPlainly() {
		f.predictByArcs()
	}
	f.started = true
	for j, log := range f.prior {
		f.alpha[j] = log + logB.At(j, 0)
	}
	logC := normalize(f.alpha)
	clear(f.predicted)
	clear(f.posterior)
	for j, log := range f.alpha {
		f.plain[j] = exp(log)
		f.predicted[f.pool.Member(j)] += exp(f.prior[j])
		f.posterior[f.pool.Member(j)] += f.plain[j]
	}
	if math.IsInf(logC, -1) {
		kernel.Repeat(f.posterior, 1).Fill(math.NaN())
	}
	return logC
}

// predictPlainly finds log Σ_i α(i) A_ij by a product, and reports whether every sum is large enough to be exact.
func (f *online) predictPlainly() bool {
	if f.moves != nil || f.onward {
		return false
	}
	kernel.Product(kernel.Repeat(f.sums, 1), kernel.Repeat(f.plain[:f.n], 1), nil, f.from.Narrow(len(f.sums)))
	for _, sum := range f.sums[:f.n] {
		if sum < 1e-200 {
			return false
		}
	}
	kernel.Log(f.sums, f.sums)
	copy(f.prior, f.sums)
	return true
}

func (f *online) predictByArcs() {
	f.distances = append(f.distances[:0], f.logArcs...)
	bestArcs(f.prior, f.distances, f.alpha, f.arcs, f.logsInto(0))
	clear(f.sums)
	for a, arc := range f.arcs {
		f.sums[arc.to] += exp(f.distances[a])
	}
	for j := range f.prior {
		f.prior[j] += math.Log(f.sums[j])
	}
}
