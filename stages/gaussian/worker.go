package gaussian

import (
	"slices"

	"github.com/baum-pipelines/baum/plugins/kernel"
	"github.com/baum-pipelines/baum/plugins/model"
)

type worker struct {
	*bank
	tile     *model.Tile
	x        kernel.Matrix // the tile's terms, if there are any, and its features
	joint    kernel.Matrix // room for those, after a row of ones
	powers   kernel.Matrix // 1, x−c and, unless dense, (x−c)²
	weighted kernel.Matrix
	line     kernel.Matrix // one row
	columns  []int
	gaps     gaps
	patterns *patterns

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

func (w *worker) open(tile *model.Tile) {
	w.tile = tile
	w.x = tile.X
	if terms := w.span - w.width; terms > 0 {
		joint := w.regression.Load(w.joint, tile)
		joint.RowRange(1+terms, w.width).CopyFrom(tile.X)
		w.x = joint.RowRange(1, w.span)
	}
}

// pick copies some columns of x into dst, and returns it at their padded width.
func (w *worker) pick(dst kernel.Matrix, columns []int) kernel.Matrix {
	if w.span == w.width {
		return w.tile.Pick(dst, columns)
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
	gapped := w.findGaps()
	if gapped < w.x.Cols {
		w.score(first, dst)
	}
	switch {
	case gapped > 0 && w.dense:
		w.scoreFilled(first, dst)
	case gapped > 0:
		w.scoreGaps(first, dst)
	}
	w.penalize(tile.X, dst)
}

// score scores the members from first on.
func (w *worker) score(first int, dst kernel.Matrix) {
	if !w.dense {
		for i := 0; i < dst.Rows; i += kernel.BlockRows {
			count := min(kernel.BlockRows, dst.Rows-i)
			kernel.Distances(dst.RowRange(i, count), w.x, w.terms.From(first+i), w.bias[first+i:])
			w.tile.PrefetchMore()
		}
		return
	}
	residuals := w.residuals(w.x.Cols)
	for i := 0; i < dst.Rows; {
		m := &w.members[first+i]
		if w.movesCentre(first, first+i) {
			w.expand(w.x, first+i)
		}
		if count := w.tiedRun(first+i, first+dst.Rows); count > 0 {
			w.scoreTied(residuals, first+i, dst.RowRange(i, count))
			i += count
			continue
		}
		kernel.Mahalanobis(dst.Row(i), m.whiten, residuals, m.offsets, w.bias[first+i])
		w.tile.PrefetchMore()
		i++
	}
}

// residuals are the powers x−c.
func (w *worker) residuals(cols int) kernel.Matrix { return w.powers.RowRange(1, w.span).Narrow(cols) }

// movesCentre reports whether member k needs other powers than were set for the members from first on.
func (w *worker) movesCentre(first, k int) bool {
	return k == first || !w.members[k].shared || !w.members[k-1].shared
}

func (w *worker) Accumulate(tile *model.Tile, weights kernel.Matrix, statistics []float64) {
	w.AccumulateSome(tile, 0, weights, statistics)
}

// AccumulateSome implements [estimator.Selective].
func (w *worker) AccumulateSome(tile *model.Tile, first int, weights kernel.Matrix, statistics []float64) {
	w.open(tile)
	gapped := w.findGaps()
	switch {
	case gapped == 0:
		w.accumulate(first, weights, statistics)
	case w.dense:
		w.accumulateFilled(first, weights, statistics)
		if gapped < w.x.Cols {
			w.accumulateComplete(first, weights, statistics)
		}
	default:
		w.addExpectedGaps(first, weights, statistics)
		w.accumulate(first, weights, statistics)
	}
}

func (w *worker) accumulate(first int, weights kernel.Matrix, statistics []float64) {
	sparse, last := w.isSparse(weights), first+weights.Rows
	for k, end := first, first+1; k < last; k, end = end, end+1 {
		if count := w.tiedRun(k, last); count > 1 {
			w.expand(w.x, k)
			w.addTied(k, weights.RowRange(k-first, count), statistics)
			end = k + count
			continue
		}
		if sparse {
			w.addSparse(k, weights.RowRange(k-first, 1), statistics)
			continue
		}
		for end < last && !w.movesCentre(k, end) {
			end++
		}
		w.expand(w.x, k)
		w.add(k, weights.RowRange(k-first, end-k), statistics)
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
func (w *worker) addSparse(k int, weights kernel.Matrix, statistics []float64) {
	count, all := 0, weights.Row(0)
	for t, weight := range all {
		w.columns[count] = t
		if weight != 0 {
			count++
		}
	}
	if count > 0 {
		w.expand(w.pick(w.residuals(0), w.columns[:count]), k)
		w.add(k, w.compact(all, w.columns[:count]), statistics)
	}
}

// compact returns the weights of some columns, padded with zeros.
func (w *worker) compact(weights []float64, columns []int) kernel.Matrix {
	line := w.line.Narrow(kernel.Padded(len(columns)))
	picked := line.Data[:len(columns)]
	for i, t := range columns {
		picked[i] = weights[t]
	}
	clear(line.Row(0)[len(columns):])
	return line
}

// expand sets the powers about member k's centre. In a diagonal model, those of the tile's gaps are 0.
func (w *worker) expand(x kernel.Matrix, k int) {
	residuals := w.residuals(x.Cols)
	kernel.Affine(residuals, x, 1, w.members[k].shift)
	if !w.dense {
		for _, c := range w.gaps.cells {
			clear(c.in(residuals.Row(c.feature)))
		}
		kernel.Multiply(w.powers.RowRange(1+w.span, w.span).Narrow(x.Cols), residuals, residuals)
	}
}

// add adds the weighted powers to the statistics of the members from first on.
func (w *worker) add(first int, weights kernel.Matrix, statistics []float64) {
	powers, own := w.powers.Narrow(weights.Cols), statistics[first*w.stride():]
	if !w.dense {
		for i := 0; i < weights.Rows; i += kernel.BlockRows {
			count := min(kernel.BlockRows, weights.Rows-i)
			kernel.Gram(kernel.Dense(own[i*w.stride():], count, powers.Rows), nil, weights.RowRange(i, count), powers)
			w.tile.PrefetchMore()
		}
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
