package structure

import (
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/baum-pipelines/baum/plugins/kernel"
	"github.com/baum-pipelines/baum/stages/gaussian/square"
)

func TestCountsAreThoseOfCeleuxAndGovaert(t *testing.T) {
	for name, want := range map[string]int{
		"EII": 1, "VII": 3, "EEI": 4, "VEI": 6, "EVI": 10, "VVI": 12, "EEE": 10,
		"VEE": 12, "EVE": 16, "VVE": 18, "EEV": 22, "VEV": 24, "EVV": 28, "VVV": 30,
	} {
		if got := Named(name, 4).Count(3); got != want {
			t.Errorf("three %s covariances of four features have %d parameters, want %d", name, got, want)
		}
	}
}

func TestACovarianceOfTheStructureIsItsOwnFitAndItsNumbersReadBack(t *testing.T) {
	const n = 4
	random, weights := rand.New(rand.NewPCG(1, 2)), []float64{5, 20, 11}
	for _, name := range []string{"VEI", "EVI", "VEE", "EVE", "VVE", "EEV", "VEV", "EVV"} {
		s, scatters := Named(name, n), make([][]float64, len(weights))
		for k := range scatters {
			rows := kernel.NewMatrix(n, 8)
			for i := range rows.Data {
				rows.Data[i] = random.NormFloat64() * math.Pow(3, float64(i/8))
			}
			scatters[k] = square.Gram(rows)
			if s.Axes == Identity {
				scatters[k] = square.Diagonal(scatters[k], n)
			}
		}
		fit := func(scatters [][]float64) [][]float64 {
			return s.Fit(Problem{weights, scatters, s.table(len(weights))}, scatters)
		}
		chart := s.NewChart(fit(scatters))
		x, read := make([]float64, s.Count(len(weights))), make([]float64, s.Count(len(weights)))
		chart.Read(x, fit(scatters))
		for i := range x {
			x[i] += 0.05 * random.NormFloat64()
		}
		covariances := chart.Covariances(x)
		chart.Read(read, covariances)
		if !floats.EqualApprox(read, x, 1e-8) {
			t.Errorf("%s: the numbers %v read back as %v", name, x, read)
		}
		for k, fitted := range fit(covariances) {
			if !floats.EqualApprox(fitted, covariances[k], 1e-7) {
				t.Errorf("%s: %v is fitted by %v", name, covariances[k], fitted)
			}
		}
	}
}
