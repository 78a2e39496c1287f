package design

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/baum-pipelines/baum/plugins/kernel"
)

// A Step is what an M-step on coefficients reports.
type Step struct {
	Newton    bool     // It was Newton's, which may overshoot.
	Unbounded []string // the terms on whose coefficients the data puts no real bound
}

// Add joins another step's report to this one.
func (s *Step) Add(other Step) {
	s.Newton = s.Newton || other.Newton
	for _, name := range other.Unbounded {
		if !slices.Contains(s.Unbounded, name) {
			s.Unbounded = append(s.Unbounded, name)
		}
	}
}

// Ascend takes Newton's step, information⁻¹·gradient, on some rows of coefficients, whose predictors are logs or
// log-odds. Both run over those rows and, within each, the terms. Only the information's lower triangle is read.
func (c *Coefficients) Ascend(rows []int, gradient []float64, information kernel.Matrix) Step {
	factor := c.factor(information)
	if factor == nil {
		return Step{}
	}
	var solution mat.VecDense
	_ = factor.SolveVecTo(&solution, mat.NewVecDense(len(gradient), gradient)) // A poor condition still gives a way up.
	moves := kernel.Dense(solution.RawVector().Data, len(rows), c.Len())
	// Far from the maximum the curvature vanishes, so a step may at most double a predictor's size.
	const leastReach = 3
	length := 1.0
	for i, row := range rows {
		reach := max(leastReach, c.size(c.Standard.Row(row)))
		length = min(length, reach/c.size(moves.Row(i)))
	}
	if !(length > 0) {
		return Step{}
	}
	for i, row := range rows {
		for term, move := range moves.Row(i) {
			c.Standard.Row(row)[term] += length * move
		}
		c.Settle(row)
	}
	return Step{Newton: true, Unbounded: c.unbounded(rows, factor)}
}

// size is a predictor's root mean square over the data.
func (d *Design) size(coefficients []float64) float64 {
	v := mat.NewVecDense(len(coefficients), coefficients)
	return math.Sqrt(max(0, mat.Inner(v, d.moments, v)))
}

// factor damps the information just enough to make it positive definite, so that a direction of which the rows say
// nothing gets no step. It gives nil if no damping does.
func (d *Design) factor(information kernel.Matrix) *mat.Cholesky {
	size, terms := information.Rows, d.Len()
	damped, factor := mat.NewSymDense(size, nil), new(mat.Cholesky)
	for damping := 1e-10; damping < 1e30; damping *= 1000 {
		for i := range size {
			for j := range i + 1 {
				damped.SetSym(i, j, information.At(i, j))
				if i/terms == j/terms {
					damped.SetSym(i, j, information.At(i, j)+damping*d.moments.At(i%terms, j%terms))
				}
			}
		}
		if factor.Factorize(damped) {
			return factor
		}
	}
	return nil
}

// unbounded names the terms whose effect has a standard error of several units of the predictor, and of over half
// its own size. Separation leaves those: the likelihood creeps up as they grow, and is all but flat.
func (c *Coefficients) unbounded(rows []int, information *mat.Cholesky) (names []string) {
	const mostVariance, flat = 16, 1e6 // Past flat, it is mostly the damping that bounds a variance.
	var covariance mat.SymDense
	_ = information.InverseTo(&covariance) // A poor condition is what this looks for.
	for i := range covariance.SymmetricDim() {
		row, term := rows[i/c.Len()], i%c.Len()
		if term == 0 {
			continue
		}
		t := c.terms[term-1]
		variance := covariance.At(i, i) / c.inflation[term]
		if t.level > 0 { // A level's effect is that of going from 0 to 1, and a number's that of one deviation.
			variance /= t.scale * t.scale
		}
		determined := variance < flat && math.Abs(c.Standard.At(row, term)) > 2*math.Sqrt(covariance.At(i, i))
		if variance > mostVariance && !determined && !slices.Contains(names, t.name) {
			names = append(names, t.name)
		}
	}
	return names
}
