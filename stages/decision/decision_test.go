package decision

import (
	"math"
	"testing"

	"github.com/baum-pipelines/baum/plugins/kernel"
	"github.com/baum-pipelines/baum/plugins/model"
	"github.com/baum-pipelines/baum/stages/gaussian"
	"github.com/baum-pipelines/baum/stages/internal/stagetest"
)

func TestRulesFollowBayes(t *testing.T) {
	trained := &model.Trained{Classes: []string{"ill", "well"}, Priors: []float64{0.1, 0.9}}
	for name, c := range map[string]struct {
		rule   Rule
		ill    float64 // the posterior, where the likelihoods are 3 to 1
		chosen float64
	}{
		"learnt priors": {Rule{}, 0.25, 1},
		"equal priors":  {Rule{Flat: true}, 0.75, 0},
		"given priors":  {Rule{Priors: map[string]float64{"ill": 1, "well": 2}}, 0.6, 0},
		"a dear miss":   {Rule{Loss: map[string]map[string]float64{"ill": {"well": 3.1}}}, 0.25, 0},
		"a cheap miss":  {Rule{Loss: map[string]map[string]float64{"ill": {"well": 2.9}}}, 0.25, 1},
	} {
		chooser, err := c.rule.For(trained)
		if err != nil {
			t.Fatal(err)
		}
		scores := kernel.NewMatrix(2, kernel.Lanes)
		scores.Set(0, 0, math.Log(3))
		scores.ColRange(1, 1).Fill(math.Inf(-1))
		chosen := chooser.Choose(scores, kernel.NewMatrix(chooser.ScratchRows(), kernel.Lanes))
		if chosen[0] != c.chosen || math.Abs(scores.At(0, 0)-c.ill) > 1e-12 || !math.IsNaN(scores.At(0, 1)) {
			t.Errorf("%s: the choice is %v, and the posteriors are %v", name, chosen[0], scores.Row(0)[:2])
		}
	}
}

func TestAThresholdRaisesAtMostItsShareOfFalseAlarms(t *testing.T) {
	var rows [][]float64
	for i := range 100 {
		rows = append(rows, []float64{float64(i) / 10})
	}
	set := stagetest.Set(rows)
	standard := stagetest.Define(t, gaussian.Declaration, stagetest.Object{
		"covariance": "spherical", "initialization": stagetest.Object{"mean": []float64{0}, "covariance": 1},
	})
	o := stagetest.Run(t, Threshold, stagetest.Object{"model": standard, "data": set, "calibration": set, "false_alarm_rate": 0.055})
	stagetest.Near(t, "the threshold", o.Number("threshold"), -(9.4*9.4+math.Log(2*math.Pi))/2, 1e-12)
}
