package independent

import (
	"github.com/baum-pipelines/baum/plugins/kernel"
	"github.com/baum-pipelines/baum/plugins/model"
)

type worker struct {
	*bank
	workers []model.Worker
	view    model.Tile
	own     kernel.Matrix
}

func (b *bank) NewWorker() model.Worker {
	w := &worker{bank: b, own: kernel.NewTile(b.Size)}
	for _, p := range b.parts {
		w.workers = append(w.workers, p.NewWorker())
	}
	return w
}

func (w *worker) open(tile *model.Tile, p part) *model.Tile {
	w.view, w.own.Cols = tile.View(p.first, p.width, tile.Memo.RowRange(p.memos, p.MemoRows())), tile.X.Cols
	return &w.view
}

// Score adds the parts' log-densities.
func (w *worker) Score(tile *model.Tile, dst kernel.Matrix) {
	dst.Fill(0)
	for i, p := range w.parts {
		view := w.open(tile, p)
		w.workers[i].Score(view, w.own)
		for k := range dst.Rows {
			sums := dst.Row(k)
			for t, score := range w.own.Row(k) {
				sums[t] += score
			}
		}
	}
}

func (w *worker) Accumulate(tile *model.Tile, weights kernel.Matrix, statistics []float64) {
	for i, p := range w.parts {
		view := w.open(tile, p)
		w.own.CopyFrom(weights)
		w.workers[i].Accumulate(view, w.own, statistics[p.statistics:][:p.StatisticsSize()])
	}
}
