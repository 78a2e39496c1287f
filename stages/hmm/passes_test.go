package hmm_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/baum-pipelines/baum/plugins/chance"
	"github.com/baum-pipelines/baum/plugins/data"
	"github.com/baum-pipelines/baum/plugins/estimator"
	"github.com/baum-pipelines/baum/plugins/filtering"
	"github.com/baum-pipelines/baum/plugins/kernel"
	"github.com/baum-pipelines/baum/plugins/model"
)

// expect is an E-step.
func expect(t *testing.T, m model.Model, d *model.Data) (logLikelihood float64, statistics []float64) {
	statistics = make([]float64, m.StatisticsSize())
	for _, chunk := range d.Cut(true, false) {
		logLikelihood += must(m.Accumulate(t.Context(), chunk, kernel.Matrix{}, statistics))
	}
	return logLikelihood, statistics
}

// infer runs every pass of a model.
func infer(t *testing.T, m model.Model, d *model.Data) *inference {
	n := len(estimator.States(m))
	found, decoder := newInference(n, d.Rows()), m.(estimator.Decoder)
	found.logLikelihoods = make([]float64, d.Sequences())
	for perRow, dst := range map[bool][]float64{false: found.logLikelihoods, true: found.scores} {
		for _, chunk := range d.Cut(true, perRow) {
			scores := kernel.NewMatrix(1, chunk.Lines())
			check(t, m.Score(t.Context(), chunk, scores))
			chunk.EachLine(func(line, _, at int) { dst[at] = scores.At(0, line) })
		}
	}
	for _, chunk := range d.Cut(true, true) {
		must(decoder.Decode(t.Context(), chunk, &estimator.Decoding{Posteriors: found.smoothed}))
		must(decoder.Decode(t.Context(), chunk, &estimator.Decoding{Posteriors: found.filtered, Filtered: true}))
		found.best += must(decoder.Decode(t.Context(), chunk, &estimator.Decoding{Path: found.path}))
	}
	_, statistics := expect(t, m, d)
	found.firsts, found.moves = statistics[:n], statistics[n:][:n*n]
	return found
}

func allNear(t *testing.T, what string, got, want []float64, tolerance float64) {
	t.Helper()
	for i := range want {
		if !(math.Abs(got[i]-want[i]) <= tolerance) && !(math.IsNaN(got[i]) && math.IsNaN(want[i])) {
			near(t, fmt.Sprint(what, " ", i), got[i], want[i], tolerance)
		}
	}
}

// compare holds every pass to the reference.
func (h *reference) compare(t *testing.T, sequences [][]row, tolerance float64) {
	t.Helper()
	m, d := build(t, h.arguments(t), sequences)
	got, want := infer(t, m, d), h.infer(sequences)
	allNear(t, "the log-likelihood of sequence", got.logLikelihoods, want.logLikelihoods, 1e-11)
	allNear(t, "the score of row", got.scores, want.scores, tolerance)
	for state := range h.means {
		allNear(t, "γ of row", got.smoothed[state], want.smoothed[state], tolerance)
		allNear(t, "α of row", got.filtered[state], want.filtered[state], tolerance)
	}
	allNear(t, "the first rows' Σγ of state", got.firsts, want.firsts, tolerance)
	allNear(t, "Σξ of move", got.moves, want.moves, tolerance)
	near(t, "the best paths' log-probability", got.best, want.best, 1e-10)
	// Gaps make ties, so the path is held to its probability.
	first, total := 0, 0.0
	for sequence, rows := range sequences {
		from := -1
		for i, row := range rows {
			state := got.path[first+i]
			if (state == data.Null) != (want.path[first+i] == data.Null) {
				t.Fatalf("row %d has the state %d, want %d", first+i, state, want.path[first+i])
			}
			if state != data.Null {
				total += float64(1+sequence%3) * (h.logMoves(from, row)[state] + h.logB(int(state), row))
				from = int(state)
			}
		}
		total += h.logEnding(from)
		first += len(rows)
	}
	near(t, "the log-probability of the paths found", total, want.best, 1e-11)
}

func pick[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }

// anyReference has zeros, covariates, final states or a left-to-right order, each by chance.
func anyReference(r *rand.Rand, states int, spread float64) reference {
	kind := pick(r, "plain", "zeros", "onward", "covariates")
	h := randomReference(r, states, map[string]float64{"zeros": 0.5}[kind], spread)
	switch kind {
	case "onward":
		h.goOnward()
		h.stick(pick(r, 0.3, 0.003))
	case "covariates":
		h.follow(r)
	}
	if r.IntN(3) == 0 {
		h.final = []int{r.IntN(states), states - 1}
	}
	return h
}

