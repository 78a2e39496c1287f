package density_test

import (
	"maps"
	"math"
	"testing"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/distmv"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/baum-pipelines/baum/plugins"
	"github.com/baum-pipelines/baum/plugins/data"
	"github.com/baum-pipelines/baum/plugins/describe"
	"github.com/baum-pipelines/baum/plugins/law"
	"github.com/baum-pipelines/baum/plugins/model"
	"github.com/baum-pipelines/baum/plugins/plugintest"
	"github.com/baum-pipelines/baum/stages/density"
	"github.com/baum-pipelines/baum/stages/internal/stagetest"
	"github.com/baum-pipelines/baum/stages/score"
	"github.com/baum-pipelines/baum/stages/train"
)

type (
	object = stagetest.Object
	vector = []float64
	matrix = [][]float64
)

// A subject is a density with its parameters, and an independent formula for its first feature.
type subject struct {
	block                 *plugins.Declaration
	arguments, parameters object
	logDensity            func(x float64) float64
	values                vector
}

func (s subject) given(t *testing.T) *model.Definition {
	arguments := object{"initialization": s.parameters}
	maps.Copy(arguments, s.arguments)
	return stagetest.Define(t, s.block, arguments).(*model.Definition)
}

func logGamma(x float64) float64 {
	log, _ := math.Lgamma(x)
	return log
}

func negativeBinomial(mean, size float64) func(float64) float64 {
	return func(x float64) float64 {
		return logGamma(x+size) - logGamma(size) - logGamma(x+1) + size*math.Log(size/(size+mean)) + x*math.Log(mean/(size+mean))
	}
}

// vonMises normalizes by the trapezoid rule, which is exact for a smooth periodic function.
func vonMises(mean, kappa float64) func(float64) float64 {
	const steps = 2000
	total := 0.0
	for i := range steps {
		total += math.Exp(kappa*math.Cos(2*math.Pi*float64(i)/steps)) * 2 * math.Pi / steps
	}
	return func(x float64) float64 { return kappa*math.Cos(x-mean) - math.Log(total) }
}

func inflated(zero, atZero float64, inner func(float64) float64) func(float64) float64 {
	return func(x float64) float64 {
		if x == 0 {
			return math.Log(zero + (1-zero)*atZero)
		}
		return math.Log(1-zero) + inner(x)
	}
}

func subjects(t *testing.T) map[string]subject {
	within := func(d *plugins.Declaration) object { return object{"density": stagetest.Define(t, d, object{})} }
	counts, positives := vector{0, 1, 7, 12}, vector{0.01, 0.9, 7}
	return map[string]subject{
		"bernoulli":     {density.Bernoulli, nil, object{"probability": vector{0.2}}, distuv.Bernoulli{P: 0.2}.LogProb, vector{0, 1}},
		"binomial":      {density.Binomial, object{"trials": 12}, object{"probability": vector{0.3}}, distuv.Binomial{N: 12, P: 0.3}.LogProb, counts},
		"poisson":       {density.Poisson, nil, object{"rate": vector{3}}, distuv.Poisson{Lambda: 3}.LogProb, counts},
		"poisson large": {density.Poisson, nil, object{"rate": vector{16400}}, distuv.Poisson{Lambda: 16400}.LogProb, vector{16300, 16500}},
		"negative":      {density.NegativeBinomial, nil, object{"mean": vector{60}, "size": vector{1.5}}, negativeBinomial(60, 1.5), vector{0, 3, 127, 128, 900}},
		"gamma":         {density.Gamma, nil, object{"shape": vector{0.7}, "scale": vector{3}}, distuv.Gamma{Alpha: 0.7, Beta: 1.0 / 3}.LogProb, positives},
		"lognormal":     {density.Lognormal, nil, object{"mean": vector{1}, "deviation": vector{0.4}}, distuv.LogNormal{Mu: 1, Sigma: 0.4}.LogProb, positives},
		"weibull":       {density.Weibull, nil, object{"shape": vector{2.5}, "scale": vector{4}}, distuv.Weibull{K: 2.5, Lambda: 4}.LogProb, positives},
		"beta":          {density.Beta, nil, object{"alpha": vector{0.6}, "beta": vector{5}}, distuv.Beta{Alpha: 0.6, Beta: 5}.LogProb, vector{0.01, 0.5, 0.99}},
		"angle":         {density.VonMises, nil, object{"mean": vector{3.14}, "concentration": vector{2}}, vonMises(3.14, 2), vector{-3, 0, 2}},
		"sharp angle":   {density.VonMises, nil, object{"mean": vector{-1}, "concentration": vector{90}}, vonMises(-1, 90), vector{-1.1, -0.8}},
		"t": {density.StudentT, nil, object{"mean": vector{5}, "scale": matrix{{4}}, "degrees": 3},
			distuv.StudentsT{Mu: 5, Sigma: 2, Nu: 3}.LogProb, vector{-40, 4, 9}},
		"inflated counts": {density.ZeroInflated, within(density.Poisson), object{"zero": vector{0.3}, "density": object{"rate": vector{2}}},
			inflated(0.3, math.Exp(-2), distuv.Poisson{Lambda: 2}.LogProb), counts},
		"inflated t": {density.ZeroInflated, within(density.StudentT), object{"zero": vector{0.3}, "density": object{"mean": vector{1}, "scale": matrix{{1}}, "degrees": 4}},
			inflated(0.3, 0, distuv.StudentsT{Mu: 1, Sigma: 1, Nu: 4}.LogProb), vector{0, 0.5}},
	}
}

