package train_test

import (
	"context"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/baum-pipelines/baum/plugins"
	"github.com/baum-pipelines/baum/plugins/data"
	"github.com/baum-pipelines/baum/plugins/model"
	"github.com/baum-pipelines/baum/stages/gaussian"
	"github.com/baum-pipelines/baum/stages/hmm"
	"github.com/baum-pipelines/baum/stages/internal/stagetest"
	"github.com/baum-pipelines/baum/stages/logistic"
	"github.com/baum-pipelines/baum/stages/mixture"
	"github.com/baum-pipelines/baum/stages/train"
)

type (
	object = stagetest.Object
	vector = []float64
	matrix = [][]float64
)

var once = object{"restarts": 1}

// labelled has four rows around 1, and two around 10.
func labelled() *data.Set {
	return stagetest.Read("x,y", matrix{{0, 0}, {2, 0}, {0, 0}, {2, 0}, {8, 1}, {12, 1}}, stagetest.Roles{Label: "y"})
}

func TestLabelsGiveClassesOrStatesOrNothing(t *testing.T) {
	frame := stagetest.Define(t, gaussian.Declaration, object{"variance_floor": 0})
	classes := stagetest.Run(t, train.Declaration, object{"model": frame, "data": labelled()})
	stagetest.Near(t, "the priors", classes.Results["priors"], vector{4.0 / 6, 2.0 / 6}, 1e-12)
	stagetest.Near(t, "class 1", classes.Results["classes"].(object)["1"].(object)["parameters"], object{"mean": vector{10}, "covariance": matrix{{4}}}, 1e-9)
	if icl, _ := classes.Results["icl"].(float64); icl != 0 && !math.IsNaN(icl) {
		t.Error("classes have the ICL", icl)
	}
	pooled := stagetest.Run(t, train.Declaration, object{"model": frame, "data": labelled(), "labels": "ignore"})
	stagetest.Near(t, "all rows", pooled.Parameters(), object{"mean": vector{4}, "covariance": matrix{{20}}}, 1e-9)
	stagetest.Near(t, "the ICL of one group", pooled.Number("icl"), pooled.Number("bic"), 0)
	states := stagetest.Run(t, train.Declaration, object{"model": stagetest.Define(t, mixture.GMM, object{}), "data": labelled(), "labels": "states"})
	stagetest.Near(t, "the states' means", states.Parameters()["means"], matrix{{1}, {10}}, 1e-9)
}

func TestICLIsBICLessTheLogsOfTheGreatestShares(t *testing.T) {
	rows := matrix{{-2, 1}, {-0.5, 3}, {0.25, 1}, {1, 2}, {3, 1}}
	given := object{"weights": vector{0.5, 0.5}, "means": matrix{{-1}, {1}}, "covariances": vector{1, 1}}
	trained := stagetest.Run(t, train.Declaration, object{
		"model": stagetest.Define(t, mixture.GMM, object{"components": 2, "covariance": "spherical", "initialization": given}),
		"data":  stagetest.Read("x,w", rows, stagetest.Roles{Weight: "w"}), "em": object{"max_iterations": 0},
	})
	want := trained.Number("bic")
	for _, row := range rows {
		want += 2 * row[1] * math.Log1p(math.Exp(-2*math.Abs(row[0]))) // The log odds of the two components are 2x.
	}
	stagetest.Near(t, "the ICL", trained.Number("icl"), want, 1e-10)
}

