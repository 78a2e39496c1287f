package density_test

import (
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/baum-pipelines/baum/plugins"
	"github.com/baum-pipelines/baum/plugins/chance"
	"github.com/baum-pipelines/baum/plugins/data"
	"github.com/baum-pipelines/baum/stages/density"
	"github.com/baum-pipelines/baum/stages/internal/stagetest"
	"github.com/baum-pipelines/baum/stages/score"
	"github.com/baum-pipelines/baum/stages/train"
)

var site = data.Covariate{Name: "site", Levels: []string{"a", "b"}}

func fit(t *testing.T, block *plugins.Declaration, arguments object, s *data.Set) stagetest.Outcome {
	t.Helper()
	return stagetest.Run(t, train.Declaration, object{"model": stagetest.Define(t, block, arguments), "data": s})
}

// With one factor, each level's fitted mean is that of its rows.
func TestAFactorGivesEachLevelItsMean(t *testing.T) {
	rows, on := stagetest.Set(matrix{{1, 0}, {2, 0}, {9, 0}, {math.NaN(), 0}, {3, 1}, {25, 1}, {2, 1}}, site), []string{"site"}
	logs := object{"intercept": math.Log(4), "site=b": math.Log(10.0 / 4)}
	stagetest.Near(t, "poisson", fit(t, density.Poisson, object{"rate_on": on}, rows).Parameters()["rate"], logs, 1e-3)
	stagetest.Near(t, "gamma", fit(t, density.Gamma, object{"mean_on": on}, rows).Parameters()["mean"], logs, 1e-3)
	stagetest.Near(t, "negative binomial", fit(t, density.NegativeBinomial, object{"mean_on": on}, rows).Parameters()["mean"], logs, 1e-3)
	odds := object{"intercept": math.Log(4.0 / 26), "site=b": math.Log(10.0 / 20 / (4.0 / 26))}
	stagetest.Near(t, "binomial", fit(t, density.Binomial, object{"probability_on": on, "trials": 30}, rows).Parameters()["probability"], odds, 1e-3)
}

func TestRegressionsScoreAsTheirFormulas(t *testing.T) {
	z, line := []string{"z"}, object{"intercept": vector{1}, "z": vector{2}}
	for _, c := range []struct {
		subject
		formula func(exp, x float64) float64
	}{
		{subject{block: density.Poisson, arguments: object{"rate_on": z}, parameters: object{"rate": line}, values: vector{0, 3, 1500, 20000}},
			func(exp, x float64) float64 { return distuv.Poisson{Lambda: exp}.LogProb(x) }},
		{subject{block: density.Binomial, arguments: object{"probability_on": z, "trials": 9}, parameters: object{"probability": line}, values: vector{0, 4, 5, 9}},
			func(exp, x float64) float64 { return distuv.Binomial{N: 9, P: exp / (1 + exp)}.LogProb(x) }},
		{subject{block: density.NegativeBinomial, arguments: object{"mean_on": z}, parameters: object{"mean": line, "size": vector{0.7}}, values: vector{0, 127, 128, 5000}},
			func(exp, x float64) float64 { return negativeBinomial(exp, 0.7)(x) }},
		{subject{block: density.Gamma, arguments: object{"mean_on": z}, parameters: object{"mean": line, "shape": vector{3}}, values: vector{1e-9, 2, 900}},
			func(exp, x float64) float64 { return distuv.Gamma{Alpha: 3, Beta: 3 / exp}.LogProb(x) }},
		{subject{block: density.Weibull, arguments: object{"scale_on": z}, parameters: object{"scale": line, "shape": vector{3}}, values: vector{1e-9, 2, 900}},
			func(exp, x float64) float64 { return distuv.Weibull{K: 3, Lambda: exp}.LogProb(x) }},
	} {
		rows, want := matrix{{-1, 0}, {math.NaN(), 0}}, vector{0}
		for _, x := range c.values {
			for _, at := range (vector{-3, 0.5, 4}) {
				rows, want = append(rows, vector{x, at}), append(want, c.formula(math.Exp(1+2*at), x))
			}
		}
		got := stagetest.Run(t, score.Declaration, object{"model": c.given(t), "data": stagetest.Set(rows, data.Named(z...)...)}).Column("log_likelihood")
		stagetest.Near(t, c.block.Type, got[1:], want, 1e-10)
		if !math.IsInf(got[0], -1) {
			t.Errorf("%s: an impossible value scores %v", c.block.Type, got[0])
		}
	}
}

