package mixture

import (
	"github.com/baum-pipelines/baum/plugins/kernel"
	"github.com/baum-pipelines/baum/plugins/model"
)

// The memo holds each component's share of a column, each mixture's total of those, and the components' own memo.
func (b *bank) MemoRows() int { return b.innerShape.Size + b.Size + b.inner.MemoRows() }

type worker struct {
	*bank
	components model.Worker
	view       model.Tile
	peaks      kernel.Matrix
}

func (b *bank) NewWorker() model.Worker {
	return &worker{bank: b, components: b.inner.NewWorker(), peaks: kernel.NewTile(1)}
}

func (w *worker) open(tile *model.Tile) (shares, totals kernel.Matrix) {
	all := w.innerShape.Size
	w.view = tile.View(0, tile.X.Rows, tile.Memo.RowRange(all+w.Size, w.inner.MemoRows()))
	return tile.Memo.RowRange(0, all), tile.Memo.RowRange(all, w.Size)
}

// Score sets log Σ_k w_k p_k(x).
func (w *worker) Score(tile *model.Tile, dst kernel.Matrix) {
	shares, totals := w.open(tile)
	w.components.Score(&w.view, shares)
	for m := range w.Size {
		own := shares.RowRange(m*w.count, w.count)
		tile.Constrain(own)
		kernel.LogSumExp(dst.Row(m), own, w.logWeights[m*w.count:], w.peaks.Data, totals.Row(m), kernel.Negligible)
	}
}

// Accumulate hands the components their responsibilities, γ_k = w_k p_k(x) / Σ_j w_j p_j(x).
func (w *worker) Accumulate(tile *model.Tile, weights kernel.Matrix, statistics []float64) {
	shares, totals := w.open(tile)
	kernel.Divide(totals, weights, totals)
	for m := range w.Size {
		own := shares.RowRange(m*w.count, w.count)
		kernel.Multiply(own, own, kernel.Repeat(totals.Row(m), w.count))
	}
	kernel.AddRowSums(statistics, shares)
	w.components.Accumulate(&w.view, shares, statistics[shares.Rows:])
}

// Joint implements [model.Mixer].
func (w *worker) Joint(tile *model.Tile, dst kernel.Matrix) {
	shares, _ := w.open(tile)
	w.components.Score(&w.view, shares)
	kernel.Affine(dst, shares, 1, w.logWeights)
}