func TestEachKeepsThePromisesOfAModel(t *testing.T) {
	on := func(intercept, slope float64) object {
		return object{"intercept": vector{intercept}, "z": vector{slope}}
	}
	z := []string{"z"}
	all := subjects(t)
	maps.Copy(all, map[string]subject{
		"t in three": {block: density.StudentT, parameters: object{"mean": vector{1, -2, 0}, "scale": matrix{{2, 0.8, 0.3}, {0.8, 1, -0.2}, {0.3, -0.2, 3}}, "degrees": 5}},
		"rate on": {block: density.Poisson, arguments: object{"rate_on": []string{"z", "site"}},
			parameters: object{"rate": object{"intercept": vector{1, 0}, "z": vector{-0.3, 0.5}, "site=b": vector{0.4, -1}}}},
		"probability on": {block: density.Binomial, arguments: object{"probability_on": z, "trials": "n"}, parameters: object{"probability": on(-1, 0.7)}},
		"trials":         {block: density.Binomial, arguments: object{"trials": "n"}, parameters: object{"probability": vector{0.8}}},
		"gamma on":       {block: density.Gamma, arguments: object{"mean_on": z}, parameters: object{"mean": on(1, 0.5), "shape": vector{3}}},
		"negative on":    {block: density.NegativeBinomial, arguments: object{"mean_on": z}, parameters: object{"mean": on(1, 0.5), "size": vector{3}}},
	})
	for name, s := range all {
		t.Run(name, func(t *testing.T) { plugintest.Model(t, s.block, s.arguments, s.parameters) })
	}
}

func scores(t *testing.T, m any, rows matrix) vector {
	return stagetest.Run(t, score.Declaration, object{"model": m, "data": stagetest.Set(rows)}).Column("log_likelihood")
}

func TestScoresFollowTheFormulas(t *testing.T) {
	for name, s := range subjects(t) {
		rows, want := matrix{{math.NaN()}}, vector{0}
		for _, x := range s.values {
			rows, want = append(rows, vector{x}), append(want, s.logDensity(x))
		}
		stagetest.Near(t, name, scores(t, s.given(t), rows), want, 1e-10)
	}
}

