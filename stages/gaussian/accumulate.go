package gaussian

import (
	"github.com/baum-pipelines/baum/plugins/kernel"
	"github.com/baum-pipelines/baum/plugins/model"
)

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
