package dense

import (
	"math"

	"github.com/baum-pipelines/baum/plugins/kernel"
	"github.com/baum-pipelines/baum/plugins/model"
)

// A filter is the forward recursion, a row at a time. It loses no state, however unlikely: a step that plain numbers
// cannot hold is taken in logs. Its bits depend on nothing but the rows so far. Its slices have room for whole lanes.
type filter struct {
	*bench
	gauge
	started bool

	// α_j is u_j·inverse, and its prediction was prior_j·formerInverse, both times the gauge's weight.
	u, next, prior         []float64
	inverse, formerInverse float64

	inLogs             bool // The last step was, so these hold.
	logAlpha, logPrior []float64
}

// A bench holds a tile of rows, for the filters that share it.
type bench struct {
	*worker
	tile      *model.Tile
	b, logB   kernel.Matrix // The second has no columns until a step needs it.
	logScales []float64     // of b
	joint     kernel.Matrix // α·c of the rows taken
	byArc     []float64
	sums      []float64
	lines     kernel.Matrix
}

func (w *worker) newBench() *bench {
	return &bench{
		worker: w, b: kernel.NewTile(w.n), logB: kernel.NewTile(w.n), joint: kernel.NewTile(w.n),
		sums: make([]float64, kernel.Padded(w.n)), lines: kernel.NewTile(2),
	}
}

func (b *bench) newFilter() *filter {
	m := kernel.NewMatrix(7, kernel.Padded(b.n)).Narrow(b.n)
	return &filter{
		bench: b, gauge: gauge{logUnits: m.Row(0), weights: m.Row(1)},
		u: m.Row(2), next: m.Row(3), prior: m.Row(4), logAlpha: m.Row(5), logPrior: m.Row(6),
	}
}

// ownFilter returns the worker's filter, at a sequence's start.
func (w *worker) ownFilter() *filter {
	if w.filter == nil {
		w.filter = w.newBench().newFilter()
	}
	w.filter.started = false
	return w.filter
}

// open loads up to a tile of rows.
func (b *bench) open(d *model.Data, first, count int) {
	b.tile = b.scorer.Load(d, first, count)
	b.b.Cols, b.logB.Cols = b.tile.X.Cols, 0
	b.logScales = b.scorer.Scaled(b.tile, b.b, logLeast)
	b.loadMoves(b.tile)
	if len(b.byArc) < len(b.arcs) {
		b.byArc = make([]float64, kernel.Padded(len(b.arcs)))
	}
}

// logDensity is log b at one of the tile's rows.
func (b *bench) logDensity(state, col int) float64 {
	if b.logB.Cols == 0 {
		b.logB.Cols = b.tile.X.Cols
		b.scorer.Logs(b.tile, b.logB)
	}
	return b.logB.Data[state*b.logB.Stride+col]
}

// take moves on by one of the tile's rows. Its log p(row | earlier rows) is logScale − log inverse.
func (f *filter) take(col int) (inverse, logScale float64) {
	inverse, held := f.stepPlainly(col)
	if !held && f.started && !f.inLogs {
		f.findLogs()
		f.regauge()
		inverse, held = f.stepPlainly(col)
	}
	logScale = f.logScales[col]
	if !held {
		inverse, logScale = 1, f.stepInLogs(col)
		f.regauge()
		for j, u := range f.u {
			f.joint.Set(j, col, u*f.weights[j]*f.inverse)
		}
	}
	f.started, f.inLogs = true, !held
	return inverse, logScale
}

// stepPlainly is α_t(j) = [Σ_i α_{t−1}(i) A_ij] b_j(t) / c_t. If that could lose a state, it leaves α as it was.
func (f *filter) stepPlainly(col int) (inverse float64, held bool) {
	switch {
	case !f.started:
		f.begin()
	case f.kind == noGauge:
		return 0, false
	default:
		f.predict(f.u, col)
	}
	c, inRange := f.weigh(col)
	if !(c >= leastC) || !inRange && !f.mixing && !f.onlyVanishes(col) {
		return 0, false
	}
	inverse = 1 / c
	f.u, f.next = f.next, f.u
	f.formerInverse, f.inverse = f.inverse, inverse
	if f.mixing { // The lanes scale α at once. Other chains leave that to the next step, which so need not wait.
		for j := range f.u {
			f.u[j] *= inverse
		}
		f.inverse = 1
	}
	return inverse, true
}

