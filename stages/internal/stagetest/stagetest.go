// Package stagetest runs blocks for the tests that stand beside them.
package stagetest

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/baum-pipelines/baum/plugins"
	"github.com/baum-pipelines/baum/plugins/contract"
	"github.com/baum-pipelines/baum/plugins/data"
	"github.com/baum-pipelines/baum/plugins/trees"
)

// An Object is the arguments or the results of a block.
type Object = map[string]any

// An Outcome is what a block gave.
type Outcome struct {
	Product  trees.Product
	Results  Object
	Warnings []string
}

// Number returns a result that is one.
func (o Outcome) Number(name string) float64 { return o.Results[name].(float64) }

// Parameters returns those that a training fitted.
func (o Outcome) Parameters() Object { return o.Results["parameters"].(Object) }

// Column returns the numbers of a table's column.
func (o Outcome) Column(name string) []float64 { return o.Product.(*data.Table).Find(name).Numbers }

type listener struct {
	contract.Unobserved
	warnings *[]string
}

func (l listener) Warn(message string) { *l.warnings = append(*l.warnings, message) }

// Try runs a block.
func Try(t testing.TB, d *plugins.Declaration, arguments Object) (o Outcome, err error) {
	o.Product, o.Results, err = plugins.Registry{d}.Call(t.Context(), listener{warnings: &o.Warnings}, d.Kind, d.Type, arguments)
	return o, err
}

// Run runs a block that must succeed.
func Run(t testing.TB, d *plugins.Declaration, arguments Object) Outcome {
	t.Helper()
	o, err := Try(t, d, arguments)
	if err != nil {
		t.Fatalf("%s: %v", d, err)
	}
	return o
}

// Define runs a model block.
func Define(t testing.TB, d *plugins.Declaration, arguments Object) trees.Product {
	t.Helper()
	return Run(t, d, arguments).Product
}

// Refuses runs a block whose error must hold some words.
func Refuses(t testing.TB, d *plugins.Declaration, arguments Object, words ...string) {
	t.Helper()
	_, err := Try(t, d, arguments)
	if err == nil || slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(err.Error(), word) }) {
		t.Errorf("%s gave the error %v; want one with %q", d, err, words)
	}
}

// Set makes a data set from rows that end with some covariates. The features are named x1, x2 and so on.
func Set(rows [][]float64, covariates ...data.Covariate) *data.Set {
	s, width := data.Set{Covariates: covariates}, len(rows[0])-len(covariates)
	for d := range width {
		s.Features = append(s.Features, data.Feature{Name: fmt.Sprint("x", d+1)})
	}
	for _, row := range rows {
		s.Values = append(s.Values, row[:width]...)
		s.CovariateValues = append(s.CovariateValues, row[width:]...)
	}
	s.Gaps = slices.ContainsFunc(s.Values, math.IsNaN)
	return data.NewOrigin(len(rows)).Adopt(s)
}

// Near compares two trees of numbers, to a tolerance that is relative for numbers above 1.
func Near(t testing.TB, what string, got, want any, tolerance float64) {
	t.Helper()
	near := func(a, b float64) bool { return a == b || math.Abs(a-b) <= tolerance*max(1, math.Abs(b)) }
	if !slices.EqualFunc(numbers(got), numbers(want), near) {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func numbers(tree any) (all []float64) {
	trees.Rewrite(trees.Of(tree), func(node any) any {
		switch v := node.(type) {
		case float64:
			all = append(all, v)
		case []float64:
			all = append(all, v...)
		}
		return nil
	})
	return all
}
