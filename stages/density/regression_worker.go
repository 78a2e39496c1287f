package density

import (
	"math"

	"github.com/baum-pipelines/baum/plugins/kernel"
	"github.com/baum-pipelines/baum/plugins/model"
)

// The memo holds each cell's η and exp(η).
func (b *regression) MemoRows() int { return 2 * len(b.curves) }

type worker struct {
	*regression
	terms, weighted, lines kernel.Matrix
	trialsRow              []float64
}

func (b *regression) NewWorker() model.Worker { return b.newWorker() }

func (b *regression) newWorker() *worker {
	terms, trials := b.coefficients.Len(), kernel.NewTile(1)
	trials.Fill(b.trialsOf(nil))
	return &worker{b, kernel.NewTile(terms), kernel.NewTile(terms), kernel.NewTile(3), trials.Row(0)}
}

// open loads a tile's terms and trials.
func (w *worker) open(tile *model.Tile) {
	w.terms = w.coefficients.Load(w.terms, tile)
	w.weighted.Cols, w.lines.Cols = tile.X.Cols, tile.X.Cols
	if w.trialsAt >= 0 {
		w.trialsRow = tile.Covariates.Row(w.trialsAt)
	}
}

func (w *worker) Score(tile *model.Tile, dst kernel.Matrix) { w.ScoreSome(tile, 0, dst) }

// ScoreSome implements [model.Selective].
func (w *worker) ScoreSome(tile *model.Tile, first int, dst kernel.Matrix) {
	w.open(tile)
	for i := range dst.Rows {
		clear(dst.Row(i))
		for d := range w.Width() {
			cell := (first+i)*w.Width() + d
			w.score(tile, cell, tile.Memo.RowRange(2*cell, 2), dst.Row(i))
		}
	}
}

// score fills a cell's memo, and adds its log-densities to the scores.
func (w *worker) score(tile *model.Tile, cell int, memo kernel.Matrix, scores []float64) {
	etas, exps := memo.Row(0), memo.Row(1)
	kernel.Product(memo.RowRange(0, 1), w.coefficients.Standard.RowRange(cell, 1), nil, w.terms)
	for t, eta := range etas {
		if math.Abs(eta) > largestEta {
			etas[t] = math.Copysign(largestEta, eta)
		}
	}
	kernel.Exp(exps, etas, kernel.LeastCutoff)
	var known [smallCounts]float64
	curve, tabled := w.curves[cell], w.tabled()
	for t, x := range tile.X.Row(cell % w.Width()) {
		o := outcome{x, etas[t], exps[t], w.trialsRow[t]}
		switch n := int(x); {
		case uint(n) < tabled && float64(n) == x:
			if known[n] == 0 {
				known[n] = curve.logDensity(o)
			}
			scores[t] += known[n]
		case !math.IsNaN(x):
			scores[t] += curve.logDensity(o)
		}
	}
}

const smallCounts = 64

// tabled bounds the counts that are worked out only once in a tile. Without covariates, equal counts are alike.
func (w *worker) tabled() uint {
	if w.locations != nil && w.trialsAt < 0 {
		return smallCounts
	}
	return 0
}

func (w *worker) Accumulate(tile *model.Tile, weights kernel.Matrix, statistics []float64) {
	w.AccumulateSome(tile, 0, weights, statistics)
}

// AccumulateSome implements [model.Selective].
func (w *worker) AccumulateSome(tile *model.Tile, first int, weights kernel.Matrix, statistics []float64) {
	w.open(tile)
	for i := range weights.Rows {
		for d := range w.Width() {
			cell := (first+i)*w.Width() + d
			w.accumulate(tile, cell, tile.Memo.RowRange(2*cell, 2), weights.Row(i), w.sumsOf(cell, statistics))
		}
	}
}

// merge moves the weight of each tabled count to the first column that has it.
func (w *worker) merge(values, weights []float64) []float64 {
	tabled := w.tabled()
	if tabled == 0 {
		return weights
	}
	var after [smallCounts]int // the column after that one
	merged := w.lines.Row(2)
	for t, x := range values {
		merged[t] = weights[t]
		switch n := int(x); {
		case uint(n) >= tabled || float64(n) != x:
		case after[n] == 0:
			after[n] = t + 1
		default:
			merged[after[n]-1] += weights[t]
			merged[t] = 0
		}
	}
	return merged
}

func (w *worker) accumulate(tile *model.Tile, cell int, memo kernel.Matrix, weights []float64, total sums) {
	etas, exps, curve := memo.Row(0), memo.Row(1), w.curves[cell]
	gradients, informations := w.lines.Row(0), w.lines.Row(1)
	var dispersion, dispersionInformation float64
	values := tile.X.Row(cell % w.Width())
	for t, weight := range w.merge(values, weights) {
		x := values[t]
		if !(weight > 0) || math.IsNaN(x) {
			gradients[t], informations[t] = 0, 0
			continue
		}
		s := curve.slopes(outcome{x, etas[t], exps[t], w.trialsRow[t]})
		gradients[t], informations[t] = weight*s.location, weight*s.information
		dispersion += weight * s.dispersion
		dispersionInformation += weight * s.dispersionInformation
	}
	total.dispersion[0] += dispersion
	total.dispersion[1] += dispersionInformation
	kernel.Gram(kernel.Dense(total.gradient, 1, w.terms.Rows), nil, kernel.Repeat(gradients, 1), w.terms)
	kernel.Multiply(w.weighted, w.terms, kernel.Repeat(informations, w.terms.Rows))
	kernel.Gram(total.information, nil, w.weighted, w.terms)
}