func TestTheReferenceAndThePassesAgreeWithEnumeratingEveryPath(t *testing.T) {
	eachSeed(t, 120, func(t *testing.T, r *rand.Rand) {
		h := anyReference(r, 1+r.IntN(3), pick(r, 1.0, 5, 60))
		sequences := h.sequences(r, slices.Repeat([]int{1 + r.IntN(5), 1, 1 + r.IntN(5)}, pick(r, 1, 12))...)
		want, rows := h.infer(sequences[:1]), sequences[0]
		var logs []float64
		through := make([][]float64, len(rows)*len(h.means))
		h.enumerate(rows, func(path []int, log float64) {
			log += h.logEnding(path[len(path)-1])
			logs = append(logs, log)
			for i, state := range path {
				through[state*len(rows)+i] = append(through[state*len(rows)+i], log)
			}
		})
		total := floats.LogSumExp(logs)
		near(t, "the log-likelihood", want.logLikelihoods[0], total, 1e-12)
		near(t, "the best path's log-probability", want.best, floats.Max(logs), 1e-12)
		for at := 0; total > math.Inf(-1) && at < len(through); at++ {
			near(t, "γ", want.smoothed[at/len(rows)][at%len(rows)], math.Exp(floats.LogSumExp(through[at])-total), 1e-9)
		}
		h.compare(t, sequences, 1e-9)
	})
}

func TestSequencesThatRunThroughSeveralLanesAgreeWithLogSpace(t *testing.T) {
	eachSeed(t, 36, func(t *testing.T, r *rand.Rand) {
		h := anyReference(r, pick(r, 2, 3, 4, 7, 13), pick(r, 0.05, 2, 40))
		if r.IntN(2) == 0 { // A sticky chain forgets its start only slowly.
			h.stick(1e-4)
		}
		lengths := pick(r, []int{2049 + r.IntN(300)}, []int{300 + r.IntN(400), 3}, []int{500, 40, 9, 9, 9, 1, 9, 9, 9, 300}, equal(40, 30), uneven(8))
		h.compare(t, h.sequences(r, lengths...), 1e-6)
	})
}

func TestSequencesOfSeveralPagesAgreeWithLogSpace(t *testing.T) {
	for name, c := range map[string]struct {
		spread, leaving float64
		rows            int
		change          func(*reference, *rand.Rand)
	}{
		"that forgets within a margin":    {2, 0.1, 135_000, func(h *reference, _ *rand.Rand) { h.final = []int{1} }},
		"that needs a wider one":          {0.01, 0.01, 70_000, nil},
		"that remembers across pages":     {0.001, 1e-7, 135_000, nil},
		"that follows covariates":         {1, 0.5, 35_000, (*reference).follow},
		"whose rows fit no possible path": {60, 1, 35_000, func(h *reference, _ *rand.Rand) { h.transitions[0] = []float64{0, 1} }},
	} {
		t.Run("a chain "+name, func(t *testing.T) {
			t.Parallel()
			r := chance.NewRandom(1)
			h := randomReference(r, 2, 0, c.spread)
			h.stick(c.leaving)
			if c.change != nil {
				c.change(&h, r)
			}
			h.compare(t, h.sequences(r, c.rows), 1e-4) // The reference's own logs lose that much.
		})
	}
}

func TestALongLeftToRightSequenceAgreesWithLogSpace(t *testing.T) {
	eachSeed(t, 6, func(t *testing.T, r *rand.Rand) {
		h := randomReference(r, 4, 0, pick(r, 0.5, 3, 30))
		h.goOnward()
		h.stick(0.001)
		rows := make([]row, 5000)
		for i := range rows {
			rows[i].x = h.means[i*4/len(rows)] + r.NormFloat64()
		}
		h.compare(t, [][]row{rows}, 1e-6)
	})
}

func TestASequencesBitsDoNotDependOnItsNeighbours(t *testing.T) {
	eachSeed(t, 8, func(t *testing.T, r *rand.Rand) {
		h := anyReference(r, 3, 2)
		sequences := h.sequences(r, append([]int{pick(r, 5, 300, 2100), 2200}, equal(35, 20)...)...)
		m, d := build(t, h.arguments(t), sequences)
		among := infer(t, m, d)
		m, d = build(t, h.arguments(t), sequences[:1])
		alone := infer(t, m, d)
		allNear(t, "the log-likelihood", among.logLikelihoods, alone.logLikelihoods, 0)
		allNear(t, "the score of row", among.scores, alone.scores, 0)
		allNear(t, "γ of row", among.smoothed[0], alone.smoothed[0], 0)
	})
}

