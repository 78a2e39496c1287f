package gaussian

import (
	"fmt"
	"math"
	"slices"
	"sync"

	"github.com/baum-pipelines/baum/plugins/data"
	"github.com/baum-pipelines/baum/plugins/design"
	"github.com/baum-pipelines/baum/plugins/kernel"
	"github.com/baum-pipelines/baum/stages/gaussian/square"
)

// A regression makes each mean B·z, for a row's terms z: 1, its covariates, and the features of its earlier rows.
// A mean that siblings share is one with only the first term.
type regression struct {
	*design.Design
	written    *design.Design // the terms of the parameter mean, in their own units
	lags       int
	sharesMean bool
	// Standardized term j is units[j]·z + offsets[j].
	units, offsets []float64

	training, starting, joining roles
}

// roles say which terms' coefficients an M-step moves, for each member or for all at once.
type roles struct {
	own, shared []int
	// uncentred marks the terms that must not move the intercept, which is frozen or shared when they are not.
	uncentred []bool
}

func (b *bank) addRegression(a *Arguments) error {
	covariates := a.Covariates(b.Features)
	if len(covariates) == 0 && !a.shares("mean") {
		return nil
	}
	argument := "mean_on"
	if len(a.MeanOn) == 0 {
		argument = "lags"
	}
	all, err := b.Design(argument, covariates)
	if err != nil {
		return err
	}
	r := &regression{Design: all, lags: a.Lags, sharesMean: a.shares("mean")}
	plain := design.Assume(b.Covariates)
	if r.written, err = plain.Design(argument, data.Named(a.MeanOn...)); err != nil {
		return err
	}
	for unit := range slices.Chunk(square.Identity(r.Len()), r.Len()) {
		own := make([]float64, r.Len())
		r.ToOwnUnits(own, unit)
		r.units = append(r.units, own[len(r.units)])
		r.offsets = append(r.offsets, own[0])
	}
	r.training = r.assign(a, b.IsFrozen)
	r.starting = r.assign(a, func(string) bool { return false })
	r.joining = r.assign(a, a.shares)
	const farthest = 1e3 // in deviations
	for j, offset := range r.offsets {
		if r.training.uncentred[j] && math.Abs(offset) > farthest {
			return fmt.Errorf("the mean is shared or frozen and the lags are not, so the fit depends on the origin of %q, "+
				"which lies %.3g deviations from its values; standardize the features", r.Names()[j], math.Abs(offset))
		}
	}
	b.regression = r
	b.span += r.Len() - 1
	return nil
}

func (r *regression) assign(a *Arguments, frozen func(name string) bool) roles {
	assigned := roles{uncentred: make([]bool, r.Len())}
	for j := range r.Len() {
		name := "mean"
		if j >= r.written.Len() {
			name = "lags"
			assigned.uncentred[j] = frozen("mean") || a.shares("mean") && !a.shares("lags")
		}
		switch {
		case frozen(name):
		case a.shares(name):
			assigned.shared = append(assigned.shared, j)
		default:
			assigned.own = append(assigned.own, j)
		}
	}
	return assigned
}

// flat returns the coefficients of a mean that depends on nothing.
func (r *regression) flat(mean []float64) []float64 {
	coefficients := make([]float64, len(mean)*r.Len())
	for d, v := range mean {
		coefficients[d*r.Len()] = v
	}
	return coefficients
}

// moved returns coefficients plus changes to those of the standardized terms.
func (r *regression) moved(coefficients []float64, changes kernel.Matrix, assigned roles) []float64 {
	moved := kernel.Dense(slices.Clone(coefficients), changes.Rows, r.Len())
	for d := range moved.Rows {
		row := moved.Row(d)
		for j, change := range changes.Row(d) {
			row[j] += change * r.units[j]
			if j > 0 && !assigned.uncentred[j] {
				row[0] += change * r.offsets[j]
			}
		}
	}
	return moved.Data
}

// changes is the inverse of moved.
func (r *regression) changes(from, to []float64, assigned roles) kernel.Matrix {
	changes := kernel.Dense(differences(to, from), len(to)/r.Len(), r.Len())
	for d := range changes.Rows {
		row := changes.Row(d)
		for j := 1; j < len(row); j++ {
			row[j] /= r.units[j]
			if !assigned.uncentred[j] {
				row[0] -= row[j] * r.offsets[j]
			}
		}
	}
	return changes
}

// standard returns a row of coefficients of the standardized terms for each feature.
func (r *regression) standard(coefficients []float64) kernel.Matrix {
	standard := kernel.Dense(make([]float64, len(coefficients)), len(coefficients)/r.Len(), r.Len())
	for d := range standard.Rows {
		r.ToStandard(standard.Row(d), coefficients[d*r.Len():])
	}
	return standard
}

func (b *bank) setCoefficients(k int, coefficients []float64) {
	m, standard := &b.members[k], b.regression.standard(coefficients)
	m.coefficients, m.mean = coefficients, make([]float64, b.width)
	for d := range m.mean {
		m.mean[d] = standard.At(d, 0)
	}
}

// whitenResiduals sets W = L⁻¹·[−B, I]/√2, so that the workers take the terms for features that are never missing.
func (b *bank) whitenResiduals(m *member) {
	terms, standard := b.span-b.width, b.regression.standard(m.coefficients)
	joint := kernel.Dense(make([]float64, b.span*b.span), b.span, b.span)
	for i := range b.width {
		row := joint.Row(i)
		if b.full {
			copy(row[terms:], m.spread.whiten.Row(i))
		} else {
			row[terms+i] = m.spread.scales[i]
		}
		for d, v := range row[terms:][:i+1] {
			square.AddScaled(row, -v, standard.Row(d)[1:])
		}
	}
	m.whiten = joint.RowRange(0, b.width)
	m.precision = sync.OnceValue(func() []float64 {
		root := square.Transpose(slices.Clone(joint.Data), b.span)
		scale(root, math.Sqrt2)
		return square.Gram(kernel.Dense(root, b.span, b.span))
	})
}

// meanAt returns a feature's mean under member k, given a row's covariates. With none, they are at their centres.
func (b *bank) meanAt(k, feature int, covariates []float64) float64 {
	m, r := &b.members[k], b.regression
	if b.span == b.width || covariates == nil {
		return m.mean[feature]
	}
	standard := r.standard(m.coefficients[feature*r.Len():][:r.Len()])
	return square.Dot(standard.Data, r.Row(nil, covariates))
}