func TestACovariatesUnitAndOriginChangeOnlyItsCoefficients(t *testing.T) {
	var plain, moved matrix
	for random := chance.NewRandom(1); len(plain) < 200; {
		z := random.NormFloat64()
		count := math.Floor(random.ExpFloat64() * math.Exp(1+z))
		plain, moved = append(plain, vector{count, z}), append(moved, vector{count, 1e9 + 3600*z})
	}
	arguments := object{"mean_on": []string{"z"}}
	a := fit(t, density.NegativeBinomial, arguments, stagetest.Set(plain, data.Named("z")...))
	b := fit(t, density.NegativeBinomial, arguments, stagetest.Set(moved, data.Named("z")...))
	slope := func(o stagetest.Outcome) float64 { return o.Parameters()["mean"].(object)["z"].(vector)[0] }
	stagetest.Near(t, "the fit", vector{b.Number("log_likelihood"), 3600 * slope(b)}, vector{a.Number("log_likelihood"), slope(a)}, 1e-7)
}

func TestSeparationWarnsAndStaysFinite(t *testing.T) {
	for name, c := range map[string]struct {
		rows      matrix
		covariate data.Covariate
		separated bool
	}{
		"a threshold":  {matrix{{0, 1}, {0, 2}, {0, 3}, {1, 4}, {1, 5}, {1, 6}}, data.Covariate{Name: "z"}, true},
		"a narrow gap": {matrix{{0, -1}, {0, -1e-5}, {1, 1e-5}, {1, 1}}, data.Covariate{Name: "z"}, true},
		"an overlap":   {matrix{{0, 1}, {0, 2}, {1, 3}, {0, 4}, {1, 5}, {1, 6}}, data.Covariate{Name: "z"}, false},
		"an outlier":   {append(slices.Repeat(matrix{{0, 1}, {0, 2}, {1, 3}, {0, 4}, {1, 5}, {1, 6}}, 10), vector{1, 1000}), data.Covariate{Name: "z"}, false},
		"a level":      {append(slices.Repeat(matrix{{0, 0}, {1, 0}}, 500), vector{0, 1}, vector{0, 1}), site, true},
	} {
		trained := fit(t, density.Bernoulli, object{"probability_on": []string{c.covariate.Name}}, stagetest.Set(c.rows, c.covariate))
		if warned := strings.Contains(strings.Join(trained.Warnings, " "), "separate"); warned != c.separated || trained.Results["stop"] != "converged" {
			t.Errorf("%s: it stops as %v, with the warnings %q", name, trained.Results["stop"], trained.Warnings)
		}
		if intercept := trained.Parameters()["probability"].(object)["intercept"].(vector)[0]; !(math.Abs(intercept) < 1e9) {
			t.Errorf("%s: the intercept is %v", name, intercept)
		}
	}
}

// labelled makes a set of two classes.
func labelled(first, second vector) *data.Set {
	var rows matrix
	label := data.NewText("class", []string{"a", "b"}, len(first)+len(second))
	for i, x := range slices.Concat(first, second) {
		rows, label.Integers[i] = append(rows, vector{x}), int64(min(1, i/len(first)))
	}
	s := stagetest.Set(rows)
	s.Origin.SetLabel(label)
	return s
}

func ofClass(trained stagetest.Outcome, class, name string) any {
	return trained.Results["classes"].(object)[class].(object)["parameters"].(object)[name]
}

