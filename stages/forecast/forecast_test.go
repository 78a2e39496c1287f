package forecast_test

import (
	"math"
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/baum-pipelines/baum/plugins/data"
	"github.com/baum-pipelines/baum/stages/density"
	"github.com/baum-pipelines/baum/stages/forecast"
	"github.com/baum-pipelines/baum/stages/gaussian"
	"github.com/baum-pipelines/baum/stages/hmm"
	"github.com/baum-pipelines/baum/stages/internal/stagetest"
	"github.com/baum-pipelines/baum/stages/table"
)

type object = stagetest.Object

func normalDensity(x, mean, variance float64) float64 {
	return distuv.Normal{Mu: mean, Sigma: math.Sqrt(variance)}.Prob(x)
}

// Fourteen steps have more paths than a forecast keeps, so the last of them test its merging.
func TestASwitchingAutoregressionAgreesWithEveryPath(t *testing.T) {
	const steps = 14
	transitions := [][]float64{{0.9, 0.1}, {0.3, 0.7}}
	intercepts, variances, lags := []float64{1, -2}, []float64{0.5, 2}, [][]float64{{0.6, 0.2}, {-0.3, 0.4}}
	var emissions []any
	for s := range 2 {
		emissions = append(emissions, object{
			"mean": intercepts[s : s+1], "covariance": [][]float64{{variances[s]}}, "lags": [][][]float64{{{lags[s][0]}}, {{lags[s][1]}}},
		})
	}
	m := stagetest.Define(t, hmm.Declaration, object{
		"states": 2, "emission": stagetest.Define(t, gaussian.Declaration, object{"lags": 2}),
		"initialization": object{"initial": []float64{0.5, 0.5}, "transitions": transitions, "emissions": emissions},
	})
	set := stagetest.Read("x", [][]float64{{2}, {1}, {0.5}}, stagetest.Roles{})
	o := stagetest.Run(t, forecast.Declaration, object{"model": m, "data": set, "steps": steps})

	// A row is a sum of the shocks so far, and a constant that comes last.
	var means, below, above [steps]float64
	var walk func(step, state int, chance float64, last, before [steps + 1]float64)
	walk = func(step, state int, chance float64, last, before [steps + 1]float64) {
		for next := 0; step < steps && next < 2; next++ {
			var row [steps + 1]float64
			row[step], row[steps] = math.Sqrt(variances[next]), intercepts[next]
			deviation := 0.0
			for i := range row {
				row[i] += lags[next][0]*last[i] + lags[next][1]*before[i]
			}
			for _, shock := range row[:steps] {
				deviation = math.Hypot(deviation, shock)
			}
			own, normal := chance*transitions[state][next], distuv.Normal{Mu: row[steps], Sigma: deviation}
			means[step] += own * normal.Mu
			below[step] += own * normal.CDF(o.Column("lower_x")[step])
			above[step] += own * normal.Survival(o.Column("upper_x")[step])
			walk(step+1, next, own, row, last)
		}
	}
	seen := func(s int) float64 { return normalDensity(0.5, intercepts[s]+lags[s][0]+2*lags[s][1], variances[s]) }
	for s := range 2 {
		walk(0, s, seen(s)/(seen(0)+seen(1)), [steps + 1]float64{steps: 0.5}, [steps + 1]float64{steps: 1})
	}
	for step := range steps {
		tolerance := 1e-10
		if step >= 9 {
			tolerance = 3e-4
		}
		stagetest.Near(t, "the mean", o.Column("mean_x")[step], means[step], 1e-10)
		stagetest.Near(t, "the chance below the interval", below[step], 0.025, tolerance)
		stagetest.Near(t, "the chance above it", above[step], 0.025, tolerance)
	}
}

