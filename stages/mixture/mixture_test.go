package mixture_test

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/baum-pipelines/baum/plugins/data"
	"github.com/baum-pipelines/baum/plugins/plugintest"
	"github.com/baum-pipelines/baum/stages/decode"
	"github.com/baum-pipelines/baum/stages/density"
	"github.com/baum-pipelines/baum/stages/internal/stagetest"
	"github.com/baum-pipelines/baum/stages/mixture"
	"github.com/baum-pipelines/baum/stages/score"
	"github.com/baum-pipelines/baum/stages/train"
)

type (
	object = stagetest.Object
	vector = []float64
	matrix = [][]float64
)

func varying(t *testing.T) (arguments, parameters object) {
	return object{"components": 3, "component": stagetest.Define(t, density.Poisson, object{}), "weights_on": []string{"z"}}, object{
		"weights":    object{"intercept": vector{0, 1, -2}, "z": vector{0, -0.5, 0.8}},
		"components": []any{object{"rate": vector{1}}, object{"rate": vector{8}}, object{"rate": vector{20}}},
	}
}

func TestWeightsOnCovariatesKeepThePromisesOfAModel(t *testing.T) {
	arguments, parameters := varying(t)
	plugintest.Model(t, mixture.Declaration, arguments, parameters)
}

func TestAGMMListsItsCoefficientsByTerm(t *testing.T) {
	plugintest.Model(t, mixture.GMM, object{"components": 2, "weights_on": []string{"z"}, "mean_on": []string{"z"}}, object{
		"weights":     object{"intercept": vector{0, 1}, "z": vector{0, -0.5}},
		"means":       object{"intercept": matrix{{0}, {9}}, "z": matrix{{1}, {-0.5}}},
		"covariances": []matrix{{{1}}, {{0.5}}},
	})
}

func TestScoresAndSharesFollowBayesRule(t *testing.T) {
	const count, z = 5, 2.5
	arguments, parameters := varying(t)
	arguments["initialization"] = parameters
	on := object{"model": stagetest.Define(t, mixture.Declaration, arguments), "data": stagetest.Set(matrix{{count, z}}, data.Named("z")...)}
	odds, total := vector{1, math.Exp(1 - 0.5*z), math.Exp(-2 + 0.8*z)}, 0.0
	for k, rate := range (vector{1, 8, 20}) {
		total += odds[k] * distuv.Poisson{Lambda: rate}.Prob(count)
	}
	stagetest.Near(t, "the score", stagetest.Run(t, score.Declaration, on).Number("log_likelihood"), math.Log(total/(odds[0]+odds[1]+odds[2])), 1e-12)
	stagetest.Near(t, "the first share", stagetest.Run(t, decode.Posterior, on).Column("p_0"), distuv.Poisson{Lambda: 1}.Prob(count)/total, 1e-12)
}

func TestKnownComponentsGiveEachLevelItsShares(t *testing.T) {
	rows := stagetest.Set(matrix{{1, 0}, {2, 0}, {3, 0}, {9, 0}, {2, 1}, {8, 1}, {7, 1}}, data.Covariate{Name: "site", Levels: []string{"a", "b"}})
	rows.Origin.SetLabel(&data.Column{Name: "kind", Numbers: vector{0, 0, 0, 1, 0, 1, 1}})
	m := stagetest.Define(t, mixture.Declaration, object{"component": stagetest.Define(t, density.Poisson, object{}), "weights_on": []string{"site"}})
	trained := stagetest.Run(t, train.Declaration, object{"model": m, "data": rows, "labels": "states"})
	want := object{"intercept": vector{0, math.Log(1.0 / 3)}, "site=b": vector{0, math.Log(2 * 3)}}
	stagetest.Near(t, "the weights", trained.Parameters()["weights"], want, 1e-3)
}

func TestTheFirstComponentIsTheBase(t *testing.T) {
	arguments, _ := varying(t)
	arguments["initialization"] = object{"weights": object{"z": vector{1, 2, 3}}}
	stagetest.Refuses(t, mixture.Declaration, arguments, "weights", "must be 0")
}
