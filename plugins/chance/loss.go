package chance

import "github.com/baum-pipelines/baum/plugins/kernel"

// A LogLoss is −Σ_t weight[t] Σ_j target[j][t] log p[j][t] over a tile, where each column of p is the softmax of
// coefficients · terms.
type LogLoss struct {
	Terms   kernel.Matrix
	Shares  kernel.Matrix // p, times each column's total
	Totals  []float64
	Targets kernel.Matrix // Each column sums to 1.
	Weights []float64
}

// AddGradient adds Σ_t weight·(p − target)·terms to dst, which has a row for each outcome. It overwrites the targets
// and the weights.
func (l LogLoss) AddGradient(dst kernel.Matrix) {
	excess, outcomes := l.Targets, l.Targets.Rows
	kernel.Multiply(excess, l.Targets, kernel.Repeat(l.Totals, outcomes))
	for j := range outcomes {
		kernel.Mix(excess.Row(j), 0, 1, l.Shares.Row(j), -1, excess.Row(j))
	}
	weights := kernel.Repeat(l.Weights[:excess.Cols], 1)
	kernel.Divide(weights, weights, kernel.Repeat(l.Totals, 1))
	kernel.Multiply(excess, excess, kernel.Repeat(l.Weights, outcomes))
	kernel.Gram(dst, nil, excess, l.Terms)
}