func TestFeaturesFeedEachOtherAndAGapLeavesNulls(t *testing.T) {
	m := stagetest.Define(t, gaussian.Declaration, object{"lags": 1, "initialization": object{
		"mean": []float64{1, 0}, "covariance": [][]float64{{1, 0.5}, {0.5, 4}}, "lags": [][][]float64{{{0.5, 2}, {0, 0.1}}},
	}})
	rows := [][]float64{{0, 0, 1}, {2, 3, 1}, {4, 1, 2}, {0, 0, 3}, {math.NaN(), 1, 3}}
	set := stagetest.Read("a,b,id", rows, stagetest.Roles{Sequence: "id"})
	o := stagetest.Run(t, forecast.Declaration, object{"model": m, "data": set, "steps": 2})
	mean, variance := 1+0.5*8+2*0.3, 1+0.25*1+4*4+2*0.5*2*0.5
	stagetest.Near(t, "the second mean", o.Column("mean_a")[1], mean, 1e-12)
	stagetest.Near(t, "its upper end", o.Column("upper_a")[1], mean+1.959963984540054*math.Sqrt(variance), 1e-9)
	stagetest.Near(t, "the mean after one row", o.Column("mean_a")[2], 5, 1e-12)
	if !math.IsNaN(o.Column("upper_a")[4]) || !strings.Contains(strings.Join(o.Warnings, ""), "null") {
		t.Errorf("after a gap the forecast is %v, with the warnings %q", o.Column("upper_a")[4], o.Warnings)
	}
}

func TestEachSequenceHasItsOwnFutureCovariates(t *testing.T) {
	state := func(rate float64) object { return object{"rate": []float64{rate}} }
	m := stagetest.Define(t, hmm.Declaration, object{
		"states": 2, "emission": stagetest.Define(t, density.Poisson, object{}), "transitions_on": []string{"heat"},
		"initialization": object{
			"initial": []float64{1, 0}, "emissions": []any{state(1), state(10)},
			"transitions": object{"intercept": [][]float64{{0, -1}, {0, 0}}, "heat": [][]float64{{0, 2}, {0, 0}}},
		},
	})
	set := stagetest.Read("n,heat,id", [][]float64{{1, 0, 7}, {2, 0, 8}}, stagetest.Roles{Covariate: "heat", Sequence: "id"})
	arguments := object{"model": m, "data": set, "steps": 1}
	stagetest.Refuses(t, forecast.Declaration, arguments, `covariates "heat"`)

	future := func(rows ...object) data.Tabular {
		return stagetest.Run(t, table.Declaration, object{"rows": rows}).Product.(data.Tabular)
	}
	arguments["future"] = future(object{"id": 8, "heat": 0.5})
	stagetest.Refuses(t, forecast.Declaration, arguments, `0 lines whose id is "7"`)
	arguments["future"] = future(object{"id": 8, "heat": nil}, object{"id": 7, "heat": 0})
	stagetest.Refuses(t, forecast.Declaration, arguments, "line 1 has no value")

	arguments["future"] = future(object{"id": 8, "heat": 0.5}, object{"id": 7, "heat": 0})
	o := stagetest.Run(t, forecast.Declaration, arguments)
	stagetest.Near(t, "the first sequence's chance", o.Column("p_1")[0], 1/(1+math.E), 1e-12)
	stagetest.Near(t, "the second's mean", o.Column("mean_n")[1], 5.5, 1e-12)
}

func TestSymbolsGetChances(t *testing.T) {
	m := stagetest.Define(t, hmm.Declaration, object{"states": 2, "alphabet": 2, "initialization": object{
		"initial": []float64{1, 0}, "transitions": [][]float64{{0.2, 0.8}, {0.5, 0.5}}, "emissions": [][]float64{{0.9, 0.1}, {0.3, 0.7}},
	}})
	o := stagetest.Run(t, forecast.Declaration, object{"model": m, "data": stagetest.Read("x", [][]float64{{0}}, stagetest.Roles{}), "steps": 1})
	stagetest.Near(t, "the chance of 1", o.Column("p_x=1")[0], 0.2*0.1+0.8*0.7, 1e-12)
	if likeliest := o.Product.(*data.Table).Find("likeliest_x").Text(0); likeliest != "1" {
		t.Errorf("the likeliest symbol is %s", likeliest)
	}
}
