package kernel

import (
	"math"

	"github.com/baum-pipelines/baum/plugins/kernel/internal/series"
)

// The portable kernels define the bits that the assembly must give. They call math.FMA where it fuses, and convert
// a product to float64 where the compiler must not.

// larger is the processor's maximum, which gives b when either is NaN.
func larger(a, b float64) float64 {
	if a > b {
		return a
	}
	return b
}

func gatherGo(dst *Matrix, table []float64, offsets []int) {
	for i := range dst.Rows {
		row, column := dst.Row(i), table[i:]
		for t, offset := range offsets[:len(row)] {
			row[t] = column[offset]
		}
	}
}

func scatterGo(table []float64, offsets []int, src *Matrix) {
	for i := range src.Rows {
		row, column := src.Row(i), table[i:]
		for t, offset := range offsets[:len(row)] {
			column[offset] += row[t]
		}
	}
}

// Go has no word for a prefetch.
func prefetchGo([]float64, []int, int) {}

func affineGo(dst, x *Matrix, scale float64, offsets []float64) {
	for i, offset := range offsets[:dst.Rows] {
		out := dst.Row(i)
		for t, v := range x.Row(i)[:len(out)] {
			out[t] = math.FMA(v, scale, offset)
		}
	}
}

func multiplyGo(dst, a, b *Matrix) {
	for i := range dst.Rows {
		out := dst.Row(i)
		left, right := a.Row(i)[:len(out)], b.Row(i)[:len(out)]
		for t := range out {
			out[t] = left[t] * right[t]
		}
	}
}

func divideGo(dst, a, b *Matrix) {
	for i := range dst.Rows {
		out := dst.Row(i)
		left, right := a.Row(i)[:len(out)], b.Row(i)[:len(out)]
		for t := range out {
			out[t] = left[t] / larger(right[t], series.LeastDivisor)
		}
	}
}

func weighGo(dst, a, b *Matrix, by []float64, least float64) {
	for i := range dst.Rows {
		out := dst.Row(i)
		left, right, by := a.Row(i)[:len(out)], b.Row(i)[:len(out)], by[:len(out)]
		for t := range out {
			v := left[t] * right[t] * by[t]
			if v < least {
				v = 0
			}
			out[t] = v
		}
	}
}

func advanceGo(dst, a, b *Matrix, inverse []float64, least float64) {
	inverse = inverse[:dst.Cols]
	clear(inverse)
	for i := range dst.Rows {
		out, left, right := dst.Row(i)[:len(inverse)], a.Row(i)[:len(inverse)], b.Row(i)[:len(inverse)]
		for t := range inverse {
			out[t] = larger(float64(left[t]*right[t]), least)
			inverse[t] += out[t]
		}
	}
	for t, total := range inverse {
		inverse[t] = 1 / total
	}
	multiplyGo(dst, dst, new(Repeat(inverse, dst.Rows)))
}

func softmaxGo(m *Matrix, bias, peak, total []float64, cutoff float64) {
	peak, total = peak[:m.Cols], total[:m.Cols]
	for t := range peak {
		peak[t], total[t] = -math.MaxFloat64, 0
	}
	for i, b := range bias[:m.Rows] {
		for t, v := range m.Row(i)[:len(peak)] {
			peak[t] = larger(v+b, peak[t])
		}
	}
	for i, b := range bias[:m.Rows] {
		row := m.Row(i)[:len(peak)]
		for t, v := range row {
			row[t] = v + b - peak[t]
		}
		exponentialGo(row, row, cutoff)
		for t, v := range row {
			total[t] += v
		}
	}
}

func exponentialGo(dst, src []float64, cutoff float64) {
	c := &series.Exp
	for t, x := range src[:len(dst)] {
		if x < cutoff {
			dst[t] = 0
			continue
		}
		// exp x = 2ⁿ exp r, where r = x − n log 2.
		x = larger(x, cutoff)
		rounded := math.FMA(x, math.Log2E, series.Rounder)
		n := rounded - series.Rounder
		r := math.FMA(n, -series.Ln2Low, math.FMA(n, -series.Ln2High, x))
		p := math.FMA(math.FMA(math.FMA(math.FMA(c[0], r, c[1]), r, c[2]), r, c[3]), r, c[4])
		p = math.FMA(math.FMA(math.FMA(math.FMA(p, r, c[5]), r, c[6]), r, c[7]), r, c[8])
		p = math.FMA(math.FMA(math.FMA(math.FMA(p, r, c[9]), r, c[10]), r, c[11]), r, c[12])
		dst[t] = p * math.Float64frombits(math.Float64bits(rounded)<<52)
	}
}

func logGo(dst, src []float64) {
	for t, x := range src[:len(dst)] {
		// log x = e log 2 + log m, where x = m·2ᵉ and √½ ≤ m < √2.
		bits := math.Float64bits(x) + (series.OneBits - series.RootHalfBits)
		e := math.Float64frombits(bits>>52|series.IntegerBits) - series.ExponentOrigin
		m := math.Float64frombits(bits&series.MantissaMask + series.RootHalfBits)
		s := (m - 1) / (m + 1)
		square, p := s*s, series.Log[0]
		for _, c := range series.Log[1:] {
			p = math.FMA(p, square, c)
		}
		dst[t] = math.FMA(e, math.Ln2, p*s)
		if x == 0 {
			dst[t] = math.Inf(-1)
		}
	}
}

