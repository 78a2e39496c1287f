package estimator_test

import (
	"slices"
	"testing"

	"github.com/baum-pipelines/baum/plugins/data"
	"github.com/baum-pipelines/baum/plugins/estimator"
	"github.com/baum-pipelines/baum/plugins/kernel"
	"github.com/baum-pipelines/baum/plugins/survey"
	"github.com/baum-pipelines/baum/plugins/tiling"
)

// multiples is a bank whose member k scores x as (k+1)·x. Its statistics are each member's weight.
type multiples struct{ estimator.Estimator }

func (multiples) MemoRows() int                 { return 0 }
func (m multiples) NewWorker() estimator.Worker { return m }

func (multiples) Score(tile *tiling.Tile, dst kernel.Matrix) {
	for k := range dst.Rows {
		for t, x := range tile.X.Row(0) {
			dst.Set(k, t, float64(k+1)*x)
		}
	}
}

func (multiples) Accumulate(_ *tiling.Tile, weights kernel.Matrix, statistics []float64) {
	for k := range weights.Rows {
		statistics[k] += kernel.Sum(weights.Row(k))
	}
}

// twoSequences has the rows 1, 2 and 4, with the weights 1, 1 and 3. The last is a sequence of its own.
func twoSequences() (estimator.Model, *tiling.Data) {
	origin := data.NewOrigin(3)
	origin.Weights = []float64{1, 1, 3}
	set := origin.Adopt(data.Set{Features: data.NumberFeatures("x"), Values: []float64{1, 2, 4}, Starts: []int32{0, 2, 3}})
	return estimator.OfRows(multiples{}, estimator.Shape{Space: survey.NewSpace(set.Features), Size: 2}), &tiling.Data{Set: set}
}

func TestABankScoresEachRowOrSumsASequences(t *testing.T) {
	m, d := twoSequences()
	for perRow, want := range map[bool][]float64{true: {1, 2, 4, 2, 4, 8}, false: {3, 4, 6, 8}} {
		chunk := d.Cut(true, perRow)[0]
		scores := kernel.NewMatrix(2, chunk.Lines())
		if err := m.Score(t.Context(), chunk, scores); err != nil {
			t.Fatal(err)
		}
		if got := slices.Concat(scores.Row(0), scores.Row(1)); !slices.Equal(got, want) {
			t.Errorf("got %v, want %v", got, want)
		}
	}
}

func TestARowCountsByItsWeightAndItsSequencesShare(t *testing.T) {
	m, d := twoSequences()
	statistics := make([]float64, 2)
	total, err := m.Accumulate(t.Context(), d.Cut(true, false)[0], kernel.Dense([]float64{0.25, 1, 0.75, 0}, 2, 2), statistics)
	if err != nil || total != 0.25*3+3*4+0.75*6 || !slices.Equal(statistics, []float64{0.25*2 + 3, 0.75 * 2}) {
		t.Error(total, statistics, err)
	}
}

func TestFreezingAParameterFreezesAllOfTheBankBelowIt(t *testing.T) {
	shape := estimator.Shape{Space: survey.NewSpace(data.NumberFeatures("x")), Size: 2, Frozen: []string{"emissions"}}
	if inner := shape.Inner("emissions", 3); !inner.IsFrozen("mean") || inner.Size != 6 || inner.Siblings != 3 {
		t.Errorf("the emissions have the shape %+v", inner)
	}
	if shape.Inner("components", 3).IsFrozen("mean") {
		t.Error("the components are frozen too")
	}
}
