package gaussian_test

import (
	"math"
	"reflect"
	"testing"

	"github.com/baum-pipelines/baum/plugins"
	"github.com/baum-pipelines/baum/plugins/chance"
	"github.com/baum-pipelines/baum/plugins/data"
	"github.com/baum-pipelines/baum/plugins/trees"
	"github.com/baum-pipelines/baum/stages/decision"
	"github.com/baum-pipelines/baum/stages/evaluate"
	"github.com/baum-pipelines/baum/stages/gaussian"
	"github.com/baum-pipelines/baum/stages/hmm"
	"github.com/baum-pipelines/baum/stages/internal/stagetest"
	"github.com/baum-pipelines/baum/stages/mixture"
	"github.com/baum-pipelines/baum/stages/score"
	"github.com/baum-pipelines/baum/stages/train"
)

type (
	object = stagetest.Object
	roles  = stagetest.Roles
)

var labelled = roles{Label: "label"}

// rowsOf makes a set from a function of each row's number.
func rowsOf(header string, count int, roles roles, row func(i int, normal func() float64) []float64) *data.Set {
	rows, random := make([][]float64, count), chance.NewRandom(uint64(count))
	for i := range rows {
		rows[i] = row(i, random.NormFloat64)
	}
	return stagetest.Read(header, rows, roles)
}

func fit(t *testing.T, d *plugins.Declaration, arguments object, set *data.Set) stagetest.Outcome {
	t.Helper()
	return stagetest.Run(t, train.Declaration, object{"model": stagetest.Define(t, d, arguments), "data": set, "em": object{"restarts": 1}})
}

func result[T any](t *testing.T, o stagetest.Outcome, path ...string) (value T) {
	t.Helper()
	var tree any = o.Results
	for _, name := range path {
		tree = tree.(object)[name]
	}
	if err := trees.Bind(tree, &value); err != nil {
		t.Fatal(err)
	}
	return value
}

func accuracy(t *testing.T, trained stagetest.Outcome, set *data.Set) float64 {
	decided := stagetest.Run(t, decision.MAP, object{"model": trained.Product, "data": set})
	return result[float64](t, stagetest.Run(t, evaluate.Declaration, object{"data": decided.Product}), "accuracy")
}

func TestASparseFeatureKeepsItsVariance(t *testing.T) {
	const rows = 40_000
	sum, squares := 0.0, 0.0
	set := rowsOf("x", rows, roles{}, func(i int, normal func() float64) []float64 {
		if i%5000 != 77 {
			return []float64{0}
		}
		x := 80 + 20*normal()
		sum, squares = sum+x, squares+x*x
		return []float64{x}
	})
	got := result[float64](t, fit(t, gaussian.Declaration, object{"covariance": "spherical"}, set), "parameters", "covariance")
	stagetest.Near(t, "the variance", got, squares/rows-sum*sum/rows/rows, 1e-9)
}

func TestARareFlagFindsItsClass(t *testing.T) {
	set := rowsOf("x1,x2,label", 10_000, labelled, func(i int, normal func() float64) []float64 {
		flag := float64(max(0, 1-i%1000))
		return []float64{normal(), flag, flag}
	})
	for _, covariance := range []string{"diagonal", "full", "tied"} {
		stagetest.Near(t, covariance+" accuracy", accuracy(t, fit(t, gaussian.Declaration, object{"covariance": covariance}, set), set), 1, 0)
	}
}

func TestAChangeInAConstantIsASurpriseThatSwaysNoClass(t *testing.T) {
	for _, c := range []struct{ before, after float64 }{{0, 1e-9}, {230, 231}, {1.7e9, 1.7e9 + 5}} {
		at := func(constant float64) *data.Set {
			return rowsOf("x1,x2,label", 200, labelled, func(i int, normal func() float64) []float64 {
				return []float64{normal() + float64(i%2), constant, float64(i % 2)}
			})
		}
		same, changed := at(c.before), at(c.after)
		trained := fit(t, mixture.GMM, object{"components": 2}, same)
		mean := func(set *data.Set) float64 {
			return result[float64](t, stagetest.Run(t, score.Declaration, object{"model": trained.Product, "data": set}), "mean")
		}
		if fall := mean(same) - mean(changed); fall < 1000 {
			t.Errorf("from %v to %v, a row's score falls by only %v", c.before, c.after, fall)
		}
		stagetest.Near(t, "the accuracy", accuracy(t, trained, changed), accuracy(t, trained, same), 0)
	}
}

// correlated has two classes in twelve features that move together, in sequences of some length.
func correlated(rows, length int) *data.Set {
	return rowsOf("x0,x1,x2,x3,x4,x5,x6,x7,x8,x9,xa,xb,label,run", rows, roles{Label: "label", Sequence: "run"}, func(i int, normal func() float64) (row []float64) {
		common, class := 2*normal(), float64(i/length%2)
		for d := range 12 {
			row = append(row, common+normal()+class*float64(d%2)*2)
		}
		return append(row, class, float64(i/length))
	})
}

