package hmm

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/baum-pipelines/baum/plugins/chance"
	"github.com/baum-pipelines/baum/plugins/kernel"
	"github.com/baum-pipelines/baum/plugins/parameter"
)

// backOff draws the transitions after two states, B, toward those after the later one, A. It writes B_ijk ∝ A_jk·r_ijk,
// and gives each ratio r the prior log r − r, which is worth one count. So a pair that the data lacks has just A's
// row, and a frequent one its own counts. Its counts are those for A, and then those for B.
type backOff struct {
	single, pairs *chance.Table
	smoothing     float64 // of A; with 0, nothing is backed off
}

// ratios sets dst to a pair's r, at the scale that the prior likes best, which is a mean of 1. A move that either
// table rules out, and any that is not backed off, has r = 0. It returns the mean of B/A.
func (b backOff) ratios(dst []float64, pair int) (scale float64) {
	moves := 0.0
	for k, a := range b.single.Row(pair % b.single.Rows) {
		dst[k] = 0
		if p := b.pairs.At(pair, k); p > 0 && a > 0 && b.smoothing > 0 && !b.pairs.Frozen {
			dst[k] = p / a
			moves++
		}
	}
	if moves > 0 {
		scale = kernel.Sum(dst) / moves
		floats.Scale(1/scale, dst)
	}
	return scale
}

// penalty is Σ log r, with any prior from adaptation.
func (b backOff) penalty() float64 {
	total, ratios := b.pairs.LogPrior(), make([]float64, b.pairs.Cols)
	for pair := range b.pairs.Rows {
		b.ratios(ratios, pair)
		for _, r := range ratios {
			if r > 0 {
				total += math.Log(r)
			}
		}
	}
	return total
}

// fit is the M-step. Each round raises the objective, by maximizing a bound on it in B and then in A.
func (b backOff) fit(counts []float64) {
	const mostRounds, settled = 500, 1e-9
	n := b.single.Rows
	if b.smoothing == 0 || b.pairs.Frozen {
		b.single.Maximize(counts)
		b.pairs.Maximize(counts[n*n:])
		return
	}
	for j := range n {
		for range mostRounds {
			moved := 0.0
			for pair := j; pair < n*n; pair += n {
				moved = max(moved, b.fitPair(pair, counts[(n+pair)*n:][:n]))
			}
			if max(moved, b.fitSingle(j, counts[j*n:][:n])) < settled {
				break
			}
		}
	}
}

// fitPair sets r = (count + 1) / (the count that A leads one to expect + 1).
func (b backOff) fitPair(pair int, counts []float64) (moved float64) {
	next := make([]float64, len(counts))
	scale, total := b.ratios(next, pair), kernel.Sum(counts)
	for k, a := range b.single.Row(pair % b.single.Rows) {
		switch {
		case next[k] > 0:
			next[k] = a * (counts[k] + 1) / (float64(a*total*scale) + 1)
		case b.pairs.At(pair, k) > 0 && total > 0: // A rules the move out, so only its count speaks for it.
			next[k] = counts[k] / (total * max(scale, 1e-9))
		}
	}
	return move(b.pairs, pair, next)
}

// fitSingle multiplies each A_jk by the s that maximizes c·log s − C·A_jk·s + Σ_i (−log s − r_ijk/s), where c is its
// smoothed count and C the sum of those. That is a root of a quadratic.
func (b backOff) fitSingle(j int, counts []float64) (moved float64) {
	if b.single.Frozen {
		return 0
	}
	row, total := b.single.Row(j), 0.0
	pairs, sums := b.sumRatios(j)
	for k, a := range row {
		if a > 0 {
			total += counts[k] + b.smoothing
		}
	}
	next := make([]float64, len(row))
	for k, a := range row {
		excess := counts[k] + b.smoothing - pairs[k]
		root := math.Sqrt(float64(excess*excess) + float64(4*total*a*sums[k]))
		switch {
		case a > 0 && excess >= 0:
			next[k] = (excess + root) / (2 * total)
		case a > 0: // The same, without cancellation.
			next[k] = 2 * a * sums[k] / (root - excess)
		}
	}
	return move(b.single, j, next)
}

// sumRatios gives, for each move from a state, how many pairs back it off and the sum of their r.
func (b backOff) sumRatios(j int) (pairs, sums []float64) {
	n := b.single.Rows
	pairs, sums = make([]float64, n), make([]float64, n)
	ratios := make([]float64, n)
	for pair := j; pair < n*n; pair += n {
		b.ratios(ratios, pair)
		for k, r := range ratios {
			if r > 0 {
				pairs[k]++
				sums[k] += r
			}
		}
	}
	return pairs, sums
}

// move sets a row in proportion to some weights, and returns the largest change.
func move(table *chance.Table, i int, weights []float64) float64 {
	before := slices.Clone(table.Row(i))
	table.Normalize(i, weights)
	return floats.Distance(before, table.Row(i), math.Inf(1))
}

// chart gives the free numbers of A and of B. The prior acts as more counts: 1 − r for B, and their negated sum for A.
func (b backOff) chart() parameter.Vector {
	n := b.single.Rows
	single := withCounts(b.single, func(j int, counts []float64) []float64 {
		pairs, sums := b.sumRatios(j)
		floats.Sub(sums, pairs)
		return floats.AddTo(sums, sums, counts)
	})
	pairs := withCounts(b.pairs, func(pair int, counts []float64) []float64 {
		ratios, more := make([]float64, n), slices.Clone(counts)
		b.ratios(ratios, pair)
		for k, r := range ratios {
			if r > 0 {
				more[k] += 1 - r
			}
		}
		return more
	})
	return slices.Concat(single, pairs.At(n*n))
}

// withCounts is a table's vector, whose gradient takes each row's counts through a function.
func withCounts(table *chance.Table, adjust func(i int, counts []float64) []float64) parameter.Vector {
	v := table.VectorOf(func(_, j int) int { return j })
	for i, block := range v {
		v[i].Gradient = func(dst, counts []float64) { block.Gradient(dst, adjust(i, counts[i*table.Cols:][:table.Cols])) }
	}
	return v
}
