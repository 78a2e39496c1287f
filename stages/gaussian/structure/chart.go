package structure

import (
	"math"
	"slices"

	"github.com/baum-pipelines/baum/stages/gaussian/square"
)

// A Chart gives the covariances of a coupled structure as free numbers: the logs of the volumes, the logs of each shape
// but its last, and the angles by which each pair of axes has turned from where the chart was made.
type Chart struct {
	Structure
	siblings int
	origin   [][]float64 // the axes
	planes   [][2]int
	units    []float64 // of the angles: a small turn goes far between a long axis and a short one
}

// NewChart returns the chart around some covariances.
func (s Structure) NewChart(covariances [][]float64) *Chart {
	e := s.decompose(covariances, nil)
	c := &Chart{Structure: s, siblings: len(covariances), origin: e.axes}
	for i := 0; s.Axes != Identity && i < s.Width; i++ {
		for j := i + 1; j < s.Width; j++ {
			c.planes = append(c.planes, [2]int{i, j})
		}
	}
	c.units = slices.Repeat([]float64{1}, len(e.axes)*s.angles())
	for k, variances := range e.variances {
		for p, plane := range c.planes {
			ratio := math.Sqrt(variances[plane[0]] / variances[plane[1]])
			unit := &c.units[s.Axes.copyOf(k)*s.angles()+p]
			*unit = min(*unit, 1/math.Abs(ratio-1/ratio))
		}
	}
	return c
}

// parts returns sibling k's numbers.
func (c *Chart) parts(x []float64, k int) (volume *float64, shape []float64) {
	shapes := x[c.Volume.copies(c.siblings):]
	return &x[c.Volume.copyOf(k)], shapes[c.Shape.copyOf(k)*(c.Width-1):][:c.Width-1]
}

// turns returns the numbers of one copy of the axes, and their units.
func (c *Chart) turns(x []float64, held int) (turns, units []float64) {
	first := held * c.angles()
	return x[len(x)-len(c.units)+first:][:c.angles()], c.units[first:]
}

// Read sets x to the numbers of some covariances.
func (c *Chart) Read(x []float64, covariances [][]float64) {
	e, n := c.decompose(covariances, c.origin), c.Width
	for k, variances := range e.variances {
		volume, shape := c.parts(x, k)
		*volume = meanLog(variances)
		for d := range shape {
			shape[d] = math.Log(variances[d]) - *volume
		}
	}
	for held, axes := range e.axes { // The rotations that take the origin to the axes make origin·axesᵀ diagonal.
		turns, units := c.turns(x, held)
		rest := square.Product(c.origin[held], square.Transpose(axes, n), n)
		for p, plane := range c.planes {
			i, j, angle := plane[0], plane[1], 0.0
			if rest[j*n+i] != 0 {
				angle = math.Atan(rest[j*n+i] / rest[i*n+i])
			}
			square.By(i, j, angle).Rows(rest, n)
			turns[p] = angle / units[p]
		}
	}
}

func (c *Chart) at(x []float64) ellipsoids {
	e := ellipsoids{make([][]float64, len(c.origin)), make([][]float64, c.siblings)}
	for k := range e.variances {
		volume, shape := c.parts(x, k)
		variances, last := make([]float64, c.Width), *volume
		for d, v := range shape {
			variances[d] = math.Exp(*volume + v)
			last -= v
		}
		variances[c.Width-1] = math.Exp(last)
		e.variances[k] = variances
	}
	for held, origin := range c.origin {
		e.axes[held] = slices.Clone(origin)
		turns, units := c.turns(x, held)
		for p, plane := range c.planes {
			square.By(plane[0], plane[1], turns[p]*units[p]).Rows(e.axes[held], c.Width)
		}
	}
	return e
}

// Covariances is the inverse of Read.
func (c *Chart) Covariances(x []float64) [][]float64 { return c.compose(c.at(x)) }

// Gradient adds to dst the slope at x of −½ Σ (n·log |Σ| + tr Σ⁻¹W), for the siblings' weights n and summed scatters W.
// In the terms of its axes, a sibling's slope along log v is (W_dd/v − n)/2, and along a last turn it is
// W_ij·(1/v_j − 1/v_i).
func (c *Chart) Gradient(dst, x, weights []float64, scatters [][]float64) {
	e, n := c.at(x), c.Width
	torques := make([]float64, len(e.axes)*n*n)
	for k, variances := range e.variances {
		along := scatters[k]
		if c.Axes != Identity {
			held := c.Axes.copyOf(k)
			turned := square.Congruent(e.axes[held], scatters[k], n)
			along = square.Diagonal(turned, n)
			for at, v := range turned {
				torques[held*n*n+at] += v * (1/variances[at%n] - 1/variances[at/n])
			}
		}
		slope := func(d int) float64 { return (along[d]/variances[d] - weights[k]) / 2 }
		volume, shape := c.parts(dst, k)
		*volume += slope(n - 1)
		for d := range shape {
			*volume += slope(d)
			shape[d] += slope(d) - slope(n-1)
		}
	}
	for held := range e.axes {
		torque := torques[held*n*n:][:n*n]
		turns, units := c.turns(x, held)
		slopes, _ := c.turns(dst, held)
		for p, plane := range slices.Backward(c.planes) { // Undoing a turn makes the one before it the last.
			slopes[p] += torque[plane[0]*n+plane[1]] * units[p]
			square.By(plane[0], plane[1], -turns[p]*units[p]).Both(torque, n)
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
