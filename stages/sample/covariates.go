package sample

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/baum-pipelines/baum/plugins"
	"github.com/baum-pipelines/baum/plugins/data"
	"github.com/baum-pipelines/baum/plugins/estimator"
	"github.com/baum-pipelines/baum/plugins/memory"
)

func isLag(c data.Covariate) bool { return c.Lag > 0 }

// follow gives the sample the covariates and the sequences of the data.
func (d *draw) follow(ctx context.Context, registry plugins.Registry) error {
	given, err := d.trained.Prepare(ctx, registry, d.Data)
	if err != nil {
		return err
	}
	d.rows, d.set.Starts = given.Rows(), slices.Clone(given.Starts)
	d.covariates = memory.Allocate[float64](d.rows * len(given.Covariates))
	for row := range d.rows {
		copy(d.covariates[row*len(given.Covariates):], given.CovariatesOf(row))
	}
	return nil
}

// withoutData makes room for the lags, which are the only covariates that a model can supply itself.
func (d *draw) withoutData() error {
	for _, c := range d.trained.Covariates {
		if !isLag(c) {
			return plugins.Invalid("data", "is needed in place of rows or sequences, since the model depends on the covariate %q", c.Name)
		}
	}
	d.covariates = memory.Allocate[float64](d.rows * len(d.trained.Covariates))
	return nil
}

// warmUp gives a sequence's first row its lags, from rows that start at 0 and are thrown away.
func (d *draw) warmUp(member int, random *rand.Rand, first []float64) error {
	const rows = 1000
	table, values := make([]float64, (rows+1)*len(first)), make([]float64, rows*len(d.set.Features))
	given := d.trained.Feed(table, values)
	if err := estimator.DrawGiven(d.model, member, random, given, values, make([]int64, rows)); err != nil {
		return err
	}
	copy(first, given(rows))
	return nil
}

// checkBounded refuses values that no model could be fitted to.
func checkBounded(values []float64) error {
	if slices.ContainsFunc(values, func(v float64) bool { return !(math.Abs(v) <= 1e100) }) {
		return errors.New("the sample grows past ±1e100; the model's lags are explosive, or a covariate lies far from where it was fitted")
	}
	return nil
}

// keepCovariates gives the set the covariates that are no lags, and returns them as columns too.
func (d *draw) keepCovariates(ctx context.Context) (columns []*data.Column, err error) {
	all := d.trained.Covariates
	d.set.Covariates = slices.DeleteFunc(slices.Clone(all), isLag)
	if len(d.set.Covariates) == 0 {
		return nil, nil
	}
	d.set.CovariateValues = memory.Allocate[float64](d.rows * len(d.set.Covariates))[:0]
	for i, v := range d.covariates {
		if !isLag(all[i%len(all)]) {
			d.set.CovariateValues = append(d.set.CovariateValues, v)
		}
	}
	d.set.Origin = &data.Origin{}
	columns = make([]*data.Column, len(d.set.Covariates))
	for i := 0; i < len(columns) && err == nil; i++ {
		columns[i], err = d.set.Column(ctx, d.set.Covariates[i].Name)
	}
	return columns, err
}
