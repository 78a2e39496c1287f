package stages_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/distuv"
)

// A reference is an HMM with one Gaussian feature, in plain formulas.
type reference struct {
	initial     []float64
	transitions [][]float64
	means       []float64
}

func distribution(r *rand.Rand, size int, zeros float64) []float64 {
	p := make([]float64, size)
	for i := range p {
		if r.Float64() >= zeros {
			p[i] = r.ExpFloat64()
		}
	}
	p[r.IntN(size)]++
	floats.Scale(1/floats.Sum(p), p)
	return p
}

func randomReference(r *rand.Rand, states int, zeros, spread float64) reference {
	h := reference{initial: distribution(r, states, zeros)}
	for range states {
		h.transitions, h.means = append(h.transitions, distribution(r, states, zeros)), append(h.means, spread*r.NormFloat64())
	}
	return h
}

func (h reference) define(t *testing.T) any {
	var emissions []any
	for _, mean := range h.means {
		emissions = append(emissions, object{"mean": []float64{mean}, "covariance": []float64{1}})
	}
	return define(t, "hmm", object{
		"states": len(h.means), "smoothing": 0, "emission": define(t, "gaussian", object{"covariance": "diagonal"}),
		"initialization": object{"initial": h.initial, "transitions": h.transitions, "emissions": emissions},
	})
}

// rows ignore the transitions, so they often fit only states that the chain cannot be in.
func (h reference) rows(r *rand.Rand, lengths ...int) table {
	tb := table{lengths: lengths}
	for _, length := range lengths {
		for range length {
			tb.rows = append(tb.rows, []float64{h.means[r.IntN(len(h.means))] + r.NormFloat64()})
		}
	}
	return tb
}

func (h reference) logB(state int, row []float64) float64 {
	return distuv.Normal{Mu: h.means[state], Sigma: 1}.LogProb(row[0])
}

// enumerate visits every path with its log-probability.
func (h reference) enumerate(rows [][]float64, visit func(path []int, log float64)) {
	var extend func(path []int, log float64)
	extend = func(path []int, log float64) {
		if len(path) == len(rows) {
			visit(path, log)
			return
		}
		next := h.initial
		if len(path) > 0 {
			next = h.transitions[path[len(path)-1]]
		}
		for state, p := range next {
			extend(append(path, state), log+math.Log(p)+h.logB(state, rows[len(path)]))
		}
	}
	extend(nil, 0)
}

func (h reference) total(rows [][]float64, through func(path []int) bool) float64 {
	logs := []float64{math.Inf(-1)}
	h.enumerate(rows, func(path []int, log float64) {
		if through == nil || through(path) {
			logs = append(logs, log)
		}
	})
	return floats.LogSumExp(logs)
}

func TestInferenceAgreesWithEnumeratingEveryPath(t *testing.T) {
	eachSeed(t, 60, func(t *testing.T, r *rand.Rand) {
		h := randomReference(r, 1+r.IntN(3), []float64{0, 0.5}[r.IntN(2)], []float64{1, 5, 60}[r.IntN(3)])
		tb := h.rows(r, 1+r.IntN(5), 1, 1+r.IntN(5))
		on := object{"model": h.define(t), "data": tb.set()}
		scores, best := run(t, "score", "", on), run(t, "decode", "viterbi", on)
		smoothed, filtered := run(t, "decode", "posterior", on), run(t, "decode", "filter", on)
		on["per"] = "row"
		byRow, first, bestTotal := run(t, "score", "", on), 0, 0.0
		for sequence, length := range tb.lengths {
			rows := tb.rows[first:][:length]
			whole, most, bestPath := h.total(rows, nil), math.Inf(-1), []int(nil)
			near(t, "the score", scores.column("log_likelihood").Numbers[sequence], whole, 1e-10)
			h.enumerate(rows, func(path []int, log float64) {
				if log > most {
					most, bestPath = log, slices.Clone(path)
				}
			})
			for i := range rows {
				near(t, "the best state", float64(best.column("state").Integers[first+i]), float64(bestPath[i]), 0)
				near(t, "a row's score", byRow.column("log_likelihood").Numbers[first+i], h.total(rows[:i+1], nil)-h.total(rows[:i], nil), 1e-9)
				for state := range h.means {
					here, name := func(path []int) bool { return path[i] == state }, fmt.Sprint("p_", state)
					near(t, "γ", smoothed.column(name).Numbers[first+i], math.Exp(h.total(rows, here)-whole), 1e-9)
					near(t, "α", filtered.column(name).Numbers[first+i], math.Exp(h.total(rows[:i+1], here)-h.total(rows[:i+1], nil)), 1e-9)
				}
			}
			first, bestTotal = first+length, bestTotal+most
		}
		near(t, "the best paths' probability", best.number("log_probability"), bestTotal, 1e-10)
	})
}

