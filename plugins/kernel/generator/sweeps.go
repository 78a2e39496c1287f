package main

import (
	"math"

	. "github.com/mmcloughlin/avo/operand"
)

// This file holds the kernels of hidden Markov models. Their columns are steps of 32 lanes each.

const (
	stepBytes = 8 * 32
	fewStates = 8 // for which a step of some lanes stays in registers
)

// across is the number of vectors of a step that fit in registers, with a sum for each state and an input.
func (m *machine) across(states int) int {
	vectors := unroll
	for (states+1)*vectors+4 > m.registers {
		vectors /= 2
	}
	return vectors
}

func forward(m *machine) {
	alpha, b, inverse := m.cursor("alpha"), m.cursor("b"), m.slice("inverse")
	least := m.broadcast(m.scalar("least"))
	m.choose(m.clone(m.rows("b")), fewStates, func(states int) {
		vectors := m.across(states)
		m.eachGroup(m.cols("b"), vectors, []integer{alpha.at, b.at, inverse}, func() {
			sums, weights := m.zeroBlock(states, vectors), m.strip(m.cursor("a"), 0, states)
			m.eachRow(m.rows("b"), []cursor{alpha}, func(row []integer) {
				m.addColumn(sums, weights, 0, m.loadAll(m.at(row[0], 0), vectors))
			})
			totals, in := m.zeros(vectors), m.clone(b.at)
			for _, row := range sums {
				for j, v := range row {
					m.set(v, v, times, m.at(in, j))
					m.set(v, v, larger, least)
					m.set(totals[j], totals[j], plus, v)
				}
				m.increase(in, b.stride)
			}
			for _, total := range totals {
				m.set(total, m.load(m.constant(1)), over, total)
			}
			m.storeAll(m.at(inverse, 0), totals)
			out := m.clone(alpha.at)
			for _, row := range sums {
				for j, v := range row {
					m.set(v, v, times, totals[j])
				}
				m.storeAll(m.at(out, 0).Offset(stepBytes), row)
				m.increase(out, alpha.stride)
			}
		})
	})
}

func backward(m *machine) {
	beta, b, inverse := m.cursor("beta"), m.cursor("b"), m.slice("inverse")
	least := m.broadcast(m.scalar("least"))
	pointers, cols := []integer{beta.at, b.at, inverse}, m.clone(m.cols("b"))
	for _, p := range pointers {
		m.point(p, Mem{Base: p, Index: cols, Scale: 8})
	}
	m.choose(m.clone(m.rows("b")), fewStates, func(states int) {
		vectors := m.across(states)
		m.repeat(m.cols("b"), vectors*m.width, func() {
			for _, p := range pointers {
				m.increase(p, I32(-vectors*m.bytes()))
			}
			sums, weights := m.zeroBlock(states, vectors), m.strip(m.cursor("a"), 0, states)
			m.eachRow(m.rows("b"), []cursor{beta, b}, func(row []integer) {
				values := m.loadAll(m.at(row[1], 0), vectors)
				for j, v := range values {
					m.set(v, v, times, m.at(row[0], j).Offset(stepBytes))
					m.set(v, v, times, m.at(inverse, j))
					m.keep(v, m.compare(v, notLess, least))
				}
				m.addColumn(sums, weights, 0, values)
			})
			out := m.clone(beta.at)
			for _, row := range sums {
				m.storeAll(m.at(out, 0), row)
				m.increase(out, beta.stride)
			}
		})
	})
}

func posteriors(m *machine) {
	beta, b, alpha := m.cursor("beta"), m.cursor("b"), m.cursor("alpha")
	least, negligible := m.broadcast(m.scalar("least")), m.broadcast(m.scalar("negligible"))
	m.repeat(m.rows("b"), 1, func() {
		later, w, earlier := m.clone(beta.at), m.clone(b.at), m.clone(alpha.at)
		inverse, by := m.slice("inverse"), m.slice("by")
		m.eachGroup(m.cols("b"), unroll, []integer{later, w, earlier, inverse, by}, func() {
			for j := range unroll {
				v, gamma, scale, floor := m.load(m.at(later, j)), m.load(m.at(earlier, j)), m.load(m.at(inverse, j)), m.vector()
				m.set(v, v, times, m.at(by, j))
				m.set(floor, scale, times, least)
				m.keep(gamma, m.compare(floor, less, gamma))
				m.set(gamma, gamma, times, v)
				m.keep(gamma, m.compare(gamma, notLess, negligible))
				m.store(m.at(later, j), gamma)
				m.set(v, v, times, m.at(w, j))
				m.set(v, v, times, scale)
				m.store(m.at(w, j), v)
			}
		})
		for _, c := range []cursor{beta, b, alpha} {
			m.increase(c.at, c.stride)
		}
	})
}

func viterbi(m *machine) {
	delta, logB, pointers, vectors := m.cursor("delta"), m.cursor("logB"), m.slice("pointers"), m.pick(2, 4)
	m.eachGroup(m.cols("logB"), vectors, []integer{delta.at, logB.at, pointers}, func() {
		logs, place, packed := m.slice("logs"), m.load(m.constant(1)), m.zeros(vectors)
		m.eachRow(m.rows("logB"), []cursor{delta, logB}, func(to []integer) {
			bests := m.vectors(vectors, func(_ int, v vector) { m.copy(v, m.constant(math.Inf(-1))) })
			froms, index := m.zeros(vectors), m.zeros(1)[0]
			m.eachRow(m.rows("logB"), []cursor{delta}, func(from []integer) {
				m.keepBest(bests, froms, from[0], logs, index)
				m.set(index, index, plus, place)
			})
			for j, best := range bests {
				m.set(best, best, plus, m.at(to[1], j))
				m.set(packed[j], packed[j], plus, froms[j])
			}
			m.storeAll(m.at(to[0], 0).Offset(stepBytes), bests)
			m.set(place, place, times, m.constant(16))
		})
		m.storeAll(m.at(pointers, 0), packed)
	})
}

func indicate(m *machine) {
	dst, x := m.cursor("dst"), m.slice("x")
	one := m.load(m.constant(1))
	m.eachGroup(m.cols("dst"), unroll, []integer{dst.at, x}, func() {
		values, index := m.loadAll(m.at(x, 0), unroll), m.zeros(1)[0]
		m.eachRow(m.rows("dst"), []cursor{dst}, func(row []integer) {
			m.storeAll(m.at(row[0], 0), m.vectors(unroll, func(j int, v vector) {
				m.copy(v, one)
				m.keep(v, m.compare(values[j], equal, index))
			}))
			m.set(index, index, plus, one)
		})
	})
}
