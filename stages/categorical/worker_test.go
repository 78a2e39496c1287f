package categorical_test

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/baum-pipelines/baum/plugins/data"
	"github.com/baum-pipelines/baum/plugins/kernel"
	"github.com/baum-pipelines/baum/plugins/model"
	"github.com/baum-pipelines/baum/plugins/survey"
	"github.com/baum-pipelines/baum/plugins/tiling"
	"github.com/baum-pipelines/baum/stages/categorical"
)

func TestFewAndManySymbolsAreScoredAndCountedAlike(t *testing.T) {
	for _, c := range []struct {
		symbols   int
		zero, gap bool
	}{{3, false, false}, {8, true, false}, {3, false, true}, {9, true, true}} {
		set := data.Set{Features: []data.Feature{{Name: "x", Symbols: data.Numerals(c.symbols)}}, Gaps: c.gap}
		rows := make([]int, kernel.Lanes)
		for row := range rows {
			rows[row] = row
			set.Values = append(set.Values, float64(row*row%c.symbols))
		}
		if c.gap {
			set.Values[5] = math.NaN()
		}
		bank := must(new(categorical.Arguments).NewBank(model.Shape{Space: survey.NewSpace(set.Features), Size: 2, Siblings: 2}))
		given := make([]float64, c.symbols)
		floats.Span(given, map[bool]float64{false: 1}[c.zero], 5)
		floats.Scale(1/floats.Sum(given), given)
		if err := bank.SetParameters(1, map[string]any{"probabilities": given}); err != nil {
			t.Fatal(err)
		}
		tile, worker, scores := tiling.NewTile(1, 0), bank.NewWorker(), kernel.NewMatrix(2, len(rows))
		tile.Load(&model.Data{Set: &set}, rows)
		worker.Score(tile, scores)
		weights, want := kernel.NewMatrix(2, len(rows)), make([]float64, bank.StatisticsSize())
		for row, value := range set.Values {
			symbol, p := c.symbols, 1.0
			if !math.IsNaN(value) {
				symbol, p = int(value), given[int(value)]
			}
			if got := math.Exp(scores.At(1, row)); !(math.Abs(got-p) < 1e-14) {
				t.Errorf("%+v: row %d has the probability %v, want %v", c, row, got, p)
			}
			weights.Set(1, row, float64(row))
			want[2*symbol+1] += float64(row)
		}
		counts := make([]float64, len(want))
		worker.Accumulate(tile, weights, counts)
		if !floats.Equal(counts, want) {
			t.Errorf("%+v: the counts are %v, want %v", c, counts, want)
		}
	}
}
