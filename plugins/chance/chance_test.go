package chance_test

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/diff/fd"
	"gonum.org/v1/gonum/floats"

	"github.com/baum-pipelines/baum/plugins/chance"
	"github.com/baum-pipelines/baum/plugins/data"
	"github.com/baum-pipelines/baum/plugins/design"
	"github.com/baum-pipelines/baum/plugins/kernel"
	"github.com/baum-pipelines/baum/plugins/tiling"
	"github.com/baum-pipelines/baum/plugins/trees"
)

// Two rows of three outcomes are seen at two values of a covariate. The second row cannot have the first outcome.
var (
	covariates = []float64{10, 30}
	counts     = [][]float64{{1, 2, 5, 0, 4, 4}, {6, 3, 1, 0, 1, 3}}
)

func newSoftmax(t *testing.T, smoothing float64) (*chance.Softmax, *tiling.Tile) {
	set := data.NewOrigin(2).Adopt(data.Set{Features: data.NumberFeatures("x"), Values: []float64{0, 0}, Covariates: data.Named("z"), CovariateValues: covariates})
	catalogue, _ := design.Measure(t.Context(), set)
	d, _ := catalogue.Design("on", set.Covariates)
	s, err := chance.NewSoftmax(d, chance.Odds{
		Rows: 2, Outcomes: 3, Smoothing: smoothing,
		Base: func(i int) int { return i }, Allowed: func(i, j int) bool { return j >= i },
	})
	if err != nil {
		t.Fatal(err)
	}
	tile := tiling.NewTile(1, 0)
	tile.Load(&tiling.Data{Set: set}, []int{0, 1})
	return s, tile
}

// expect returns the objective, and the statistics.
func expect(rows chance.Rows, tile *tiling.Tile) (float64, []float64) {
	chances, seen := kernel.NewMatrix(6, tile.X.Cols), kernel.NewMatrix(6, tile.X.Cols)
	worker, statistics, objective := rows.NewWorker(), make([]float64, rows.StatisticsSize()), rows.LogPrior()
	worker.Probabilities(tile, chances)
	for col, own := range counts {
		for entry, count := range own {
			seen.Set(entry, col, count)
			if count > 0 {
				objective += count * math.Log(chances.At(entry, col))
			}
		}
	}
	worker.Accumulate(tile, chances, seen, statistics)
	return objective, statistics
}

func TestGradientsAreTheObjectivesSlopes(t *testing.T) {
	softmax, tile := newSoftmax(t, 0.7)
	table := chance.NewTable(2, 3, 0.7, false)
	table.Normalize(1, []float64{0, 1, 2})
	for _, rows := range []chance.Rows{softmax, table} {
		vector := rows.Vector()
		x := []float64{0.3, -1, 2, 0.5, -0.2, 0.9}[:rows.FreeParameters()]
		want := fd.Gradient(nil, func(x []float64) float64 {
			_ = vector.Set(x)
			objective, _ := expect(rows, tile)
			return objective
		}, x, &fd.Settings{Formula: fd.Central})
		_ = vector.Set(x)
		_, statistics := expect(rows, tile)
		if got := vector.Gradient(statistics); !floats.EqualApprox(got, want, 1e-6) {
			t.Errorf("%T has the gradient %v, want %v", rows, got, want)
		}
	}
}

func TestAFewNewtonStepsReachEachValuesShares(t *testing.T) {
	s, tile := newSoftmax(t, 0)
	for range 7 {
		_, statistics := expect(s, tile)
		if step := s.Fit(statistics); !step.Newton || step.Unbounded != nil {
			t.Fatal("the step reports", step)
		}
	}
	for col, own := range counts {
		for i := range 2 {
			if got, want := s.Chances(i, covariates[col:]), chance.Normalized(own[3*i:][:3]); !floats.EqualApprox(got, want, 1e-9) {
				t.Errorf("row %d at %v is %v, want %v", i, covariates[col], got, want)
			}
		}
	}
}

func TestCoefficientsAreInOwnUnitsAndRestoreEveryBit(t *testing.T) {
	s, _ := newSoftmax(t, 0)
	_ = s.Vector().Set([]float64{0.3, -1, 2, 0.5, -0.2, 0.9})
	// The covariate's mean is 20 and its deviation 10.
	if slopes := s.Parameter(1).(map[string]any)["z"].([]any); !slices.Equal(slopes, []any{nil, 0.0, 0.09}) {
		t.Error("the slopes are", slopes)
	}
	restored, _ := newSoftmax(t, 0)
	if err := restored.SetMatrix(trees.Of(s.Matrix()), "p"); err != nil || !slices.Equal(restored.Vector().Get(), s.Vector().Get()) {
		t.Error("the coefficients differ once they are read back:", err)
	}
}

func TestATableAddsPseudoCountsAndKeepsItsZeros(t *testing.T) {
	table := chance.NewTable(1, 3, 1, false)
	table.Normalize(0, []float64{1, 0, 1})
	table.Maximize([]float64{2, 5, 0})
	if !slices.Equal(table.Data, []float64{0.75, 0, 0.25}) {
		t.Error("the row is", table.Data)
	}
}

func TestPicksFollowTheWeights(t *testing.T) {
	const draws = 20_000
	weights, random := []float64{1, 0, 3}, chance.NewRandom(1)
	picker := chance.NewPicker(kernel.Dense(slices.Clone(weights), 1, 3))
	for _, pick := range []func() int{func() int { return chance.Pick(weights, random) }, func() int { return picker.Pick(0, random) }} {
		shares := make([]float64, 3)
		for range draws {
			shares[pick()] += 1.0 / draws
		}
		if shares[1] != 0 || math.Abs(shares[0]-0.25) > 0.01 {
			t.Error("the shares are", shares)
		}
	}
}
