package summary_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/baum-pipelines/baum/plugins/chance"
	"github.com/baum-pipelines/baum/plugins/data"
	"github.com/baum-pipelines/baum/plugins/model"
	"github.com/baum-pipelines/baum/plugins/spec"
	"github.com/baum-pipelines/baum/plugins/trees"
	"github.com/baum-pipelines/baum/stages/categorical"
	"github.com/baum-pipelines/baum/stages/density"
	"github.com/baum-pipelines/baum/stages/gaussian"
	"github.com/baum-pipelines/baum/stages/hmm"
	"github.com/baum-pipelines/baum/stages/internal/stagetest"
	"github.com/baum-pipelines/baum/stages/mixture"
	"github.com/baum-pipelines/baum/stages/summary"
	"github.com/baum-pipelines/baum/stages/train"
)

type object = stagetest.Object

// An outcome is a summary, with its lines by class and path.
type outcome struct {
	stagetest.Outcome
	lines map[string]object
}

func (s outcome) number(path, name string) float64 {
	if v, ok := s.lines[path][name].(float64); ok {
		return v
	}
	return math.NaN()
}

func summarize(t *testing.T, m trees.Product, s *data.Set, em object) outcome {
	t.Helper()
	trained := stagetest.Run(t, train.Declaration, object{"model": m, "data": s, "em": em}).Product
	found := outcome{stagetest.Run(t, summary.Declaration, object{"model": trained, "data": s}), map[string]object{}}
	for _, item := range found.Results["estimates"].([]any) {
		line := item.(object)
		found.lines[fmt.Sprint(line["class"], line["path"])] = line
	}
	return found
}

var once = object{"restarts": 1}

func TestANormalHasTheTextbookErrorsInAnyUnit(t *testing.T) {
	for _, origin := range []float64{0, 1e7} {
		random, total := chance.NewRandom(1), 0.0
		var rows [][]float64
		for i := range 50 {
			rows = append(rows, []float64{origin + 3*random.NormFloat64(), float64(i % 3)})
			total += float64(i % 3)
		}
		set := stagetest.Read("x,w", rows, stagetest.Roles{Weight: "w"})
		s := summarize(t, stagetest.Define(t, gaussian.Declaration, object{}), set, once)
		variance := s.number("covariance[0][0]", "estimate")
		stagetest.Near(t, "the mean's error", s.number("mean[0]", "standard_error"), math.Sqrt(variance/total), 1e-4)
		stagetest.Near(t, "the variance's error", s.number("covariance[0][0]", "standard_error"), variance*math.Sqrt(2/total), 1e-3)
		stagetest.Near(t, "its upper end", s.number("covariance[0][0]", "upper"), variance*math.Exp(1.959964*math.Sqrt(2/total)), 1e-3)
	}
}

func TestOnlyASymbolThatSmoothingHoldsOffZeroHasNulls(t *testing.T) {
	rows := slices.Concat(slices.Repeat([][]float64{{0}}, 60), slices.Repeat([][]float64{{1}}, 39), [][]float64{{2}})
	set := stagetest.Read("x", rows, stagetest.Roles{})
	for _, smoothing := range []float64{0.01, 1} {
		s := summarize(t, stagetest.Define(t, categorical.Declaration, object{"alphabet": 4, "smoothing": smoothing}), set, once)
		for symbol, count := range []float64{60, 39, 1} {
			path, total := fmt.Sprintf("probabilities[%d]", symbol), 100+3*smoothing
			p := (count + smoothing) / total
			stagetest.Near(t, path, s.number(path, "standard_error"), math.Sqrt(p*(1-p)/total), 2e-3*smoothing)
		}
		if line := s.lines["probabilities[3]"]; line["note"] != "boundary" || line["lower"] != nil || line["label"] != "symbol 3" {
			t.Errorf("with smoothing %v, the unseen symbol has %v", smoothing, line)
		}
	}
}

func TestAFrozenParameterIsTakenAsKnown(t *testing.T) {
	set := stagetest.Read("x", [][]float64{{1}, {2}, {4}, {9}}, stagetest.Roles{})
	m := stagetest.Define(t, gaussian.Declaration, object{"initialization": object{"covariance": [][]float64{{16}}}})
	s := summarize(t, m, set, object{"freeze": []string{"covariance"}})
	stagetest.Near(t, "the mean's error", s.number("mean[0]", "standard_error"), 2, 1e-4)
	if line := s.lines["covariance[0][0]"]; line["note"] != "fixed" {
		t.Errorf("the frozen variance has %v", line)
	}
}

