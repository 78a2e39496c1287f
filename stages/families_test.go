package stages_test

import (
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distmv"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/baum-pipelines/baum/plugins/chance"
	"github.com/baum-pipelines/baum/plugins/plugintest"
	"github.com/baum-pipelines/baum/plugins/trees"
)

type (
	vector = []float64
	matrix = [][]float64
)

type family struct {
	name                  string
	arguments, parameters object
}

// families has every built-in that EM trains. Components and states are in the order in which k-means numbers them.
func families(t *testing.T) map[string]family {
	tilted, chain := matrix{{2, 0.8}, {0.8, 1}}, object{"initial": vector{0.3, 0.7}, "transitions": matrix{{0.9, 0.1}, {0.2, 0.8}}}
	with := func(emissions ...any) object {
		all := maps.Clone(chain)
		all["emissions"] = emissions
		return all
	}
	gmm := func(covariances any) object {
		return object{"weights": vector{0.3, 0.7}, "means": matrix{{-3, 1}, {2, -2}}, "covariances": covariances}
	}
	pair := func(mean float64) object {
		return object{"weights": vector{0.4, 0.6}, "means": matrix{{mean}, {mean + 4}}, "covariances": matrix{{1}, {0.5}}}
	}
	poisson, letters := define(t, "poisson", object{}), define(t, "categorical", object{"alphabet": 3})
	return map[string]family{
		"gaussian":      {"gaussian", object{}, object{"mean": vector{1, -2}, "covariance": tilted}},
		"gmm":           {"gmm", object{"components": 2}, gmm([]matrix{tilted, {{1, -0.5}, {-0.5, 1}}})},
		"gmm diagonal":  {"gmm", object{"components": 2, "covariance": "diagonal"}, gmm(matrix{{2, 1}, {0.5, 1}})},
		"gmm spherical": {"gmm", object{"components": 2, "covariance": "spherical"}, gmm(vector{2, 0.5})},
		"gmm tied":      {"gmm", object{"components": 2, "covariance": "tied"}, gmm(tilted)},
		"categorical":   {"categorical", object{"alphabet": 3}, object{"probabilities": vector{0.2, 0.5, 0.3}}},
		"bernoulli":     {"bernoulli", object{}, object{"probability": vector{0.2, 0.9}}},
		"poisson":       {"poisson", object{}, object{"rate": vector{0.5, 300}}},
		"gamma":         {"gamma", object{}, object{"shape": vector{0.7, 9}, "scale": vector{3, 0.1}}},
		"mixture": {"mixture", object{"components": 2, "component": poisson},
			object{"weights": vector{0.6, 0.4}, "components": []any{object{"rate": vector{2}}, object{"rate": vector{11}}}}},
		"independent": {"independent", object{"parts": []any{object{"model": poisson, "features": []string{"n"}}, object{"model": letters, "features": []string{"s"}}}},
			object{"parts": []any{object{"rate": vector{4}}, object{"probabilities": vector{0.1, 0.1, 0.8}}}}},
		"hmm discrete": {"hmm", object{"states": 2, "alphabet": 4, "topology": "left_to_right"},
			object{"initial": vector{1, 0}, "transitions": matrix{{0.95, 0.05}, {0, 1}}, "emissions": matrix{{0.6, 0.2, 0.1, 0.1}, {0.1, 0.1, 0.3, 0.5}}}},
		"hmm gaussian": {"hmm", object{"states": 2, "emission": define(t, "gaussian", object{})},
			with(object{"mean": vector{-2, 0}, "covariance": tilted}, object{"mean": vector{2, 1}, "covariance": tilted})},
		"hmm gmm":     {"hmm", object{"states": 2, "emission": define(t, "gmm", object{"components": 2, "covariance": "diagonal"})}, with(pair(-10), pair(5))},
		"hmm poisson": {"hmm", object{"states": 2, "emission": poisson}, with(object{"rate": vector{1}}, object{"rate": vector{7}})},
	}
}

func TestEveryFamilyPassesTheConformanceKit(t *testing.T) {
	for name, f := range families(t) {
		t.Run(name, func(t *testing.T) { plugintest.Model(t, registry.Find("model", f.name), f.arguments, f.parameters) })
	}
}

