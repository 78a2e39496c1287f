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
func (w *worker) Score(tile *model.Tile, dst kernel.Matrix) { w.ScoreSome(tile, 0, dst) }

// ScoreSome implements [model.Selective].
func (w *worker) ScoreSome(tile *model.Tile, first int, dst kernel.Matrix) {
	w.score(tile.X, first, dst)
	if w.findGaps(tile) {
		w.scoreGaps(first, dst)
	}
}

// score scores the members from first on.
func (w *worker) score(x kernel.Matrix, first int, dst kernel.Matrix) {
	if !w.full {
		kernel.Distances(dst, x, w.terms.RowRange(first, dst.Rows), w.bias[first:])
		return
	}
	kernel.Affine(dst, kernel.Repeat(kernel.Ones, dst.Rows), 0, w.bias[first:])
	// A strip of the tile and its residuals stay in the first-level cache for all the members.
	strip := kernel.Padded(1 + 1500/w.width)
	for at := 0; at < x.Cols; at += strip {
		part := x.ColRange(at, min(strip, x.Cols-at))
		residuals := w.powers.RowRange(1, w.width).Narrow(part.Cols)
		for i := range dst.Rows {
			m := &w.members[first+i]
			kernel.Affine(residuals, part, 1, m.negated)
			kernel.SubtractNorms(dst.Row(i)[at:], m.spread.whiten, w.whitenBand, residuals)
		}
	}
}

func (w *worker) Accumulate(tile *model.Tile, weights kernel.Matrix, statistics []float64) {
	w.AccumulateSome(tile, 0, weights, statistics)
}

// AccumulateSome implements [model.Selective].
func (w *worker) AccumulateSome(tile *model.Tile, first int, weights kernel.Matrix, statistics []float64) {
	gapped := w.findGaps(tile)
	if gapped && !w.full {
		w.addExpectedGaps(first, weights, statistics)
	} else if gapped {
		w.accumulateGaps(first, weights, statistics)
		w.gaps.set(tile.X, 0) // Their weight is now 0, but 0·NaN is NaN.
		defer w.gaps.restore(tile.X)
	}
	sparse, ready := w.full && w.width >= worthLooking && isSparse(weights), false // ready: the powers are about the shared centre.
	for i, end := 0, 1; i < weights.Rows; i, end = end, end+1 {
		if sparse {
			w.addSparse(tile, first+i, weights.RowRange(i, 1), statistics)
			continue
		}
		shared := w.members[first+i].shared
		for shared && end < weights.Rows && w.members[first+end].shared {
			end++
		}
		if !shared || !ready {
			w.expand(tile.X, first+i, gapped)
		}
		w.add(first+i, weights.RowRange(i, end-i), statistics)
		ready = shared
	}
}

const worthLooking = 8 // features, for columns that have no weight

// isSparse judges by a few columns whether most weights are 0, as on real data they often are.
func isSparse(weights kernel.Matrix) bool {
	zeros := 0
	for i := range weights.Rows {
		for _, weight := range weights.Row(i)[:kernel.Lanes/2] {
			if weight == 0 {
				zeros++
			}
		}
	}
	return zeros > weights.Rows*kernel.Lanes/4
}

// addSparse adds only the columns that have weight.
func (w *worker) addSparse(tile *model.Tile, k int, weights kernel.Matrix, statistics []float64) {
	count, all := 0, weights.Row(0)
	for t, weight := range all {
		w.columns[count] = t
		if weight != 0 {
			count++
		}
	}
	if count > 0 {
		w.expand(tile.Pick(w.powers.RowRange(1, w.width), w.columns[:count]), k, false)
		w.add(k, w.compact(all, w.columns[:count]), statistics)
	}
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

// expand sets the powers about member k's centre. In a diagonal model, those of the tile's gaps are 0.
func (w *worker) expand(x kernel.Matrix, k int, gapped bool) {
	residuals := w.powers.RowRange(1, w.width).Narrow(x.Cols)
	kernel.Affine(residuals, x, 1, w.members[k].shift)
	if !w.full {
		if gapped {
			w.gaps.set(residuals, 0)
		}
		kernel.Multiply(w.powers.RowRange(1+w.width, w.width).Narrow(x.Cols), residuals, residuals)
	}
}

// add adds the weighted powers to the statistics of the members from first on.
func (w *worker) add(first int, weights kernel.Matrix, statistics []float64) {
	powers, own := w.powers.Narrow(weights.Cols), statistics[first*w.stride():]
	if !w.full {
		kernel.Gram(kernel.Dense(own, weights.Rows, powers.Rows), nil, weights, powers)
		return
	}
	weighted := w.weighted.Narrow(weights.Cols)
	if weights.Rows > 1 { // Each row of rrᵀ is worked out once for them all.
		for i := range powers.Rows {
			products := weighted.RowRange(0, i+1)
			kernel.Multiply(products, powers, kernel.Repeat(powers.Row(i), i+1))
			kernel.Gram(kernel.Matrix{Data: own[i*powers.Rows:], Rows: weights.Rows, Cols: i + 1, Stride: w.stride()}, nil, weights, products)
		}
		return
	}
	kernel.Multiply(weighted, powers, kernel.Repeat(weights.Row(0), powers.Rows))
	kernel.Gram(kernel.Dense(own, powers.Rows, powers.Rows), w.scatterBand, weighted, powers)
}
