package main

import (
	"math"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/baum-pipelines/baum/plugins/kernel/internal/series"
)

// This file holds the kernels that treat each column by itself.

type vector = reg.VecVirtual

// eachRow runs body on each row below the cursors.
func (m *machine) eachRow(rows Mem, cursors []cursor, body func(at []reg.GPVirtual)) {
	forks, at := make([]cursor, len(cursors)), make([]reg.GPVirtual, len(cursors))
	for i, c := range cursors {
		forks[i] = c.fork()
		at[i] = forks[i].at
	}
	m.repeat(rows, 1, func() {
		body(at)
		for _, c := range forks {
			c.down()
		}
	})
}

// eachGroup runs body on each group of columns, moving the pointers along.
func (m *machine) eachGroup(cols Mem, vectors int, pointers []reg.GPVirtual, body func()) {
	m.repeat(cols, vectors*m.width, func() {
		body()
		advanceAll(vectors*m.bytes(), pointers...)
	})
}

// elementwise stores op of a's and b's elements. along, if not nil, gives op a pointer that follows the columns.
func (m *machine) elementwise(along func() reg.GPVirtual, op func(a vector, b, along Mem)) {
	dst := matrix("dst")
	m.eachRow(dst.rows(), []cursor{dst.cursor(), matrix("a").cursor(), matrix("b").cursor()}, func(row []reg.GPVirtual) {
		at := []reg.GPVirtual{clone(row[0]), clone(row[1]), clone(row[2])}
		if along != nil {
			at = append(at, along())
		}
		m.eachGroup(dst.cols(), unroll, at, func() {
			for i := range unroll {
				v := m.load(m.at(at[1], i))
				op(v, m.at(at[2], i), m.at(at[len(at)-1], i))
				VMOVUPD(v, m.at(at[0], i))
			}
		})
	})
}

func multiply(m *machine) {
	m.elementwise(nil, func(a vector, b, _ Mem) { VMULPD(b, a, a) })
}

func divide(m *machine) {
	m.elementwise(nil, func(a vector, b, _ Mem) {
		divisor := m.load(b)
		VMAXPD(constant(series.LeastDivisor), divisor, divisor)
		VDIVPD(divisor, a, a)
	})
}

func weigh(m *machine) {
	least := m.broadcast(scalar("least"))
	m.elementwise(func() reg.GPVirtual { return slice("by") }, func(a vector, b, by Mem) {
		VMULPD(b, a, a)
		VMULPD(by, a, a)
		m.keep(a, m.compare(a, notLess, least))
	})
}

func affine(m *machine) {
	dst, offsets, scale := matrix("dst"), slice("offsets"), m.broadcast(scalar("scale"))
	m.eachRow(dst.rows(), []cursor{dst.cursor(), matrix("x").cursor()}, func(row []reg.GPVirtual) {
		out, in, offset := clone(row[0]), clone(row[1]), m.broadcast(Mem{Base: offsets})
		m.eachGroup(dst.cols(), unroll, []reg.GPVirtual{out, in}, func() {
			for i := range unroll {
				v := m.load(m.at(in, i))
				VFMADD213PD(offset, scale, v)
				VMOVUPD(v, m.at(out, i))
			}
		})
		advanceAll(8, offsets)
	})
}

func advance(m *machine) {
	dst, inverse, least := matrix("dst"), slice("inverse"), m.broadcast(scalar("least"))
	out, a, b := dst.cursor(), matrix("a").cursor(), matrix("b").cursor()
	m.eachGroup(dst.cols(), unroll, []reg.GPVirtual{out.at, a.at, b.at, inverse}, func() {
		totals := m.vectors(unroll, zero)
		m.eachRow(dst.rows(), []cursor{out, a, b}, func(row []reg.GPVirtual) {
			for i, total := range totals {
				v := m.load(m.at(row[1], i))
				VMULPD(m.at(row[2], i), v, v)
				VMAXPD(least, v, v)
				VMOVUPD(v, m.at(row[0], i))
				VADDPD(v, total, total)
			}
		})
		for i, total := range totals {
			VDIVPD(total, m.load(constant(1)), total)
			VMOVUPD(total, m.at(inverse, i))
		}
		m.eachRow(dst.rows(), []cursor{out}, func(row []reg.GPVirtual) {
			for i, scale := range totals {
				v := m.vector()
				VMULPD(m.at(row[0], i), scale, v)
				VMOVUPD(v, m.at(row[0], i))
			}
		})
	})
}

