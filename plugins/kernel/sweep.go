package kernel

import "math"

// These are the recursions of a hidden Markov model, along a tile whose columns are steps of [Lanes] each and whose
// rows are states. A message is one step wider than the tile: it starts with the step before.

const (
	// fewStates fit in registers. With more, a step is long enough to be worth a call for each of its parts.
	fewStates = 8
	// MostPacked is the most states that [Viterbi] takes.
	MostPacked = 12
)

// Forward takes α through the steps of b. Each is [Advance] of b and the product of a and the α before.
func Forward(alpha, b, a Matrix, band Band, inverse []float64, least float64) {
	n, cols := b.Rows, b.Cols
	require(b.isTile() && alpha.holds(n, cols+Lanes) && a.holds(n, n) && len(inverse) >= cols)
	a.Rows = n
	if n <= fewStates {
		forward(&alpha, &b, &a, inverse, least)
	} else {
		forwardInParts(&alpha, &b, &a, band, inverse, least)
	}
}

func forwardInParts(alpha, b, a *Matrix, band Band, inverse []float64, least float64) {
	for col := 0; col < b.Cols; col += Lanes {
		now := alpha.step(b.Rows, col+Lanes)
		bandedProduct(now, a, band, alpha.step(b.Rows, col))
		advance(now, now, b.step(b.Rows, col), inverse[col:], least)
	}
}

func forwardGo(alpha, b, a *Matrix, inverse []float64, least float64) {
	forwardInParts(alpha, b, a, nil, inverse, least)
}

// Backward takes β from the last step of b to the one before its first. Each β is the product of a and [Weigh] of b,
// the β after, and inverse. scratch holds one step.
func Backward(beta, b, a Matrix, band Band, inverse []float64, least float64, scratch Matrix) {
	n, cols := b.Rows, b.Cols
	require(b.isTile() && beta.holds(n, cols+Lanes) && a.holds(n, n) && len(inverse) >= cols && scratch.holds(n, Lanes))
	a.Rows = n
	if n <= fewStates {
		backward(&beta, &b, &a, inverse, least)
	} else {
		backwardInParts(&beta, &b, &a, band, inverse, least, scratch.step(n, 0))
	}
}

func backwardInParts(beta, b, a *Matrix, band Band, inverse []float64, least float64, w *Matrix) {
	for col := b.Cols - Lanes; col >= 0; col -= Lanes {
		weigh(w, b.step(b.Rows, col), beta.step(b.Rows, col+Lanes), inverse[col:], least)
		bandedProduct(beta.step(b.Rows, col), a, band, w)
	}
}

func backwardGo(beta, b, a *Matrix, inverse []float64, least float64) {
	var w [fewStates * Lanes]float64
	backwardInParts(beta, b, a, nil, inverse, least, &Matrix{w[:], b.Rows, Lanes, Lanes})
}

// Posteriors joins the messages of the same steps. With v = beta[i][t]·by[t], it sets b[i][t] to v·b[i][t]·inverse[t]
// and beta[i][t] to v·alpha[i][t]. The latter is 0 if it is under negligible, or if [Forward] rounded that α up to least.
func Posteriors(beta, b, alpha Matrix, inverse, by []float64, least, negligible float64) {
	require(b.isTile() && beta.holds(b.Rows, b.Cols) && alpha.holds(b.Rows, b.Cols) && min(len(inverse), len(by)) >= b.Cols)
	posteriors(&beta, &b, &alpha, inverse, by, least, negligible)
}

func posteriorsGo(beta, b, alpha *Matrix, inverse, by []float64, least, negligible float64) {
	for i := range b.Rows {
		w, later, earlier := b.Row(i), beta.Row(i), alpha.Row(i)
		for t := range w {
			v, gamma := later[t]*by[t], earlier[t]
			if !(inverse[t]*least < gamma) {
				gamma = 0
			}
			gamma *= v
			if gamma < negligible {
				gamma = 0
			}
			later[t] = gamma
			w[t] = v * w[t] * inverse[t]
		}
	}
}

// Viterbi takes δ through the steps of logB: each δ[j] is logB[j] + max_i (the δ[i] before + logs[j·states + i]).
// pointers[t] is the sum over j of 16ʲ times the first such i.
func Viterbi(delta, logB Matrix, logs, pointers []float64) {
	n, cols := logB.Rows, logB.Cols
	require(logB.isTile() && n <= MostPacked && delta.holds(n, cols+Lanes) && len(logs) >= n*n && len(pointers) >= cols)
	viterbi(&delta, &logB, logs, pointers)
}

func viterbiGo(delta, logB *Matrix, logs, pointers []float64) {
	var best, from [Lanes]float64
	n := logB.Rows
	clear(pointers[:logB.Cols])
	for col := 0; col < logB.Cols; col += Lanes {
		for j := range n {
			maxPlusGo(best[:], from[:], delta.step(n, col), logs[j*n:], 0)
			for lane := range Lanes {
				delta.Set(j, col+Lanes+lane, best[lane]+logB.At(j, col+lane))
				pointers[col+lane] = math.FMA(from[lane], float64(int64(1)<<(4*j)), pointers[col+lane])
			}
		}
	}
}

// Indicate sets dst[i][t] to 1 where x[t] = i, and to 0 elsewhere.
func Indicate(dst Matrix, x []float64) {
	require(dst.isTile() && len(x) >= dst.Cols)
	indicate(&dst, x)
}

func indicateGo(dst *Matrix, x []float64) {
	for i := range dst.Rows {
		row := dst.Row(i)
		clear(row)
		for t, v := range x[:len(row)] {
			if v == float64(i) {
				row[t] = 1
			}
		}
	}
}

func (m *Matrix) step(rows, col int) *Matrix { return &Matrix{m.Data[col:], rows, Lanes, m.Stride} }