func (f family) given(t *testing.T) trees.Product {
	arguments := maps.Clone(f.arguments)
	arguments["initialization"] = f.parameters
	return define(t, f.name, arguments)
}

func TestTrainingOnASampleRecoversTheModel(t *testing.T) {
	for name, f := range families(t) {
		t.Run(name, func(t *testing.T) {
			drawn := run(t, "sample", "", object{"model": f.given(t), "sequences": 1500, "length": 30}).product
			trained := run(t, "train", "", object{"model": define(t, f.name, f.arguments), "data": drawn, "em": object{"tolerance": 1e-7, "restarts": 1}})
			allNear(t, "the parameters", trained.results["parameters"], f.parameters, 0.05)
		})
	}
}

func TestLogisticRegressionRecoversItsWeights(t *testing.T) {
	r, tb := chance.NewRandom(1), table{}
	for range 40_000 {
		row := vector{r.NormFloat64(), 50 + 10*r.NormFloat64()}
		label := 0
		if r.Float64() < 1/(1+math.Exp(-(0.5+2*row[0]-0.1*(row[1]-50)))) {
			label = 1
		}
		tb.rows, tb.labels = append(tb.rows, row), append(tb.labels, label)
	}
	fitted := run(t, "train", "", object{"model": define(t, "logistic", object{}), "data": tb.set()}).results["parameters"].(object)
	allNear(t, "the weights", fitted["weights"], matrix{{0, 0}, {2, -1}}, 0.05)
	allNear(t, "the intercepts", fitted["intercepts"], vector{0, 0.5}, 0.05)
}

func TestDensitiesAgreeWithGonum(t *testing.T) {
	all := families(t)
	normal, _ := distmv.NewNormal(vector{1, -2}, mat.NewSymDense(2, vector{2, 0.8, 0.8, 1}), nil)
	for name, want := range map[string]float64{
		"gaussian":  normal.LogProb(vector{1, 280}),
		"poisson":   distuv.Poisson{Lambda: 0.5}.LogProb(1) + distuv.Poisson{Lambda: 300}.LogProb(280),
		"gamma":     distuv.Gamma{Alpha: 0.7, Beta: 1.0 / 3}.LogProb(1) + distuv.Gamma{Alpha: 9, Beta: 10}.LogProb(280),
		"bernoulli": math.Inf(-1),
	} {
		near(t, name, run(t, "score", "", object{"model": all[name].given(t), "data": table{rows: matrix{{1, 280}}}.set()}).number("log_likelihood"), want, 1e-12)
	}
}

func TestMissingFeaturesAreMarginalized(t *testing.T) {
	eachSeed(t, 20, func(t *testing.T, r *rand.Rand) {
		const width = 9
		tb := blobs(r, 300, 1, width, 1)
		var covariance mat.SymDense
		stat.CovarianceMatrix(&covariance, mat.NewDense(len(tb.rows), width, slices.Concat(tb.rows...)), nil)
		normal, _ := distmv.NewNormal(tb.rows[0], &covariance, nil)
		given := define(t, "gaussian", object{"initialization": object{"mean": tb.rows[0], "covariance": slices.Collect(slices.Chunk(mat.DenseCopyOf(&covariance).RawMatrix().Data, width))}})
		holed := tb.mapped(func(d int, v float64) float64 { return vector{v, v, math.NaN()}[r.IntN(2+min(1, d))] })
		scores := run(t, "score", "", object{"model": given, "data": holed.set()}).column("log_likelihood").Numbers
		for i, row := range holed.rows {
			var seen []int
			for d, v := range row {
				if !math.IsNaN(v) {
					seen = append(seen, d)
				}
			}
			marginal, _ := normal.MarginalNormal(seen, nil)
			near(t, "a score", scores[i], marginal.LogProb(slices.DeleteFunc(slices.Clone(row), math.IsNaN)), 1e-10)
		}
	})
}

