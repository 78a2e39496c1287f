package gaussian

import (
	"slices"

	"github.com/baum-pipelines/baum/plugins/kernel"
)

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

// scoreTied takes the covariance out of the residuals, which leaves the members as unit spheres.
func (w *worker) scoreTied(residuals kernel.Matrix, first int, dst kernel.Matrix) {
	round := w.weighted.RowRange(0, w.width).Narrow(residuals.Cols)
	kernel.Product(round, w.members[first].whiten, w.whitenBand, residuals)
	kernel.Distances(dst, round, w.terms.From(first), w.bias[first:])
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
