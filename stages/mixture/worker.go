package mixture

import (
	"github.com/baum-pipelines/baum/plugins/estimator"
	"github.com/baum-pipelines/baum/plugins/kernel"
	"github.com/baum-pipelines/baum/plugins/model"
)

// The memo holds each component's share of a column, each mixture's total of those, and the components' own memo.
func (b *bank) MemoRows() int {
	rows := b.innerShape.Size + b.Size + b.inner.MemoRows()
	if b.fixed == nil {
		rows += b.innerShape.Size
	}
	return rows
}

type worker struct {
	*bank
	components model.Worker
	view       model.Tile
	peaks      kernel.Matrix
}

func (b *bank) NewWorker() model.Worker {
	w := &worker{bank: b, components: b.inner.NewWorker(), peaks: kernel.NewTile(1)}
	if b.fixed == nil {
		return varying{w, b.weights.NewWorker(), make([]float64, kernel.TileWidth)}
	}
	if components, ok := w.components.(estimator.Selective); ok {
		return selective{w, components}
	}
	return w
}

// open returns the memo of some mixtures.
func (w *worker) open(tile *model.Tile, first, mixtures int) (shares, totals kernel.Matrix) {
	all := w.innerShape.Size
	w.view = tile.View(0, tile.X.Rows, tile.Memo.RowRange(all+w.Size, w.inner.MemoRows()))
	return tile.Memo.RowRange(first*w.count, mixtures*w.count), tile.Memo.RowRange(all+first, mixtures)
}

func (w *worker) Score(tile *model.Tile, dst kernel.Matrix) {
	shares, totals := w.open(tile, 0, w.Size)
	w.components.Score(&w.view, shares)
	w.mix(tile, 0, shares, totals, dst)
}

// mix sets log Σ_k w_k p_k(x), for the mixtures from first on.
func (w *worker) mix(tile *model.Tile, first int, shares, totals, dst kernel.Matrix) {
	for m := range totals.Rows {
		own := shares.RowRange(m*w.count, w.count)
		tile.Constrain(own)
		kernel.LogSumExp(dst.Row(m), own, w.logWeights[(first+m)*w.count:], w.peaks.Data, totals.Row(m), kernel.Negligible)
	}
}

func (w *worker) Accumulate(tile *model.Tile, weights kernel.Matrix, statistics []float64) {
	shares, totals := w.open(tile, 0, w.Size)
	w.divide(0, shares, totals, weights, statistics)
	w.components.Accumulate(&w.view, shares, statistics[w.innerShape.Size:])
}

// divide turns the shares into the components' weighted responsibilities, γ_k = w_k p_k(x) / Σ_j w_j p_j(x), and
// counts them.
func (w *worker) divide(first int, shares, totals, weights kernel.Matrix, statistics []float64) {
	kernel.Divide(totals, weights, totals)
	for m := range totals.Rows {
		own := shares.RowRange(m*w.count, w.count)
		kernel.Multiply(own, own, kernel.Repeat(totals.Row(m), w.count))
	}
	kernel.AddRowSums(statistics[first*w.count:], shares)
}

// Joint implements [estimator.Mixer].
func (w *worker) Joint(tile *model.Tile, dst kernel.Matrix) {
	shares, _ := w.open(tile, 0, w.Size)
	w.components.Score(&w.view, shares)
	kernel.Affine(dst, shares, 1, w.logWeights)
}

// selective is the worker of mixtures whose components are [estimator.Selective], which makes them so too.
type selective struct {
	*worker
	some estimator.Selective
}

func (w selective) ScoreSome(tile *model.Tile, first int, dst kernel.Matrix) {
	shares, totals := w.open(tile, first, dst.Rows)
	w.some.ScoreSome(&w.view, first*w.count, shares)
	w.mix(tile, first, shares, totals, dst)
}

func (w selective) AccumulateSome(tile *model.Tile, first int, weights kernel.Matrix, statistics []float64) {
	shares, totals := w.open(tile, first, weights.Rows)
	w.divide(first, shares, totals, weights, statistics)
	w.some.AccumulateSome(&w.view, first*w.count, shares, statistics[w.innerShape.Size:])
}
