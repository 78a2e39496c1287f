package summary

import (
	"context"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// information is the observed information I = −∂²objective/∂x², over the free numbers x that are not on a boundary.
// With S the diagonal of 1/√Iᵢᵢ, it is kept as the eigenvalues λ and eigenvectors u of S·I·S.
type information struct {
	*surface
	centre []float64 // where it was measured
	slope  []float64
	inner  []int // the numbers that are not on a boundary

	curvatures []float64   // λ, from the least
	directions [][]float64 // S·u, over all numbers
	scales     []float64   // S, and 0 on a boundary
	flat       int         // the first so many directions are not determined
}

// Eigenvalues under these are too near 0 for one-sided differences, and for central ones.
const doubtful, singular = 1e-3, 1e-7

// observe measures the information at the surface's present parameters, with one E-step for each number.
func observe(ctx context.Context, s *surface, progress func()) (*information, error) {
	o := &information{surface: s, centre: s.Get()}
	logPrior := s.model.LogPrior()
	logLikelihood, slope, err := s.expect(ctx)
	if err != nil {
		return nil, err
	}
	o.slope = slope
	var columns [][]float64
	for i := range o.centre {
		progress()
		if o.atBound(i) {
			continue
		}
		const step = 1e-5
		column, err := o.difference(ctx, i, step)
		if err != nil {
			return nil, err
		}
		pull := math.Abs(s.model.LogPrior()-logPrior) / step
		if column[i] < 1+3*pull && o.runsOff(ctx, i, logLikelihood) { // Only a number that little holds is worth the test.
			continue
		}
		o.inner, columns = append(o.inner, i), append(columns, column)
	}
	if err := o.factor(columns, doubtful); err != nil {
		return nil, err
	}
	if o.flat > 0 {
		return o, o.lookCloser(ctx)
	}
	return o, ctx.Err()
}

// atBound reports whether a floor or a bound stops a number from moving.
func (o *information) atBound(i int) bool {
	for _, step := range []float64{-1e-3, 1e-3} {
		went, err := o.move(o.centre, i, step)
		if err != nil || !(math.Abs(went-step) < math.Abs(step)/2) {
			return true
		}
	}
	return false
}

// runsOff reports whether the rows are as likely with a number far away: a probability that only smoothing holds off 0,
// or one that EM was still taking there.
func (o *information) runsOff(ctx context.Context, i int, logLikelihood float64) bool {
	const far, asLikely = 20, 0.01
	for _, distance := range []float64{-far, far} {
		if _, err := o.move(o.centre, i, distance); err != nil {
			continue
		}
		there, _, err := o.expect(ctx)
		if err == nil && there > logLikelihood-asLikely {
			return true
		}
	}
	return false
}

// difference estimates a column of I from the slope a step away.
func (o *information) difference(ctx context.Context, i int, step float64) ([]float64, error) {
	went, err := o.move(o.centre, i, step)
	if err != nil {
		return nil, err
	}
	_, column, err := o.expect(ctx)
	if err != nil {
		return nil, err
	}
	floats.Sub(column, o.slope)
	floats.Scale(-1/went, column)
	return column, nil
}

// factor takes a column for each inner number. Eigenvalues under least are flat.
func (o *information) factor(columns [][]float64, least float64) error {
	o.scales, o.curvatures, o.directions = make([]float64, len(o.centre)), nil, nil
	if len(columns) == 0 {
		return nil
	}
	scaled := mat.NewSymDense(len(o.inner), nil)
	for a, i := range o.inner {
		o.scales[i] = 1 / math.Sqrt(max(1e-12, math.Abs(columns[a][i])))
		for b, j := range o.inner[:a+1] {
			scaled.SetSym(a, b, (columns[a][j]+columns[b][i])/2*o.scales[i]*o.scales[j])
		}
	}
	var eigen mat.EigenSym
	if math.IsNaN(mat.Sum(scaled)) || !eigen.Factorize(scaled, true) {
		return errors.New("the likelihood has no curvature that can be measured at these parameters")
	}
	var vectors mat.Dense
	eigen.VectorsTo(&vectors)
	o.curvatures = eigen.Values(nil)
	for a := range o.curvatures {
		direction := make([]float64, len(o.centre))
		for b, i := range o.inner {
			direction[i] = vectors.At(b, a) * o.scales[i]
		}
		o.directions = append(o.directions, direction)
	}
	o.flat, _ = slices.BinarySearch(o.curvatures, least)
	return nil
}

// solve returns I⁻¹v, leaving out the flat directions.
func (o *information) solve(v []float64) []float64 {
	solution := make([]float64, len(v))
	for a := o.flat; a < len(o.directions); a++ {
		floats.AddScaled(solution, floats.Dot(o.directions[a], v)/o.curvatures[a], o.directions[a])
	}
	return solution
}

// gain is the log-likelihood that a Newton step expects to add.
func (o *information) gain() float64 { return floats.Dot(o.slope, o.solve(o.slope)) / 2 }

// mostGain is how far below the maximum a fit may be, for its curvature still to mean much.
const mostGain = 0.5

// lookCloser tells a ridge from a direction that is only poorly determined. A ridge is flat only along its very top, so
// it climbs there by Newton's method, and measures again by central differences.
func (o *information) lookCloser(ctx context.Context) error {
	const steps, step = 8, 1e-4
	for range steps {
		if gain := o.gain(); gain > mostGain || gain < 1e-16 {
			break
		}
		floats.Add(o.centre, o.solve(o.slope))
		err := o.Set(o.centre)
		if err == nil {
			_, o.slope, err = o.expect(ctx)
		}
		if err != nil {
			return err
		}
	}
	columns := make([][]float64, len(o.inner))
	for a, i := range o.inner {
		columns[a] = make([]float64, len(o.centre))
		for _, side := range []float64{-step, step} {
			column, err := o.difference(ctx, i, side)
			if err != nil {
				return err
			}
			floats.AddScaled(columns[a], 0.5, column)
		}
	}
	return o.factor(columns, singular)
}
