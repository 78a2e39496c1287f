package residuals_test

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/baum-pipelines/baum/stages/density"
	"github.com/baum-pipelines/baum/stages/gaussian"
	"github.com/baum-pipelines/baum/stages/hmm"
	"github.com/baum-pipelines/baum/stages/internal/stagetest"
	"github.com/baum-pipelines/baum/stages/residuals"
)

type object = stagetest.Object

func TestARowIsJudgedByTheRowsBeforeIt(t *testing.T) {
	state := func(mean float64) object { return object{"mean": []float64{mean}, "covariance": [][]float64{{1}}} }
	m := stagetest.Define(t, hmm.Declaration, object{"states": 2, "emission": stagetest.Define(t, gaussian.Declaration, object{}), "initialization": object{
		"initial": []float64{0.5, 0.5}, "transitions": [][]float64{{0.9, 0.1}, {0.2, 0.8}}, "emissions": []any{state(0), state(2)},
	}})
	rows := [][]float64{{0.3, 1}, {1.5, 1}, {math.NaN(), 1}, {1, 2}}
	set := stagetest.Read("x,id", rows, stagetest.Roles{Sequence: "id"})
	z, normal := stagetest.Run(t, residuals.Declaration, object{"model": m, "data": set}).Column("z_x"), distuv.UnitNormal
	first := normal.Prob(0.3) / (normal.Prob(0.3) + normal.Prob(0.3-2))
	next := 0.9*first + 0.2*(1-first)
	stagetest.Near(t, "the second row", z[1], normal.Quantile(next*normal.CDF(1.5)+(1-next)*normal.CDF(-0.5)), 1e-9)
	stagetest.Near(t, "the next sequence's first", z[3], 0, 1e-9)
	if !math.IsNaN(z[2]) {
		t.Errorf("a gap has the residual %v", z[2])
	}
}

func TestARegressionsResidualsKeepTheirDigitsFarOut(t *testing.T) {
	m := stagetest.Define(t, gaussian.Declaration, object{"mean_on": []string{"x"}, "initialization": object{
		"mean": object{"intercept": []float64{1}, "x": []float64{3}}, "covariance": [][]float64{{4}},
	}})
	set := stagetest.Read("y,x", [][]float64{{5, 1}, {47, 2}}, stagetest.Roles{Covariate: "x"})
	z := stagetest.Run(t, residuals.Declaration, object{"model": m, "data": set}).Column("z_y")
	stagetest.Near(t, "a near one", z[0], 0.5, 1e-9)
	stagetest.Near(t, "a far one", z[1], 20, 1e-9)
}

func TestAnAngleMayLieOnAnyTurn(t *testing.T) {
	m := stagetest.Define(t, density.VonMises, object{"initialization": object{"mean": []float64{0}, "concentration": []float64{2}}})
	set := stagetest.Read("x", [][]float64{{1}, {2*math.Pi - 1}}, stagetest.Roles{})
	z := stagetest.Run(t, residuals.Declaration, object{"model": m, "data": set}).Column("z_x")
	stagetest.Near(t, "the mirror image", z[1], -z[0], 1e-9)
}
