package emission_test

import (
	"math"
	"testing"

	"github.com/baum-pipelines/baum/plugins/chance"
	"github.com/baum-pipelines/baum/plugins/data"
	"github.com/baum-pipelines/baum/plugins/estimator"
	"github.com/baum-pipelines/baum/plugins/model"
	"github.com/baum-pipelines/baum/plugins/plugintest"
	"github.com/baum-pipelines/baum/plugins/survey"
	"github.com/baum-pipelines/baum/plugins/tiling"
	"github.com/baum-pipelines/baum/stages/hmm/emission"
	"github.com/baum-pipelines/baum/stages/mixture"
)

// whole hides that a bank's workers are selective.
type whole struct{ model.Bank }

func (b whole) NewWorker() model.Worker { return struct{ model.Worker }{b.Bank.NewWorker()} }

func TestAWindowAgreesWithTheWholeBank(t *testing.T) {
	const rows, width, members = 150, 9, 5
	random := chance.NewRandom(1)
	set := data.Set{Features: make([]data.Feature, width), Values: make([]float64, rows*width), Gaps: true}
	for i := range set.Values {
		set.Values[i] = random.NormFloat64()
		if random.IntN(40) == 0 {
			set.Values[i] = math.NaN()
		}
	}
	d := &model.Data{Set: data.NewOrigin(rows).Adopt(set)}
	groups := make([]model.Group, members)
	for k := range groups {
		groups[k] = model.Group{Data: d, Rows: random.Perm(rows)[:100]}
	}
	for _, covariance := range []string{"diagonal", "full", "tied"} {
		gmm, _ := plugintest.Define(mixture.GMM, map[string]any{"components": 2, "covariance": covariance})
		shape := model.Shape{Space: survey.NewSpace(set.Features), Size: members, Siblings: members}
		shape.Gaps = true
		bank, _ := gmm.NewBank(shape)
		if err := gmm.Initialize(t.Context(), bank, groups, model.Start{Random: random}); err != nil {
			t.Fatal(err)
		}
		for _, bank := range []model.Bank{bank, whole{bank}} {
			pool := emission.Pool{Bank: bank, Shape: shape}
			scorer, window := pool.NewScorer(), pool.NewWindow()
			want, got := make([]float64, bank.StatisticsSize()), make([]float64, bank.StatisticsSize())
			tile, cells := scorer.Rows(d, 10, rows-10)
			window.Open(d, tiling.Span{First: 10, End: rows}, got)
			for row := cells.Cols - 1; row >= 0; row-- {
				for k := range members {
					weight := 0.0
					if row < window.Rows() && (row/20+k)%3 == 0 {
						if score := window.Score(row, k); !(math.Abs(score-cells.At(k, row)) < 1e-9) {
							t.Fatalf("%s: member %d scores %v at row %d, want %v", covariance, k, score, row, cells.At(k, row))
						}
						weight = random.Float64()
						window.Add(row, k, weight)
					}
					cells.Set(k, row, weight)
				}
			}
			window.Flush()
			scorer.Accumulate(tile, cells, want)
			same := func(a, b []float64) bool {
				for i := range a {
					if !(math.Abs(a[i]-b[i]) < 1e-9) {
						return false
					}
				}
				return true
			}
			vector, _ := estimator.Vector(pool.Bank)
			if vector != nil && !same(vector.Gradient(got), vector.Gradient(want)) || !same(got[:2*members], want[:2*members]) {
				t.Errorf("%s: the statistics differ", covariance)
			}
		}
	}
}
