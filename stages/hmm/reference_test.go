package hmm_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/baum-pipelines/baum/plugins/data"
	"github.com/baum-pipelines/baum/plugins/model"
)

// A reference is an HMM with one Gaussian feature and one covariate, in plain formulas.
type reference struct {
	initial     []float64
	transitions [][]float64
	means       []float64
	final       []int // nil for any

	// With slopes, the probabilities above are those at a covariate of 0.
	initialSlopes    []float64
	transitionSlopes [][]float64
}

// A row is a feature, which may be missing, and a covariate.
type row struct{ x, z float64 }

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

// stick makes the chain leave a state only so often.
func (h *reference) stick(leaving float64) {
	for i, row := range h.transitions {
		floats.Scale(leaving, row)
		row[i] += 1 - leaving
	}
}

// goOnward makes the chain left to right.
func (h *reference) goOnward() {
	for i, row := range h.transitions {
		clear(row)
		row[min(i+1, len(row)-1)], h.initial[i] = 1, float64(1-min(i, 1))
	}
}

// follow gives a chain with no zeros slopes on the covariate: for π, for A or for both.
func (h *reference) follow(r *rand.Rand) {
	slopes := func(base int) []float64 {
		all := make([]float64, len(h.means))
		for j := range all {
			all[j] = r.NormFloat64()
		}
		all[base] = 0
		return all
	}
	which := r.IntN(3)
	if which != 0 {
		h.initialSlopes = slopes(0)
	}
	for i := 0; which != 1 && i < len(h.means); i++ {
		h.transitionSlopes = append(h.transitionSlopes, slopes(i))
	}
}

func logOdds(p []float64, base int) (odds []float64) {
	for _, v := range p {
		odds = append(odds, math.Log(v/p[base]))
	}
	return odds
}

func (h *reference) arguments(t testing.TB) object {
	var emissions []any
	for _, mean := range h.means {
		emissions = append(emissions, object{"mean": []float64{mean}, "covariance": []float64{1}})
	}
	given := object{"initial": h.initial, "transitions": h.transitions, "emissions": emissions}
	arguments := object{"states": len(h.means), "smoothing": 0, "emission": define(t, "gaussian", object{"covariance": "diagonal"}), "initialization": given}
	if h.final != nil {
		arguments["final"] = h.final
	}
	if h.initialSlopes != nil {
		arguments["initial_on"], given["initial"] = []string{"z"}, object{"intercept": logOdds(h.initial, 0), "z": h.initialSlopes}
	}
	if h.transitionSlopes != nil {
		var intercepts [][]float64
		for i, row := range h.transitions {
			intercepts = append(intercepts, logOdds(row, i))
		}
		arguments["transitions_on"], given["transitions"] = []string{"z"}, object{"intercept": intercepts, "z": h.transitionSlopes}
	}
	return arguments
}

// sequences ignore the transitions, so they often fit only states that the chain cannot be in.
func (h *reference) sequences(r *rand.Rand, lengths ...int) [][]row {
	all := make([][]row, len(lengths))
	for i, length := range lengths {
		for range length {
			next := row{h.means[r.IntN(len(h.means))] + r.NormFloat64(), r.NormFloat64()}
			if r.IntN(20) == 0 {
				next.x = math.NaN()
			}
			all[i] = append(all[i], next)
		}
	}
	return all
}

// build returns the model that some arguments give, and sequences as it reads them. Sequence i weighs 1 + i%3.
func build(t *testing.T, arguments object, sequences [][]row) (model.Model, *model.Data) {
	t.Helper()
	set, weights := data.Set{Features: data.NumberFeatures("x"), Covariates: data.Named("z"), Starts: []int32{0}, Gaps: true}, []float64{}
	for i, rows := range sequences {
		for _, row := range rows {
			set.Values, set.CovariateValues = append(set.Values, row.x), append(set.CovariateValues, row.z)
			weights = append(weights, float64(1+i%3))
		}
		set.Starts = append(set.Starts, int32(len(set.Values)))
	}
	origin := data.NewOrigin(len(weights))
	origin.Weights = weights
	on := model.On{Model: define(t, "hmm", arguments), Data: origin.Adopt(set)}
	trained, d, err := on.Prepare(t.Context(), registry)
	check(t, err)
	return must(trained.Model()), d
}

func (h *reference) logB(state int, r row) float64 {
	if math.IsNaN(r.x) {
		return 0
	}
	return -(r.x-h.means[state])*(r.x-h.means[state])/2 - math.Log(2*math.Pi)/2
}

