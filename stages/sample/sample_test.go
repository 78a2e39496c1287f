package sample_test

import (
	"slices"
	"testing"

	"github.com/baum-pipelines/baum/plugins/data"
	"github.com/baum-pipelines/baum/stages/density"
	"github.com/baum-pipelines/baum/stages/gaussian"
	"github.com/baum-pipelines/baum/stages/internal/stagetest"
	"github.com/baum-pipelines/baum/stages/sample"
)

type (
	object = stagetest.Object
	vector = []float64
	matrix = [][]float64
)

func draw(t *testing.T, arguments object) *data.Set {
	return stagetest.Run(t, sample.Declaration, arguments).Product.(*data.Set)
}

func TestRowsAreDrawnGivenTheirCovariates(t *testing.T) {
	certain := stagetest.Define(t, density.Binomial, object{
		"trials": "n", "probability_on": []string{"site"},
		"initialization": object{"probability": object{"intercept": vector{-50}, "site=b": vector{100}}},
	})
	rows := stagetest.Set(matrix{{0, 7, 1}, {0, 4, 0}, {0, 3, 1}}, data.Covariate{Name: "n"}, data.Covariate{Name: "site", Levels: []string{"a", "b"}})
	rows.Starts = []int32{0, 2, 3}
	drawn := draw(t, object{"model": certain, "data": rows})
	stagetest.Near(t, "the sample", drawn.Values, vector{7, 0, 3}, 0)
	if site, err := drawn.Origin.Column(t.Context(), "site"); err != nil || site.Text(1) != "a" || !slices.Equal(drawn.Starts, rows.Starts) {
		t.Error("the sample has lost the data's covariates or sequences:", err)
	}
	stagetest.Refuses(t, sample.Declaration, object{"model": certain, "rows": 3}, "data", `"site"`)
}

// autoregression is x[t] = 3 + φ·x[t−1] + x[t−2]/4, with next to no noise.
func autoregression(t *testing.T, phi float64) any {
	return stagetest.Define(t, gaussian.Declaration, object{"lags": 2, "initialization": object{
		"mean": vector{3}, "lags": []matrix{{{phi}}, {{0.25}}}, "covariance": matrix{{1e-20}},
	}})
}

func TestLagsFeedBack(t *testing.T) {
	rows := stagetest.Set(matrix{{4}, {8}, {0}, {0}, {0}})
	stagetest.Near(t, "after the data's first rows", draw(t, object{"model": autoregression(t, 0.5), "data": rows}).Values, vector{8, 9, 9.5}, 1e-9)
	stagetest.Near(t, "at rest", draw(t, object{"model": autoregression(t, 0.5), "sequences": 2, "length": 2}).Values, vector{12, 12, 12, 12}, 1e-9)
	stagetest.Refuses(t, sample.Declaration, object{"model": autoregression(t, 2), "rows": 5}, "explosive")
}

func TestASeedFixesTheSample(t *testing.T) {
	counts := stagetest.Define(t, density.Poisson, object{"initialization": object{"rate": vector{50}}})
	of := func(seed int) vector { return draw(t, object{"model": counts, "rows": 20_000, "seed": seed}).Values }
	if first := of(1); !slices.Equal(first, of(1)) || slices.Equal(first, of(2)) || slices.Equal(first[:100], first[8193:][:100]) {
		t.Error("a seed must give one sample, each seed its own, and each batch its own rows")
	}
}
