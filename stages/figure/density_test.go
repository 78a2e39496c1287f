package figure

import (
	"math"
	"testing"

	"github.com/baum-pipelines/baum/plugins/model"
	"github.com/baum-pipelines/baum/stages/density"
	"github.com/baum-pipelines/baum/stages/internal/stagetest"
)

func TestTheCurveOfAnAngleFollowsTheDataOnAnyTurn(t *testing.T) {
	const mean, besselOfTwo = -2.5, 2.279585302336067 // I₀(2)
	given := stagetest.Object{"mean": []float64{mean}, "concentration": []float64{2}}
	definition := stagetest.Define(t, density.VonMises, stagetest.Object{"initialization": given}).(*model.Definition)
	for _, least := range []float64{-2 * math.Pi, -math.Pi, 0} {
		angles := make([]float64, 100)
		for i := range angles {
			angles[i] = least + 2*math.Pi*float64(i)/100
		}
		on := model.On{Model: definition, Data: setOf(angles)}
		trained, d, err := on.Prepare(t.Context(), nil)
		if err != nil {
			t.Fatal(err)
		}
		m, _ := trained.Model() // Prepare has built it.
		figures, err := (&fit{trained, m, d}).densities(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		curve := figures[0].Series[1]
		for i, x := range curve.X {
			if want := math.Exp(2*math.Cos(x-mean)) / (2 * math.Pi * besselOfTwo); math.Abs(curve.Y[i]-want) > 1e-3 {
				t.Fatalf("from %.2f on, the density at %.2f is %v, want %v", least, x, curve.Y[i], want)
			}
		}
	}
}
