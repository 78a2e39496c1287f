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

// A change is the difference between two points: in X, and minus that in the others.
type change struct {
	point
	Curvature float64 `baum:"curvature"` // sᵀy, for the changes s in X and y in the gradient
	LogScale  float64 `baum:"log_scale"` // log(sᵀy / yᵀH₀y): by how much EM's step falls short along it
}

// secants remembers the changes between the last few points.
type secants struct {
	Last    *point   `baum:"last"`
	Changes []change `baum:"changes"`
	Trust   float64  `baum:"trust"` // the share of a leap to take; below 1 after one has failed
}

// add notes the next point. It reports whether the objective curved down on the way there, as it does near a top.
func (s *secants) add(p point) (curved bool) {
	const mostChanges, mostNumbers = 16, 1 << 24
	last := s.Last
	s.Last = &p
	if last == nil {
		s.Trust = 1
		return false
	}
	s.Trust = min(1, 2*s.Trust)
	c := change{point: point{minus(p.X, last.X), minus(last.Gradient, p.Gradient), minus(last.Step, p.Step)}}
	c.Curvature = dot(c.X, c.Gradient)
	if slope := dot(c.X, last.Gradient); !(c.Curvature > 1e-3*math.Abs(slope)) {
		return slope <= 0
	}
	if scale := c.Curvature / dot(c.Step, c.Gradient); scale > 1 {
		const mostScale = 100
		c.LogScale = math.Log(min(scale, mostScale))
	}
	s.Changes = append(s.Changes, c)
	if len(s.Changes) > min(mostChanges, mostNumbers/(1+len(p.X))) {
		s.Changes = slices.Delete(s.Changes, 0, 1)
	}
	return true
}

// leap is where the quasi-Newton step from the last point ends, by the two loops of L-BFGS. Between them, H₀ is scaled up
// by the geometric mean of what the changes show: where much information is missing, EM falls short in new directions too.
func (s *secants) leap() []float64 {
	gradient, rest := slices.Clone(s.Last.Gradient), slices.Clone(s.Last.Step)
	shares, logScale := make([]float64, len(s.Changes)), 0.0
	for i, c := range slices.Backward(s.Changes) {
		shares[i] = dot(c.X, gradient) / c.Curvature
		addScaled(gradient, -shares[i], c.Gradient)
		addScaled(rest, -shares[i], c.Step)
		logScale += c.LogScale / float64(len(s.Changes))
	}
	step := make([]float64, len(rest))
	addScaled(step, math.Exp(logScale), rest)
	for i, c := range s.Changes {
		addScaled(step, shares[i]-dot(c.Gradient, step)/c.Curvature, c.X)
	}
	if !(dot(step, s.Last.Gradient) > 0) {
		s.Changes = nil
		copy(step, s.Last.Step)
	}
	// A number that the data says little about, such as the log-odds of a rare event, must not be flung far.
	const farthest = 3
	for i, plain := range s.Last.Step {
		step[i] = s.Last.X[i] + plain + s.Trust*max(-farthest, min(farthest, step[i]-plain))
	}
	return step
}

// plain is where EM's own step from the last point ends.
func (s *secants) plain() []float64 {
	x := slices.Clone(s.Last.X)
	addScaled(x, 1, s.Last.Step)
	return x
}

func dot(a, b []float64) float64 {
	n := kernel.InLanes(len(a))
	if n == 0 {
		return kernel.WeightedSum(a, b)
	}
	return kernel.Dot(a[:n], b[:n]) + kernel.WeightedSum(a[n:], b[n:])
}

func addScaled(dst []float64, scale float64, v []float64) {
	n := kernel.InLanes(len(dst))
	if n > 0 {
		kernel.Mix(dst[:n], 0, 1, dst, scale, v)
	}
	for i := n; i < len(dst); i++ {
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
