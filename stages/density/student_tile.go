package density

import (
	"math"

	"github.com/baum-pipelines/baum/plugins/kernel"
)

// ScratchRows implements [model.Tiled].
func (s *student) ScratchRows() int { return 2*len(s.Mean) + 2 }

// ScoreTile leaves 1 + δ/ν in the memo.
func (s *student) ScoreTile(x, scratch kernel.Matrix, memo, dst []float64) {
	residuals, whiten := scratch.RowRange(0, x.Rows), s.whiten.RawTriangular()
	kernel.Affine(residuals, x, 1, s.negatedMean)
	kernel.Mahalanobis(memo, kernel.Dense(whiten.Data, x.Rows, x.Rows), residuals, kernel.Zeros(x.Rows), 0)
	kernel.Affine(kernel.Repeat(memo, 1), kernel.Repeat(memo, 1), -1/s.Degrees, kernel.Ones)
	for t, v := range memo {
		if !(v <= math.MaxFloat64) {
			memo[t] = math.MaxFloat64
		}
	}
	kernel.Log(dst, memo)
	kernel.Affine(kernel.Repeat(dst, 1), kernel.Repeat(dst, 1), -s.whole.degrees/2, []float64{s.whole.constant})
}

// AccumulateTile implements [model.Tiled].
func (s *student) AccumulateTile(x, scratch kernel.Matrix, memo, weights, statistics []float64) {
	sums, width := s.sums(statistics), x.Rows
	centred, weighted := scratch.RowRange(0, width), scratch.RowRange(width, width)
	factors, logs := scratch.Row(2*width), scratch.Row(2*width+1)
	kernel.Log(logs, memo)
	most, spread := s.whole.degrees/s.Degrees, 0.0 // u is most at the mean.
	constant := 1 + s.whole.meanLog + math.Log(most)
	for t, weight := range weights {
		u := most / memo[t]
		factors[t] = weight * u
		spread += weight * (constant - logs[t] - u)
	}
	*sums.factors += kernel.Sum(factors)
	*sums.spread += spread
	kernel.Affine(centred, x, 1, s.negatedCentre)
	kernel.Multiply(weighted, centred, kernel.Repeat(factors, width))
	kernel.AddRowSums(sums.firsts, weighted)
	kernel.Gram(sums.seconds, s.lower, weighted, centred)
}

func negated(values []float64) []float64 {
	results := make([]float64, len(values))
	for i, v := range values {
		results[i] = -v
	}
	return results
}
