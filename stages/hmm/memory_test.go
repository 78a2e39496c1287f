package hmm_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/baum-pipelines/baum/plugins/chance"
	"github.com/baum-pipelines/baum/plugins/data"
	"github.com/baum-pipelines/baum/plugins/estimator"
	"github.com/baum-pipelines/baum/plugins/filtering"
	"github.com/baum-pipelines/baum/plugins/kernel"
	"github.com/baum-pipelines/baum/plugins/model"
	"github.com/baum-pipelines/baum/plugins/plugintest"
	"github.com/baum-pipelines/baum/plugins/spec"
	"github.com/baum-pipelines/baum/stages/categorical"
	"github.com/baum-pipelines/baum/stages/density"
	"github.com/baum-pipelines/baum/stages/gaussian"
	"github.com/baum-pipelines/baum/stages/hmm"
	"github.com/baum-pipelines/baum/stages/internal/stagetest"
	"github.com/baum-pipelines/baum/stages/train"
)

// A remembering chain gives the log-probability of each whole path by its definition.
type remembering struct {
	reference
	least, most int
	rates       []float64     // of Poisson stays
	pairs       [][][]float64 // of the second order
}

func (h *remembering) arguments(t *testing.T) object {
	arguments := h.reference.arguments(t)
	given := arguments["initialization"].(object)
	arguments["min_duration"], arguments["max_duration"] = h.least, h.most
	if h.pairs != nil {
		arguments["order"], given["second_order"] = 2, h.pairs
	}
	if h.rates != nil {
		var durations []any
		for _, rate := range h.rates {
			durations = append(durations, object{"rate": []float64{rate}})
		}
		arguments["duration"], given["durations"] = must(plugintest.Define(density.Poisson, nil)), durations
	}
	return arguments
}

// logStay is the chance of a length or, for a stay that is cut short, of at least that.
func (h *remembering) logStay(state, length int, cut bool) float64 {
	logs := []float64{math.Inf(-1)}
	for d := length; (d == length || cut && d < length+60) && (h.most == 0 || d <= h.most); d++ {
		logs = append(logs, distuv.Poisson{Lambda: h.rates[state]}.LogProb(float64(d-max(1, h.least))))
	}
	return floats.LogSumExp(logs)
}

func (h *remembering) logPrior(path []int) float64 {
	log, run := math.Log(h.initial[path[0]]), 1
	for t := 1; t < len(path); t++ {
		from, to := path[t-1], path[t]
		switch {
		case h.pairs != nil && t >= 2:
			log += math.Log(h.pairs[path[t-2]][from][to])
		case h.rates != nil && from != to:
			log += h.logStay(from, run, false) + math.Log(h.transitions[from][to])
		case from != to && run < h.least:
			return math.Inf(-1)
		case h.rates == nil && run >= h.least:
			log += math.Log(h.transitions[from][to])
		}
		run++
		if from != to {
			run = 1
		}
	}
	if h.rates != nil {
		log += h.logStay(path[len(path)-1], run, true)
	}
	return log
}

// sum goes through every path. It returns the logs of their sum and of the best one, and each row's posteriors.
func (h *remembering) sum(rows []row, ends bool) (total, best float64, posteriors [][]float64) {
	var paths [][]int
	var logs []float64
	h.enumerate(rows, func(path []int, _ float64) {
		paths, logs = append(paths, slices.Clone(path)), append(logs, h.logJoint(path, rows, ends))
	})
	total, posteriors = floats.LogSumExp(logs), columns(len(rows), len(h.means))
	for i, path := range paths {
		for t, state := range path {
			posteriors[t][state] += math.Exp(logs[i] - total)
		}
	}
	return total, floats.Max(logs), posteriors
}

func (h *remembering) logJoint(path []int, rows []row, ends bool) float64 {
	log := h.logPrior(path)
	for t, state := range path {
		log += h.logB(state, rows[t])
	}
	if ends {
		log += h.logEnding(path[len(path)-1])
	}
	return log
}

