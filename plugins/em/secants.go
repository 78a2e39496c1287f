package em

import (
	"math"
	"slices"

	"github.com/baum-pipelines/baum/plugins/kernel"
)

// EM's step is about H₀g, where g is the gradient and H₀ inverts the information that complete data would have. So
// L-BFGS can take H₀ for its first guess at the inverse Hessian without ever forming it: it needs H₀ only applied to
// gradients, and those are the EM steps. This is QN2 of Jamshidian and Jennrich (1997), with a limited memory.

// A point is what one E-step and M-step show of a place.
type point struct {
	X        []float64 `baum:"x"`
	Gradient []float64 `baum:"gradient"`
	Step     []float64 `baum:"step"` // EM's
}

// secants remembers the changes between the last few points: in X, and minus those in the others.
type secants struct {
	Last    *point  `baum:"last"`
	Changes []point `baum:"changes"`
	Stretch float64 `baum:"stretch"` // above 1 while the slope hardly falls, and below it after a failed leap
}

// add notes the next point. It reports whether the objective curved down on the way there, as it does near a top.
func (s *secants) add(p point) (curved bool) {
	const mostChanges, mostNumbers = 8, 1 << 24
	last := s.Last
	s.Last = &p
	if last == nil {
		s.Stretch = 1
		return false
	}
	change := point{minus(p.X, last.X), minus(last.Gradient, p.Gradient), minus(last.Step, p.Step)}
	slope, fall := dot(change.X, last.Gradient), dot(change.X, change.Gradient)
	if fall < slope/5 {
		s.Stretch = min(2*s.Stretch, 1024)
	} else {
		s.Stretch = min(1, 2*s.Stretch)
	}
	if !(fall > 1e-3*math.Abs(slope)) {
		return slope <= 0
	}
	s.Changes = append(s.Changes, change)
	if len(s.Changes) > min(mostChanges, mostNumbers/(1+len(p.X))) {
		s.Changes = slices.Delete(s.Changes, 0, 1)
	}
	return true
}

// leap is where the quasi-Newton step from the last point ends, by the two loops of L-BFGS.
func (s *secants) leap() []float64 {
	gradient, step := slices.Clone(s.Last.Gradient), slices.Clone(s.Last.Step)
	shares := make([]float64, len(s.Changes))
	for i, c := range slices.Backward(s.Changes) {
		shares[i] = dot(c.X, gradient) / dot(c.X, c.Gradient)
		addScaled(gradient, -shares[i], c.Gradient)
		addScaled(step, -shares[i], c.Step)
	}
	for i, c := range s.Changes {
		addScaled(step, shares[i]-dot(c.Gradient, step)/dot(c.X, c.Gradient), c.X)
	}
	if !(dot(step, s.Last.Gradient) > 0) {
		s.Changes = nil
		copy(step, s.Last.Step)
	}
	// A number that the data says little about, such as the log-odds of a rare event, must not be flung far.
	const farthest = 3
	for i, plain := range s.Last.Step {
		beyond := max(1, s.Stretch)*step[i] - plain
		step[i] = s.Last.X[i] + plain + min(1, s.Stretch)*max(-farthest, min(farthest, beyond))
	}
	return step
}

// plain is where EM's own step from the last point ends.
func (s *secants) plain() []float64 {
	x := slices.Clone(s.Last.X)
	addScaled(x, 1, s.Last.Step)
	return x
}

func dot(a, b []float64) float64 { return kernel.WeightedSum(a, b) }

func addScaled(dst []float64, scale float64, v []float64) {
	for i := range dst {
		dst[i] += scale * v[i]
	}
}

func minus(a, b []float64) []float64 {
	difference := slices.Clone(a)
	addScaled(difference, -1, b)
	return difference
}

// between goes some share of the way from a to b.
func between(a, b []float64, share float64) []float64 {
	x := slices.Clone(a)
	addScaled(x, share, minus(b, a))
	return x
}
