package gaussian

import (
	"github.com/baum-pipelines/baum/plugins/kernel"
	"github.com/baum-pipelines/baum/plugins/model"
)

type worker struct {
	*bank
	powers   kernel.Matrix // 1, x−c and, if diagonal, (x−c)²
	weighted kernel.Matrix
	line     kernel.Matrix // one row
	columns  []int
	gaps     *gaps
}

func (b *bank) NewWorker() model.Worker { return b.newWorker() }

func (b *bank) newWorker() *worker {
	w := &worker{bank: b, line: kernel.NewTile(1), columns: make([]int, kernel.TileWidth)}
	if b.full {
		w.powers, w.weighted = kernel.NewTile(b.width+1), kernel.NewTile(b.width+1)
	} else {
		w.powers = kernel.NewTile(2*b.width + 1)
	}
	copy(w.powers.Row(0), kernel.Ones)
	return w
}

// Score sets log N(x; μ, Σ) = −½ log |2πΣ| − ‖L⁻¹(x−μ)/√2‖².
func (w *worker) Score(tile *model.Tile, dst kernel.Matrix) {
	w.score(tile.X, 0, dst)
	if w.findGaps(tile) {
		w.scoreGaps(dst)
	}
}

// score scores the members from first on.
func (w *worker) score(x kernel.Matrix, first int, dst kernel.Matrix) {
	if !w.full {
		kernel.Distances(dst, x, w.terms.RowRange(first, dst.Rows), w.bias[first:])
		return
	}
	kernel.Affine(dst, kernel.Repeat(kernel.Ones, dst.Rows), 0, w.bias[first:])
	residuals := w.powers.RowRange(1, w.width).Narrow(x.Cols)
	for i := range dst.Rows {
		m := &w.members[first+i]
		kernel.Affine(residuals, x, 1, m.shift)
		kernel.SubtractNorms(dst.Row(i), m.spread.whiten, w.whitenBand, residuals)
	}
}

func (w *worker) Accumulate(tile *model.Tile, weights kernel.Matrix, statistics []float64) {
	w.accumulate(tile, 0, weights, statistics)
}

// accumulate serves the members from first on.
func (w *worker) accumulate(tile *model.Tile, first int, weights kernel.Matrix, statistics []float64) {
	if w.findGaps(tile) {
		w.accumulateGaps(first, weights, statistics)
		w.gaps.set(tile.X, 0) // Their weight is now 0, but 0·NaN is NaN.
		defer w.gaps.restore(tile.X)
	}
	if w.full {
		for i := range weights.Rows {
			w.addSparse(tile, first+i, weights.RowRange(i, 1), statistics)
		}
		return
	}
	ready := false // The powers are about the shared centre.
	for i, end := 0, 1; i < weights.Rows; i, end = end, end+1 {
		shared := w.members[first+i].shared
		for shared && end < weights.Rows && w.members[first+end].shared {
			end++
		}
		if !shared || !ready {
			w.expand(tile.X, first+i)
		}
		w.add(first+i, weights.RowRange(i, end-i), statistics)
		ready = shared
	}
}

// addSparse adds only the columns that have weight, when that saves work. On real data most have none.
func (w *worker) addSparse(tile *model.Tile, k int, weights kernel.Matrix, statistics []float64) {
	const worthLooking = 8 // features
	x := tile.X
	if w.width >= worthLooking {
		count, all := 0, weights.Row(0)
		for t, weight := range all {
			if w.columns[count] = t; weight != 0 {
				count++
			}
		}
		if count == 0 {
			return
		}
		if kernel.Padded(count) < x.Cols {
			x = tile.Pick(w.powers.RowRange(1, w.width), w.columns[:count])
			weights = w.compact(all, w.columns[:count])
		}
	}
	w.expand(x, k)
	w.add(k, weights, statistics)
}

// compact returns the weights of some columns, padded with zeros.
func (w *worker) compact(weights []float64, columns []int) kernel.Matrix {
	line := w.line.Narrow(kernel.Padded(len(columns)))
	for i, t := range columns {
		line.Data[i] = weights[t]
	}
	clear(line.Row(0)[len(columns):])
	return line
}

// expand sets the powers about member k's centre.
func (w *worker) expand(x kernel.Matrix, k int) {
	residuals := w.powers.RowRange(1, w.width).Narrow(x.Cols)
	kernel.Affine(residuals, x, 1, w.members[k].shift)
	if !w.full {
		kernel.Multiply(w.powers.RowRange(1+w.width, w.width).Narrow(x.Cols), residuals, residuals)
	}
}

// add adds the weighted powers to the statistics of the members from first on; of one member, if full.
func (w *worker) add(first int, weights kernel.Matrix, statistics []float64) {
	powers, own := w.powers.Narrow(weights.Cols), statistics[first*w.stride():]
	if !w.full {
		kernel.Gram(kernel.Dense(own, weights.Rows, powers.Rows), nil, weights, powers)
		return
	}
	weighted := w.weighted.Narrow(weights.Cols)
	kernel.Multiply(weighted, powers, kernel.Repeat(weights.Row(0), powers.Rows))
	kernel.Gram(kernel.Dense(own, powers.Rows, powers.Rows), w.scatterBand, weighted, powers)
}