// smooth is forward-backward in log space. It adds ξ to moves, and returns γ and the log-likelihood.
func (h reference) smooth(rows [][]float64, moves [][]float64) (gamma [][]float64, total float64) {
	n, last := len(h.means), len(rows)-1
	over := func(term func(k int) float64) float64 {
		terms := make([]float64, n)
		for k := range terms {
			terms[k] = term(k)
		}
		return floats.LogSumExp(terms)
	}
	alpha, beta := make([][]float64, len(rows)), make([][]float64, len(rows))
	for t, row := range rows {
		alpha[t], beta[t] = make([]float64, n), make([]float64, n)
		for j := range n {
			alpha[t][j] = math.Log(h.initial[j])
			if t > 0 {
				alpha[t][j] = over(func(i int) float64 { return alpha[t-1][i] + math.Log(h.transitions[i][j]) })
			}
			alpha[t][j] += h.logB(j, row)
		}
	}
	total, gamma = floats.LogSumExp(alpha[last]), make([][]float64, len(rows))
	for t := last; t >= 0; t-- {
		for i := range n {
			onward := func(j int) float64 { return math.Log(h.transitions[i][j]) + h.logB(j, rows[t+1]) + beta[t+1][j] }
			for j := 0; t < last && j < n; j++ {
				beta[t][i] = over(onward)
				moves[i][j] += math.Exp(alpha[t][i] + onward(j) - total)
			}
			gamma[t] = append(gamma[t], math.Exp(alpha[t][i]+beta[t][i]-total))
		}
	}
	return gamma, total
}

func TestLongSequencesAgreeWithLogSpace(t *testing.T) {
	eachSeed(t, 36, func(t *testing.T, r *rand.Rand) {
		h := randomReference(r, []int{2, 3, 4, 7, 19}[r.IntN(5)], []float64{0, 0, 0.4}[r.IntN(3)], []float64{0.05, 2, 40}[r.IntN(3)])
		if r.IntN(2) == 0 { // A sticky chain forgets its start only slowly.
			for i, row := range h.transitions {
				floats.Scale(1e-4, row)
				row[i] += 1 - 1e-4
			}
		}
		lengths := [][]int{{2049 + r.IntN(3000)}, {300 + r.IntN(400), 3}, {2500, 40, 9, 9, 9, 9, 9, 9, 9, 2300}, {2100, 2200, 2300, 2400}}[r.IntN(4)]
		tb := h.rows(r, lengths...)
		on := object{"model": h.define(t), "data": tb.set()}
		smoothed, moves, first, total := run(t, "decode", "posterior", on), make([][]float64, len(h.means)), 0, 0.0
		for i := range moves {
			moves[i] = make([]float64, len(moves))
		}
		for _, length := range lengths {
			gamma, own := h.smooth(tb.rows[first:][:length], moves)
			for i, row := range gamma {
				for state, p := range row {
					near(t, fmt.Sprint("γ of row ", first+i), smoothed.column(fmt.Sprint("p_", state)).Numbers[first+i], p, 1e-5)
				}
			}
			first, total = first+length, total+own
		}
		near(t, "the score", run(t, "score", "", on).number("log_likelihood"), total, 1e-11)
		on["em"] = object{"max_iterations": 1, "tolerance": 0}
		learnt := as[[][]float64](t, run(t, "train", "", on).results["parameters"].(object)["transitions"])
		for i, row := range moves {
			if sum := floats.Sum(row); sum > 1e-3 {
				floats.Scale(1/sum, row)
				allNear(t, "a row of A", learnt[i], row, 1e-5)
			}
		}
	})
}
