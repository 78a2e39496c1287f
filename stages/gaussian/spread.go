package gaussian

import (
	"math"
	"slices"
	"sync"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/lapack/gonum"

	"github.com/baum-pipelines/baum/plugins/kernel"
)

var lapack gonum.Implementation

const logTwoPi = 1.8378770664093454835606594728112352797227949472755668

// A spread is a covariance Σ with what derives from it. It never changes.
type spread struct {
	values []float64 // the diagonal, or the whole matrix
	guard  guard
	peak   float64 // −½ log |2πΣ|

	scales   []float64 // 1/√(2σ²), for each feature's variance given the others
	halfLogs []float64 // if diagonal: ½ log 2πσ²

	factor    []float64        // if full: L, with Σ = LLᵀ
	whiten    kernel.Matrix    // L⁻¹/√2
	precision func() []float64 // Σ⁻¹
}

// newSpread returns nil unless the covariance is positive definite.
func newSpread(values []float64, width int, full bool) *spread {
	s := &spread{values: values}
	if !full {
		s.scales, s.halfLogs = make([]float64, width), slices.Repeat([]float64{1}, kernel.Padded(width))
		for d, variance := range values {
			if !(variance >= 1e-300 && variance <= 1e300) {
				return nil
			}
			s.scales[d], s.halfLogs[d] = 1/math.Sqrt(2*variance), 2*math.Pi*variance
		}
		kernel.Log(s.halfLogs, s.halfLogs)
		for d := range width {
			s.halfLogs[d] /= 2
			s.peak -= s.halfLogs[d]
		}
		return s
	}
	if s.factor = cholesky(values, nil, width); s.factor == nil {
		return nil
	}
	s.whiten, s.peak = kernel.Dense(slices.Clone(s.factor), width, width), -logTwoPi/2*float64(width)
	lapack.Dtrti2(blas.Lower, blas.NonUnit, width, s.whiten.Data, width)
	s.scales = make([]float64, width)
	for i := range width {
		for d, v := range s.whiten.Row(i)[:i+1] {
			s.whiten.Set(i, d, v/math.Sqrt2)
			s.scales[d] += v * v / 2
		}
	}
	for d := range width {
		s.scales[d] = math.Sqrt(s.scales[d])
		s.peak -= math.Log(s.factor[d*width+d])
	}
	if math.IsInf(s.peak, 0) {
		return nil
	}
	s.precision = sync.OnceValue(func() []float64 { return inverse(slices.Clone(s.factor), width) })
	return s
}

// cholesky returns the lower factor of a matrix plus a diagonal, or nil if that sum is not positive definite.
func cholesky(matrix, diagonal []float64, width int) []float64 {
	factor := make([]float64, width*width)
	for i := range width {
		copy(factor[i*width:][:i+1], matrix[i*width:])
	}
	for d, v := range diagonal {
		factor[d*width+d] += v
	}
	if !lapack.Dpotf2(blas.Lower, width, factor, width) {
		return nil
	}
	return factor
}

// inverse turns a matrix's lower factor into its inverse.
func inverse(factor []float64, width int) []float64 {
	lapack.Dpotri(blas.Lower, width, factor, width)
	for i := range width {
		for j := range i {
			factor[j*width+i] = factor[i*width+j]
		}
	}
	return factor
}

// diagonalSpread makes a spread of the bank's form from positive variances.
func (b *bank) diagonalSpread(variances []float64) *spread {
	if !b.full {
		return newSpread(variances, b.width, false)
	}
	matrix := make([]float64, b.width*b.width)
	for d, v := range variances {
		matrix[d*b.width+d] = v
	}
	return newSpread(matrix, b.width, true)
}

// diagonal returns the variances of a covariance of the bank's form.
func (b *bank) diagonal(values []float64) []float64 {
	if !b.full {
		return values
	}
	variances := make([]float64, b.width)
	for d := range variances {
		variances[d] = values[d*b.width+d]
	}
	return variances
}

// rounding bounds how far the last bits of the parameters move a row's log-density.
func (b *bank) rounding(m member) float64 {
	const epsilon = 0x1p-52
	total := 0.0
	for d, variance := range b.diagonal(m.spread.values) {
		precision := 2 * m.spread.scales[d] * m.spread.scales[d]
		ulp := epsilon * math.Abs(m.mean[d])
		total += precision*(64*epsilon*variance+ulp*ulp) + math.Sqrt(precision)*ulp
	}
	return total
}