func blend(m *machine) {
	dst, gap := matrix("dst"), clone(scalar("gap"))
	SHLQ(U8(3), gap)
	out, a, x := dst.cursor(), matrix("a").cursor(), matrix("x").cursor()
	m.eachGroup(dst.cols(), unroll, []reg.GPVirtual{out.at, a.at, x.at}, func() {
		m.eachRow(dst.rows(), []cursor{out, a}, func(row []reg.GPVirtual) {
			sums := m.vectors(unroll, zero)
			m.eachRow(matrix("x").rows(), []cursor{{row[1], gap}, x}, func(term []reg.GPVirtual) {
				for i, sum := range sums {
					VFMADD231PD(m.at(term[1], i), m.load(m.at(term[0], i)), sum)
				}
			})
			for i, sum := range sums {
				VMOVUPD(sum, m.at(row[0], i))
			}
		})
	})
}

// polynomial evaluates a series at each argument, the chains interleaved to hide their latency.
func (m *machine) polynomial(coefficients []float64, arguments []vector) []vector {
	sums := m.vectors(len(arguments), func(_ int, v vector) { VMOVUPD(constant(coefficients[0]), v) })
	for _, c := range coefficients[1:] {
		coefficient := m.load(constant(c))
		for i, sum := range sums {
			VFMADD213PD(coefficient, arguments[i], sum)
		}
	}
	return sums
}

// exp returns the exponentials of xs, which it overwrites, and 0 under the cutoff.
func (m *machine) exp(xs []vector, cutoff vector) []vector {
	masks := make([]reg.Register, len(xs))
	powers := m.vectors(len(xs), func(i int, rounded vector) {
		x, n := xs[i], m.vector()
		masks[i] = m.compare(x, notLess, cutoff)
		VMAXPD(cutoff, x, x)
		VMOVUPD(constant(series.Rounder), rounded)
		VFMADD231PD(constant(math.Log2E), x, rounded)
		VSUBPD(constant(series.Rounder), rounded, n)
		VFMADD231PD(constant(-series.Ln2High), n, x)
		VFMADD231PD(constant(-series.Ln2Low), n, x)
		VPSLLQ(U8(52), rounded, rounded)
	})
	results := m.polynomial(series.Exp[:], xs)
	for i, v := range results {
		VPADDQ(powers[i], v, v)
		m.keep(v, masks[i])
	}
	return results
}

func exponential(m *machine) {
	dst, src, cutoff, count := slice("dst"), slice("src"), m.broadcast(scalar("cutoff")), m.pick(2, 4)
	m.eachGroup(address(Param("dst").Len()), count, []reg.GPVirtual{dst, src}, func() {
		exponents := m.vectors(count, func(i int, v vector) { VMOVUPD(m.at(src, i), v) })
		for i, v := range m.exp(exponents, cutoff) {
			VMOVUPD(v, m.at(dst, i))
		}
	})
}