// group is the number of columns that the portable kernels keep in registers.
const group = 8

func distancesGo(dst, x, terms *Matrix, bias []float64) {
	for k := range dst.Rows {
		pairs, values, stride := terms.Row(k)[:termSize*x.Rows], x.Data, x.Stride
		for t := 0; t < dst.Cols; t += group {
			b := bias[k]
			s0, s1, s2, s3, s4, s5, s6, s7 := b, b, b, b, b, b, b, b
			for d, at := termCopies, t; d < len(pairs); d, at = d+termSize, at+stride {
				scale, shift, v := pairs[d-1], -pairs[d], (*[group]float64)(values[at:])
				s0, s1 = lessSquare(s0, math.FMA(v[0], scale, shift)), lessSquare(s1, math.FMA(v[1], scale, shift))
				s2, s3 = lessSquare(s2, math.FMA(v[2], scale, shift)), lessSquare(s3, math.FMA(v[3], scale, shift))
				s4, s5 = lessSquare(s4, math.FMA(v[4], scale, shift)), lessSquare(s5, math.FMA(v[5], scale, shift))
				s6, s7 = lessSquare(s6, math.FMA(v[6], scale, shift)), lessSquare(s7, math.FMA(v[7], scale, shift))
			}
			*(*[group]float64)(dst.Row(k)[t:]) = [group]float64{s0, s1, s2, s3, s4, s5, s6, s7}
		}
	}
}

func lessSquare(sum, v float64) float64 { return math.FMA(-v, v, sum) }

// combine sets dst to start + Σ_j weights[j]·x[j], over the group of columns that x starts with.
func combine(dst *[group]float64, start float64, weights, x []float64, stride int) {
	s0, s1, s2, s3, s4, s5, s6, s7 := start, start, start, start, start, start, start, start
	for j, w := range weights {
		v := (*[group]float64)(x[j*stride:])
		s0, s1, s2, s3 = math.FMA(w, v[0], s0), math.FMA(w, v[1], s1), math.FMA(w, v[2], s2), math.FMA(w, v[3], s3)
		s4, s5, s6, s7 = math.FMA(w, v[4], s4), math.FMA(w, v[5], s5), math.FMA(w, v[6], s6), math.FMA(w, v[7], s7)
	}
	*dst = [group]float64{s0, s1, s2, s3, s4, s5, s6, s7}
}

func productGo(dst, a, x *Matrix) {
	for t := 0; t < dst.Cols; t += group {
		for i := range a.Rows {
			combine((*[group]float64)(dst.Row(i)[t:]), 0, a.Row(i), x.Data[t:], x.Stride)
		}
	}
}

func blendGo(dst, a, x *Matrix, gap int) {
	for j := range dst.Rows {
		out := dst.Row(j)
		clear(out)
		for i := range x.Rows {
			weights, values := a.Data[j*a.Stride+i*gap:][:len(out)], x.Row(i)[:len(out)]
			for t := range out {
				out[t] = math.FMA(weights[t], values[t], out[t])
			}
		}
	}
}

func mahalanobisGo(dst []float64, a, x *Matrix, offsets []float64, bias float64, lead int) {
	var z [group]float64
	for t := 0; t < x.Cols; t += group {
		out := (*[group]float64)(dst[t:])
		*out = [group]float64{bias, bias, bias, bias, bias, bias, bias, bias}
		for i := range a.Rows {
			combine(&z, offsets[i], a.Row(i)[:lead+i+1], x.Data[t:], x.Stride)
			for lane := range z {
				out[lane] = lessSquare(out[lane], z[lane])
			}
		}
	}
}

func gramGo(dst, u, v *Matrix) {
	for j := range v.Rows {
		for i := range u.Rows {
			var s0, s1, s2, s3, s4, s5, s6, s7 float64
			for left, right := u.Row(i), v.Row(j); len(left) >= group && len(right) >= group; left, right = left[group:], right[group:] {
				s0, s1 = math.FMA(left[0], right[0], s0), math.FMA(left[1], right[1], s1)
				s2, s3 = math.FMA(left[2], right[2], s2), math.FMA(left[3], right[3], s3)
				s4, s5 = math.FMA(left[4], right[4], s4), math.FMA(left[5], right[5], s5)
				s6, s7 = math.FMA(left[6], right[6], s6), math.FMA(left[7], right[7], s7)
			}
			dst.Set(i, j, dst.At(i, j)+((s0+s1)+(s2+s3))+((s4+s5)+(s6+s7)))
		}
	}
}

func scaledGramGo(dst, u, v *Matrix, by []float64) {
	var room [TileWidth]float64
	products, factors := Repeat(room[:u.Cols], 1), Repeat(by, 1)
	for j := range v.Rows {
		multiplyGo(&products, v.rows(j, 1), &factors)
		gramGo(new(dst.ColRange(j, 1)), u, &products)
	}
}

func maxPlusGo(best, from []float64, x *Matrix, gains []float64, first float64) {
	best, from = best[:x.Cols], from[:x.Cols]
	for t := range best {
		best[t], from[t] = math.Inf(-1), first
	}
	for i, gain := range gains[:x.Rows] {
		for t, v := range x.Row(i)[:len(best)] {
			if v+gain > best[t] {
				best[t], from[t] = v+gain, first+float64(i)
			}
		}
	}
}
