// Package design owns the linear part of a regression: the terms that covariates give, and their coefficients.
//
// Terms are standardized, so that no solver or search depends on a covariate's unit or origin. Users see coefficients
// in the covariates' own units.
package design

import (
	"gonum.org/v1/gonum/mat"

	"github.com/baum-pipelines/baum/plugins/kernel"
	"github.com/baum-pipelines/baum/plugins/tiling"
)

// Intercept names the first term of every design.
const Intercept = "intercept"

// A term is a covariate that is a number, or one level of a factor as 0 or 1.
type term struct {
	name          string
	covariate     int
	level         int // 0 for a number, since a factor's first level has no term
	centre, scale float64
}

func (t *term) of(value float64) float64 {
	switch {
	case t.level == 0:
	case value == float64(t.level):
		value = 1
	default:
		value = 0
	}
	return (value - t.centre) * (1 / t.scale)
}

// A Design is an intercept, and the terms of some covariates. [Catalogue.Design] makes one.
type Design struct {
	terms     []term
	moments   *mat.SymDense // the mean of z·zᵀ over the rows' terms z
	inflation []float64     // how far its likeness to the others inflates each term's variance
}

// Len counts the terms, with the intercept.
func (d *Design) Len() int { return 1 + len(d.terms) }

// Names lists the terms: "intercept", then such as "age" and "sex=male".
func (d *Design) Names() []string {
	names := []string{Intercept}
	for _, t := range d.terms {
		names = append(names, t.name)
	}
	return names
}

// Load fills dst, which has a row for each term, from a tile's covariates. It returns dst at the tile's width.
func (d *Design) Load(dst kernel.Matrix, tile *tiling.Tile) kernel.Matrix {
	dst.Cols = tile.X.Cols
	copy(dst.Row(0), kernel.Ones)
	for i := range d.terms {
		t, out := &d.terms[i], dst.RowRange(1+i, 1)
		if t.level == 0 {
			kernel.Affine(out, tile.Covariates.RowRange(t.covariate, 1), 1, []float64{-t.centre})
			kernel.Affine(out, out, 1/t.scale, kernel.Zeros(1))
			continue
		}
		for col, value := range tile.Covariates.Row(t.covariate) {
			out.Data[col] = t.of(value)
		}
	}
	return dst
}

// Row returns the terms of one row's covariates, in dst if it has room. For nil they are those of the mean.
func (d *Design) Row(dst, covariates []float64) []float64 {
	dst = append(dst[:0], 1)
	for i := range d.terms {
		dst = append(dst, 0)
		if covariates != nil {
			dst[1+i] = d.terms[i].of(covariates[d.terms[i].covariate])
		}
	}
	return dst
}

// ToOwnUnits turns coefficients of the standardized terms into those of the covariates as they are.
func (d *Design) ToOwnUnits(dst, standard []float64) {
	dst[0] = standard[0]
	for i, t := range d.terms {
		dst[1+i] = standard[1+i] / t.scale
		dst[0] -= dst[1+i] * t.centre
	}
}

// ToStandard is the inverse of ToOwnUnits.
func (d *Design) ToStandard(dst, own []float64) {
	dst[0] = own[0]
	for i, t := range d.terms {
		dst[0] += own[1+i] * t.centre
		dst[1+i] = own[1+i] * t.scale
	}
}