// An outcome is what each pass finds in one sequence.
type outcome struct {
	total, best        float64
	scores             []float64
	smoothed, filtered [][]float64
	path               []int64
}

func decodeAll(t *testing.T, m model.Model, d *model.Data) outcome {
	t.Helper()
	n, rows, decoder := len(estimator.States(m)), d.Rows(), m.(estimator.Decoder)
	o := outcome{scores: make([]float64, rows), smoothed: columns(n, rows), filtered: columns(n, rows), path: make([]int64, rows)}
	whole, total := d.Cut(true, false)[0], kernel.NewMatrix(1, 1)
	check(t, m.Score(t.Context(), whole, total))
	check(t, m.Score(t.Context(), d.Cut(true, true)[0], kernel.Dense(o.scores, 1, rows)))
	must(decoder.Decode(t.Context(), whole, &estimator.Decoding{Posteriors: o.smoothed}))
	must(decoder.Decode(t.Context(), whole, &estimator.Decoding{Posteriors: o.filtered, Filtered: true}))
	o.total, o.best = total.At(0, 0), must(decoder.Decode(t.Context(), whole, &estimator.Decoding{Path: o.path}))
	return o
}

func (h *remembering) compare(t *testing.T, rows []row) {
	t.Helper()
	m, d := build(t, h.arguments(t), [][]row{rows})
	got := decodeAll(t, m, d)
	total, best, posteriors := h.sum(rows, true)
	near(t, "the likelihood", got.total, total, 1e-10)
	near(t, "the sum of the rows' scores", floats.Sum(got.scores), total, 1e-10)
	near(t, "the best path's probability", got.best, best, 1e-10)
	if math.IsInf(total, -1) {
		if got.path[0] != data.Null || !math.IsNaN(got.smoothed[0][0]) {
			t.Fatal("an impossible sequence has states")
		}
		return
	}
	path, filter := make([]int, len(rows)), filtering.NewFilter(m, 0)
	for at := range rows {
		path[at] = int(got.path[at])
		_, _, soFar := h.sum(rows[:at+1], false)
		filter.Step(d, at)
		for j := range h.means {
			near(t, "a posterior", got.smoothed[j][at], posteriors[at][j], 1e-9)
			near(t, "a filtered posterior", got.filtered[j][at], soFar[at][j], 1e-9)
			near(t, "a posterior from one row at a time", filter.Posterior()[j], soFar[at][j], 1e-9)
		}
	}
	near(t, "the probability of the path found", h.logJoint(path, rows, true), best, 1e-10)
}

// Every other chain has states so far apart that most paths fall out of a float64's range.
func eachRemembering(t *testing.T, count, states, longest int, add func(h *remembering, r *rand.Rand)) {
	t.Helper()
	eachSeed(t, count, func(t *testing.T, r *rand.Rand) {
		h := &remembering{reference: randomReference(r, states, 0.2, []float64{1, 60}[r.IntN(2)])}
		if r.IntN(3) == 0 {
			h.final = []int{r.IntN(states)}
		}
		add(h, r)
		h.compare(t, h.sequences(r, longest-r.IntN(2)*r.IntN(longest))[0])
	})
}

func (h *remembering) neverStay() {
	for i, row := range h.transitions {
		row[i] = 0
		row[(i+1)%len(row)] += 0.1
		floats.Scale(1/floats.Sum(row), row)
	}
}

func TestDurationsAgreeWithEnumeration(t *testing.T) {
	eachRemembering(t, 60, 3, 6, func(h *remembering, r *rand.Rand) {
		h.neverStay()
		h.rates = []float64{r.Float64(), 3 * r.Float64(), 8 * r.Float64()}
		h.least, h.most = r.IntN(3), r.IntN(2)*(2+r.IntN(3))
	})
}