func TestAFilterOfSingleRowsAgreesWithLogSpaceAndAllocatesNothing(t *testing.T) {
	eachSeed(t, 40, func(t *testing.T, r *rand.Rand) {
		h := anyReference(r, 1+r.IntN(6), pick(r, 1.0, 60))
		h.final = nil
		sequences := h.sequences(r, 30, 20)
		m, d := build(t, h.arguments(t), sequences)
		want, filter := h.infer(sequences), filtering.NewFilter(m, 0)
		for at, row := range slices.Concat(sequences...) {
			predicted := make([]float64, len(h.means))
			for j := range predicted {
				for i := 0; at%30 > 0 && i < len(h.means); i++ {
					predicted[j] += want.filtered[i][at-1] * math.Exp(h.logMoves(i, row)[j])
				}
				if at%30 == 0 {
					filter.Reset()
					predicted[j] = math.Exp(h.logMoves(-1, row)[j])
				}
			}
			near(t, "the score", filter.Step(d, at), want.scores[at], 1e-9)
			allNear(t, "the prediction of state", filter.Predicted(), predicted, 1e-9)
			for state, p := range filter.Posterior() {
				near(t, "α", p, want.filtered[state][at], 1e-9)
			}
		}
		if count := testing.AllocsPerRun(10, func() { filter.Step(d, 3) }); count > 0 {
			t.Errorf("a step allocates %v times", count)
		}
	})
}

// followAsAStream holds the passes to the bits of a stream, which takes each sequence's first rows one by one.
func followAsAStream(t *testing.T, m model.Model, d *model.Data, got *inference) {
	stream := filtering.NewFilter(m, 0)
	visit := func(row int, score float64) {
		allNear(t, "the stream's score", []float64{score}, got.scores[row:][:1], 0)
		for state, p := range stream.Posterior() {
			allNear(t, "the stream's α", []float64{p}, got.filtered[state][row:][:1], 0)
		}
	}
	for sequence := range d.Sequences() {
		stream.Reset()
		first, end := d.Sequence(sequence)
		middle := min(end, first+100)
		for row := first; row < middle; row++ {
			visit(row, stream.Step(d, row))
		}
		stream.Steps(d, middle, end, visit)
	}
}

func TestAStreamGivesThePassesBitsAlsoWhereStatesDriftFarApart(t *testing.T) {
	eachSeed(t, 30, func(t *testing.T, r *rand.Rand) {
		h := anyReference(r, pick(r, 2, 5, 13), pick(r, 1.0, 4, 12, 60))
		h.final = nil
		sequences := h.sequences(r, 400)
		m, d := build(t, h.arguments(t), sequences)
		got := infer(t, m, d)
		allNear(t, "the score of row", got.scores, h.infer(sequences).scores, 1e-7)
		followAsAStream(t, m, d, got)
	})
}

func TestStatesThatCannotEmitARowVanishAndReturn(t *testing.T) {
	moves := [][]float64{{0.9, 0.1, 0, 0}, {0, 0.9, 0.1, 0}, {0, 0, 0.9, 0.1}, {0, 0, 0, 1}}
	emissions := [][]float64{{0.01, 0.01, 0.98}, {0.5, 0.5, 0}, {0, 0.5, 0.5}, {0.5, 0.499, 0.001}}
	r, rows := chance.NewRandom(1), make([]row, 1500)
	for i := range rows {
		rows[i].x = 2 // These late rows bring back the first state, from far out of range.
		if i < 600 {
			rows[i].x = float64(pick(r, 0, 0, 0, 1, 1, 1, 1, 1, 1, 2))
		}
	}
	given := object{"initial": []float64{1, 0, 0, 0}, "transitions": moves, "emissions": emissions}
	m, d := build(t, object{"states": 4, "alphabet": 3, "initialization": given}, [][]row{rows})
	got, logs := infer(t, m, d), chance.Logs([]float64{1, 0, 0, 0})
	for at, row := range rows {
		for j := range logs {
			logs[j] += math.Log(emissions[j][int(row.x)])
		}
		score := floats.LogSumExp(logs)
		near(t, "the score", got.scores[at], score, 1e-9)
		floats.AddConst(-score, logs)
		for j := 3; j >= 0; j-- {
			near(t, "α", got.filtered[j][at], math.Exp(logs[j]), 1e-9)
			logs[j] += math.Log(moves[j][j])
			if j > 0 {
				logs[j] = floats.LogSumExp([]float64{logs[j], logs[j-1] + math.Log(moves[j-1][j])})
			}
		}
	}
	near(t, "the log-likelihood", got.logLikelihoods[0], floats.Sum(got.scores), 1e-11)
	if last := got.filtered[0][len(rows)-1]; last < 0.5 {
		t.Errorf("the first state ends with %v", last)
	}
	followAsAStream(t, m, d, got)
}

