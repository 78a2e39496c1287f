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
	plain                []float64 // α
	sums                 []float64 // with whole lanes
	predicted, posterior []float64 // by member
}

// NewFilter returns a filter at a sequence's start.
func (g *Graph) NewFilter() model.Filter {
	first := &online{worker: g.newWorker(), sums: make([]float64, kernel.Padded(g.n)), distances: make([]float64, len(g.arcs))}
	return first.Fork()
}

func (f *online) Fork() model.Filter {
	members := f.pool.Shape.Size
	return &online{
		worker: f.worker, sums: f.sums, distances: f.distances,
		alpha: make([]float64, f.n), prior: make([]float64, f.n), plain: make([]float64, f.n),
		predicted: make([]float64, members), posterior: make([]float64, members),
	}
}

func (f *online) Reset()               { f.started = false }
func (f *online) Posterior() []float64 { return f.posterior }

func (f *online) Predicted() []float64 {
	clear(f.predicted)
	for j, log := range f.prior {
		f.predicted[f.pool.Member(j)] += exp(log)
	}
	return f.predicted
}

func (f *online) Step(d *model.Data, row int) float64 {
	tile, logB := f.load(d, row, 1)
	return f.take(tile, logB, 0)
}

func (f *online) Steps(d *model.Data, first, end int, visit func(row int, logC float64)) {
	for ; first < end; first += kernel.TileWidth {
		count := min(kernel.TileWidth, end-first)
		tile, logB := f.load(d, first, count)
		for col := range count {
			visit(first+col, f.take(tile, logB, col))
		}
	}
}

// take moves on by one of the loaded rows, and returns its log c.
func (f *online) take(tile *model.Tile, logB kernel.Matrix, col int) float64 {
	if !f.started {
		copy(f.prior, f.logsAtStart(tile))
	} else if !f.predictPlainly() {
		f.predictByArcs(col)
	}
	f.started = true
	for j, log := range f.prior {
		f.alpha[j] = log + logB.At(j, col)
	}
	logC := normalize(f.alpha)
	clear(f.posterior)
	for j, log := range f.alpha {
		f.plain[j] = exp(log)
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
	kernel.Product(kernel.Repeat(f.sums, 1), kernel.Repeat(f.plain, 1), nil, f.from.Narrow(len(f.sums)))
	for _, sum := range f.sums[:f.n] {
		if sum < 1e-200 {
			return false
		}
	}
	kernel.Log(f.sums, f.sums)
	copy(f.prior, f.sums)
	return true
}

func (f *online) predictByArcs(col int) {
	f.distances = append(f.distances[:0], f.logArcs...)
	bestArcs(f.prior, f.distances, f.alpha, f.arcs, f.logsInto(col))
	clear(f.sums)
	for a, arc := range f.arcs {
		f.sums[arc.to] += exp(f.distances[a])
	}
	for j := range f.prior {
		f.prior[j] += math.Log(f.sums[j])
	}
}
