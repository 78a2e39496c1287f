package density

import (
	"math"
	"slices"
	"testing"

	"github.com/baum-pipelines/baum/plugins/chance"
	"github.com/baum-pipelines/baum/plugins/estimator"
	"github.com/baum-pipelines/baum/plugins/kernel"
	"github.com/baum-pipelines/baum/plugins/model"
	"github.com/baum-pipelines/baum/plugins/survey"
	"github.com/baum-pipelines/baum/plugins/tiling"
	"github.com/baum-pipelines/baum/stages/internal/stagetest"
)

func TestLookingCountsUpChangesNoScore(t *testing.T) {
	const first, members, count = 2, batch + 3, 200
	random := chance.NewRandom(1)
	var rows [][]float64
	var all []int
	for row := range count {
		rows = append(rows, []float64{float64(random.IntN(40)), []float64{0, 1, 1, 127, 128, 130, 5000, math.NaN()}[random.IntN(8)]})
		all = append(all, row)
	}
	d := &model.Data{Set: stagetest.Set(rows)}
	space, _ := survey.Measure(t.Context(), d.Set)
	bank, err := new(negativeBinomialArguments).NewBank(model.Shape{Space: space, Size: first + members, Siblings: 1})
	if err != nil {
		t.Fatal(err)
	}
	b := bank.(*regression)
	for cell := range b.curves {
		b.setLocation(cell, 20*random.ExpFloat64())
		b.setDispersion([]int{cell}, random.ExpFloat64())
	}
	tile := tiling.NewTile(2, 0)
	tile.Load(d, all)
	weights := kernel.NewMatrix(members, tile.X.Cols)
	for i := range weights.Data {
		weights.Data[i] = max(0, random.NormFloat64())
	}
	step := func(w estimator.Selective) (scores, statistics []float64) {
		dst := kernel.NewMatrix(members, tile.X.Cols)
		statistics = make([]float64, b.StatisticsSize())
		w.ScoreSome(tile, first, dst)
		w.AccumulateSome(tile, first, weights, statistics)
		return dst.Data, statistics
	}
	scores, statistics := step(newTableWorker(b.newWorker()))
	wantScores, wantStatistics := step(b.newWorker())
	stagetest.Near(t, "the scores", scores, wantScores, 1e-12)
	stagetest.Near(t, "the statistics", statistics, wantStatistics, 1e-10)
}

func TestALinesLogarithmsKeepTheirDigits(t *testing.T) {
	x := slices.Repeat([]float64{5e-324, 1e-300, 1e-17, 3e-16, 1e-9, 0.4, 7, 1e230}, kernel.Lanes/8)
	l := newLine(1)
	l.load(&weibull{}, x, kernel.Ones, kernel.NewTile(1))
	logs, logs1p := l.logs, l.log1p(x)
	for i, v := range x {
		stagetest.Near(t, "the ratios", []float64{logs[i] / (math.Log2(v) * math.Ln2), logs1p[i] / math.Log1p(v)}, []float64{1, 1}, 1e-15)
	}
}
