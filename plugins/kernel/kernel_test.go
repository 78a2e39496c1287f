package kernel

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats/scalar"
	"gonum.org/v1/gonum/mat"
)

// A draw makes one call's operands; the same seed makes the same ones.
type draw struct {
	*rand.Rand
	rows, inner, cols int
}

func newDraw(seed uint64) draw {
	r := rand.New(rand.NewPCG(seed, 0))
	return draw{r, 1 + r.IntN(15), 1 + r.IntN(15), Lanes * (1 + r.IntN(TileWidth/Lanes))}
}

func (d draw) normal(rows, cols int) Matrix {
	m := NewMatrix(rows, cols)
	for i := range m.Data {
		m.Data[i] = d.NormFloat64()
	}
	return m
}

func (d draw) positive(rows, cols int) Matrix {
	m := d.normal(rows, cols)
	for i, v := range m.Data {
		m.Data[i] = math.Exp(20 * v)
	}
	return m
}

func (d draw) offsets(size int) []int {
	offsets := make([]int, d.cols)
	for t := range offsets {
		offsets[t] = d.IntN(size/d.rows) * d.rows
	}
	return offsets
}

func table(rows, cols int, at func(i, j int) float64) (all []float64) {
	for i := range rows {
		for j := range cols {
			all = append(all, at(i, j))
		}
	}
	return all
}

func flat(m Matrix) []float64 { return table(m.Rows, m.Cols, m.At) }

func gonum(m Matrix) *mat.Dense { return mat.NewDense(m.Rows, m.Cols, flat(m)) }

// termsOf reads each row as scales and shifts in turn.
func termsOf(m Matrix, features int) Terms {
	terms := NewTerms(m.Rows, features)
	for k := range m.Rows {
		for d := range features {
			terms.Set(k, d, m.At(k, 2*d), m.At(k, 2*d+1))
		}
	}
	return terms
}

