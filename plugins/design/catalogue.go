package design

import (
	"context"
	"fmt"
	"math"
	"slices"
	"sort"
	"strings"

	"gonum.org/v1/gonum/mat"

	"github.com/baum-pipelines/baum/plugins/blame"
	"github.com/baum-pipelines/baum/plugins/data"
	"github.com/baum-pipelines/baum/plugins/kernel"
	"github.com/baum-pipelines/baum/plugins/parallel"
	"github.com/baum-pipelines/baum/plugins/tiling"
)

const mostTerms = 500

// A Catalogue holds the terms of all covariates that a model's rows come with. The zero value has none.
type Catalogue struct {
	Covariates  []data.Covariate
	terms       []term
	correlation kernel.Matrix // of the terms; empty if they were not measured
}

// Assume returns the catalogue of covariates whose values are not known.
func Assume(covariates []data.Covariate) Catalogue {
	c := Catalogue{Covariates: covariates}
	for i, covariate := range covariates {
		if len(covariate.Levels) == 0 {
			c.terms = append(c.terms, term{name: covariate.Label(), covariate: i, scale: 1})
		}
		for level := 1; level < len(covariate.Levels); level++ {
			c.terms = append(c.terms, term{name: covariate.Name + "=" + covariate.Levels[level], covariate: i, level: level, scale: 1})
		}
	}
	return c
}

// Measure returns the catalogue of a set's covariates, with their weighted moments.
func Measure(ctx context.Context, s *data.Set) (Catalogue, error) {
	c := Assume(s.Covariates)
	if len(c.terms) > mostTerms {
		widest := slices.MaxFunc(s.Covariates, func(a, b data.Covariate) int { return len(a.Levels) - len(b.Levels) })
		hint := ""
		if len(widest.Levels) > 0 {
			hint = fmt.Sprintf("; %q is text, with %d levels such as %q", widest.Name, len(widest.Levels), widest.Levels[0])
		}
		return c, fmt.Errorf("the covariates make %d terms, and the limit is %d%s", len(c.terms), mostTerms, hint)
	}
	if len(c.terms) == 0 || s.Rows() == 0 {
		return c, nil
	}
	for i := range c.terms { // Sums about a value of the term stay small, and are exactly 0 for a constant.
		c.terms[i].centre = c.terms[i].of(s.CovariatesOf(0)[c.terms[i].covariate])
	}
	sums, err := products(ctx, s, &Design{terms: c.terms})
	if err != nil {
		return c, err
	}
	weight := sums.At(0, 0)
	covariance := func(i, j int) float64 {
		return sums.At(1+i, 1+j)/weight - (sums.At(0, 1+i)/weight)*(sums.At(0, 1+j)/weight)
	}
	c.correlation = kernel.NewMatrix(len(c.terms), len(c.terms))
	for i := range c.terms {
		c.terms[i].centre += sums.At(0, 1+i) / weight
		if variance := covariance(i, i); variance > 0 {
			c.terms[i].scale = math.Sqrt(variance)
		}
		for j := range i + 1 {
			correlation := covariance(i, j) / c.terms[i].scale / c.terms[j].scale
			c.correlation.Set(i, j, correlation)
			c.correlation.Set(j, i, correlation)
		}
	}
	return c, nil
}

// products returns Σ weight·z·zᵀ over the rows' terms z.
func products(ctx context.Context, s *data.Set, d *Design) (kernel.Matrix, error) {
	size, chunks := d.Len(), (&tiling.Data{Set: s}).Cut(false, true)
	total := make([]float64, size*size)
	err := parallel.Sum(ctx, len(chunks), total, func(i int, sums []float64) error {
		tiler, room, weighted := tiling.NewTiler(len(s.Features), 0), kernel.NewTile(size), kernel.NewTile(size)
		return tiler.Each(ctx, chunks[i], func() error {
			var weights [kernel.TileWidth]float64
			for col, row := range tiler.Rows {
				weights[col] = s.Weight(row)
			}
			terms := d.Load(room, tiler.Tile)
			weighted.Cols = terms.Cols
			kernel.Multiply(weighted, terms, kernel.Repeat(weights[:], size))
			kernel.Gram(kernel.Dense(sums, size, size), nil, weighted, terms)
			return nil
		})
	})
	return kernel.Dense(total, size, size), err
}

// Design returns the design of some of the covariates, which an argument of a model names. It refuses terms whose
// coefficients the data cannot tell apart.
func (c *Catalogue) Design(argument string, covariates []data.Covariate) (*Design, error) {
	var places []int
	d := &Design{}
	for _, covariate := range covariates {
		at := covariate.In(c.Covariates)
		switch {
		case at < 0:
			return nil, fmt.Errorf("%s names the covariate %q, which the model's data lacks", argument, covariate.Label())
		case covariate.Lag == 0 && (covariate.Name == Intercept || strings.HasPrefix(covariate.Name, "_")):
			return nil, fmt.Errorf("%s names %q, which cannot name a coefficient; rename that covariate", argument, covariate.Name)
		case len(c.Covariates[at].Levels) == 1:
			return nil, fmt.Errorf("%s names %q, which has only the level %q; leave it out", argument, covariate.Name, c.Covariates[at].Levels[0])
		}
		for i, t := range c.terms {
			if t.covariate != at {
				continue
			}
			if slices.Contains(places, i) {
				return nil, fmt.Errorf("%s names %q twice", argument, covariate.Label())
			}
			d.terms, places = append(d.terms, t), append(places, i)
		}
	}
	return d, c.relate(argument, d, places)
}

// relate gives a design the moments of its terms, which lie at some places of the catalogue.
func (c *Catalogue) relate(argument string, d *Design, places []int) error {
	d.moments = mat.NewSymDense(d.Len(), nil)
	for i := range d.Len() {
		d.moments.SetSym(i, i, 1)
		for j := 1; j <= i && c.correlation.Rows > 0; j++ {
			d.moments.SetSym(i, j, c.correlation.At(places[i-1], places[j-1]))
		}
	}
	// With moments = UᵀU, U[i][i]² is the share of term i's variance that the earlier terms leave unexplained.
	var factor mat.Cholesky
	dependent := func(count int) bool {
		const least = 1e-6
		if !factor.Factorize(d.moments.SliceSym(0, count)) {
			return true
		}
		for i := range count {
			if factor.RawU().At(i, i) < least {
				return true
			}
		}
		return false
	}
	if dependent(d.Len()) {
		i := sort.Search(d.Len(), func(i int) bool { return dependent(i + 1) })
		if d.moments.At(i, i) == 0 {
			return fmt.Errorf("%s: %q is constant in the data, and so collinear with the intercept; leave it out", argument, d.Names()[i])
		}
		return fmt.Errorf("%s: %q is collinear with the terms before it (%s), so their coefficients cannot be told apart; leave one out",
			argument, d.Names()[i], blame.Some(d.Names()[:i]))
	}
	var inverse mat.SymDense
	_ = factor.InverseTo(&inverse) // The condition has been judged above.
	for i := range d.Len() {
		d.inflation = append(d.inflation, inverse.At(i, i))
	}
	return nil
}
