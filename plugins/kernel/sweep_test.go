package kernel

import (
	"math"
	"slices"
)

func init() {
	checks["Forward and Backward"] = checkSweeps
	checks["Posteriors"] = checkPosteriors
	checks["Viterbi"] = checkViterbi
	checks["Indicate"] = func(d draw) (got, want []float64) {
		x, dst := table(1, d.cols, func(int, int) float64 { return float64(d.IntN(d.rows + 1)) }), d.normal(d.rows, d.cols)
		x[0] = math.NaN()
		Indicate(dst, x)
		return flat(dst), table(d.rows, d.cols, func(i, t int) float64 { return map[bool]float64{true: 1}[x[t] == float64(i)] })
	}
}

func checkSweeps(d draw) (got, want []float64) {
	a, b, start := NewMatrix(d.rows, d.rows), d.positive(d.rows, d.cols), d.positive(d.rows, Lanes)
	Advance(start, start, start, make([]float64, Lanes), 0)
	copy(a.Data, table(d.rows, d.rows, func(int, int) float64 { return d.Float64() }))
	sweep := func(together bool) []float64 {
		alpha, beta, w := NewMatrix(d.rows, d.cols+Lanes), NewMatrix(d.rows, d.cols+Lanes), NewMatrix(d.rows, Lanes)
		alpha.Narrow(Lanes).CopyFrom(start)
		beta.Fill(1)
		inverse := make([]float64, d.cols)
		if together {
			s := Sweep{B: b, Alpha: alpha, Beta: beta, Inverse: inverse}
			s.Forward(&a, nil, 0, 1e-3)
			s.Backward(&a, nil, 0, d.cols/Lanes, 1e-3, &w)
		}
		for col := 0; !together && col < d.cols; col += Lanes {
			Product(w, a, nil, alpha.ColRange(col, Lanes))
			Advance(alpha.ColRange(col+Lanes, Lanes), w, b.ColRange(col, Lanes), inverse[col:], 1e-3)
		}
		for col := d.cols - Lanes; !together && col >= 0; col -= Lanes {
			Weigh(w, b.ColRange(col, Lanes), beta.ColRange(col+Lanes, Lanes), inverse[col:], 1e-3)
			Product(beta.ColRange(col, Lanes), a, nil, w)
		}
		return slices.Concat(flat(alpha), flat(beta), inverse)
	}
	return sweep(true), sweep(false)
}

func checkPosteriors(d draw) (got, want []float64) {
	b, lines := d.positive(d.rows, d.cols), d.positive(2, d.cols)
	s := Sweep{B: b, Alpha: d.positive(d.rows, d.cols+Lanes), Beta: d.positive(d.rows, d.cols+Lanes), Inverse: lines.Row(0)}
	alpha, beta := s.Alpha.ColRange(Lanes, d.cols), s.Beta.ColRange(Lanes, d.cols)
	inverse, by := lines.Row(0), lines.Row(1)
	alpha.Set(0, 0, 1e-3*inverse[0])
	gamma := table(d.rows, d.cols, func(i, t int) float64 {
		if v := alpha.At(i, t) * beta.At(i, t) * by[t]; v >= 1e-5 && alpha.At(i, t) > 1e-3*inverse[t] {
			return v
		}
		return 0
	})
	w := table(d.rows, d.cols, func(i, t int) float64 { return b.At(i, t) * beta.At(i, t) * inverse[t] * by[t] })
	s.Posteriors(by, 1e-3, 1e-5)
	return append(flat(beta), flat(b)...), append(gamma, w...)
}

func checkViterbi(d draw) (got, want []float64) {
	n := min(d.rows, MostPacked)
	delta, logB, pointers := d.normal(n, d.cols+Lanes), d.normal(n, d.cols), make([]float64, d.cols)
	logs := table(n, n, func(int, int) float64 { return math.Log(float64(d.IntN(3))) })
	Viterbi(delta, logB, logs, pointers)
	for t, packed := range pointers {
		for j := range n {
			sums := table(1, n, func(_, i int) float64 { return delta.At(i, t) + logs[j*n+i] })
			best := slices.Max(sums)
			got = append(got, delta.At(j, t+Lanes), float64(int64(packed)>>(4*j)&15))
			want = append(want, best+logB.At(j, t), float64(slices.Index(sums, best)))
		}
	}
	return got, want
}