// A law's steps are the probabilities of counts, and its slope is the density of any other value.
func TestLawsAgreeWithTheFormulas(t *testing.T) {
	for name, s := range subjects(t) {
		trained, _ := s.given(t).For(nil)
		m, _ := trained.Model()
		whole, err := describe.Law(m, 0, 0, describe.At{})
		if err != nil {
			t.Fatal(name, err)
		}
		for _, x := range s.values {
			const step = 1e-6
			mass := whole.CDF(x+step) - whole.CDF(x-step)
			if _, counts := whole.(law.Counts); !counts && x != 0 && name != "inflated counts" || name == "angle" {
				mass /= 2 * step
			}
			stagetest.Near(t, name, vector{mass, whole.CDF(x) + whole.Survival(x)}, vector{math.Exp(s.logDensity(x)), 1}, 1e-6)
		}
	}
}

func TestAStudentMarginalizesGaps(t *testing.T) {
	mean, scale := vector{1, -2, 0}, vector{2, 0.8, 0.3, 0.8, 1, -0.2, 0.3, -0.2, 3}
	given := subject{block: density.StudentT, parameters: object{"mean": mean, "scale": matrix{scale[:3], scale[3:6], scale[6:]}, "degrees": 5}}.given(t)
	whole, _ := distmv.NewStudentsT(mean, mat.NewSymDense(3, scale), 5, nil)
	outer, _ := whole.MarginalStudentsT([]int{0, 2}, nil)
	got := scores(t, given, matrix{{3, 1, -4}, {3, math.NaN(), -4}})
	stagetest.Near(t, "the scores", got, vector{whole.LogProb(vector{3, 1, -4}), outer.LogProb(vector{3, -4})}, 1e-12)
}

func TestAStudentShrugsOffAnyOutlier(t *testing.T) {
	fitted := func(outlier float64) object {
		rows := matrix{{outlier}}
		for i := range 200 {
			rows = append(rows, vector{10 + distuv.UnitNormal.Quantile((float64(i)+0.5)/200)})
		}
		return fit(t, density.StudentT, object{}, stagetest.Set(rows)).Parameters()
	}
	for _, outlier := range []float64{1e3, 1e15} {
		p := fitted(outlier)
		stagetest.Near(t, "the mean", p["mean"], 10, 1e-3)
		stagetest.Near(t, "the scale", p["scale"], 0.55, 0.2)
	}
}

func TestCertainOutcomesScoreExactly(t *testing.T) {
	given := subject{block: density.Bernoulli, parameters: object{"probability": vector{0, 1}}}.given(t)
	stagetest.Near(t, "the scores", scores(t, given, matrix{{0, 1}, {1, 1}, {0, 0.5}}), vector{0, math.Inf(-1), math.Inf(-1)}, 0)
}

func TestAValueOutsideTheSupportNamesItsRow(t *testing.T) {
	all := subjects(t)
	for name, value := range map[string]float64{
		"bernoulli": 2, "binomial": 13, "poisson": 0.5, "negative": -1, "gamma": 0, "lognormal": -1, "weibull": 0, "beta": 1, "angle": 90, "inflated counts": -2,
	} {
		words := []string{"row 2", `column "x1"`}
		if value == 0 {
			words = append(words, "zero_inflated")
		}
		rows := stagetest.Set(matrix{{all[name].values[0]}, {value}})
		stagetest.Refuses(t, train.Declaration, object{"model": all[name].given(t), "data": rows}, words...)
	}
	binomial := stagetest.Define(t, density.Binomial, object{"trials": "n"})
	stagetest.Refuses(t, train.Declaration, object{"model": binomial, "data": stagetest.Set(matrix{{1, 5}, {4, 3}}, data.Named("n")...)}, "row 2", "3 trials")
}

func TestADensityOnOnePointIsDegenerate(t *testing.T) {
	for _, block := range []*plugins.Declaration{density.Gamma, density.Lognormal, density.Weibull, density.Beta, density.VonMises, density.StudentT} {
		for want, rows := range []matrix{{{0.3}, {0.31}, {0.33}}, {{0.3}, {0.3}, {0.3}}} {
			trained := stagetest.Run(t, train.Declaration, object{"model": stagetest.Define(t, block, object{}), "data": stagetest.Set(rows)})
			stagetest.Near(t, block.Type, trained.Number("degenerate"), want, 0)
		}
	}
}