func TestClassesHaveErrorsOfTheirOwnUnlessTheyShare(t *testing.T) {
	random := chance.NewRandom(2)
	var rows [][]float64
	for i := range 90 {
		class := float64(min(1, i%3))
		rows = append(rows, []float64{5*class + random.NormFloat64(), class})
	}
	set := stagetest.Read("x,class", rows, stagetest.Roles{Label: "class"})
	for covariance, behind := range map[string]float64{"full": 30, "tied": 90} {
		s := summarize(t, stagetest.Define(t, gaussian.Declaration, object{"covariance": covariance, "variance_floor": 0}), set, once)
		variance := s.number("0covariance[0][0]", "estimate")
		stagetest.Near(t, covariance+" mean", s.number("0mean[0]", "standard_error"), math.Sqrt(variance/30), 1e-4)
		stagetest.Near(t, covariance+" variance", s.number("0covariance[0][0]", "standard_error"), variance*math.Sqrt(2/behind), 1e-4)
	}
}

// Two classes of two binary items have five parameters, and the data only three numbers.
func TestARidgeIsNamed(t *testing.T) {
	rows := [][]float64{{0, 0, 400}, {0, 1, 150}, {1, 0, 130}, {1, 1, 320}}
	set := stagetest.Read("a,b,w", rows, stagetest.Roles{Weight: "w"})
	start := object{"components": []any{object{"probability": []float64{0.2, 0.2}}, object{"probability": []float64{0.8, 0.8}}}}
	m := stagetest.Define(t, mixture.Declaration, object{"components": 2, "component": stagetest.Define(t, density.Bernoulli, object{}), "initialization": start})
	s := summarize(t, m, set, object{})
	if !strings.Contains(strings.Join(s.Warnings, ""), "singular") || s.lines["weights[0]"]["note"] != "undetermined" {
		t.Errorf("the weights have %v, with the warnings %q", s.lines["weights[0]"], s.Warnings)
	}
}

func TestOtherRowsThanTheFitsGetAWarning(t *testing.T) {
	set := stagetest.Read("x", slices.Repeat([][]float64{{3}, {5}}, 20), stagetest.Roles{})
	given := stagetest.Define(t, density.Poisson, object{"initialization": object{"rate": []float64{6}}})
	if o := stagetest.Run(t, summary.Declaration, object{"model": given, "data": set}); !strings.Contains(strings.Join(o.Warnings, ""), "short of the best") {
		t.Errorf("the warnings are %q", o.Warnings)
	}
}

// plain is a plugin's density with only the methods that it must have.
type plain struct {
	Mean float64 `baum:"mean"`
}

func (*plain) NewBank(shape model.Shape) (model.Bank, error) {
	return model.NewBank(shape, func() model.Single { return new(plain) })
}
func (*plain) Prepare() error                           { return nil }
func (*plain) LogDensity([]float64) float64             { return 0 }
func (*plain) StatisticsSize() int                      { return 0 }
func (*plain) Accumulate([]float64, float64, []float64) {}
func (*plain) Maximize([]float64, float64)              {}
func (*plain) Draw(*rand.Rand, []float64)               {}

func TestAPluginWithoutGradientsIsToldWhatItLacks(t *testing.T) {
	set := stagetest.Read("x", [][]float64{{3}, {5}}, stagetest.Roles{})
	given := &model.Definition{Type: "plain", Arguments: new(plain), Initialization: spec.Initialization{Parameters: object{"mean": 4.0}}}
	stagetest.Refuses(t, summary.Declaration, object{"model": given, "data": set}, "model.Differentiable")
}

func TestAChainsLongRun(t *testing.T) {
	given := stagetest.Define(t, hmm.Declaration, object{"states": 2, "alphabet": 2, "initialization": object{
		"initial": []float64{0.5, 0.5}, "transitions": [][]float64{{0.9, 0.1}, {0.25, 0.75}}, "emissions": [][]float64{{0.8, 0.2}, {0.3, 0.7}},
	}})
	set := stagetest.Read("x", [][]float64{{0}, {0}, {1}, {1}}, stagetest.Roles{})
	results := stagetest.Run(t, summary.Declaration, object{"model": given, "data": set}).Results
	stagetest.Near(t, "the first state's share", results["stationary"].([]float64)[0], 0.25/0.35, 1e-12)
	stagetest.Near(t, "the second's stay", results["dwell"].([]float64)[1], 4, 1e-12)
}

func TestClassesWithFewRowsAreAtTheirMaximum(t *testing.T) {
	random := chance.NewRandom(3)
	rows := make([][]float64, 24)
	for i := range rows {
		for range 5 {
			rows[i] = append(rows[i], random.NormFloat64())
		}
		rows[i] = append(rows[i], float64(i%3))
	}
	set := stagetest.Read("a,b,c,d,e,class", rows, stagetest.Roles{Label: "class"})
	s := summarize(t, stagetest.Define(t, gaussian.Declaration, object{}), set, once)
	stagetest.Near(t, "a mean's error", s.number("1mean[2]", "standard_error"), math.Sqrt(s.number("1covariance[2][2]", "estimate")/8), 1e-4)
	if s.Warnings != nil {
		t.Error(s.Warnings)
	}
}