func TestClassesWithFewRowsAreShrunk(t *testing.T) {
	few, test := correlated(40, 1), correlated(1000, 1)
	for name, arguments := range map[*plugins.Declaration]object{gaussian.Declaration: {}, mixture.GMM: {"components": 2}} {
		shrunk := fit(t, name, arguments, few)
		arguments["variance_floor"] = 0
		plain := fit(t, name, arguments, few)
		if got, other := accuracy(t, shrunk, test), accuracy(t, plain, test); got < other+0.05 {
			t.Errorf("%s: the accuracy is %v, and %v without shrinkage", name, got, other)
		}
		if result[float64](t, shrunk, "shrinkage", "0") < 0.1 || result[float64](t, plain, "shrinkage", "0") != 0 {
			t.Errorf("%s: the shrinkage is %v, and %v with a floor", name, shrunk.Results["shrinkage"], plain.Results["shrinkage"])
		}
	}
	chain := fit(t, hmm.Declaration, object{"states": 2, "emission": stagetest.Define(t, gaussian.Declaration, object{})}, correlated(80, 5))
	if result[float64](t, chain, "shrinkage", "1") < 0.1 || result[int](t, chain, "degenerate") > 0 {
		t.Error("an HMM's shrinkage is", chain.Results["shrinkage"])
	}
}

func TestOnlyAClassUnderTwentyRowsAFeatureIsShrunk(t *testing.T) {
	set := rowsOf("x1,x2,label", 44, labelled, func(i int, normal func() float64) []float64 {
		return []float64{normal(), normal(), float64(i / 40)}
	})
	shrunk, plain := fit(t, gaussian.Declaration, object{}, set), fit(t, gaussian.Declaration, object{"variance_floor": 0}, set)
	for class, alike := range map[string]bool{"0": true, "1": false} {
		got, other := result[any](t, shrunk, "classes", class, "parameters"), result[any](t, plain, "classes", class, "parameters")
		if reflect.DeepEqual(got, other) != alike || (result[float64](t, shrunk, "shrinkage", class) == 0) != alike {
			t.Errorf("class %s has %v, and %v by maximum likelihood", class, got, other)
		}
	}
}

func TestASpikeIsDegenerateButANarrowGroupIsNot(t *testing.T) {
	for _, c := range []struct {
		name       string
		rows       int
		deviations [2]float64
		degenerate int
	}{
		{"five rows near a line", 5, [2]float64{1, 0.003}, 1},
		{"four rows near a point", 4, [2]float64{0.03, 0.03}, 1},
		{"a small group of the usual width", 8, [2]float64{1, 1}, 0},
		{"a narrow group", 40, [2]float64{0.03, 0.03}, 0},
		{"a dozen rows too close for chance", 12, [2]float64{1e-3, 1e-3}, 0},
	} {
		set := rowsOf("x1,x2,label", 300, labelled, func(i int, normal func() float64) []float64 {
			if i >= c.rows {
				return []float64{normal(), normal(), 0}
			}
			along, across := c.deviations[0]*normal(), c.deviations[1]*normal()
			return []float64{(along + across) / math.Sqrt2, (along - across) / math.Sqrt2, 1}
		})
		trained := stagetest.Run(t, train.Declaration, object{"model": stagetest.Define(t, mixture.GMM, object{}), "data": set, "labels": "states"})
		if got := result[int](t, trained, "degenerate"); got != c.degenerate {
			t.Errorf("%s: %d components are degenerate, want %d", c.name, got, c.degenerate)
		}
	}
}

func TestEachLagIsAMatrixWithARowForEachFeature(t *testing.T) {
	var last, before [2]float64
	set := rowsOf("x1,x2", 20_000, roles{}, func(_ int, normal func() float64) []float64 {
		row := [2]float64{3 + 0.5*last[0] + 0.2*last[1] + normal(), -1 - 0.3*last[1] + 0.4*before[0] + normal()}
		before, last = last, row
		return row[:]
	})
	trained := fit(t, gaussian.Declaration, object{"lags": 2}, set)
	got := result[[][][]float64](t, trained, "parameters", "lags")
	for i, want := range []float64{0.5, 0.2, 0, -0.3, 0, 0, 0.4, 0} {
		stagetest.Near(t, "a coefficient", got[i/4][i/2%2][i%2], want, 0.03)
	}
	stagetest.Near(t, "the intercept", result[[]float64](t, trained, "parameters", "mean")[0], 3, 0.15)
}

func TestMistakesAreNamed(t *testing.T) {
	stagetest.Refuses(t, mixture.GMM, object{"shared": []any{"covariances"}}, `Did you mean "covariance"`)
	stagetest.Refuses(t, gaussian.Declaration, object{"shared": []any{"lags"}}, "set lags")
	stagetest.Refuses(t, gaussian.Declaration, object{"lags": 2, "initialization": object{"lags": []any{[]any{[]float64{1}}}}}, "a list of 2 matrices")
}
