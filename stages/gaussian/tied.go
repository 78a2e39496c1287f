package gaussian

import (
	"slices"

	"github.com/baum-pipelines/baum/plugins/kernel"
	"github.com/baum-pipelines/baum/stages/gaussian/square"
)

// whitened holds tied members as they lie once their covariance is taken out: unit spheres about W·(μ−c).
type whitened struct {
	terms   kernel.Matrix // for kernel.Distances
	x       kernel.Matrix
	version int
}

// tiedRun counts the members from k on, and before end, that share a full covariance and a centre. Their work on the
// covariance is done once for all.
func (w *worker) tiedRun(k, end int) int {
	if !w.full || !w.structure.Tied() {
		return 0
	}
	_, last := w.familyOf(k)
	run := w.members[k:min(end, last)]
	if apart := slices.IndexFunc(run, func(m member) bool { return !m.shared }); apart >= 0 {
		return apart
	}
	return len(run)
}

func (w *worker) scoreTied(x kernel.Matrix, first int, dst kernel.Matrix) {
	if w.whitened == nil {
		w.whitened = &whitened{kernel.NewMatrix(w.Size, 2*w.width), kernel.NewTile(w.width), -1}
	}
	if w.whitened.version != w.version {
		w.whitened.version = w.version
		for k, m := range w.members {
			offset := differences(m.mean, w.Mean)
			for d := range w.width {
				w.whitened.terms.Set(k, 2*d, 1)
				w.whitened.terms.Set(k, 2*d+1, square.Dot(offset[:d+1], m.whiten.Row(d)))
			}
		}
	}
	residuals, round := w.powers.RowRange(1, w.width).Narrow(x.Cols), w.whitened.x.Narrow(x.Cols)
	kernel.Affine(residuals, x, 1, w.sharedShift)
	kernel.Product(round, w.members[first].whiten, w.whitenBand, residuals)
	kernel.Distances(dst, round, w.whitened.terms.RowRange(first, dst.Rows), w.bias[first:])
}

// addTied gives each member its weight and first moments, and the first member the second moments of all.
func (w *worker) addTied(first int, weights kernel.Matrix, statistics []float64) {
	powers, side := w.powers.Narrow(weights.Cols), w.width+1
	w.firsts = append(w.firsts[:0], kernel.Zeros(weights.Rows*side)...)
	firsts := kernel.Dense(w.firsts, weights.Rows, side)
	kernel.Gram(firsts, nil, weights, powers)
	for i := range weights.Rows {
		for d, v := range firsts.Row(i) {
			statistics[(first+i)*w.stride()+d*side] += v
		}
	}
	total := w.line.Narrow(weights.Cols)
	kernel.Product(total, kernel.Repeat(w.ones, 1), nil, weights)
	residuals, weighted := powers.RowRange(1, w.width), w.weighted.RowRange(0, w.width).Narrow(weights.Cols)
	kernel.Multiply(weighted, residuals, kernel.Repeat(total.Row(0), w.width))
	seconds := kernel.Dense(statistics[first*w.stride():], side, side).RowRange(1, w.width).ColRange(1, w.width)
	kernel.Gram(seconds, w.whitenBand, weighted, residuals)
}
