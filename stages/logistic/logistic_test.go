package logistic_test

import (
	"math"
	"testing"

	"github.com/baum-pipelines/baum/plugins/data"
	"github.com/baum-pipelines/baum/stages/decision"
	"github.com/baum-pipelines/baum/stages/internal/stagetest"
	"github.com/baum-pipelines/baum/stages/logistic"
	"github.com/baum-pipelines/baum/stages/train"
)

type object = stagetest.Object

// weighted has three classes at each of two values, with the weights 1, 2, 5 and 6, 3, 1.
func weighted(first float64) *data.Set {
	s := stagetest.Set([][]float64{{first}, {10}, {10}, {30}, {30}, {30}})
	s.Origin.SetLabel(&data.Column{Name: "class", Numbers: []float64{0, 1, 2, 0, 1, 2}})
	s.Origin.Weights = []float64{1, 2, 5, 6, 3, 1}
	return s
}

func TestThePenaltyLeadsFromEachValuesSharesToTheOverallOnes(t *testing.T) {
	for l2, want := range map[float64][]float64{0: {1.0 / 8, 6.0 / 10}, 1e7: {7.0 / 18, 7.0 / 18}} {
		trained := stagetest.Run(t, train.Declaration, object{"model": stagetest.Define(t, logistic.Declaration, object{"l2": l2}), "data": weighted(10)})
		decided := stagetest.Run(t, decision.MAP, object{"model": trained.Product, "data": stagetest.Set([][]float64{{10}, {30}})})
		stagetest.Near(t, "the first class's posteriors", decided.Column("p_0"), want, 1e-4)
	}
}

func TestAGapNamesItsRow(t *testing.T) {
	arguments := object{"model": stagetest.Define(t, logistic.Declaration, object{}), "data": weighted(math.NaN())}
	stagetest.Refuses(t, train.Declaration, arguments, "row 1 has a missing value")
}
