package gaussian

import (
	"errors"
	"math"
	"slices"

	"github.com/baum-pipelines/baum/plugins/parameter"
	"github.com/baum-pipelines/baum/stages/gaussian/square"
	"github.com/baum-pipelines/baum/stages/gaussian/structure"
)

// covariances lists those of a family.
func (b *bank) covariances(first int) (values [][]float64, guards []guard) {
	values, guards = make([][]float64, b.family), make([]guard, b.family)
	for i, m := range b.members[first:][:b.family] {
		values[i], guards[i] = m.spread.values, m.spread.guard
	}
	return values, guards
}

// couple fits covariances that share only some of their parts.
func (s *step) couple(scatters []scatter) {
	present, guards := s.covariances(s.first)
	estimates, weights, free := make([]estimate, s.family), make([]float64, s.family), make([][]float64, s.family)
	for i := range scatters {
		estimates[i] = estimate{values: present[i], noise: make([]float64, s.width)} // An empty member follows the others.
		if !empty(scatters[i].weight) {
			estimates[i] = s.estimate(s.first+i, scatters[i:][:1])
		}
		weights[i], free[i] = estimates[i].weight, estimates[i].values
	}
	if empty(slices.Max(weights)) {
		return
	}
	if s.afresh {
		present, guards = free, make([]guard, s.family)
	}
	fitted := s.structure.Fit(weights, free, present)
	ample := true
	for i, e := range estimates {
		e.values, e.noise = fitted[i], slices.Clone(e.noise)
		ample = ample && guards[i].Floor == nil && s.ample(e)
	}
	if ample && s.setCovariances(s.first, fitted, guards) == nil {
		return
	}
	s.coupleUnderFloor(estimates, weights, guards)
}

// coupleUnderFloor fits the structure to estimates that are each above the floor, and higher where the fit takes them
// under it again. That is near the best under both, and is kept only if it improves on the present covariances.
func (s *step) coupleUnderFloor(estimates []estimate, weights []float64, guards []guard) {
	const rounds = 4
	present, _ := s.covariances(s.first)
	bounded, levels, comparable := make([][]float64, s.family), make([][]float64, s.family), !s.afresh
	for i, e := range estimates {
		bounded[i] = e.values
		if !empty(e.weight) {
			own := s.bound(i, e)
			bounded[i], guards[i] = own.values, own.guard
		}
		levels[i] = s.least(guards[i].Floor)
		comparable = comparable && !s.findings[i].raised
	}
	fitted := s.structure.Fit(weights, bounded, bounded)
	for range rounds {
		shortfalls := s.shortfalls(fitted, guards)
		if slices.Max(shortfalls) < 1.001 {
			break
		}
		for i, shortfall := range shortfalls {
			scale(levels[i], shortfall)
			bounded[i] = s.clip(bounded[i], levels[i])
		}
		fitted = s.structure.Fit(weights, bounded, fitted)
	}
	s.lift(fitted, guards)
	if comparable || s.cost(fitted, estimates) == math.Inf(1) {
		kept := s.structure.Fit(weights, present, present) // A given start need not have the structure.
		s.lift(kept, guards)
		if !(s.cost(fitted, estimates) < s.cost(kept, estimates)) {
			fitted = kept
		}
	}
	_ = s.setCovariances(s.first, fitted, guards) // If rounding has spoilt both, the present ones stay.
}

func scale(values []float64, by float64) {
	for i := range values {
		values[i] *= by
	}
}

// shortfalls gives the least factor, from 1 up, that takes each covariance to its floor.
func (b *bank) shortfalls(covariances [][]float64, guards []guard) []float64 {
	factors := slices.Repeat([]float64{1}, len(covariances))
	for i, values := range covariances {
		least := b.least(guards[i].Floor)
		if b.definite(values, negated(least)) {
			continue
		}
		if !b.full {
			for d, variance := range values {
				factors[i] = max(factors[i], least[d]/variance)
			}
		} else if factor := square.Cholesky(values, nil, b.width); factor != nil {
			relative := square.Congruent(square.InvertLower(factor, b.width), square.FromDiagonal(least), b.width)
			factors[i] = max(1, slices.Max(square.Diagonalize(relative, square.Identity(b.width), b.width)))
		}
	}
	return factors
}

// lift raises the volumes until no covariance is under its floor.
func (b *bank) lift(covariances [][]float64, guards []guard) {
	factors := b.shortfalls(covariances, guards)
	most := slices.Max(factors)
	for i, factor := range factors {
		if b.structure.Volume == structure.Equal {
			factor = most
		}
		scale(covariances[i], factor)
	}
}

// cost is minus the expected log-likelihood.
func (b *bank) cost(covariances [][]float64, estimates []estimate) float64 {
	total := 0.0
	for i, e := range estimates {
		s := newSpread(covariances[i], b.width, b.full)
		if s == nil {
			return math.Inf(1)
		}
		total -= e.weight * s.expect(e.values)
	}
	return total
}

var errIndefinite = errors.New("a covariance is not positive definite")

// setCovariances sets all of a family's, or none. The members must then be prepared.
func (b *bank) setCovariances(first int, covariances [][]float64, guards []guard) error {
	spreads := make([]*spread, len(covariances))
	for i, values := range covariances {
		spreads[i] = newSpread(values, b.width, b.full)
		if spreads[i] == nil {
			return errIndefinite
		}
		spreads[i].guard = guards[i]
	}
	for i, s := range spreads {
		b.members[first+i].spread = s
	}
	return nil
}

// coupledBlock holds a family's covariances. Reading them is dear, so it remembers the last.
func (b *bank) coupledBlock(first int) parameter.Block {
	covariances, _ := b.covariances(first)
	chart, numbers := b.structure.NewChart(covariances), make([]float64, b.structure.Count(b.family))
	var known [][]float64
	present := func() []float64 {
		covariances, _ := b.covariances(first)
		if !slices.EqualFunc(covariances, known, slices.Equal) {
			chart.Read(numbers, covariances)
			known = covariances
		}
		return numbers
	}
	return parameter.Block{
		Size: len(numbers),
		Get:  func(x []float64) { copy(x, present()) },
		Set: func(x []float64) error {
			_, guards := b.covariances(first)
			covariances := chart.Covariances(x)
			b.lift(covariances, guards)
			return b.setCovariances(first, covariances, guards)
		},
		Gradient: func(dst, statistics []float64) {
			weights, sums := make([]float64, b.family), make([][]float64, b.family)
			for i := range sums {
				s := b.pooledScatter(first+i, statistics)
				weights[i], sums[i] = s.weight, s.sums
			}
			chart.Gradient(dst, present(), weights, sums)
		},
	}
}
