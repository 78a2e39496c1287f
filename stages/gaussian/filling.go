package gaussian

import (
	"math"

	"github.com/baum-pipelines/baum/plugins/kernel"
)

// A dense member's expectation of a gap depends on the row's pattern, so the columns with gaps are sorted by that.

// pickPatterns is pickGaps with zeros in the gaps.
func (w *worker) pickPatterns() {
	w.pickGaps()
	for _, p := range w.patterns.present {
		for _, d := range p.missing {
			clear(w.gaps.x.Row(d)[p.first:][:p.count])
		}
	}
}

// fill sets the powers of the picked columns for member k, with each gap at its expectation. The members from first on
// take their turns.
func (w *worker) fill(first, k int) {
	if w.movesCentre(first, k) {
		w.expand(w.gaps.x, k)
	}
	for _, p := range w.patterns.present {
		cols := kernel.Padded(p.count)
		from := min(p.first, w.gaps.x.Cols-cols) // Whole lanes take in some neighbours.
		filled := kernel.Dense(w.weighted.Data, len(p.missing), cols)
		kernel.Product(filled, w.conditional(p, k).slopes, nil, w.powers.ColRange(from, cols))
		for j, d := range p.missing {
			copy(w.powers.Row(1 + d)[p.first:][:p.count], filled.Row(j)[p.first-from:])
		}
	}
}

func (w *worker) scoreFilled(first int, dst kernel.Matrix) {
	w.pickPatterns()
	scores, residuals := w.line.Data, w.residuals(w.gaps.x.Cols)
	for k := first; k < first+dst.Rows; k++ {
		w.fill(first, k)
		kernel.Mahalanobis(scores, w.members[k].whiten, residuals, w.members[k].offsets, w.bias[k])
		for _, p := range w.patterns.present {
			own, halfLog := scores[p.first:][:p.count], p.conditionals[k].halfLog
			if len(p.missing) == w.width {
				clear(own)
				halfLog = 0
			}
			place(dst.Row(k-first), w.gaps.columns[p.first:][:p.count], own, halfLog)
		}
	}
}

func (w *worker) accumulateFilled(first int, weights kernel.Matrix, statistics []float64) {
	w.pickPatterns()
	for k := first; k < first+weights.Rows; k++ {
		picked := w.compact(weights.Row(k-first), w.gaps.columns)
		w.fill(first, k)
		w.add(k, picked, statistics)
		own := statistics[k*w.stride():]
		for _, p := range w.patterns.present {
			weight, covariance := kernel.Sum(picked.Data[p.first:][:p.count]), p.conditionals[k].covariance
			for j, d := range p.missing {
				for l, v := range covariance[j*len(p.missing):][:j+1] {
					own[(d+1)*(w.span+1)+p.missing[l]+1] += weight * v
				}
			}
		}
	}
}

// accumulateComplete adds the tile's other columns. It takes the weights of those with gaps away.
func (w *worker) accumulateComplete(first int, weights kernel.Matrix, statistics []float64) {
	for i := range weights.Rows {
		place(weights.Row(i), w.gaps.columns, kernel.Zeros(kernel.TileWidth), 0)
	}
	w.setGaps(0) // 0·NaN is NaN.
	w.accumulate(first, weights, statistics)
	w.setGaps(math.NaN())
}

func (w *worker) setGaps(value float64) {
	for _, p := range w.patterns.present {
		for _, d := range p.missing {
			row := w.x.Row(d)
			for _, column := range w.gaps.columns[p.first:][:p.count] {
				row[column] = value
			}
		}
	}
}
