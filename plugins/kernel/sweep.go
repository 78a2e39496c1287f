package kernel

import "math"

const (
	// fewStates fit in registers. With more, a step is long enough to be worth a call for each of its parts.
	fewStates = 8
	// MostPacked is the most states that [Viterbi] takes.
	MostPacked = 12
)

// A Sweep is a hidden Markov model's recursions along a tile whose columns are steps of [Lanes] each, and whose rows
// are states.
type Sweep struct {
	B           Matrix
	Alpha, Beta Matrix // They are one step wider, and start with the step before.
	Inverse     []float64
}

func (s *Sweep) isWhole() bool {
	n, cols := s.B.Rows, s.B.Cols
	return s.B.isTile() && s.Alpha.Rows == n && s.Beta.Rows == n &&
		s.Alpha.holds(n, cols+Lanes) && s.Beta.holds(n, cols+Lanes) && len(s.Inverse) >= cols
}

// Forward takes α through the steps from first on. Each is [Advance] of b and the product of a and the α before.
func (s *Sweep) Forward(a *Matrix, band Band, first int, least float64) {
	n, col := s.B.Rows, first*Lanes
	require(s.isWhole() && a.Rows == n && a.holds(n, n) && col < s.B.Cols)
	alpha, b := s.Alpha.columns(col, s.B.Cols-col), s.B.columns(col, s.B.Cols-col)
	if n <= fewStates {
		forward(alpha, b, a, s.Inverse[col:], least)
	} else {
		forwardInParts(alpha, b, a, band, s.Inverse[col:], least)
	}
}

func forwardInParts(alpha, b, a *Matrix, band Band, inverse []float64, least float64) {
	for col := 0; col < b.Cols; col += Lanes {
		now := alpha.columns(col+Lanes, Lanes)
		bandedProduct(now, a, band, alpha.columns(col, Lanes))
		advance(now, now, b.columns(col, Lanes), inverse[col:], least)
	}
}

func forwardGo(alpha, b, a *Matrix, inverse []float64, least float64) {
	forwardInParts(alpha, b, a, nil, inverse, least)
}

// Backward takes β from the step before end to the one before first. Each β is the product of a and [Weigh] of b, the
// β after, and the inverse. scratch holds one step.
func (s *Sweep) Backward(a *Matrix, band Band, first, end int, least float64, scratch *Matrix) {
	n, col, cols := s.B.Rows, first*Lanes, (end-first)*Lanes
	require(s.isWhole() && a.Rows == n && a.holds(n, n) && cols > 0 && col+cols <= s.B.Cols)
	require(scratch.Rows == n && scratch.holds(n, Lanes))
	beta, b := s.Beta.columns(col, cols), s.B.columns(col, cols)
	if n <= fewStates {
		backward(beta, b, a, s.Inverse[col:], least)
	} else {
		backwardInParts(beta, b, a, band, s.Inverse[col:], least, scratch.columns(0, Lanes))
	}
}

func backwardInParts(beta, b, a *Matrix, band Band, inverse []float64, least float64, w *Matrix) {
	for col := b.Cols - Lanes; col >= 0; col -= Lanes {
		weigh(w, b.columns(col, Lanes), beta.columns(col+Lanes, Lanes), inverse[col:], least)
		bandedProduct(beta.columns(col, Lanes), a, band, w)
	}
}

func backwardGo(beta, b, a *Matrix, inverse []float64, least float64) {
	var w [fewStates * Lanes]float64
	backwardInParts(beta, b, a, nil, inverse, least, &Matrix{w[:], b.Rows, Lanes, Lanes})
}

// Posteriors joins the messages of each step. With v = β·by[t], it sets b to v·b·inverse, and β to v·α. The latter is
// 0 if it is under negligible, or if Forward rounded that α up to least.
func (s *Sweep) Posteriors(by []float64, least, negligible float64) {
	require(s.isWhole() && len(by) >= s.B.Cols)
	posteriors(s.Beta.columns(Lanes, s.B.Cols), &s.B, s.Alpha.columns(Lanes, s.B.Cols), s.Inverse, by, least, negligible)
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

// Viterbi takes δ, which is laid out as a sweep's α, through the steps of logB: each δ[j] is
// logB[j] + max_i (the δ[i] before + logs[j·states + i]). pointers[t] is the sum over j of 16ʲ times the first such i.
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
			maxPlusGo(best[:], from[:], delta.columns(col, Lanes), logs[j*n:], 0)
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

// columns is ColRange for a kernel, which takes pointers.
func (m *Matrix) columns(first, count int) *Matrix {
	return &Matrix{m.Data[first:], m.Rows, count, m.Stride}
}
