package structure

import (
	"cmp"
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

// Fit is the M-step of a coupled structure. From each sibling's weight n and mean scatter S, it returns the covariances
// that minimize Σ n·(log |Σ| + tr Σ⁻¹S). Where that has no closed form, it descends from the present covariances.
func (s Structure) Fit(weights []float64, scatters, present [][]float64) [][]float64 {
	var e ellipsoids
	switch s.Axes {
	case Identity:
		e.variances = s.fitVariances(weights, scatters, s.sizes(present))
	case Varying:
		e = s.decompose(scatters, nil)
		e.variances = s.fitVariances(weights, e.variances, s.sizes(present))
	case Equal:
		e = s.fitCommonAxes(weights, scatters, present)
	}
	return s.compose(e)
}

// sizes returns the traces of covariances. Where the shape is equal, they are in proportion to the volumes.
func (s Structure) sizes(covariances [][]float64) []float64 {
	sizes := make([]float64, len(covariances))
	for k, covariance := range covariances {
		if len(covariance) > s.Width {
			covariance = square.Diagonal(covariance, s.Width)
		}
		sizes[k] = max(tiny, kernel.Sum(covariance))
	}
	return sizes
}

const tiny = 1e-300

// fitVariances fits the volumes and shapes to the scatters along given axes.
func (s Structure) fitVariances(weights []float64, along [][]float64, sizes []float64) [][]float64 {
	variances := make([][]float64, len(along))
	for k := range along {
		variances[k] = slices.Clone(along[k])
		for d, v := range variances[k] {
			variances[k][d] = max(v, tiny)
		}
	}
	switch {
	case s.Shape == Equal:
		s.equalizeShapes(weights, variances, sizes)
	case s.Volume == Equal:
		equalizeVolumes(weights, variances)
	}
	return variances
}

// equalizeVolumes keeps each shape, and sets λ = Σ n·|S|^(1/D) / Σ n.
func equalizeVolumes(weights []float64, variances [][]float64) {
	volumes := make([]float64, len(variances))
	for k, own := range variances {
		volumes[k] = math.Exp(meanLog(own))
	}
	common := square.Dot(weights, volumes) / kernel.Sum(weights)
	for k, own := range variances {
		for d := range own {
			own[d] *= common / volumes[k]
		}
	}
}

func meanLog(values []float64) float64 {
	total := 0.0
	for _, v := range values {
		total += math.Log(v)
	}
	return total / float64(len(values))
}

// equalizeShapes sets A = Σ n·S/λ / Σ n and, in turn with that if they vary, λ = tr(A⁻¹S)/D.
func (s Structure) equalizeShapes(weights []float64, variances [][]float64, volumes []float64) {
	const mostRounds, settled = 200, 1e-9
	if s.Volume == Equal {
		volumes = slices.Repeat([]float64{1}, len(weights))
	}
	shape, total := make([]float64, s.Width), kernel.Sum(weights)
	for range mostRounds {
		clear(shape)
		for k, own := range variances {
			square.AddScaled(shape, weights[k]/total/volumes[k], own)
		}
		change := 0.0
		for k := 0; s.Volume == Varying && k < len(volumes); k++ {
			volume := 0.0
			for d, v := range variances[k] {
				volume += v / shape[d]
			}
			volume /= float64(s.Width)
			change = max(change, math.Abs(volume/volumes[k]-1))
			volumes[k] = volume
		}
		if !(change > settled) {
			break
		}
	}
	for k, own := range variances {
		for d := range own {
			own[d] = volumes[k] * shape[d]
		}
	}
}

// fitCommonAxes takes turns between the variances and a sweep of rotations, each the best in its plane.
func (s Structure) fitCommonAxes(weights []float64, scatters, present [][]float64) ellipsoids {
	const mostSweeps = 100
	const enough = 1e-3 // of the gain so far; the next E-step moves the goal by more than is left
	e := s.decompose(present, nil)
	turned, along := make([][]float64, len(scatters)), make([][]float64, len(scatters))
	for k, scatter := range scatters {
		turned[k] = square.Congruent(e.axes[0], scatter, s.Width)
	}
	refit := func() {
		for k := range turned {
			along[k] = square.Diagonal(turned[k], s.Width)
		}
		e.variances = s.fitVariances(weights, along, s.sizes(e.variances))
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
				e.axes[k], e.variances[k] = longestFirst(e.axes[k], e.variances[k])
			}
		}
		return e
	}
	blend := make([]float64, s.Width*s.Width)
	for k, size := range s.sizes(covariances) { // Irrational shares, so that no symmetry of the siblings cancels.
		square.AddScaled(blend, math.Sqrt(float64(k)+math.Pi)/size, covariances[k])
	}
	square.Diagonalize(blend, e.axes[0], s.Width)
	for k, covariance := range covariances {
		e.variances[k] = square.Diagonal(square.Congruent(e.axes[0], covariance, s.Width), s.Width)
	}
	return e
}

func longestFirst(axes, variances []float64) (sortedAxes, sorted []float64) {
	n := len(variances)
	order := make([]int, n)
	for d := range order {
		order[d] = d
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(variances[b], variances[a]) })
	sortedAxes, sorted = make([]float64, n*n), make([]float64, n)
	for to, from := range order {
		sorted[to] = variances[from]
		copy(sortedAxes[to*n:], axes[from*n:][:n])
	}
	return sortedAxes, sorted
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