func TestASharedDeviationIsThePooledOne(t *testing.T) {
	rows := labelled(vector{math.Exp(-1), math.Exp(1)}, vector{math.Exp(1), math.Exp(3), math.Exp(5)})
	trained := fit(t, density.Lognormal, object{"shared": []string{"deviation"}}, rows)
	for class, mean := range map[string]float64{"a": 0, "b": 3} {
		stagetest.Near(t, class, []any{ofClass(trained, class, "mean"), ofClass(trained, class, "deviation")}, vector{mean, math.Sqrt(10.0 / 5)}, 1e-6)
	}
	stagetest.Near(t, "the free parameters, with the prior", trained.Number("free_parameters"), 4, 0)
}

// The second class is the first stretched, so each has the first's shape, whether or not they share it.
func TestASharedShapeIsThatOfEachClass(t *testing.T) {
	first, second := vector{1, 2, 3, 5, 4, 4, 30, 3}, vector{}
	for _, x := range first {
		second = append(second, 7*x)
	}
	for block, name := range map[*plugins.Declaration]string{density.Gamma: "shape", density.Weibull: "shape", density.StudentT: "degrees"} {
		apart := fit(t, block, object{}, labelled(first, second))
		sharing := stagetest.Define(t, block, object{"shared": []string{name}})
		together := stagetest.Run(t, train.Declaration, object{"model": sharing, "data": labelled(first, second), "em": object{"restarts": 1}})
		stagetest.Near(t, block.Type, ofClass(together, "b", name), ofClass(together, "a", name), 0)
		stagetest.Near(t, block.Type, together.Number("log_likelihood"), apart.Number("log_likelihood"), 2e-4)
		stagetest.Near(t, block.Type, together.Number("free_parameters"), apart.Number("free_parameters")-1, 0)
	}
}

// With so many degrees a t is a Gaussian. The classes have the means 0 and 10, and summed squares of 2 and 8.
func TestStudentsShareAScaleOrAMean(t *testing.T) {
	sharing := func(name string, second vector) stagetest.Outcome {
		m := stagetest.Define(t, density.StudentT, object{"shared": []string{name}, "initialization": object{"degrees": 1e6}})
		settings := object{"freeze": []string{"degrees"}, "restarts": 1}
		return stagetest.Run(t, train.Declaration, object{"model": m, "data": labelled(vector{-1, 1}, second), "em": settings})
	}
	pooled := sharing("scale", vector{8, 10, 12})
	stagetest.Near(t, "a shared scale", []any{ofClass(pooled, "a", "scale"), ofClass(pooled, "b", "scale"), ofClass(pooled, "b", "mean")}, vector{2, 2, 10}, 1e-4)
	between := sharing("mean", vector{-0.5, 1.5})
	stagetest.Near(t, "a shared mean", []any{ofClass(between, "a", "mean"), ofClass(between, "b", "scale")}, vector{0.25, 1.0625}, 1e-2)
}

func TestOneParameterCanBeFrozen(t *testing.T) {
	exponential := stagetest.Define(t, density.Gamma, object{"initialization": object{"shape": vector{1}}})
	trained := stagetest.Run(t, train.Declaration, object{"model": exponential, "data": stagetest.Set(matrix{{1}, {2}, {9}}), "em": object{"freeze": []string{"shape"}}})
	stagetest.Near(t, "the parameters", trained.Parameters(), object{"shape": 1, "scale": 4}, 1e-6)
}

func TestMistakesInArgumentsAreNamed(t *testing.T) {
	stagetest.Refuses(t, density.Gamma, object{"shared": []string{"mean"}}, "shared", `"mean"`)
	stagetest.Refuses(t, density.Binomial, object{"trials": 2.5}, "trials", "whole number")
	stagetest.Refuses(t, density.Poisson, object{"rate_on": []string{"z"}, "initialization": object{"rate": object{"y": vector{1}}}}, `"y"`, "terms")
	stagetest.Refuses(t, density.StudentT, object{"initialization": object{"scale": matrix{{1, 2}, {2, 1}}}}, "positive definite")
}