// logMoves gives the logs of the moves into a row from a state, or of π for the state -1.
func (h *reference) logMoves(from int, into row) []float64 {
	p, slopes := h.initial, h.initialSlopes
	if from >= 0 {
		p, slopes = h.transitions[from], nil
		if h.transitionSlopes != nil {
			slopes = h.transitionSlopes[from]
		}
	}
	logs := make([]float64, len(p))
	for j := range logs {
		logs[j] = math.Log(p[j])
	}
	if slopes != nil {
		floats.AddScaled(logs, into.z, slopes)
		floats.AddConst(-floats.LogSumExp(logs), logs)
	}
	return logs
}

func (h *reference) logEnding(state int) float64 {
	if h.final == nil || slices.Contains(h.final, state) {
		return 0
	}
	return math.Inf(-1)
}

// enumerate visits every path with its log-probability, wherever it ends.
func (h *reference) enumerate(rows []row, visit func(path []int, log float64)) {
	var extend func(path []int, from int, log float64)
	extend = func(path []int, from int, log float64) {
		if len(path) == len(rows) {
			visit(path, log)
			return
		}
		next := rows[len(path)]
		for state, logMove := range h.logMoves(from, next) {
			extend(append(path, state), state, log+logMove+h.logB(state, next))
		}
	}
	extend(nil, -1, 0)
}

// An inference is what the passes find in some sequences, by row unless it says otherwise.
type inference struct {
	logLikelihoods     []float64 // by sequence
	scores             []float64
	smoothed, filtered [][]float64 // by state
	firsts, moves      []float64   // Σγ of first rows and Σξ, weighted
	path               []int64
	best               float64
}

func newInference(states, rows int) *inference {
	return &inference{
		scores: make([]float64, rows), smoothed: columns(states, rows), filtered: columns(states, rows),
		firsts: make([]float64, states), moves: make([]float64, states*states), path: make([]int64, rows),
	}
}

// infer is forward-backward and Viterbi's algorithm in log space, as in a textbook.
func (h *reference) infer(sequences [][]row) *inference {
	n, first := len(h.means), 0
	found, terms := newInference(n, len(slices.Concat(sequences...))), make([]float64, n)
	for sequence, rows := range sequences {
		weight, last := float64(1+sequence%3), len(rows)-1
		alpha, beta, delta := columns(len(rows), n), columns(len(rows), n), columns(len(rows), n)
		logA, sources, before := make([][][]float64, len(rows)), make([][]int, len(rows)), 0.0
		for t, row := range rows {
			if t > 1 && h.transitionSlopes == nil {
				logA[t] = logA[1]
			}
			for i := len(logA[t]); i < n; i++ {
				logA[t] = append(logA[t], h.logMoves(i, row))
			}
			for j := range n {
				if t == 0 {
					alpha[0][j] = h.logMoves(-1, row)[j] + h.logB(j, row)
					delta[0][j] = alpha[0][j]
					continue
				}
				for i := range terms {
					terms[i] = alpha[t-1][i] + logA[t][i][j]
				}
				alpha[t][j] = floats.LogSumExp(terms) + h.logB(j, row)
				for i := range terms {
					terms[i] = delta[t-1][i] + logA[t][i][j]
				}
				delta[t][j], sources[t] = floats.Max(terms)+h.logB(j, row), append(sources[t], floats.MaxIdx(terms))
			}
			soFar := floats.LogSumExp(alpha[t])
			found.scores[first+t], before = soFar-before, soFar
			for j := range n {
				found.filtered[j][first+t] = math.Exp(alpha[t][j] - soFar)
			}
		}
		for j := range n {
			beta[last][j] = h.logEnding(j)
			terms[j] = alpha[last][j] + beta[last][j]
			delta[last][j] += beta[last][j]
		}
		total, state := floats.LogSumExp(terms), floats.MaxIdx(delta[last])
		found.logLikelihoods = append(found.logLikelihoods, total)
		found.scores[first+last] += total - before
		found.best += weight * delta[last][state]
		possible := total > math.Inf(-1)
		for t := last; t >= 0; t-- {
			for i := range n {
				for j := 0; t < last && possible && j < n; j++ {
					terms[j] = logA[t+1][i][j] + h.logB(j, rows[t+1]) + beta[t+1][j]
					found.moves[i*n+j] += weight * math.Exp(alpha[t][i]+terms[j]-total)
				}
				if t < last {
					beta[t][i] = floats.LogSumExp(terms)
				}
				found.smoothed[i][first+t] = math.NaN()
				if possible {
					found.smoothed[i][first+t] = math.Exp(alpha[t][i] + beta[t][i] - total)
				}
				if t == 0 && possible {
					found.firsts[i] += weight * found.smoothed[i][first]
				}
			}
			found.path[first+t] = data.Null
			if possible {
				found.path[first+t] = int64(state)
			}
			if t > 0 {
				state = sources[t][state]
			}
		}
		first += len(rows)
	}
	return found
}
