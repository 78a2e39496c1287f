package density

import (
	"slices"

	"github.com/baum-pipelines/baum/plugins/kernel"
	"github.com/baum-pipelines/baum/plugins/model"
)

func (b *regression) MemoRows() int { return 0 }

// A worker takes a feature at a time, for all members.
type worker struct {
	*regression
	terms           kernel.Matrix
	trialsRow, base []float64
	line            *line
}

func (b *regression) NewWorker() model.Worker {
	if b.tabled && b.locations != nil {
		return newTableWorker(b.newWorker())
	}
	return b.newWorker()
}

func (b *regression) newWorker() *worker {
	terms, rows := kernel.NewTile(b.coefficients.Len()), kernel.NewTile(2)
	copy(terms.Row(0), kernel.Ones)
	rows.Fill(b.trialsOf(nil))
	return &worker{regression: b, terms: terms, trialsRow: rows.Row(0), base: rows.Row(1), line: newLine(terms.Rows)}
}

// open loads a tile's terms and trials.
func (w *worker) open(tile *model.Tile) {
	w.terms = w.coefficients.Load(w.terms, tile)
	if w.trialsAt >= 0 {
		w.trialsRow = tile.Covariates.Row(w.trialsAt)
	}
}

// load puts a feature's values on the line.
func (w *worker) load(x []float64) { w.line.load(w.curves[0], x, w.trialsRow, w.terms) }

// score adds a cell's log-densities, without the line's base, to the scores.
func (w *worker) score(cell int, scores []float64) {
	w.line.score(w.curves[cell], w.coefficients.Standard.Row(cell), scores)
}

func (w *worker) weigh(cell int, weights []float64) kernel.Matrix {
	return w.line.weigh(w.curves[cell], w.coefficients.Standard.Row(cell), weights)
}

func (w *worker) accumulate(cell int, weights []float64, total sums) {
	if slices.ContainsFunc(weights, func(weight float64) bool { return weight > 0 }) {
		kernel.Gram(total.Matrix, nil, w.weigh(cell, weights), w.line.terms)
	}
}

func (w *worker) Score(tile *model.Tile, dst kernel.Matrix) { w.ScoreSome(tile, 0, dst) }

// ScoreSome implements [estimator.Selective].
func (w *worker) ScoreSome(tile *model.Tile, first int, dst kernel.Matrix) {
	w.open(tile)
	dst.Fill(0)
	base := w.base[:dst.Cols]
	clear(base)
	for d := range w.Width() {
		w.load(tile.X.Row(d))
		add(base, w.line.base)
		for i := range dst.Rows {
			w.score((first+i)*w.Width()+d, dst.Row(i))
		}
	}
	for i := range dst.Rows {
		add(dst.Row(i), base)
	}
}

func (w *worker) Accumulate(tile *model.Tile, weights kernel.Matrix, statistics []float64) {
	w.AccumulateSome(tile, 0, weights, statistics)
}

// AccumulateSome implements [estimator.Selective].
func (w *worker) AccumulateSome(tile *model.Tile, first int, weights kernel.Matrix, statistics []float64) {
	w.open(tile)
	for d := range w.Width() {
		w.load(tile.X.Row(d))
		for i := range weights.Rows {
			cell := (first+i)*w.Width() + d
			w.accumulate(cell, weights.Row(i), w.sumsOf(cell, statistics))
		}
	}
}
