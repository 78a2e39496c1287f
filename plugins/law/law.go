// Package law owns the distribution of one feature: what residuals, forecasts and figures need of a density.
package law

import (
	"iter"
	"math"
)

// A Law is the distribution of one feature. Those of gonum's distuv are laws; wrap one of whole numbers in [Counts].
type Law interface {
	// CDF is P(X ≤ x), for any x.
	CDF(x float64) float64
	// Survival is P(X > x). Far above the mean it keeps the digits that 1 − CDF loses.
	Survival(x float64) float64
	Mean() float64
}

// A Directional law is that of an angle. Its CDF runs from −π to π.
type Directional interface {
	// Resultant is the mean of exp(iX).
	Resultant() complex128
}

// Counts is a law of whole numbers. The law within it sees only those.
type Counts struct{ Law }

// CDF implements [Law].
func (c Counts) CDF(x float64) float64 { return c.Law.CDF(math.Floor(x)) }

// Survival implements [Law].
func (c Counts) Survival(x float64) float64 { return c.Law.Survival(math.Floor(x)) }

// A Point has one value.
type Point float64

// CDF implements [Law].
func (p Point) CDF(x float64) float64 {
	if x < float64(p) {
		return 0
	}
	return 1
}

// Survival implements [Law].
func (p Point) Survival(x float64) float64 { return 1 - p.CDF(x) }

// Mean implements [Law].
func (p Point) Mean() float64 { return float64(p) }

// Symbols is the law of a symbol's place in its alphabet: a probability for each.
type Symbols []float64

// CDF implements [Law].
func (s Symbols) CDF(x float64) float64 { return sum(s[:s.upTo(x)]) }

// Survival implements [Law].
func (s Symbols) Survival(x float64) float64 { return sum(s[s.upTo(x):]) }

// Mean implements [Law]. Symbols have none.
func (Symbols) Mean() float64 { return math.NaN() }

func (s Symbols) upTo(x float64) int { return int(max(0, min(math.Floor(x)+1, float64(len(s))))) }

func sum(values []float64) (total float64) {
	for _, v := range values {
		total += v
	}
	return total
}

// A Mixture follows each of some laws with a probability.
type Mixture struct {
	Weights []float64
	Laws    []Law
}

func (m Mixture) average(of func(Law) float64) (total float64) {
	for i, weight := range m.Weights {
		if weight > 0 {
			total += weight * of(m.Laws[i])
		}
	}
	return total
}

// CDF implements [Law].
func (m Mixture) CDF(x float64) float64 { return m.average(func(l Law) float64 { return l.CDF(x) }) }

// Survival implements [Law].
func (m Mixture) Survival(x float64) float64 {
	return m.average(func(l Law) float64 { return l.Survival(x) })
}

// Mean implements [Law].
func (m Mixture) Mean() float64 { return m.average(Law.Mean) }

// Parts opens mixtures at any depth, and yields each law within them and its probability.
func Parts(l Law) iter.Seq2[Law, float64] {
	return func(yield func(Law, float64) bool) { parts(l, 1, yield) }
}

func parts(l Law, weight float64, yield func(Law, float64) bool) bool {
	m, mixed := l.(Mixture)
	if !mixed {
		return yield(l, weight)
	}
	for i, inner := range m.Laws {
		if !parts(inner, weight*m.Weights[i], yield) {
			return false
		}
	}
	return true
}
