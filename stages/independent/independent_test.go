package independent_test

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/baum-pipelines/baum/plugins/data"
	"github.com/baum-pipelines/baum/plugins/plugintest"
	"github.com/baum-pipelines/baum/stages/density"
	"github.com/baum-pipelines/baum/stages/independent"
	"github.com/baum-pipelines/baum/stages/internal/stagetest"
	"github.com/baum-pipelines/baum/stages/score"
	"github.com/baum-pipelines/baum/stages/train"
)

type (
	object = stagetest.Object
	vector = []float64
	matrix = [][]float64
)

// The parts take the features in another order than the data has them.
func joined(t *testing.T) (arguments, parameters object) {
	return object{"parts": []any{
			object{"model": stagetest.Define(t, density.Gamma, object{}), "features": []string{"x2"}},
			object{"model": stagetest.Define(t, density.Poisson, object{"rate_on": []string{"z"}}), "features": []string{"x1"}},
		}}, object{"parts": []any{
			object{"shape": vector{2}, "scale": vector{3}},
			object{"rate": object{"intercept": vector{1}, "z": vector{-0.4}}},
		}}
}

func TestItKeepsThePromisesOfAModel(t *testing.T) {
	arguments, parameters := joined(t)
	plugintest.Model(t, independent.Declaration, arguments, parameters)
}

func TestThePartsScoresAddUp(t *testing.T) {
	arguments, parameters := joined(t)
	arguments["initialization"] = parameters
	rows := stagetest.Set(matrix{{4, 1.5, 2}, {math.NaN(), 1.5, 2}, {4, math.NaN(), 2}}, data.Named("z")...)
	scored := stagetest.Run(t, score.Declaration, object{"model": stagetest.Define(t, independent.Declaration, arguments), "data": rows})
	length, count := distuv.Gamma{Alpha: 2, Beta: 1.0 / 3}.LogProb(1.5), distuv.Poisson{Lambda: math.Exp(0.2)}.LogProb(4)
	stagetest.Near(t, "the scores", scored.Column("log_likelihood"), vector{length + count, length, count}, 1e-12)
}

func TestMistakesInTheDataAreNamed(t *testing.T) {
	arguments, _ := joined(t)
	m := stagetest.Define(t, independent.Declaration, arguments)
	for want, rows := range map[string]matrix{
		`"x3" belongs to no part`: {{1, 1, 1, 1}, {2, 2, 2, 2}},
		`row 2: 0 in column "x2"`: {{0, 1, 1}, {2, 0, 2}},
	} {
		stagetest.Refuses(t, train.Declaration, object{"model": m, "data": stagetest.Set(rows, data.Named("z")...)}, want)
	}
}