func TestDoubtfulFitsAreWarnedOf(t *testing.T) {
	var spread matrix
	for i := range 200 {
		spread = append(spread, vector{math.Sin(float64(i)) + math.Sin(float64(i*i))})
	}
	twins := object{"weights": vector{0.5, 0.5}, "means": matrix{{0}, {0}}, "covariances": vector{1, 1}}
	for want, c := range map[string]struct {
		model, em object
		rows      matrix
	}{
		"degenerate":         {object{"components": 2}, once, slices.Concat(spread, matrix{{50}, {50}})},
		"max_iterations = 2": {object{"components": 3}, object{"restarts": 1, "max_iterations": 2, "tolerance": 1e-12}, spread},
		"still alike":        {object{"components": 2, "covariance": "spherical", "initialization": twins}, once, spread},
		"":                   {object{"components": 1}, once, spread},
	} {
		arguments := object{"model": stagetest.Define(t, mixture.GMM, c.model), "data": stagetest.Set(c.rows), "em": c.em}
		warnings := stagetest.Run(t, train.Declaration, arguments).Warnings
		if slices.ContainsFunc(warnings, func(w string) bool { return strings.Contains(w, want) }) != (want != "") {
			t.Errorf("the warnings are %q, want %q", warnings, want)
		}
	}
}

// unfinished is a discriminant that runs out of iterations.
type (
	unfinishedArguments struct{}
	unfinished          struct{ model.Model }
)

func (*unfinishedArguments) NewModel(model.Shape) (model.Model, error) { return unfinished{}, nil }

func (unfinished) Sequential() bool              { return false }
func (unfinished) FreeParameters() int           { return 0 }
func (unfinished) Parameters(int) map[string]any { return object{} }

func (unfinished) Fit(context.Context, *model.Data, []int) (float64, int, bool, error) {
	return -1, 7, false, nil
}

func TestADiscriminantThatRunsOutIsWarnedOf(t *testing.T) {
	for warnings, declaration := range []*plugins.Declaration{logistic.Declaration, model.Declare[unfinishedArguments]("unfinished", "")} {
		trained := stagetest.Run(t, train.Declaration, object{"model": stagetest.Define(t, declaration, object{}), "data": labelled()})
		if len(trained.Warnings) != warnings {
			t.Errorf("%s gives the warnings %q, want %d", declaration, trained.Warnings, warnings)
		}
	}
}

func TestAdaptingToFewRowsKeepsTheBackgroundsWidth(t *testing.T) {
	background := stagetest.Run(t, train.Declaration, object{
		"model": stagetest.Define(t, gaussian.Declaration, object{"variance_floor": 0}),
		"data":  stagetest.Set(matrix{{999}, {999}, {1001}, {1001}}),
	})
	adapted := stagetest.Run(t, train.Declaration, object{
		"model": stagetest.Define(t, gaussian.Declaration, object{"initialization": object{"from": background.Product}}),
		"data":  stagetest.Set(matrix{{1000}}), "em": object{"relevance": 3},
	})
	stagetest.Near(t, "the covariance", adapted.Parameters()["covariance"], matrix{{0.75}}, 1e-12)
}

func TestAStartThatWouldChangeMeaningIsRefused(t *testing.T) {
	rows, frame := labelled(), stagetest.Define(t, gaussian.Declaration, object{})
	named := stagetest.Define(t, hmm.Declaration, object{"states": []string{"hi", "lo"}, "emission": frame})
	fromChain := object{"from": stagetest.Run(t, train.Declaration, object{"model": named, "data": rows, "labels": "ignore", "em": once}).Product}
	fromClasses := object{"from": stagetest.Run(t, train.Declaration, object{"model": frame, "data": rows}).Product}
	swapped := stagetest.Define(t, hmm.Declaration, object{"states": []string{"lo", "hi"}, "emission": frame, "initialization": fromChain})
	for want, arguments := range map[string]object{
		"the same order":   {"labels": "ignore", "model": swapped},
		"share parameters": {"model": stagetest.Define(t, gaussian.Declaration, object{"covariance": "tied", "initialization": fromClasses})},
		"one best fit":     {"model": stagetest.Define(t, logistic.Declaration, object{"initialization": fromClasses})},
	} {
		arguments["data"] = rows
		stagetest.Refuses(t, train.Declaration, arguments, want)
	}
}
