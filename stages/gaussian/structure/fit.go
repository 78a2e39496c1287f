package structure

import (
	"math"
	"slices"

	"github.com/baum-pipelines/baum/plugins/kernel"
	"github.com/baum-pipelines/baum/stages/gaussian/square"
)

// ellipsoids are the siblings' covariances, taken apart.
type ellipsoids struct {
	axes      [][]float64 // by copy
	variances [][]float64 // by sibling, along its axes
}

// A Problem is the M-step of a coupled structure: to minimize Σ n·(log |Σ| + tr Σ⁻¹S) over the siblings.
type Problem struct {
	Weights  []float64   // n
	Scatters [][]float64 // S
	// Least holds each sibling's least variances of the features. Along each of its axes, it gets at least the variance
	// that those would give.
	Least [][]float64
}

// Fit solves a problem. Where that has no closed form, it descends from the present covariances.
func (s Structure) Fit(p Problem, present [][]float64) [][]float64 {
	var e ellipsoids
	switch s.Axes {
	case Identity:
		e.variances = s.fitVariances(p, nil, p.Scatters, s.sizes(present))
	case Varying:
		e = s.decompose(p.Scatters, nil)
		e.variances = s.fitVariances(p, e.axes, e.variances, s.sizes(present))
	case Equal:
		e = s.fitCommonAxes(p, present)
	}
	return s.compose(e)
}

// sizes returns the traces of covariances. Where the shape is equal, they are in proportion to the volumes.
func (s Structure) sizes(covariances [][]float64) []float64 {
	sizes := make([]float64, len(covariances))
	for k, covariance := range covariances {
		stride := 1
		if len(covariance) > s.Width {
			stride += s.Width
		}
		for d := range s.Width {
			sizes[k] += covariance[d*stride]
		}
		sizes[k] = max(tiny, sizes[k])
	}
	return sizes
}

// fitCommonAxes takes turns between the variances and a sweep of rotations, each the best in its plane.
func (s Structure) fitCommonAxes(p Problem, present [][]float64) ellipsoids {
	const mostSweeps = 20
	const enough = 0.03 // of the gain so far; the next E-step moves the goal by more than is left
	e, weights, scatters := s.decompose(present, nil), p.Weights, p.Scatters
	turned, along := make([][]float64, len(scatters)), s.table(len(scatters))
	for k, scatter := range scatters {
		turned[k] = square.Congruent(e.axes[0], scatter, s.Width)
	}
	refit := func() {
		for k := range turned {
			for d := range along[k] {
				along[k][d] = turned[k][d*s.Width+d]
			}
		}
		e.variances = s.fitVariances(p, e.axes, along, s.sizes(e.variances))
	}
	refit()
	total, least := 0.0, 1e-15*kernel.Sum(weights)
	for range mostSweeps {
		gain := s.sweep(weights, turned, e)
		refit()
		total += gain
		if !(gain > enough*total+least) {
			break
		}
	}
	return e
}

// sweep turns each pair of axes. Of Σ n·tr Σ⁻¹S, a turn changes only M_ii, where M = Σ n·(1/v_i − 1/v_j)·S in the axes'
// terms, and so it takes axis i to M's least eigenvector in their plane. It returns the fall of that sum.
func (s Structure) sweep(weights []float64, turned [][]float64, e ellipsoids) (gain float64) {
	n := s.Width
	for i := range n {
		for j := i + 1; j < n; j++ {
			var x, y float64
			for k, m := range turned {
				c := weights[k] * (1/e.variances[k][i] - 1/e.variances[k][j])
				x += c * (m[j*n+j] - m[i*n+i])
				y -= c * 2 * m[i*n+j]
			}
			if y == 0 {
				continue
			}
			r := square.Halving(i, j, x, y)
			gain += r.Sin * (y*r.Cos - x*r.Sin)
			r.Rows(e.axes[0], n)
			for _, m := range turned {
				r.Both(m, n)
			}
		}
	}
	return gain
}

// decompose finds the axes of covariances, as near as may be to some earlier ones, and the variances along them.
func (s Structure) decompose(covariances, near [][]float64) ellipsoids {
	if s.Axes == Identity {
		return ellipsoids{variances: covariances}
	}
	e := ellipsoids{make([][]float64, s.Axes.copies(len(covariances))), make([][]float64, len(covariances))}
	for i := range e.axes {
		e.axes[i] = square.Identity(s.Width)
		if near != nil {
			copy(e.axes[i], near[i])
		}
	}
	if s.Axes == Varying {
		for k, covariance := range covariances {
			e.variances[k] = square.Diagonalize(covariance, e.axes[k], s.Width)
			if s.Shape == Equal { // The siblings' longest axes answer each other, and so on down.
				longestFirst(e.axes[k], e.variances[k])
			}
		}
		return e
	}
	blend := make([]float64, s.Width*s.Width)
	for k, size := range s.sizes(covariances) { // Irrational shares, so that no symmetry of the siblings cancels.
		square.AddScaled(blend, math.Sqrt(float64(k)+math.Pi)/size, covariances[k])
	}
	square.Diagonalize(blend, e.axes[0], s.Width)
	e.variances = s.table(len(covariances))
	for k, covariance := range covariances {
		for d := range s.Width {
			axis := e.axes[0][d*s.Width:][:s.Width]
			for i, v := range axis {
				e.variances[k][d] += v * square.Dot(axis, covariance[i*s.Width:])
			}
		}
	}
	return e
}

func longestFirst(axes, variances []float64) {
	n := len(variances)
	for i := range variances {
		j := i + slices.Index(variances[i:], slices.Max(variances[i:]))
		if j <= i {
			continue
		}
		variances[i], variances[j] = variances[j], variances[i]
		for d := range n {
			axes[i*n+d], axes[j*n+d] = axes[j*n+d], axes[i*n+d]
		}
	}
}

func (s Structure) compose(e ellipsoids) [][]float64 {
	if s.Axes == Identity {
		return e.variances
	}
	n, covariances := s.Width, make([][]float64, len(e.variances))
	for k, variances := range e.variances {
		covariance, axes := make([]float64, n*n), e.axes[s.Axes.copyOf(k)]
		for d, variance := range variances {
			axis := axes[d*n:][:n]
			for i, v := range axis {
				square.AddScaled(covariance[i*n:], variance*v, axis[:i+1])
			}
		}
		covariances[k] = square.Mirror(covariance, n)
	}
	return covariances
}