// Each check returns a kernel's result, and the same by plain formulas or by gonum.
var checks = map[string]func(d draw) (got, want []float64){
	"Gather": func(d draw) (got, want []float64) {
		source, offsets, dst := d.normal(1, 40).Data, d.offsets(40), d.normal(d.rows, d.cols)
		Gather(dst, source, offsets)
		return flat(dst), table(d.rows, d.cols, func(i, t int) float64 { return source[offsets[t]+i] })
	},
	"Scatter": func(d draw) (got, want []float64) {
		got, offsets, src := d.normal(1, 40).Data, d.offsets(40), d.normal(d.rows, d.cols)
		want = slices.Clone(got)
		for t, offset := range offsets {
			for i := range d.rows {
				want[offset+i] += src.At(i, t)
			}
		}
		Scatter(got, offsets, src)
		return got, want
	},
	"Elementwise": func(d draw) (got, want []float64) {
		a, b, by, dst := d.normal(d.rows, d.cols), d.positive(d.rows, d.cols), d.normal(1, d.cols).Data, d.normal(d.rows, d.cols)
		Affine(dst, a, 3, by)
		Multiply(dst, dst, Repeat(by, d.rows))
		Divide(dst, dst, b)
		Weigh(dst, dst, a, by, 0.01)
		return flat(dst), table(d.rows, d.cols, func(i, t int) float64 {
			if v := (3*a.At(i, t) + by[i]) * by[t] / b.At(i, t) * a.At(i, t) * by[t]; v >= 0.01 {
				return v
			}
			return 0
		})
	},
	"Advance": func(d draw) (got, want []float64) {
		a, b, dst, inverse := d.positive(d.rows, d.cols), d.positive(d.rows, d.cols), d.normal(d.rows, d.cols), make([]float64, d.cols)
		Advance(dst, a, b, inverse, 1e-3)
		u := func(i, t int) float64 { return max(a.At(i, t)*b.At(i, t), 1e-3) }
		want = table(1, d.cols, func(_, t int) float64 {
			return 1 / Sum(table(d.rows, 1, func(i, _ int) float64 { return u(i, t) }))
		})
		return append(flat(dst), inverse...), append(table(d.rows, d.cols, func(i, t int) float64 { return u(i, t) * want[t] }), want...)
	},
	"Distances": func(d draw) (got, want []float64) {
		x, terms, bias, dst := d.normal(d.inner, d.cols), d.normal(d.rows, 2*d.inner), d.normal(1, d.rows).Data, d.normal(d.rows, d.cols)
		Distances(dst, x, termsOf(terms, d.inner), bias)
		return flat(dst), table(d.rows, d.cols, func(k, t int) float64 {
			return bias[k] - Sum(table(d.inner, 1, func(i, _ int) float64 {
				return math.Pow(x.At(i, t)*terms.At(k, 2*i)-terms.At(k, 2*i+1), 2)
			}))
		})
	},
	"Product": func(d draw) (got, want []float64) {
		a, x, dst := d.normal(d.rows, d.inner), d.normal(d.inner, d.cols), d.normal(d.rows, d.cols)
		Product(dst, a, nil, x)
		var p mat.Dense
		p.Mul(gonum(a), gonum(x))
		return flat(dst), table(d.rows, d.cols, p.At)
	},
	"Blend": func(d draw) (got, want []float64) {
		a, x, dst := d.normal(d.inner*d.rows, d.cols), d.normal(d.inner, d.cols), d.normal(d.rows, d.cols)
		Blend(dst, a, d.rows*a.Stride, x)
		return flat(dst), table(d.rows, d.cols, func(j, t int) float64 {
			return Sum(table(d.inner, 1, func(i, _ int) float64 { return a.At(i*d.rows+j, t) * x.At(i, t) }))
		})
	},
	"Mahalanobis": func(d draw) (got, want []float64) {
		lead := d.inner / 4
		a, x, offsets := d.normal(d.rows, lead+d.rows), d.normal(lead+d.rows, d.cols), d.normal(1, d.rows).Data
		got = d.normal(1, d.cols).Data
		Mahalanobis(got, a, x, offsets, -2)
		for i := range a.Rows {
			clear(a.Row(i)[lead+i+1:])
		}
		var p mat.Dense
		p.Mul(gonum(a), gonum(x))
		p.Apply(func(i, _ int, v float64) float64 { return v + offsets[i] }, &p)
		return got[:d.cols], table(1, d.cols, func(_, t int) float64 { return -2 - mat.Dot(p.ColView(t), p.ColView(t)) })
	},
	"Gram": func(d draw) (got, want []float64) {
		u, v, dst := d.normal(d.rows, d.cols), d.normal(d.inner, d.cols), d.normal(d.rows, d.inner)
		var p mat.Dense
		p.Mul(gonum(u), gonum(v).T())
		p.Add(&p, gonum(dst))
		Gram(dst, nil, u, v)
		return flat(dst), table(d.rows, d.inner, p.At)
	},
	"Moments": func(d draw) (got, want []float64) {
		n := d.inner
		weights, x, dst := d.normal(d.rows, d.cols), d.normal(n, d.cols), d.normal(d.rows, n*n)
		want = table(d.rows, n*n, func(k, at int) float64 {
			i, j := at/n, at%n
			if j > i {
				return dst.At(k, at)
			}
			return dst.At(k, at) + Sum(table(1, d.cols, func(_, t int) float64 { return weights.At(k, t) * x.At(i, t) * x.At(j, t) }))
		})
		Moments(dst, weights, x)
		return flat(dst), want
	},
	"MaxPlus": func(d draw) (got, want []float64) {
		x, gains, both := d.normal(d.rows, d.cols), d.normal(1, d.rows).Data, NewMatrix(2, d.cols)
		MaxPlus(both.Row(0), both.Row(1), x, gains, 3)
		return flat(both), table(2, d.cols, func(which, t int) float64 {
			sums := table(d.rows, 1, func(i, _ int) float64 { return x.At(i, t) + gains[i] })
			return []float64{slices.Max(sums), float64(3 + slices.Index(sums, slices.Max(sums)))}[which]
		})
	},
	"Softmax": func(d draw) (got, want []float64) {
		m, bias, peak, total := d.normal(d.rows, d.cols), d.normal(1, d.rows).Data, make([]float64, d.cols), make([]float64, d.cols)
		Affine(m, m, 200, bias)
		m.Set(0, 0, math.Inf(-1))
		before := gonum(m)
		Softmax(m, bias, peak, total, -600)
		return flat(m), table(d.rows, d.cols, func(i, t int) float64 {
			top := slices.Max(table(d.rows, 1, func(k, _ int) float64 { return before.At(k, t) + bias[k] }))
			if x := before.At(i, t) + bias[i] - top; x >= -600 {
				return math.Exp(x)
			}
			return 0
		})
	},
	"Exp": func(d draw) (got, want []float64) {
		x, got := table(1, d.cols, func(int, int) float64 { return 1000*d.Float64() - 500 }), make([]float64, d.cols)
		x[0], x[1] = 0, math.Inf(-1)
		Exp(got, x, -400)
		return got, table(1, d.cols, func(_, t int) float64 {
			if x[t] < -400 {
				return 0
			}
			return math.Exp(x[t])
		})
	},
	"Log": func(d draw) (got, want []float64) {
		x, got := d.positive(1, d.cols).Row(0), make([]float64, d.cols)
		x[0], x[1], x[2], x[3] = 0, 1, 1+1e-15, 1e-300
		Log(got, x)
		return got, table(1, d.cols, func(_, t int) float64 { return math.Log(x[t]) })
	},
}

