package hmm_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/baum-pipelines/baum/plugins/chance"
	"github.com/baum-pipelines/baum/plugins/estimator"
	"github.com/baum-pipelines/baum/plugins/model"
	"github.com/baum-pipelines/baum/plugins/trees"
)

func checkGradient(t *testing.T, m model.Model, d *model.Data) {
	const step = 1e-5
	vector := must(estimator.Vector(m))
	if vector.Len() != m.FreeParameters() {
		t.Fatalf("the vector has %d numbers, for %d free parameters", vector.Len(), m.FreeParameters())
	}
	_, statistics := expect(t, m, d)
	centre := vector.Get()
	for i, slope := range vector.Gradient(statistics) {
		difference := 0.0
		for _, side := range []float64{-1, 1} {
			x := slices.Clone(centre)
			x[i] += side * step
			check(t, vector.Set(x))
			logLikelihood, _ := expect(t, m, d)
			difference += side * (logLikelihood + m.LogPrior()) / (2 * step)
		}
		near(t, "a slope", slope, difference, 1e-4)
	}
}

func TestGradientsAgreeWithDifferences(t *testing.T) {
	eachSeed(t, 40, func(t *testing.T, r *rand.Rand) {
		h := randomReference(r, 2+r.IntN(2), 0, 1)
		stationary := r.IntN(3) == 0
		if !stationary {
			h.follow(r)
		}
		if r.IntN(2) == 0 {
			h.final = []int{1}
		}
		arguments := h.arguments(t)
		arguments["stationary"], arguments["smoothing"] = stationary, pick(r, 0, 0.5)
		// A single short sequence takes the exact pass, and the others take the lanes.
		m, d := build(t, arguments, h.sequences(r, pick(r, []int{2}, []int{300, 7, 1}, equal(40, 4))...))
		checkGradient(t, m, d)
	})
}

func TestAStationaryChainsMStepEndsWhereItsObjectiveIsFlat(t *testing.T) {
	eachSeed(t, 20, func(t *testing.T, r *rand.Rand) {
		n := 2 + r.IntN(3)
		h := randomReference(r, n, 0, 3)
		h.stick(pick(r, 1, 0.1))
		arguments := h.arguments(t)
		arguments["stationary"] = true
		delete(arguments["initialization"].(object), "initial")
		m, d := build(t, arguments, h.sequences(r, pick(r, []int{200}, equal(60, 3))...))
		before, statistics := expect(t, m, d)
		check(t, m.Maximize(t.Context(), statistics, &model.Update{}))
		if after, _ := expect(t, m, d); after < before {
			t.Errorf("the log-likelihood fell from %v to %v", before, after)
		}
		slopes := must(estimator.Vector(m)).Gradient(statistics)[:n*(n-1)]
		allNear(t, "the slope along number", slopes, make([]float64, len(slopes)), 1e-3)

		var transitions [][]float64
		check(t, trees.Bind(m.Parameters(0)["transitions"], &transitions))
		initial, next := m.Parameters(0)["initial"].([]float64), make([]float64, n)
		for i, row := range transitions {
			floats.AddScaled(next, initial[i], row)
		}
		allNear(t, "πA of state", next, initial, 1e-12)
	})
}

func TestEMFindsTheSlopesOfTransitions(t *testing.T) {
	r := chance.NewRandom(0)
	h := reference{initial: []float64{0.5, 0.5}, transitions: [][]float64{{0.8, 0.2}, {0.3, 0.7}}, means: []float64{-2, 2}}
	h.transitionSlopes = [][]float64{{0, 1.5}, {-1, 0}}
	rows, state := make([]row, 8000), -1
	for i := range rows {
		rows[i].z = r.NormFloat64()
		state = int(min(1, math.Floor(r.Float64()/math.Exp(h.logMoves(state, rows[i])[0]))))
		rows[i].x = h.means[state] + r.NormFloat64()
	}
	want := h.transitionSlopes
	h.transitionSlopes = columns(2, 2)
	m, d := build(t, h.arguments(t), [][]row{rows})
	for range 20 {
		_, statistics := expect(t, m, d)
		check(t, m.Maximize(t.Context(), statistics, &model.Update{}))
	}
	var got [][]float64
	check(t, trees.Bind(m.Parameters(0)["transitions"].(object)["z"], &got))
	allNear(t, "slope", slices.Concat(got...), slices.Concat(want...), 0.15)
}

func TestALeftToRightChainOnCovariatesHasNullsForMovesThatItCannotMake(t *testing.T) {
	h := reference{initial: []float64{1, 0}, transitions: [][]float64{{0.5, 0.5}, {0, 1}}, means: []float64{0, 0}}
	arguments := h.arguments(t)
	odds := []any{[]float64{0, 1}, []any{nil, 0.0}}
	arguments["topology"], arguments["transitions_on"] = "left_to_right", []string{"z"}
	arguments["initialization"].(object)["transitions"] = object{"intercept": odds, "z": odds}
	m, d := build(t, arguments, [][]row{{{z: 0}, {z: 2}}})
	near(t, "the chance of having moved", infer(t, m, d).smoothed[1][1], 1/(1+math.Exp(-3)), 1e-12)
	checkGradient(t, m, d)
}

func TestArgumentsThatCannotHoldAreRefused(t *testing.T) {
	apart := object{"transitions": [][]float64{{1, 0}, {0, 1}}}
	for want, arguments := range map[string]object{
		`"c", which is not one of the states`:   {"states": []string{"a", "b"}, "final": []string{"c"}},
		"a number from 0 to 1":                  {"states": []string{"a", "b"}, "final": []int{2}},
		`must be "last" or a list`:              {"states": 2, "final": "first"},
		"never returns":                         {"states": 2, "stationary": true, "topology": "left_to_right"},
		"leave one out":                         {"states": 2, "stationary": true, "initial_on": []string{"z"}},
		"transitions that follow covariates":    {"states": 2, "stationary": true, "transitions_on": []string{"z"}},
		"starts in its first state":             {"states": 2, "initial_on": []string{"z"}, "topology": "left_to_right"},
		"more than one stationary distribution": {"states": 2, "stationary": true, "initialization": apart},
	} {
		if _, err := tryDefine(t, "hmm", arguments); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("the error is %v, want one with %q", err, want)
		}
	}
}