func TestAStreamGivesTheBitsOfTheLanesInEveryLayout(t *testing.T) {
	for _, c := range []struct {
		states          int
		spread, leaving float64
		lengths         []int
	}{
		{3, 1, 0.1, equal(40, 21)}, {13, 1, 0.1, uneven(20)}, {6, 0.3, 0.01, []int{3000}}, {2, 2, 0.1, []int{40_000, 5}},
		{2, 0.001, 1e-7, []int{30_000}}, {3, 60, 1e-40, equal(20, 30)},
	} {
		r := chance.NewRandom(1)
		h := randomReference(r, c.states, 0, c.spread)
		h.stick(c.leaving)
		m, d := build(t, h.arguments(t), h.sequences(r, c.lengths...))
		followAsAStream(t, m, d, infer(t, m, d))
	}
}

func TestBestPathsInLanesAndInLegsAreTheBest(t *testing.T) {
	for _, states := range []int{5, 12, 13} {
		r := chance.NewRandom(1)
		h := randomReference(r, states, 0.3, 2)
		sequences := h.sequences(r, append(equal(20, 37), 30, 1, 33_000)...)
		m, d := build(t, h.arguments(t), sequences)
		path, total, want := make([]int64, d.Rows()), 0.0, 0.0
		for _, chunk := range d.Cut(true, true) {
			total += must(m.(estimator.Decoder).Decode(t.Context(), chunk, &estimator.Decoding{Path: path}))
		}
		for sequence, rows := range sequences {
			best, found := h.bestAndFound(rows, path)
			near(t, "the log-probability of the path found", found, best, 1e-11)
			want += float64(1+sequence%3) * best
			path = path[len(rows):]
		}
		near(t, "the best paths' log-probability", total, want, 1e-10)
	}
}

// bestAndFound gives the log-probabilities of a sequence's best path and of another.
func (h *reference) bestAndFound(rows []row, path []int64) (best, found float64) {
	delta, from := slices.Clone(h.logMoves(-1, rows[0])), -1
	for at, row := range rows {
		if at > 0 {
			next := slices.Repeat([]float64{math.Inf(-1)}, len(delta))
			for i, before := range delta {
				for j, move := range h.logMoves(i, row) {
					next[j] = max(next[j], before+move)
				}
			}
			delta = next
		}
		for j := range delta {
			delta[j] += h.logB(j, row)
		}
		found += h.logMoves(from, row)[path[at]] + h.logB(int(path[at]), row)
		from = int(path[at])
	}
	return slices.Max(delta), found
}

func TestAnImpossibleRowLeavesEarlierRowsAndOtherSequencesAlone(t *testing.T) {
	given := object{"initial": []float64{1, 0}, "transitions": [][]float64{{0.5, 0.5}, {0, 1}}, "emissions": [][]float64{{1, 0}, {0, 1}}}
	m, d := build(t, object{"states": 2, "alphabet": 2, "initialization": given}, [][]row{{{x: 0}, {x: 1}, {x: 0}, {x: 1}}, {{x: 0}, {x: 0}}})
	got, half, never, none := infer(t, m, d), math.Log(0.5), math.Inf(-1), math.NaN()
	allNear(t, "the log-likelihood of sequence", got.logLikelihoods, []float64{never, half}, 1e-15)
	allNear(t, "the score of row", got.scores, []float64{0, half, never, never, 0, half}, 1e-15)
	allNear(t, "α of row", got.filtered[1], []float64{0, 1, none, none, 0, 0}, 1e-15)
	allNear(t, "γ of row", got.smoothed[1], []float64{none, none, none, none, 0, 0}, 1e-15)
}

func TestDrawnPathsHaveTheirChancesGivenThatTheyEndInAFinalState(t *testing.T) {
	eachSeed(t, 12, func(t *testing.T, r *rand.Rand) {
		const draws = 2000
		h := anyReference(r, 3, 1)
		rows := []row{{math.NaN(), 1}, {math.NaN(), -1}, {math.NaN(), 0.5}, {math.NaN(), 2}}
		m, _ := build(t, h.arguments(t), [][]row{rows})
		want, shares := h.infer([][]row{rows}), columns(3, len(rows))
		given, states := func(i int) []float64 { return []float64{rows[i].z} }, make([]int64, len(rows))
		for range draws {
			err := estimator.DrawGiven(m, 0, r, given, make([]float64, len(rows)), states)
			if impossible := math.IsInf(want.logLikelihoods[0], -1); impossible != (err != nil) {
				t.Fatalf("the error is %v for a log-likelihood of %v", err, want.logLikelihoods[0])
			} else if impossible {
				return
			}
			for i, state := range states {
				shares[state][i] += 1.0 / draws
			}
		}
		for state := range shares {
			allNear(t, "the share of row", shares[state], want.smoothed[state], 0.045)
		}
	})
}