func TestKernelsAgreeWithFormulasAndToTheBitWithEachOther(t *testing.T) {
	defer func(s set) { active = s }(active)
	t.Log("kernel sets:", Names())
	for name, check := range checks {
		absolute, relative := 1e-12, 1e-11
		if name == "Softmax" || name == "Log" || name == "Exp" {
			absolute, relative = 0, 1e-15
		}
		for seed := range uint64(150) {
			active = portable
			reference, want := check(newDraw(seed))
			for i := range want {
				if !scalar.EqualWithinAbsOrRel(reference[i], want[i], absolute, relative) {
					t.Fatalf("%s, seed %d: element %d is %v, want %v", name, seed, i, reference[i], want[i])
				}
			}
			for _, active = range sets {
				if got, _ := check(newDraw(seed)); !slices.EqualFunc(got, reference, sameBits) {
					t.Fatalf("%s, seed %d: %s differs from portable", name, seed, active.String())
				}
			}
		}
	}
}

func TestSizesThatDoNotFitNeverReachAssembly(t *testing.T) {
	for name, call := range map[string]func(){
		"part of a lane": func() { Multiply(NewMatrix(1, 8), NewTile(1), NewTile(1)) },
		"short operand":  func() { Multiply(NewTile(2), NewTile(1), NewTile(2)) },
		"offset":         func() { Gather(NewTile(2), make([]float64, 1), make([]int, TileWidth)) },
	} {
		t.Run(name, func(t *testing.T) {
			defer func() {
				if recover() == nil {
					t.Error("the call was let through")
				}
			}()
			call()
		})
	}
}

func BenchmarkKernels(b *testing.B) {
	defer func(s set) { active = s }(active)
	const n = 60
	d := newDraw(1)
	x, y, a, terms := d.normal(n, TileWidth), d.normal(n, TileWidth), d.normal(n, n), d.normal(n, 2*n)
	scratch, pairs := NewTile(2), termsOf(terms, n)
	for _, active = range sets {
		for _, k := range []struct {
			name  string
			flops float64
			call  func()
		}{
			{"Product", 2 * n, func() { Product(y, a, nil, x) }},
			{"Gram", 2 * n, func() { Gram(terms, nil, x, x) }},
			{"Mahalanobis", n + 3, func() { Mahalanobis(y.Data, a, x, terms.Data, 0) }},
			{"Distances", 4 * n, func() { Distances(y, x, pairs, a.Data) }},
			{"Softmax", 40, func() { Softmax(y, a.Data, scratch.Row(0), scratch.Row(1), -50) }},
		} {
			b.Run(active.String()+"/"+k.name, func(b *testing.B) {
				for b.Loop() {
					k.call()
				}
				b.ReportMetric(k.flops*n*TileWidth*float64(b.N)/float64(b.Elapsed()), "GFLOP/s")
			})
		}
	}
}
