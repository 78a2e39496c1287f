package law

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/stat/distuv"
)

func TestQuantilesLandOnCountsAndAtoms(t *testing.T) {
	exponential := distuv.Exponential{Rate: 1e-6}
	inflated := Mixture{[]float64{0.2, 0.8}, []Law{Point(0), exponential}}
	for i, c := range []struct {
		law               Law
		p, want, relative float64
	}{
		{Poisson(3), 0.025, 0, 0}, // P(0) is 0.0498.
		{Poisson(3), 0.975, 7, 0}, // P(X ≤ 6) is 0.9665, and P(X ≤ 7) is 0.9881.
		{inflated, 0.025, 0, 0},
		{inflated, 0.6, 1e6 * math.Ln2, 1e-12},
		{distuv.Normal{Mu: -4e-9, Sigma: 1e-9}, 0.975, -2.040036015459946e-9, 1e-12},
	} {
		if got := Quantile(c.law, c.p); !(math.Abs(got-c.want) <= c.relative*math.Abs(c.want)) {
			t.Errorf("quantile %d is %v, want %v", i, got, c.want)
		}
	}
}

func TestAScoreTakesTheMiddleOfAStep(t *testing.T) {
	inflated := Mixture{[]float64{0.2, 0.8}, []Law{Point(0), distuv.Exponential{Rate: 1}}}
	for i, c := range []struct {
		law       Law
		x, middle float64
	}{
		{Poisson(3), 1, math.Exp(-3) * (1 + 1.5)},
		{Poisson(1), 2, math.Exp(-1) * (2 + 0.25)},
		{inflated, 0, 0.1},
		{Symbols{0.2, 0.5, 0.3}, 2, 0.85},
	} {
		if got := distuv.UnitNormal.CDF(Score(c.law, c.x)); math.Abs(got-c.middle) > 1e-12 {
			t.Errorf("score %d is that of %v, want %v", i, got, c.middle)
		}
	}
}

// seam is an angle that is uniform within 0.2 of π.
type seam struct{ Normal }

func (seam) Resultant() complex128 { return -1 }

func (seam) CDF(x float64) float64 {
	return (min(x+math.Pi, 0.2) + max(x-math.Pi+0.2, 0)) / 0.4
}

func TestAnAnglesQuantilesLieAroundItsMean(t *testing.T) {
	lower, upper := Quantile(seam{}, 0.025), Quantile(seam{}, 0.975)
	if math.Abs(lower-math.Pi+0.19) > 1e-9 || math.Abs(upper-math.Pi-0.19) > 1e-9 {
		t.Errorf("the interval is %v to %v, want π ± 0.19", lower, upper)
	}
}
