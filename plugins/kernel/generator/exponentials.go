package main

import (
	"math"

	. "github.com/mmcloughlin/avo/operand"

	"github.com/baum-pipelines/baum/plugins/kernel/internal/series"
)

// This file holds the kernels that sum a series: exponentials, the softmax and logarithms.

// polynomial evaluates a series at each argument, the chains interleaved to hide their latency.
func (m *machine) polynomial(coefficients []float64, arguments []vector) []vector {
	sums := m.vectors(len(arguments), func(_ int, v vector) { m.copy(v, m.constant(coefficients[0])) })
	for _, c := range coefficients[1:] {
		coefficient := m.addend(m.constant(c))
		for i, sum := range sums {
			sums[i] = m.multiplyAdd(sum, arguments[i], coefficient)
		}
	}
	return sums
}

// exp returns the exponentials of xs, which it overwrites, and 0 under the cutoff.
func (m *machine) exp(xs []vector, cutoff vector) []vector {
	powers := m.vectors(len(xs), func(i int, rounded vector) {
		x, n := xs[i], m.vector()
		above := m.compare(x, notLess, cutoff)
		m.set(x, x, larger, cutoff)
		m.copy(rounded, m.constant(series.Rounder))
		m.addProduct(rounded, x, m.constant(math.Log2E))
		m.set(n, rounded, minus, m.constant(series.Rounder))
		m.addProduct(x, n, m.constant(-series.Ln2High))
		m.addProduct(x, n, m.constant(-series.Ln2Low))
		m.shiftLeft(rounded, rounded, 52)
		m.keep(rounded, above)
	})
	results := m.polynomial(series.Exp[:], xs)
	for i, v := range results {
		m.set(v, v, times, powers[i])
	}
	return results
}

func exponential(m *machine) {
	dst, src, cutoff, count := m.slice("dst"), m.slice("src"), m.broadcast(m.scalar("cutoff")), m.pick(2, 4)
	m.eachGroup(m.length("dst"), count, []integer{dst, src}, func() {
		exponents := m.loadAll(m.at(src, 0), count)
		m.storeAll(m.at(dst, 0), m.exp(exponents, cutoff))
	})
}

func softmax(m *machine) {
	peak, total := m.slice("peak"), m.slice("total")
	c, cutoff := m.cursor("m"), m.broadcast(m.scalar("cutoff"))
	// biased runs body on m + bias, a few rows at a time. It counts their vectors row after row.
	biased := func(rows int, body func(count int, at func(i int) Mem, term func(i int, v vector))) {
		bias, fork := m.slice("bias"), cursor{m.clone(c.at), c.stride}
		m.eachBlock(m.rows("m"), rows, func(rows int) {
			some := m.strip(fork, 0, rows)
			biases := m.vectors(rows, func(i int, v vector) { m.spread(v, Mem{Base: bias, Disp: 8 * i}) })
			at := func(i int) Mem { return some.row(i / unroll).Offset(i % unroll * m.bytes()) }
			body(rows*unroll, at, func(i int, v vector) { m.set(v, biases[i/unroll], plus, at(i)) })
		}, func() {
			m.advanceAll(8*rows, bias)
			m.skipRows(rows, fork.stride, fork.at)
		})
	}
	m.eachGroup(m.cols("m"), unroll, []integer{c.at, peak, total}, func() {
		peaks := m.vectors(unroll, func(_ int, v vector) { m.copy(v, m.constant(-math.MaxFloat64)) })
		biased(1, func(count int, _ func(int) Mem, term func(int, vector)) {
			for i, v := range m.vectors(count, term) {
				m.set(peaks[i], v, larger, peaks[i])
			}
		})
		m.storeAll(m.at(peak, 0), peaks)
		totals, together := m.zeros(unroll), m.pick(2, max(unroll, m.width)) // Many chains hide the series' latency.
		biased(max(1, together/unroll), func(count int, at func(int) Mem, term func(int, vector)) {
			for first := 0; first < count; first += together {
				exponents := m.vectors(min(together, count), func(i int, v vector) {
					term(first+i, v)
					m.set(v, v, minus, m.at(peak, (first+i)%unroll))
				})
				for i, v := range m.exp(exponents, cutoff) {
					m.store(at(first+i), v)
					m.set(totals[(first+i)%unroll], totals[(first+i)%unroll], plus, v)
				}
			}
		})
		m.storeAll(m.at(total, 0), totals)
	})
}

func logarithm(m *machine) {
	dst, src, count := m.slice("dst"), m.slice("src"), m.pick(2, 4)
	m.eachGroup(m.length("dst"), count, []integer{dst, src}, func() {
		ratios := m.loadAll(m.at(src, 0), count)
		exponents := m.vectors(count, func(i int, e vector) {
			v, above := ratios[i], m.vector()
			m.set(v, v, plusBits, m.bits(series.OneBits-series.RootHalfBits))
			m.shiftRight(e, v, 52)
			m.set(e, e, or, m.bits(series.IntegerBits))
			m.set(e, e, minus, m.constant(series.ExponentOrigin))
			m.set(v, v, and, m.bits(series.MantissaMask))
			m.set(v, v, plusBits, m.bits(series.RootHalfBits))
			m.set(above, v, plus, m.constant(1))
			m.set(v, v, minus, m.constant(1))
			m.set(v, v, over, above)
		})
		squares := m.vectors(count, func(i int, v vector) { m.set(v, ratios[i], times, ratios[i]) })
		for i, v := range m.polynomial(series.Log[:], squares) {
			m.set(v, v, times, ratios[i])
			m.addProduct(v, exponents[i], m.constant(math.Ln2))
			m.replace(v, m.compare(m.load(m.at(src, i)), equal, m.constant(0)), m.constant(math.Inf(-1)))
			m.store(m.at(dst, i), v)
		}
	})
}
