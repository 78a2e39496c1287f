package score_test

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/baum-pipelines/baum/plugins/data"
	"github.com/baum-pipelines/baum/plugins/model"
	"github.com/baum-pipelines/baum/stages/gaussian"
	"github.com/baum-pipelines/baum/stages/hmm"
	"github.com/baum-pipelines/baum/stages/internal/stagetest"
	"github.com/baum-pipelines/baum/stages/score"
)

type object = stagetest.Object

// classes has two classes with the priors 1/4 and 3/4, whose rows are unit normals about 0 and about 2.
func classes(t *testing.T, asChains bool) *model.Trained {
	trained := &model.Trained{Features: data.NumberFeatures("x"), Classes: []string{"low", "high"}, Priors: []float64{0.25, 0.75}}
	definition := stagetest.Define(t, gaussian.Declaration, object{})
	if asChains {
		definition = stagetest.Define(t, hmm.Declaration, object{"states": 1, "emission": definition})
	}
	trained.Definition = definition.(*model.Definition)
	for _, mean := range []float64{0, 2} {
		member := object{"mean": []float64{mean}, "covariance": []any{[]float64{1}}}
		if asChains {
			member = object{"initial": []float64{1}, "transitions": []any{[]float64{1}}, "emissions": []any{member}}
		}
		trained.Members = append(trained.Members, member)
	}
	return trained
}

// together is the log-likelihood of rows that have one class.
func together(rows ...float64) float64 {
	low, high := 0.25, 0.75
	for _, x := range rows {
		low *= distuv.UnitNormal.Prob(x)
		high *= distuv.UnitNormal.Prob(x - 2)
	}
	return math.Log(low + high)
}

func TestClassesAreMixedByTheirPriorsAndLinesCountByWeight(t *testing.T) {
	set := stagetest.Read("x,w", [][]float64{{0.5, 3}, {1.5, 1}, {1e200, 0}}, stagetest.Roles{Weight: "w"})
	o := stagetest.Run(t, score.Declaration, object{"model": classes(t, false), "data": set})
	total := 3*together(0.5) + together(1.5)
	stagetest.Near(t, "the lines", o.Column("log_likelihood")[:2], []float64{together(0.5), together(1.5)}, 1e-12)
	stagetest.Near(t, "the total", o.Number("log_likelihood"), total, 1e-12)
	stagetest.Near(t, "the mean", o.Number("mean"), total/4, 1e-12)
}

func TestOneClassScoresWithoutItsPrior(t *testing.T) {
	arguments := object{"model": classes(t, false), "data": stagetest.Read("x", [][]float64{{0.5}}, stagetest.Roles{}), "class": "high"}
	stagetest.Near(t, "the total", stagetest.Run(t, score.Declaration, arguments).Number("log_likelihood"), distuv.UnitNormal.LogProb(-1.5), 1e-12)
	arguments["class"] = "hihg"
	stagetest.Refuses(t, score.Declaration, arguments, `"high"`)
}

func TestEarlierRowsTellASequencesClass(t *testing.T) {
	set := stagetest.Read("x,id", [][]float64{{0.5, 1}, {-1, 1}, {3, 1}, {2, 2}, {1, 2}}, stagetest.Roles{Sequence: "id"})
	for per, want := range map[string][]float64{
		"sequence": {together(0.5, -1, 3), together(2, 1)},
		"row": {
			together(0.5), together(0.5, -1) - together(0.5), together(0.5, -1, 3) - together(0.5, -1),
			together(2), together(2, 1) - together(2),
		},
	} {
		o := stagetest.Run(t, score.Declaration, object{"model": classes(t, true), "data": set, "per": per})
		stagetest.Near(t, per, o.Column("log_likelihood"), want, 1e-12)
	}
}
