package gaussian

import (
	"math"
	"slices"
	"sync"

	"github.com/baum-pipelines/baum/plugins/kernel"
	"github.com/baum-pipelines/baum/stages/gaussian/square"
)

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
	if full {
		return factoredSpread(values, square.Cholesky(values, nil, width), width)
	}
	room := make([]float64, width+kernel.Padded(width))
	s := &spread{values: values, scales: room[:width], halfLogs: room[width:]}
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

func factoredSpread(values, factor []float64, width int) *spread {
	if factor == nil {
		return nil
	}
	s := &spread{values: values, factor: factor, scales: make([]float64, width)}
	s.peak = -logTwoPi/2*float64(width) - square.HalfLogDeterminant(factor, width)
	if math.IsInf(s.peak, 0) || math.IsNaN(s.peak) {
		return nil
	}
	s.whiten = kernel.Dense(square.InvertLower(factor, width), width, width)
	for i := range width {
		row := s.whiten.Row(i)[:i+1]
		for d := range row {
			row[d] *= 1 / math.Sqrt2
			s.scales[d] += row[d] * row[d]
		}
	}
	for d := range width {
		s.scales[d] = math.Sqrt(s.scales[d])
	}
	s.precision = sync.OnceValue(func() []float64 { return square.Inverse(factor, width) })
	return s
}

// precisionAt returns an element of Σ⁻¹.
func (s *spread) precisionAt(i, j int) float64 {
	switch {
	case s.factor != nil:
		return s.precision()[i*len(s.scales)+j]
	case i == j:
		return 1 / s.values[i]
	}
	return 0
}

// expect is the mean log-density of rows that have a mean scatter: −½ log |2πΣ| − ½ tr Σ⁻¹S.
func (s *spread) expect(scatter []float64) float64 {
	total, n := s.peak, len(s.scales)
	switch {
	case s.factor == nil:
		for d, v := range scatter {
			total -= v / s.values[d] / 2
		}
	case n >= kernel.Lanes:
		total -= square.Dot(scatter, s.precision()) / 2
	default:
		for i := range n {
			row := s.whiten.Row(i)[:i+1]
			for j, v := range row {
				total -= v * square.Dot(row, scatter[j*n:])
			}
		}
	}
	return total
}

// diagonalSpread makes a spread of the bank's form from positive variances.
func (b *bank) diagonalSpread(variances []float64) *spread {
	if !b.full {
		return newSpread(variances, b.width, false)
	}
	deviations := make([]float64, b.width)
	for d, variance := range variances {
		deviations[d] = math.Sqrt(variance)
	}
	return factoredSpread(square.FromDiagonal(variances), square.FromDiagonal(deviations), b.width)
}

// variance returns one of a covariance of the bank's form.
func (b *bank) variance(values []float64, d int) float64 {
	if b.full {
		return values[d*b.width+d]
	}
	return values[d]
}

// diagonal returns the variances of a covariance of the bank's form.
func (b *bank) diagonal(values []float64) []float64 {
	if b.full {
		return square.Diagonal(values, b.width)
	}
	return values
}

// deviations are the scale of member k's features.
func (b *bank) deviations(k int) []float64 {
	deviations := slices.Clone(b.diagonal(b.members[k].spread.values))
	for d, variance := range deviations {
		deviations[d] = math.Sqrt(variance)
	}
	return deviations
}

// rounding bounds how far the last bits of the parameters move a row's log-density.
func (b *bank) rounding(m *member) float64 {
	const epsilon = 0x1p-52
	total := 0.0
	for d, scale := range m.spread.scales {
		precision, ulp := 2*scale*scale, epsilon*math.Abs(m.mean[d])
		if b.dense && m.shared { // It scores residuals about the shared centre.
			ulp = max(ulp, epsilon*math.Abs(m.mean[d]-b.Mean[d]))
		}
		variance := b.variance(m.spread.values, d)
		if b.regression != nil { // A residual's sum of squares is a difference of the features' own.
			variance += b.Variance[d]
			ulp += epsilon * math.Abs(m.coefficients[d*b.regression.Len()])
		}
		total += precision*(64*epsilon*variance+ulp*ulp) + math.Sqrt2*scale*ulp
	}
	return total
}