func softmax(m *machine) {
	x, peak, total := matrix("m"), slice("peak"), slice("total")
	c, cutoff := x.cursor(), m.broadcast(scalar("cutoff"))
	// biased runs body on each row of m + bias.
	biased := func(body func(row reg.GPVirtual, term func(i int, v vector))) {
		bias := slice("bias")
		m.eachRow(x.rows(), []cursor{c}, func(row []reg.GPVirtual) {
			b := m.broadcast(Mem{Base: bias})
			body(row[0], func(i int, v vector) { VADDPD(m.at(row[0], i), b, v) })
			advanceAll(8, bias)
		})
	}
	m.eachGroup(x.cols(), unroll, []reg.GPVirtual{c.at, peak, total}, func() {
		peaks := m.vectors(unroll, func(_ int, v vector) { VMOVUPD(constant(-math.MaxFloat64), v) })
		biased(func(_ reg.GPVirtual, term func(int, vector)) {
			for i, v := range m.vectors(unroll, term) {
				VMAXPD(peaks[i], v, peaks[i])
			}
		})
		for i, v := range peaks {
			VMOVUPD(v, m.at(peak, i))
		}
		totals, together := m.vectors(unroll, zero), m.pick(2, 4)
		biased(func(row reg.GPVirtual, term func(int, vector)) {
			for first := 0; first < unroll; first += together {
				exponents := m.vectors(together, func(i int, v vector) {
					term(first+i, v)
					VSUBPD(m.at(peak, first+i), v, v)
				})
				for i, v := range m.exp(exponents, cutoff) {
					VMOVUPD(v, m.at(row, first+i))
					VADDPD(v, totals[first+i], totals[first+i])
				}
			}
		})
		for i, v := range totals {
			VMOVUPD(v, m.at(total, i))
		}
	})
}

func logarithm(m *machine) {
	dst, src, count := slice("dst"), slice("src"), m.pick(2, 4)
	m.eachGroup(address(Param("dst").Len()), count, []reg.GPVirtual{dst, src}, func() {
		ratios := m.vectors(count, func(i int, v vector) { VMOVUPD(m.at(src, i), v) })
		exponents := m.vectors(count, func(i int, e vector) {
			v, above := ratios[i], m.vector()
			VPADDQ(bits(series.OneBits-series.RootHalfBits), v, v)
			VPSRLQ(U8(52), v, e)
			VORPD(bits(series.IntegerBits), e, e)
			VSUBPD(constant(series.ExponentOrigin), e, e)
			VANDPD(bits(series.MantissaMask), v, v)
			VPADDQ(bits(series.RootHalfBits), v, v)
			VADDPD(constant(1), v, above)
			VSUBPD(constant(1), v, v)
			VDIVPD(above, v, v)
		})
		squares := m.vectors(count, func(i int, v vector) { VMULPD(ratios[i], ratios[i], v) })
		for i, v := range m.polynomial(series.Log[:], squares) {
			VMULPD(ratios[i], v, v)
			VFMADD231PD(constant(math.Ln2), exponents[i], v)
			m.replace(v, m.compare(m.load(m.at(src, i)), equal, constant(0)), constant(math.Inf(-1)))
			VMOVUPD(v, m.at(dst, i))
		}
	})
}

func maxPlus(m *machine) {
	x, best, from := matrix("x"), slice("best"), slice("from")
	c := x.cursor()
	m.eachGroup(x.cols(), unroll, []reg.GPVirtual{c.at, best, from}, func() {
		gains, index := slice("gains"), m.broadcast(scalar("first"))
		bests := m.vectors(unroll, func(_ int, v vector) { VMOVUPD(constant(math.Inf(-1)), v) })
		froms := m.vectors(unroll, func(_ int, v vector) { VMOVAPD(index, v) })
		m.eachRow(x.rows(), []cursor{c}, func(row []reg.GPVirtual) {
			gain := m.broadcast(Mem{Base: gains})
			for i := range unroll {
				v := m.vector()
				VADDPD(m.at(row[0], i), gain, v)
				m.replace(froms[i], m.compare(bests[i], less, v), index)
				VMAXPD(bests[i], v, bests[i])
			}
			VADDPD(constant(1), index, index)
			advanceAll(8, gains)
		})
		for i := range unroll {
			VMOVUPD(bests[i], m.at(best, i))
			VMOVUPD(froms[i], m.at(from, i))
		}
	})
}
