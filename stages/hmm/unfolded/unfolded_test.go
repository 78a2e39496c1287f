package unfolded

import (
	"math"
	"testing"

	"github.com/baum-pipelines/baum/plugins/data"
	"github.com/baum-pipelines/baum/plugins/model"
	"github.com/baum-pipelines/baum/plugins/survey"
	"github.com/baum-pipelines/baum/plugins/tiling"
	"github.com/baum-pipelines/baum/stages/density"
	"github.com/baum-pipelines/baum/stages/hmm/dense"
	"github.com/baum-pipelines/baum/stages/hmm/emission"
	"github.com/baum-pipelines/baum/stages/internal/stagetest"
)

// A ring of places that alternate between two states is the plain chain of those two, however long it is.
func TestARingOfPlacesAgreesWithEnumeration(t *testing.T) {
	counts, rates, stay, move := []float64{0, 5, 3, 1, 6, 4}, []float64{1, 4}, 0.7, 0.3
	total, best, moves := 0.0, 0.0, 0.0
	for path := 0; path < 1<<len(counts); path += 2 { // Bit i is row i's state, and the first is 0.
		joint, moved := 1.0, 0.0
		for i, count := range counts {
			rate := rates[path>>i&1]
			joint *= math.Pow(rate, count) * math.Exp(-rate) / math.Gamma(count+1)
			if i > 0 && path>>i&1 != path>>(i-1)&1 {
				moved++
			}
		}
		joint *= math.Pow(move, moved) * math.Pow(stay, float64(len(counts)-1)-moved)
		total += joint
		moves += joint * moved
		best = max(best, joint)
	}
	set := data.NewOrigin(len(counts)).Adopt(data.Set{Features: data.NumberFeatures("x"), Values: counts})
	chunk := &model.Chunk{Data: &model.Data{Set: set}, Spans: []tiling.Span{{End: len(counts)}}}
	for _, places := range []int{4, mostDense + 2} {
		plan := Plan{Statistics: 6} // starts, stays and moves, by the state entered
		plan.Add(Start, 0, new(1.0), 0)
		for place := range places {
			plan.Members = append(plan.Members, place%2)
			plan.Add(place, place, &stay, 2+place%2)
			plan.Add(place, (place+1)%places, &move, 4+(place+1)%2)
		}
		pool := poissons(t, set, rates)
		g := NewGraph(pool, plan)
		g.Update()
		pass := dense.Pass{Chunk: chunk, LogLikelihoods: []float64{0}, Statistics: make([]float64, g.StatisticsSize()+pool.Bank.StatisticsSize())}
		if err := g.Smooth(t.Context(), pass); err != nil {
			t.Fatal(err)
		}
		stagetest.Near(t, "the log-likelihood", pass.LogLikelihoods[0], math.Log(total), 1e-10)
		stagetest.Near(t, "the expected moves", pass.Statistics[4]+pass.Statistics[5], moves/total, 1e-10)
		score, err := g.Viterbi(t.Context(), chunk, make([]int64, len(counts)))
		if err != nil {
			t.Fatal(err)
		}
		stagetest.Near(t, "the best path's score", score, math.Log(best), 1e-10)
	}
}

func poissons(t *testing.T, set *data.Set, rates []float64) emission.Pool {
	t.Helper()
	shape := model.Shape{Space: survey.NewSpace(set.Features), Size: len(rates), Siblings: len(rates)}
	bank, err := stagetest.Define(t, density.Poisson, stagetest.Object{}).(*model.Definition).NewBank(shape)
	if err != nil {
		t.Fatal(err)
	}
	for k, rate := range rates {
		if err := bank.SetParameters(k, stagetest.Object{"rate": []float64{rate}}); err != nil {
			t.Fatal(err)
		}
	}
	return emission.Pool{Bank: bank, Shape: shape}
}
