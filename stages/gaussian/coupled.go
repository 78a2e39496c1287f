package gaussian

import (
	"errors"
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
	estimates := make([]estimate, s.family)
	p := structure.Problem{Weights: make([]float64, s.family), Scatters: make([][]float64, s.family), Least: make([][]float64, s.family)}
	for i := range scatters {
		e := estimate{values: present[i], noise: scatters[i].noise} // An empty member follows the others.
		if !empty(scatters[i].weight + s.shrinkageRows(s.first+i)) {
			e = s.estimate(s.first+i, scatters[i:][:1])
		}
		if s.afresh {
			present[i], guards[i] = e.values, guard{}
		}
		if e.rows < e.need && guards[i].Level < sparse {
			guards[i] = s.raise(e, sparse, guards[i])
			s.findings[i].raised = true
		}
		estimates[i], p.Weights[i], p.Scatters[i] = e, e.weight, e.values
	}
	if empty(slices.Max(p.Weights)) {
		return
	}
	var fitted [][]float64
	for again := true; again; {
		for i, e := range estimates {
			p.Least[i] = s.least(guards[i].Floor)
			for d, noise := range e.noise {
				p.Least[i][d] = max(p.Least[i][d], noise)
			}
		}
		fitted = s.structure.Fit(p, present)
		again = s.review(fitted, estimates, guards)
	}
	if slices.ContainsFunc(s.findings, func(f finding) bool { return f.floored }) {
		s.lift(fitted, guards)
	}
	s.keepBetter(p, fitted, guards)
}

// review notes which covariances lie near their floors, drops the guards that hold none up, and reports whether it had
// to raise one.
func (s *step) review(fitted [][]float64, estimates []estimate, guards []guard) (raised bool) {
	for i, e := range estimates {
		f, margins := &s.findings[i], s.least(guards[i].Floor)
		for d := range e.noise {
			e.noise[d] = max(e.noise[d], blur*s.variance(fitted[i], d))
			margins[d] = -1.001 * max(margins[d], e.noise[d])
		}
		f.floored = !s.definite(fitted[i], margins)
		if !f.floored && e.rows >= 2*e.need && guards[i].Raises < mostRaises {
			guards[i] = guard{Raises: guards[i].Raises}
		}
		for d, noise := range e.noise {
			if s.floor.holds(d) {
				margins[d] = -1.001 * noise
			}
		}
		if f.floored && guards[i].Level == sound && !s.definite(fitted[i], margins) {
			guards[i] = s.raise(e, collapsed, guards[i])
			f.raised, raised = true, true
		}
		f.degenerate = e.weight > 0 && (guards[i].Level != sound || e.need > 0 && s.isPoint(e))
	}
	return raised
}

// keepBetter takes a fit if it improves on the present covariances. It may not, since it is only near the best where it
// meets the floor, and the axes of features in very different units are hard to find.
func (s *step) keepBetter(p structure.Problem, fitted [][]float64, guards []guard) {
	present, earlier := s.covariances(s.first)
	before := s.expected(p)
	if s.setCovariances(s.first, fitted, guards) != nil || s.afresh || s.expected(p) >= before {
		return
	}
	for i, g := range earlier { // A given start need not keep to the structure or the floor.
		if s.findings[i].raised || g.Structure != s.structure.String() {
			return
		}
	}
	if !s.floor.chosen || slices.Max(s.shortfalls(present, guards)) < 1.01 {
		_ = s.setCovariances(s.first, present, guards) // They were positive definite before.
	}
}

// expected is the log-likelihood of a problem's scatters under the family's covariances.
func (s *step) expected(p structure.Problem) float64 {
	total := 0.0
	for i, weight := range p.Weights {
		total += weight * s.members[s.first+i].spread.expect(p.Scatters[i])
	}
	return total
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

// blurred reports whether a spread is so flat that rounding decides its width.
func (b *bank) blurred(s *spread) bool {
	for d, scale := range s.scales {
		if 2*scale*scale*b.variance(s.values, d) > 10/blur {
			return true
		}
	}
	return false
}

var errIndefinite = errors.New("a covariance is not positive definite")

// setCovariances sets all of a family's, or none. The members must then be prepared.
func (b *bank) setCovariances(first int, covariances [][]float64, guards []guard) error {
	spreads, name := make([]*spread, len(covariances)), b.structure.String()
	for i, values := range covariances {
		spreads[i] = newSpread(values, b.width, b.full)
		if spreads[i] == nil || b.blurred(spreads[i]) {
			return errIndefinite
		}
		spreads[i].guard = guards[i]
		spreads[i].guard.Structure = name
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
