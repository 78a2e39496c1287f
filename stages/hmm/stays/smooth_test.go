package stays

import (
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/baum-pipelines/baum/plugins/chance"
	"github.com/baum-pipelines/baum/plugins/data"
	"github.com/baum-pipelines/baum/plugins/kernel"
	"github.com/baum-pipelines/baum/plugins/model"
	"github.com/baum-pipelines/baum/plugins/plugintest"
	"github.com/baum-pipelines/baum/plugins/survey"
	"github.com/baum-pipelines/baum/stages/density"
	"github.com/baum-pipelines/baum/stages/hmm/dense"
	"github.com/baum-pipelines/baum/stages/hmm/emission"
)

func poissons(t *testing.T, rates ...float64) (model.Bank, model.Shape) {
	t.Helper()
	definition, err := plugintest.Define(density.Poisson, nil)
	if err != nil {
		t.Fatal(err)
	}
	shape := model.Shape{Space: survey.NewSpace(data.NumberFeatures("x")), Size: len(rates), Siblings: 1}
	bank, err := definition.NewBank(shape)
	for k := 0; err == nil && k < len(rates); k++ {
		err = bank.SetParameters(k, map[string]any{"rate": rates[k : k+1]})
	}
	if err != nil {
		t.Fatal(err)
	}
	return bank, shape
}

// Package hmm holds the passes against enumeration, on sequences that fit in one block.
func TestBlocksChangeNothing(t *testing.T) {
	const rows = 1500
	emissions, shape := poissons(t, 1, 6)
	lengths := Lengths{Least: 1, Most: 1 << 20}
	lengths.Bank, lengths.Shape = poissons(t, 5, 20)
	g := NewGraph(emission.Pool{Bank: emissions, Shape: shape}, lengths, nil)
	g.Set([]float64{0.5, 0.5}, kernel.Dense([]float64{0, 1, 1, 0}, 2, 2))
	values, random := make([]float64, rows), chance.NewRandom(1)
	for row := range values {
		values[row] = float64(random.IntN(3) + row/200%2*5)
	}
	chunk := lengths.Counts(values).Cut(true, false)[0]
	smooth := func() []float64 {
		p := dense.Pass{
			Chunk: chunk, Weights: []float64{2}, LogLikelihoods: []float64{0}, Posteriors: [][]float64{make([]float64, rows), make([]float64, rows)},
			Statistics: make([]float64, g.StatisticsSize()+emissions.StatisticsSize()),
		}
		if err := g.Smooth(t.Context(), p); err != nil {
			t.Fatal(err)
		}
		return slices.Concat(p.LogLikelihoods, p.Statistics, p.Posteriors[0])
	}
	whole := smooth()
	g.block = 300
	if !floats.EqualApprox(smooth(), whole, 1e-12) {
		t.Error("the results depend on the size of a block")
	}
}