func TestMinDurationAgreesWithEnumeration(t *testing.T) {
	eachRemembering(t, 40, 3, 7, func(h *remembering, r *rand.Rand) { h.least = 2 + r.IntN(3) })
}

// Twelve states have enough pairs for the sparse passes.
func TestSecondOrderAgreesWithEnumeration(t *testing.T) {
	for states, longest := range map[int]int{3: 6, 12: 3} {
		eachRemembering(t, 20, states, longest, func(h *remembering, r *rand.Rand) {
			for range states {
				rows := randomReference(r, states, 0.2, 1).transitions
				for j, row := range rows {
					floats.Mul(row, h.transitions[j])
					row[floats.MaxIdx(h.transitions[j])] += 0.01
					floats.Scale(1/floats.Sum(row), row)
				}
				h.pairs = append(h.pairs, rows)
			}
		})
	}
}

// With geometric stays, the passes over durations must find what those over places do.
func TestGeometricDurationsAreThoseOfAPlainChain(t *testing.T) {
	for _, c := range []struct{ states, least, rows int }{{4, 1, 3000}, {3, 50, 600}} {
		r := chance.NewRandom(1)
		h := &remembering{reference: randomReference(r, c.states, 0, 3), least: c.least}
		h.neverStay()
		semi, rows := h.arguments(t), h.sequences(r, c.rows)
		for at := range rows[0] { // Runs of 150 rows are far longer than the stays that the model expects.
			rows[0][at].x = h.means[at/150%c.states] + r.NormFloat64()
		}
		semi["duration"] = must(plugintest.Define(density.NegativeBinomial, nil))
		semi["initialization"].(object)["durations"] = slices.Repeat([]any{object{"mean": []float64{1}, "size": []float64{1}}}, c.states)
		got, d := build(t, semi, rows)
		h.stick(0.5)
		want, _ := build(t, h.arguments(t), rows)
		a, b := decodeAll(t, got, d), decodeAll(t, want, d)
		near(t, "the likelihood", a.total, b.total, 1e-12)
		near(t, "the best path's probability", a.best, b.best, 1e-12)
		for j := range c.states {
			near(t, "the largest error in a posterior", floats.Distance(a.smoothed[j], b.smoothed[j], math.Inf(1)), 0, 1e-8)
		}
	}
}

// The gradient comes from the counts, so this holds those to the likelihood: with known states, and in the sparse passes.
func TestCountsOfChainsWithMemoryGiveTheSlope(t *testing.T) {
	eachSeed(t, 12, func(t *testing.T, r *rand.Rand) {
		h := &remembering{reference: randomReference(r, []int{3, 12}[r.IntN(2)], 0, 1), least: 12}
		if r.IntN(2) == 0 {
			h.least, h.pairs = 0, slices.Repeat([][][]float64{randomReference(r, len(h.means), 0, 1).transitions}, len(h.means))
		}
		arguments, rows := h.arguments(t), h.sequences(r, 30)
		arguments["smoothing"] = 0.5
		m, d := build(t, arguments, rows)
		statistics := make([]float64, m.StatisticsSize())
		likelihood := func() float64 {
			clear(statistics)
			return must(m.Accumulate(t.Context(), d.Cut(true, false)[0], kernel.Matrix{}, statistics))
		}
		if r.IntN(2) == 0 {
			var path []int
			for at := range rows[0] {
				path, d.Origin.Labels = append(path, at/14), append(d.Origin.Labels, int32(at/14))
			}
			d.StateOf = []int{0, 1, 2}
			near(t, "the likelihood of known states", likelihood(), h.logJoint(path, rows[0], true), 1e-12)
		}
		v := must(estimator.Vector(m))
		centre, along := v.Get(), distribution(r, v.Len(), 0)
		objective := func(step float64) float64 {
			check(t, v.Set(floats.AddScaledTo(make([]float64, len(centre)), centre, step, along)))
			return likelihood() + m.LogPrior()
		}
		want := (objective(1e-4) - objective(-1e-4)) / 2e-4
		objective(0)
		near(t, "the slope", floats.Dot(v.Gradient(statistics), along), want, 1e-6)
	})
}

