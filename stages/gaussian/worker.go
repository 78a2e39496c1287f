package gaussian

import (
	"slices"

	"github.com/baum-pipelines/baum/plugins/kernel"
	"github.com/baum-pipelines/baum/plugins/model"
)

type worker struct {
	*bank
	x        kernel.Matrix // the tile's terms, if there are any, and its features
	joint    kernel.Matrix // room for those, after a row of ones
	powers   kernel.Matrix // 1, x−c and, unless dense, (x−c)²
	weighted kernel.Matrix
	line     kernel.Matrix // one row
	columns  []int
	gaps     *gaps

	whitened     *whitened
	firsts, ones []float64
}

func (b *bank) NewWorker() model.Worker { return b.newWorker() }

func (b *bank) newWorker() *worker {
	w := &worker{bank: b, line: kernel.NewTile(1), columns: make([]int, kernel.TileWidth)}
	w.ones = slices.Repeat([]float64{1}, b.family)
	if b.dense {
		w.powers, w.weighted = kernel.NewTile(b.span+1), kernel.NewTile(b.span+1)
	} else {
		w.powers = kernel.NewTile(2*b.span + 1)
	}
	if b.span > b.width {
		w.joint = kernel.NewTile(b.span + 1)
	}
	copy(w.powers.Row(0), kernel.Ones)
	return w
}

// open sets x.
func (w *worker) open(tile *model.Tile) {
	w.x = tile.X
	if terms := w.span - w.width; terms > 0 {
		joint := w.regression.Load(w.joint, tile)
		joint.RowRange(1+terms, w.width).CopyFrom(tile.X)
		w.x = joint.RowRange(1, w.span)
	}
}

// pick copies some columns of x into dst, and returns it at their padded width.
func (w *worker) pick(tile *model.Tile, dst kernel.Matrix, columns []int) kernel.Matrix {
	if w.span == w.width {
		return tile.Pick(dst, columns)
	}
	dst.Cols = kernel.Padded(len(columns))
	for d := range w.span {
		from, to := w.x.Row(d), dst.Row(d)
		for i := range to {
			to[i] = from[columns[min(i, len(columns)-1)]]
		}
	}
	return dst
}

// Score sets log N(x; μ, Σ) = −½ log |2πΣ| − ‖L⁻¹(x−μ)/√2‖².
func (w *worker) Score(tile *model.Tile, dst kernel.Matrix) { w.ScoreSome(tile, 0, dst) }

// ScoreSome implements [estimator.Selective].
func (w *worker) ScoreSome(tile *model.Tile, first int, dst kernel.Matrix) {
	w.open(tile)
	w.score(w.x, first, dst)
	if w.findGaps(tile) {
		w.scoreGaps(tile, first, dst)
	}
	w.penalize(tile.X, dst)
}

// score scores the members from first on.
func (w *worker) score(x kernel.Matrix, first int, dst kernel.Matrix) {
	if !w.dense {
		kernel.Distances(dst, x, w.terms.RowRange(first, dst.Rows), w.bias[first:])
		return
	}
	for dst.Rows > 0 {
		count := w.tiedRun(first, first+dst.Rows)
		switch {
		case count > 0:
			w.scoreTied(x, first, dst.RowRange(0, count))
		case w.structure.Tied():
			count = 1
			w.scoreEach(x, first, dst.RowRange(0, 1))
		default:
			count = dst.Rows
			w.scoreEach(x, first, dst)
		}
		first += count
		dst = dst.RowRange(count, dst.Rows-count)
	}
}

func (w *worker) scoreEach(x kernel.Matrix, first int, dst kernel.Matrix) {
	kernel.Affine(dst, kernel.Repeat(kernel.Ones, dst.Rows), 0, w.bias[first:])
	// A strip of the tile and its residuals stay in the first-level cache for all the members.
	strip := kernel.Padded(1 + 1500/w.span)
	for at := 0; at < x.Cols; at += strip {
		part := x.ColRange(at, min(strip, x.Cols-at))
		residuals := w.powers.RowRange(1, w.span).Narrow(part.Cols)
		for i := range dst.Rows {
			m := &w.members[first+i]
			kernel.Affine(residuals, part, 1, m.negated)
			kernel.SubtractNorms(dst.Row(i)[at:], m.whiten, w.whitenBand, residuals)
		}
	}
}

func (w *worker) Accumulate(tile *model.Tile, weights kernel.Matrix, statistics []float64) {
	w.AccumulateSome(tile, 0, weights, statistics)
}

// AccumulateSome implements [estimator.Selective].
func (w *worker) AccumulateSome(tile *model.Tile, first int, weights kernel.Matrix, statistics []float64) {
	w.open(tile)
	gapped := w.findGaps(tile)
	if gapped && !w.dense {
		w.addExpectedGaps(first, weights, statistics)
	} else if gapped {
		w.accumulateGaps(tile, first, weights, statistics)
		w.gaps.set(w.x, 0) // Their weight is now 0, but 0·NaN is NaN.
		defer w.gaps.restore(w.x)
	}
	sparse, ready := w.dense && w.span >= worthLooking && isSparse(weights), false // ready: the powers are about the shared centre.
	for i, end := 0, 1; i < weights.Rows; i, end = end, end+1 {
		if count := w.tiedRun(first+i, first+weights.Rows); count > 1 {
			w.expand(w.x, first+i, false)
			w.addTied(first+i, weights.RowRange(i, count), statistics)
			end, ready = i+count, true
			continue
		}
		if sparse {
			w.addSparse(tile, first+i, weights.RowRange(i, 1), statistics)
			continue
		}
		shared := w.members[first+i].shared
		for shared && end < weights.Rows && w.members[first+end].shared {
			end++
		}
		if !shared || !ready {
			w.expand(w.x, first+i, gapped)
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
		w.expand(w.pick(tile, w.powers.RowRange(1, w.span), w.columns[:count]), k, false)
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
	residuals := w.powers.RowRange(1, w.span).Narrow(x.Cols)
	kernel.Affine(residuals, x, 1, w.members[k].shift)
	if !w.dense {
		if gapped {
			w.gaps.set(residuals, 0)
		}
		kernel.Multiply(w.powers.RowRange(1+w.span, w.span).Narrow(x.Cols), residuals, residuals)
	}
}

// add adds the weighted powers to the statistics of the members from first on.
func (w *worker) add(first int, weights kernel.Matrix, statistics []float64) {
	powers, own := w.powers.Narrow(weights.Cols), statistics[first*w.stride():]
	if !w.dense {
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
