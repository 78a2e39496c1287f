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
	sheet
	zeros, gaps []int // the tile's columns that are such
}

func (b *inflated) NewWorker() model.Worker {
	return &inflatedWorker{inflated: b, density: b.inner.NewWorker(), sheet: newSheet(5)}
}

func (w *inflatedWorker) open(tile *model.Tile) *model.Tile {
	w.zeros, w.gaps = w.zeros[:0], w.gaps[:0]
	for t, x := range tile.X.Row(0) {
		if x == 0 {
			w.zeros = append(w.zeros, t)
		} else if math.IsNaN(x) {
			w.gaps = append(w.gaps, t)
		}
	}
	w.view = tile.View(0, 1, tile.Memo.RowRange(w.Size, w.inner.MemoRows()))
	return &w.view
}

func (w *inflatedWorker) Score(tile *model.Tile, dst kernel.Matrix) {
	w.density.Score(w.open(tile), dst)
	for k := range w.Size {
		zero, other := w.mass(k)[0], w.mass(k)[1]
		scores, shares := dst.Row(k), tile.Memo.Row(k)
		copy(shares, kernel.Ones)
		kernel.Mix(scores, math.Log(other), 1, scores, 0, shares)
		for _, t := range w.gaps {
			scores[t] = 0
		}
		switch {
		case w.continuous:
			logZero := math.Log(zero)
			for _, t := range w.zeros {
				scores[t], shares[t] = logZero, 0
			}
		case zero > 0 && len(w.zeros) > 0:
			w.addMass(zero, scores, shares)
		}
	}
}

// addMass adds π to the probability of each zero.
func (w *inflatedWorker) addMass(zero float64, scores, shares []float64) {
	w.reset(kernel.Padded(len(w.zeros)))
	logs := w.blank()
	for i, t := range w.zeros {
		logs[i] = scores[t]
	}
	kernel.Clamp(logs, logs, math.Inf(-1), largestEta)
	owns := w.exp(logs)
	totals := w.affine(max(zero, leastNormal), 1, owns)
	logs, owns = w.log(totals), w.over(owns, totals)
	for i, t := range w.zeros {
		scores[t], shares[t] = logs[i], owns[i]
	}
}

func (w *inflatedWorker) Accumulate(tile *model.Tile, weights kernel.Matrix, statistics []float64) {
	view := w.open(tile)
	for k := range w.Size {
		w.reset(weights.Cols)
		own, shares := weights.Row(k), tile.Memo.Row(k)
		for _, t := range w.gaps {
			own[t] = 0
		}
		first := k - k%w.together
		statistics[2*first] += kernel.Dot(own, w.affine(1, -1, shares))
		statistics[2*first+1] += kernel.Dot(own, shares)
		kernel.MultiplyAdd(own, own, shares, kernel.Zeros(len(own)))
	}
	w.density.Accumulate(view, weights, statistics[2*w.Size:])
}