// The kit checks sampling, additivity, the gradient, ascent, recovery and model files.
func TestChainsWithMemoryPassTheConformanceKit(t *testing.T) {
	type vector = []float64
	type matrix = [][]float64
	frame := must(plugintest.Define(gaussian.Declaration, object{"covariance": "diagonal"}))
	poisson := must(plugintest.Define(density.Poisson, nil))
	at := func(means ...float64) (emissions []any) {
		for _, mean := range means {
			emissions = append(emissions, object{"mean": vector{mean}, "covariance": vector{1}})
		}
		return emissions
	}
	half, swap, sticky := vector{0.5, 0.5}, matrix{{0, 1}, {1, 0}}, matrix{{0.8, 0.2}, {0.4, 0.6}}
	for name, c := range map[string][2]object{
		"duration": {{"duration": poisson}, {"initial": half, "transitions": swap, "durations": []any{object{"rate": vector{2}}, object{"rate": vector{11}}}}},
		"table of durations, left to right": {
			{"duration": must(plugintest.Define(categorical.Declaration, object{"alphabet": 3})), "min_duration": 2, "topology": "left_to_right"},
			{"initial": vector{1, 0}, "transitions": matrix{{0, 1}, {0, 1}}, "durations": []any{object{"probabilities": vector{0.6, 0.1, 0.3}}}},
		},
		"min_duration": {{"min_duration": 3}, {"initial": half, "transitions": sticky}},
		"second order": {{"order": 2}, {"initial": half, "transitions": sticky, "second_order": []matrix{{{0.9, 0.1}, {0.6, 0.4}}, {{0.6, 0.4}, {0.2, 0.8}}}}},
	} {
		c[0]["states"], c[0]["emission"], c[1]["emissions"] = 2, frame, at(-2, 2)
		t.Run(name, func(t *testing.T) { plugintest.Model(t, hmm.Declaration, c[0], c[1]) })
	}
}

func TestMistakesAboutMemoryAreRefused(t *testing.T) {
	poisson := must(plugintest.Define(density.Poisson, nil))
	for want, arguments := range map[string]object{
		"must be a density of counts": {"duration": must(plugintest.Define(gaussian.Declaration, nil))},
		"needs alphabet = n":          {"duration": must(plugintest.Define(categorical.Declaration, nil))},
		"needs duration":              {"max_duration": 5},
		"cannot be 2 beside":          {"order": 2, "min_duration": 2},
		"does not work with":          {"order": 2, "stationary": true},
		"the diagonal must be 0":      {"duration": poisson, "initialization": object{"transitions": [][]float64{{0.5, 0.5}, {1, 0}}}},
	} {
		arguments["states"] = 2
		if _, err := tryDefine(t, "hmm", arguments); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("the error is %v, want one with %q", err, want)
		}
	}
}

func TestADurationMayBelongToAPluginInAnotherProcess(t *testing.T) {
	define(t, "hmm", object{"states": 2, "duration": &model.Definition{Type: "geometric", Arguments: spec.Foreign{}}})
}

func TestALabelledStayUnderMinDurationGetsAHint(t *testing.T) {
	rows := stagetest.Read("x,y", [][]float64{{0, 0}, {1, 0}, {2, 0}, {9, 1}, {1, 0}, {0, 0}, {2, 0}, {8, 1}, {9, 1}, {7, 1}}, stagetest.Roles{Label: "y"})
	chain := define(t, "hmm", object{"min_duration": 3, "emission": stagetest.Define(t, gaussian.Declaration, object{})})
	stagetest.Refuses(t, train.Declaration, object{"model": chain, "data": rows, "labels": "states"}, "impossible", "min_duration")
}
