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

	firsts, ones []float64 // for tied members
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
	residuals, ready := w.powers.RowRange(1, w.span).Narrow(x.Cols), false // ready: they are about the shared centre.
	for i := 0; i < dst.Rows; {
		m := &w.members[first+i]
		if !m.shared || !ready {
			kernel.Affine(residuals, x, 1, m.shift)
		}
		ready = m.shared
		if count := w.tiedRun(first+i, first+dst.Rows); count > 0 {
			w.scoreTied(residuals, first+i, dst.RowRange(i, count))
			i += count
			continue
		}
		kernel.Mahalanobis(dst.Row(i), m.whiten, residuals, m.offsets, w.bias[first+i])
		i++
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
	sparse, ready := w.isSparse(weights), false // ready: the powers are about the shared centre.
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

// isSparse judges by a few columns whether so many weights are 0, as on real data they often are, that it pays to
// pick out the others.
func (w *worker) isSparse(weights kernel.Matrix) bool {
	const (
		narrowest = 8
		picking   = 40 // Picking a column costs as much as its moments at this width.
		sampled   = kernel.Lanes / 2
	)
	if !w.dense || w.span < narrowest {
		return false
	}
	weighty := 0
	for i := range weights.Rows {
		for _, weight := range weights.Row(i)[:sampled] {
			if weight != 0 {
				weighty++
			}
		}
	}
	return weighty*(w.span+picking) < weights.Rows*sampled*w.span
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
	const widest = 24 // features a member, past which it costs less to weigh the rows for each than to share their products
	if weights.Rows > 1 && w.span < widest*weights.Rows {
		kernel.Moments(kernel.Dense(own, weights.Rows, w.stride()), weights, powers)
		return
	}
	weighted := w.weighted.Narrow(weights.Cols)
	for i := range weights.Rows {
		kernel.Multiply(weighted, powers, kernel.Repeat(weights.Row(i), powers.Rows))
		kernel.Gram(kernel.Dense(own[i*w.stride():], powers.Rows, powers.Rows), w.scatterBand, weighted, powers)
	}
}
