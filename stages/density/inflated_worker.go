package density

import (
	"math"

	"github.com/baum-pipelines/baum/plugins/kernel"
	"github.com/baum-pipelines/baum/plugins/model"
)

// The memo holds f's share of each column under each member, and then f's own memo.
func (b *inflated) MemoRows() int { return b.Size + b.inner.MemoRows() }

type inflatedWorker struct {
	*inflated
	density model.Worker
	view    model.Tile
}

func (b *inflated) NewWorker() model.Worker {
	return &inflatedWorker{inflated: b, density: b.inner.NewWorker()}
}

func (w *inflatedWorker) open(tile *model.Tile) *model.Tile {
	w.view = tile.View(0, 1, tile.Memo.RowRange(w.Size, w.inner.MemoRows()))
	return &w.view
}

func (w *inflatedWorker) Score(tile *model.Tile, dst kernel.Matrix) {
	w.density.Score(w.open(tile), dst)
	for k := range w.Size {
		zero, other := w.mass(k)[0], w.mass(k)[1]
		scores, shares := dst.Row(k), tile.Memo.Row(k)
		logZero, logOther := math.Log(zero), math.Log(other)
		copy(shares, kernel.Ones)
		for t, x := range tile.X.Row(0) {
			switch {
			case math.IsNaN(x):
			case x != 0:
				scores[t] += logOther
			case w.continuous:
				scores[t], shares[t] = logZero, 0
			case zero > 0:
				own := other * math.Exp(scores[t])
				scores[t], shares[t] = math.Log(zero+own), own/(zero+own)
			}
		}
	}
}

func (w *inflatedWorker) Accumulate(tile *model.Tile, weights kernel.Matrix, statistics []float64) {
	for k := range w.Size {
		own, shares := weights.Row(k), tile.Memo.Row(k)
		var zero, other float64
		for t, x := range tile.X.Row(0) {
			if !math.IsNaN(x) {
				zero += own[t] * (1 - shares[t])
				own[t] *= shares[t]
				other += own[t]
			}
		}
		first := k - k%w.together
		statistics[2*first] += zero
		statistics[2*first+1] += other
	}
	w.density.Accumulate(w.open(tile), weights, statistics[2*w.Size:])
}