// weigh sets the next u, and the row's column of joint.
func (f *filter) weigh(col int) (c float64, inRange bool) {
	next, inverse, farthest := f.next, f.inverse, uint64(0)
	prior, weights := f.prior[:len(next)], f.weights[:len(next)]
	b, joint, stride := f.b.Data, f.joint.Data[:len(f.b.Data)], f.b.Stride
	for j := range next {
		u := prior[j] * inverse * b[col]
		next[j] = u
		share := float64(u * weights[j])
		joint[col] = share
		c += share
		farthest = max(farthest, math.Float64bits(u)-leastBits)
		col += stride
	}
	return c, farthest <= mostBits-leastBits
}

// begin predicts by π.
func (f *filter) begin() {
	f.flatten()
	f.inverse = 1
	copy(f.prior, f.initial)
	if f.starts != nil {
		kernel.Dense(f.prior, f.n, 1).CopyFrom(f.starts.load(f.tile))
	}
}

// predict sets prior_j = Σ_i u_i A_ij, where A is as the gauge sees it.
func (f *filter) predict(u []float64, col int) {
	const fewStates = 12 // are not worth a kernel's call
	switch {
	case f.kind == ownGauges:
		f.predictByArcs(u, f.ratios[:len(f.arcs)])
	case f.moves != nil:
		for a, arc := range f.arcs {
			f.byArc[a] = f.moves.chances.At(f.place(arc), col)
		}
		f.predictByArcs(u, f.byArc[:len(f.arcs)])
	case len(f.arcs) <= 3*f.n && f.n > 4:
		f.predictByArcs(u, f.chances)
	case f.n <= fewStates:
		a, stride := f.from.Data, f.from.Stride
		for j := 0; j < len(u); j += 4 {
			var p, q, r, s float64
			for i, v := range u {
				row := (*[4]float64)(a[i*stride+j:])
				p, q, r, s = math.FMA(v, row[0], p), math.FMA(v, row[1], q), math.FMA(v, row[2], r), math.FMA(v, row[3], s)
			}
			four := (*[4]float64)(f.prior[j : j+4])
			four[0], four[1], four[2], four[3] = p, q, r, s
		}
	default:
		kernel.Product(kernel.Repeat(padded(f.prior), 1), kernel.Repeat(u, 1), nil, f.from.Narrow(kernel.Padded(f.n)))
	}
}

func (f *filter) predictByArcs(u, chances []float64) {
	prior, sum, to := f.prior, 0.0, int32(0)
	clear(prior)
	for a, arc := range f.arcs[:len(chances)] {
		if arc.to != to {
			sum, to = 0, arc.to
		}
		sum += float64(u[arc.from] * chances[a])
		prior[to] = sum
	}
}

// takeRows moves on by up to a tile of rows, and returns their scores. It writes their posteriors, unless that is nil.
func (f *filter) takeRows(d *model.Data, first, count int, posteriors [][]float64) []float64 {
	f.open(d, first, count)
	inverses, logScales := f.lines.Row(0)[:count], f.lines.Row(1)
	for col := range count {
		inverses[col], logScales[col] = f.take(col)
		if col%(lanes/2) == 0 {
			f.tile.PrefetchMore()
		}
	}
	if posteriors != nil {
		alpha := f.joint.Narrow(f.b.Cols)
		kernel.Multiply(alpha, alpha, kernel.Repeat(padded(inverses), f.n))
		members := f.scorer.Fold(alpha)
		for member, out := range posteriors {
			copy(out[first:][:count], members.Row(member))
		}
	}
	return rowScores(inverses, logScales)
}

func padded(values []float64) []float64 { return values[:kernel.Padded(len(values))] }
