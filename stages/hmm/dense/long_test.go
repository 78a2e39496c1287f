package dense

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/baum-pipelines/baum/plugins/chance"
	"github.com/baum-pipelines/baum/plugins/data"
	"github.com/baum-pipelines/baum/plugins/kernel"
	"github.com/baum-pipelines/baum/plugins/model"
	"github.com/baum-pipelines/baum/plugins/survey"
	"github.com/baum-pipelines/baum/stages/categorical"
	"github.com/baum-pipelines/baum/stages/hmm/emission"
)

// Pages take turns only past a size that is too slow to test from outside, so this makes them small.
func TestPagesThatTakeTurnsAgreeWithTheExactPass(t *testing.T) {
	const rows = 3000
	features := []data.Feature{{Name: "x", Symbols: []string{"a", "b"}}}
	shape := model.Shape{Space: survey.NewSpace(features), Size: 2, Siblings: 2}
	bank, err := new(categorical.Arguments).NewBank(shape)
	if err != nil {
		t.Fatal(err)
	}
	if err := bank.SetParameters(0, map[string]any{"probabilities": []float64{0.52, 0.48}}); err != nil {
		t.Fatal(err)
	}
	g := NewGraph(emission.Pool{Bank: bank, Shape: shape, Of: []int{0, 1, 0}})
	g.Set([]float64{0.2, 0.8, 0}, kernel.Dense([]float64{0.999, 0.001, 0, 0, 0.998, 0.002, 0.003, 0, 0.997}, 3, 3))
	g.SetFinal([]bool{false, true, false})
	set, r := data.Set{Features: features}, chance.NewRandom(0)
	for range rows {
		set.Values = append(set.Values, float64(r.IntN(2)))
	}
	chunk := (&model.Data{Set: data.NewOrigin(rows).Adopt(set)}).Cut(true, true)[0]

	find := func(what string, exactly bool) []float64 {
		size := g.StatisticsSize() + bank.StatisticsSize()
		all := make([]float64, 2*rows+size)
		p := Pass{Chunk: chunk, LogLikelihoods: []float64{0}, Posteriors: [][]float64{all[:rows], all[rows : 2*rows]}, Statistics: all[2*rows:]}
		if what == "statistics" {
			p.Posteriors = nil
		} else {
			p.Statistics = nil
		}
		trellis := g.newTrellis(&p)
		defer trellis.release()
		if exactly {
			err = trellis.runExact(t.Context(), 0)
		} else {
			err = trellis.runInTurn(t.Context(), p.paginate(0, 3*steps, 0), p.Statistics)
		}
		if err != nil {
			t.Fatal(err)
		}
		return all
	}
	for _, what := range []string{"statistics", "posteriors"} {
		got, want := find(what, false), find(what, true)
		if distance := floats.Distance(got, want, math.Inf(1)); !(distance < 1e-8) || floats.Norm(want, 1) < rows-1 {
			t.Errorf("the numbers of the %s are up to %v apart", what, distance)
		}
	}
}