func TestAdaptationIsReynoldsFormula(t *testing.T) {
	background := run(t, "train", "", object{"model": define(t, "gaussian", object{"covariance": "diagonal"}), "data": table{rows: matrix{{-1.5}, {0.25}, {1.25}, {0}}}.set()})
	adapted := run(t, "train", "", object{
		"model": define(t, "gaussian", object{"covariance": "diagonal", "initialization": object{"from": background.product}}),
		"data":  table{rows: matrix{{3}, {5}}}.set(), "em": object{"relevance": 6},
	})
	const share, variance = 2.0 / (2 + 6), (1.5*1.5 + 0.25*0.25 + 1.25*1.25) / 4
	mean := share * 4
	allNear(t, "the parameters", adapted.results["parameters"], object{"mean": vector{mean}, "covariance": vector{share*17 + (1-share)*variance - mean*mean}}, 1e-12)
}

func TestTheFloorClipsEigenvaluesAndLeavesTheRest(t *testing.T) {
	// The variances along the diagonals are 10 and 0.01, and both features have 5.005.
	a, b := math.Sqrt(5), math.Sqrt(0.005)
	rows := table{rows: matrix{{a + b, a - b}, {a - b, a + b}, {-a + b, -a - b}, {-a - b, -a + b}}}
	trained := run(t, "train", "", object{"model": define(t, "gaussian", object{"variance_floor": 0.2}), "data": rows.set()})
	allNear(t, "the covariance", trained.results["parameters"].(object)["covariance"], matrix{{(10 + 1.001) / 2, (10 - 1.001) / 2}, {(10 - 1.001) / 2, (10 + 1.001) / 2}}, 1e-12)
}

func TestFrozenParametersStayAndAreNotCounted(t *testing.T) {
	f := families(t)["gmm diagonal"]
	trained := run(t, "train", "", object{"model": f.given(t), "data": blobs(chance.NewRandom(0), 200, 1, 2, 1).set(), "labels": "ignore", "em": object{"freeze": []string{"means", "weights"}}})
	fitted := trained.results["parameters"].(object)
	allNear(t, "the frozen parameters", []any{fitted["means"], fitted["weights"]}, []any{f.parameters["means"], f.parameters["weights"]}, 0)
	near(t, "the free parameters", trained.number("free_parameters"), 4, 0)
}

func TestAnEmptyComponentStartsAgain(t *testing.T) {
	rows := blobs(chance.NewRandom(3), 600, 1, 2, 1)
	far := define(t, "gmm", object{"components": 2, "initialization": object{"means": matrix{{0, 0}, {1e4, 1e4}}}})
	trained := run(t, "train", "", object{"model": far, "data": rows.set(), "labels": "ignore"})
	if weights := trained.results["parameters"].(object)["weights"].(vector); slices.Min(weights) < 0.1 || trained.number("degenerate") > 0 {
		t.Fatal("the weights are", weights)
	}
}

func TestUnlabelledRowsImproveAClassifier(t *testing.T) {
	r, tb := chance.NewRandom(5), table{}
	for i := range 40_000 {
		class := min(1, i%4)
		tb.rows, tb.labels = append(tb.rows, vector{float64(4*class) + r.NormFloat64()}), append(tb.labels, -1)
		if i < 12 {
			tb.labels[i] = class
		}
	}
	trained := run(t, "train", "", object{"model": define(t, "gaussian", object{}), "data": tb.set(), "em": object{"tolerance": 1e-8, "restarts": 1}})
	allNear(t, "the priors", trained.results["priors"], vector{0.25, 0.75}, 0.02)
	allNear(t, "class 0", trained.results["classes"].(object)["0"], object{"mean": vector{0}, "covariance": matrix{{1}}}, 0.1)
}

func TestClustersKeepTheirNumbersFromAnySeed(t *testing.T) {
	f := families(t)["gmm"]
	drawn := run(t, "sample", "", object{"model": f.given(t), "rows": 2000}).product
	for seed := range 8 {
		trained := run(t, "train", "", object{"model": define(t, "gmm", f.arguments), "data": drawn, "seed": seed})
		allNear(t, "the means", trained.results["parameters"].(object)["means"], f.parameters["means"], 0.15)
	}
}
