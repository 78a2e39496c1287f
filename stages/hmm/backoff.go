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
// table rules out, and any that is not backed off, has r = 0.
func (b backOff) ratios(dst []float64, pair int) {
	moves := 0.0
	for k, a := range b.single.Row(pair % b.single.Rows) {
		dst[k] = 0
		if p := b.pairs.At(pair, k); p > 0 && a > 0 && b.smoothing > 0 && !b.pairs.Frozen {
			dst[k] = p / a
			moves++
		}
	}
	if moves > 0 {
		floats.Scale(moves/kernel.Sum(dst), dst)
	}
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

// fit is the M-step.
func (b backOff) fit(counts []float64) {
	n := b.single.Rows
	if b.smoothing == 0 || b.pairs.Frozen {
		b.single.Maximize(counts)
		b.pairs.Maximize(counts[n*n:])
		return
	}
	for j := range n {
		b.fitState(j, counts[j*n:][:n], kernel.Matrix{Data: counts[(n+j)*n:], Rows: n, Cols: n, Stride: n * n})
	}
}

// fitState fits the moves from state j, given their counts at second rows, and at later rows by the state before.
// With a scale c_i for each pair, A expects the count e = c_i·A_jk, and the best r is (count + 1) / (e + 1). The
// objective is concave in log c and log A, so Newton steps along each in turn reach its top.
func (b backOff) fitState(j int, second []float64, later kernel.Matrix) {
	const mostRounds, settled = 1000, 1e-11
	n, a := later.Rows, b.single.Row(j)
	scales, total := make([]float64, n), 0.0
	for i := range n {
		scales[i] = kernel.Sum(later.Row(i))
		if a[i] > 0 {
			total += second[i] + b.smoothing
		}
	}
	// pull gives the slope r − 1 that one move adds along either log, and how fast that falls.
	pull := func(i, k int) (slope, curvature float64) {
		if b.pairs.At(i*n+j, k) == 0 {
			return 0, 0
		}
		e := float64(scales[i] * a[k])
		r := (later.At(i, k) + 1) / (e + 1)
		return r - 1, r * e / (e + 1)
	}
	for round, largest := 0, 1.0; round < mostRounds && largest > settled; round++ {
		largest = 0
		for i := range n {
			largest = max(largest, newtonStep(&scales[i], 0, 0, n, func(k int) (float64, float64) { return pull(i, k) }))
		}
		for k := 0; k < n && !b.single.Frozen; k++ {
			expected := float64(total * a[k])
			largest = max(largest, newtonStep(&a[k], second[k]+b.smoothing-expected, expected, n, func(i int) (float64, float64) { return pull(i, k) }))
		}
		if !b.single.Frozen {
			floats.Scale(kernel.Sum(a), scales)
			b.single.Normalize(j, a)
		}
	}
	next := make([]float64, n)
	for i := range n {
		for k, p := range b.pairs.Row(i*n + j) {
			slope, _ := pull(i, k)
			next[k] = math.Ceil(p) * a[k] * (slope + 1) // A zero stays zero.
		}
		b.pairs.Normalize(i*n+j, next)
	}
}

// newtonStep moves the log of a positive number by at most 1, and returns how far. Some terms add to the slope and curvature.
func newtonStep(x *float64, slope, curvature float64, terms int, term func(i int) (slope, curvature float64)) float64 {
	if *x == 0 {
		return 0
	}
	for i := range terms {
		s, c := term(i)
		slope += s
		curvature += c
	}
	step := max(-1, min(1, slope/curvature))
	*x *= math.Exp(step)
	return math.Abs(step)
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
