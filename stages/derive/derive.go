// Package derive owns transform "derive": features and covariates from expressions.
package derive

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/baum-pipelines/baum/plugins"
	"github.com/baum-pipelines/baum/plugins/blame"
	"github.com/baum-pipelines/baum/plugins/data"
	"github.com/baum-pipelines/baum/plugins/formula"
	"github.com/baum-pipelines/baum/plugins/memory"
	"github.com/baum-pipelines/baum/plugins/trees"
)

// Declaration is transform "derive".
var Declaration = declare()

type arguments struct {
	data.Input
	Columns derivation `baum:",inline"`
}

type derivation struct {
	Features   []formula.Named `baum:"features,formulas" noun:"object of expressions" help:"The features, in place of the data's, such as { r = log(row.close / previous.close) }. Without it they stay."`
	Covariates []formula.Named `baum:"covariates,formulas" noun:"object of expressions" help:"More covariates, such as { age2 = pow(row.age, 2) }. Text makes a factor."`
}

// ReadsCarried implements [plugins.CarriedReader].
func (*arguments) ReadsCarried() bool { return true }

// Validate implements [plugins.Validator].
func (a *arguments) Validate() error {
	all := slices.Concat(a.Columns.Features, a.Columns.Covariates)
	if len(all) == 0 {
		return plugins.Invalid("features", "is needed, or else covariates")
	}
	for i, column := range all {
		if column.Name == "" || slices.ContainsFunc(all[:i], func(other formula.Named) bool { return other.Name == column.Name }) {
			return fmt.Errorf("each new column needs a name of its own, which %q is not", column.Name)
		}
	}
	return nil
}

func declare() *plugins.Declaration {
	d := plugins.Declare("transform", "derive", "Makes features or covariates from expressions over row and previous, the row before it in its sequence. "+
		"What is made of a missing value is missing.", run)
	d.Restore = func(tree any) (any, error) {
		var t derivation
		err := trees.Bind(tree, &t)
		return t, err
	}
	return d
}

func run(ctx context.Context, _ *plugins.Run, a *arguments) (data.Result, error) {
	features := data.FeatureNames(a.Data.Features)
	step := &data.Step{Type: "derive", Inputs: data.NumberFeatures(features...), Parameters: trees.Of(a.Columns)}
	step.Carried = slices.ContainsFunc(a.Columns.Columns(), func(name string) bool { return !slices.Contains(features, name) })
	s, err := step.Apply(ctx, a.Data, a.Columns)
	if err != nil {
		return data.Result{}, err
	}
	return s.Result(), nil
}

// Columns implements [data.ColumnTransform].
func (t derivation) Columns() (names []string) {
	for _, column := range slices.Concat(t.Features, t.Covariates) {
		names = append(names, formula.Columns(column.Formula)...)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// Reach implements [data.LocalTransform].
func (t derivation) Reach() (before, after int) {
	for _, column := range slices.Concat(t.Features, t.Covariates) {
		if formula.LooksBack(column.Formula) {
			return 1, 0
		}
	}
	return 0, 0
}

// Apply implements [data.Transform]. Every formula reads the columns as they were.
func (t derivation) Apply(ctx context.Context, s *data.Set) (*data.Set, error) {
	next, err := t.withFeatures(ctx, s)
	if err != nil {
		return nil, err
	}
	if err := t.addCovariates(ctx, s, next); err != nil {
		return nil, err
	}
	for _, f := range next.Features {
		if slices.Contains(data.CovariateLabels(next.Covariates), f.Name) {
			return nil, fmt.Errorf("%q would be both a feature and a covariate; give one of them another name", f.Name)
		}
	}
	return next, nil
}

func (t derivation) withFeatures(ctx context.Context, s *data.Set) (*data.Set, error) {
	if t.Features == nil {
		next := s.Recast(s.Features)
		for row := range s.Rows() {
			copy(next.Row(row), s.Row(row))
		}
		return next, nil
	}
	next := s.Recast(make([]data.Feature, len(t.Features)))
	next.Gaps = false
	for d, column := range t.Features {
		values, symbols, err := evaluate(ctx, "features", column, s)
		if err != nil {
			return nil, err
		}
		next.Features[d] = data.Feature{Name: column.Name, Symbols: symbols}
		next.Gaps = next.Gaps || slices.ContainsFunc(values, math.IsNaN)
		for row, v := range values {
			next.Row(row)[d] = v
		}
	}
	return next, nil
}

// addCovariates replaces one of the same name.
func (t derivation) addCovariates(ctx context.Context, s, next *data.Set) error {
	if t.Covariates == nil {
		return nil
	}
	next.Covariates = slices.Clone(s.Covariates)
	for _, column := range t.Covariates {
		if !slices.Contains(data.CovariateLabels(s.Covariates), column.Name) {
			next.Covariates = append(next.Covariates, data.Covariate{Name: column.Name})
		}
	}
	next.CovariateValues = memory.Allocate[float64](s.Rows() * len(next.Covariates))
	for row := range s.Rows() {
		copy(next.CovariatesOf(row), s.CovariatesOf(row))
	}
	for _, column := range t.Covariates {
		values, levels, err := evaluate(ctx, "covariates", column, s)
		if err != nil {
			return err
		}
		i := slices.Index(data.CovariateLabels(next.Covariates), column.Name)
		next.Covariates[i].Levels = levels
		for row, v := range values {
			next.CovariatesOf(row)[i] = v
		}
	}
	return nil
}

func evaluate(ctx context.Context, argument string, column formula.Named, s *data.Set) ([]float64, []string, error) {
	values, symbols, err := formula.Evaluate(ctx, column.Formula, s)
	if err != nil && ctx.Err() == nil {
		err = fmt.Errorf("%s cannot be made: %w", blame.Within(argument, column.Name), err)
	}
	return values, symbols, err
}
