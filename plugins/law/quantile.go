package law

import (
	"math"
	"math/cmplx"

	"gonum.org/v1/gonum/mathext"
)

// Quantile returns the least value whose CDF reaches p. It bisects the float64s themselves, so it lands exactly on a
// count or on an atom. An angle's are counted from the direction opposite its mean, and so may lie past ±π.
func Quantile(l Law, p float64) float64 {
	start, cdf := Centre(l), Unwound(l)
	if _, isAngle := resultant(l); isAngle {
		p += cdf(start - math.Pi)
	}
	if math.IsNaN(start) || math.IsInf(start, 0) {
		start = 0
	}
	if math.IsNaN(cdf(start)) {
		return math.NaN()
	}
	low, high := start, start
	for width := max(1e-3, math.Abs(start)/8); cdf(low) >= p && low > -1e300; width *= 2 {
		low = start - width
	}
	for width := max(1e-3, math.Abs(start)/8); cdf(high) < p && high < 1e300; width *= 2 {
		high = start + width
	}
	below, reaches := rank(low), rank(high)
	for reaches-below > 1 {
		middle := below + (reaches-below)/2
		if cdf(ranked(middle)) >= p {
			reaches = middle
		} else {
			below = middle
		}
	}
	return ranked(reaches) + 0 // Adding 0 turns −0 into 0.
}

// rank numbers the float64s in their order, and ranked is its inverse.
func rank(x float64) uint64 {
	if math.Signbit(x) {
		return ^math.Float64bits(x)
	}
	return math.Float64bits(x) | 1<<63
}

func ranked(r uint64) float64 {
	if r < 1<<63 {
		return math.Float64frombits(^r)
	}
	return math.Float64frombits(r &^ (1 << 63))
}

// Score returns Φ⁻¹ of P(X ≤ x) or, where the CDF has a step at x, of the middle of the step. An angle may lie on any turn.
func Score(l Law, x float64) float64 {
	if _, isAngle := resultant(l); isAngle {
		x = math.Remainder(x, 2*math.Pi)
	}
	before := math.Nextafter(x, math.Inf(-1))
	switch below := (l.CDF(before) + l.CDF(x)) / 2; {
	case math.IsNaN(below):
		return below
	case below <= 0.5:
		return mathext.NormalQuantile(max(0, below))
	}
	return -mathext.NormalQuantile(max(0, (l.Survival(before)+l.Survival(x))/2))
}

// Unwound returns the CDF. That of an angle goes on past ±π, and rises by 1 with each turn.
func Unwound(l Law) func(x float64) float64 {
	if _, isAngle := resultant(l); !isAngle {
		return l.CDF
	}
	return func(x float64) float64 {
		turns := math.Round(x / (2 * math.Pi))
		return turns + l.CDF(x-2*math.Pi*turns)
	}
}

// Centre returns the mean or, for an angle, the mean direction.
func Centre(l Law) float64 {
	if mean, isAngle := resultant(l); isAngle {
		return cmplx.Phase(mean)
	}
	return l.Mean()
}

func resultant(l Law) (mean complex128, isAngle bool) {
	for part, weight := range Parts(l) {
		angle, ok := part.(Directional)
		if !ok {
			return 0, false
		}
		mean += complex(weight, 0) * angle.Resultant()
	}
	return mean, true
}
