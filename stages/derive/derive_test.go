package derive

import (
	"fmt"
	"strings"
	"testing"

	"github.com/baum-pipelines/baum/plugins/data"
	"github.com/baum-pipelines/baum/plugins/formula"
	"github.com/baum-pipelines/baum/stages/internal/stagetest"
)

func named(name string, expression ...any) []formula.Named {
	return []formula.Named{{Name: name, Formula: expression}}
}

var x, age = []any{"row", "x"}, []any{"row", "age"}

func derived(t *testing.T, columns derivation) (*data.Set, error) {
	set := stagetest.Read("x,age,id", [][]float64{{1, 20, 7}, {4, 30, 7}, {9, 40, 8}}, stagetest.Roles{Covariate: "age", Sequence: "id"})
	a := &arguments{Input: data.Input{Data: set}, Columns: columns}
	if err := a.Validate(); err != nil {
		return nil, err
	}
	result, err := run(t.Context(), nil, a)
	return result.Set, err
}

func TestNewColumnsAreMadeOfTheOldOnes(t *testing.T) {
	for want, columns := range map[string]derivation{
		"[d] [NaN 3 NaN] true [age] [20 30 40]":      {Features: named("d", "-", x, []any{"previous", "x"})},
		"[x] [1 4 9] false [age r] [20 1 30 2 40 3]": {Covariates: named("r", "sqrt", x)},
		"[x] [21 34 49] false [age] [20 120 360]":    {Features: named("x", "+", x, age), Covariates: named("age", "*", x, age)},
	} {
		s, err := derived(t, columns)
		if err != nil {
			t.Fatal(err)
		}
		if got := fmt.Sprint(data.FeatureNames(s.Features), s.Values, s.Gaps, data.CovariateLabels(s.Covariates), s.CovariateValues); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestOnlyPreviousReachesBack(t *testing.T) {
	for column, want := range map[string]int{"row": 0, "previous": 1} {
		if before, after := (derivation{Covariates: named("c", column, "x")}).Reach(); before != want || after != 0 {
			t.Errorf("%s reaches %d rows back and %d on", column, before, after)
		}
	}
}

func TestAMistakeIsRefused(t *testing.T) {
	for words, columns := range map[string]derivation{
		"is needed":                      {},
		"a name of its own":              {Features: named("a", x...), Covariates: named("a", x...)},
		"both a feature and a covariate": {Features: named("age", x...)},
		"features.bad cannot be made":    {Features: named("bad", "log", []any{"-", x})},
	} {
		if _, err := derived(t, columns); err == nil || !strings.Contains(err.Error(), words) {
			t.Errorf("got %v, want %q", err, words)
		}
	}
}
