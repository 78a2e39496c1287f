package main

import (
	"math"

	. "github.com/mmcloughlin/avo/operand"

	"github.com/baum-pipelines/baum/plugins/kernel/internal/series"
)

// This file holds the kernels that treat each column by itself.

// eachRow runs body on each row below the cursors.
func (m *machine) eachRow(rows Mem, cursors []cursor, body func(at []integer)) {
	forks, at := make([]cursor, len(cursors)), make([]integer, len(cursors))
	for i, c := range cursors {
		forks[i] = cursor{m.clone(c.at), c.stride}
		at[i] = forks[i].at
	}
	m.repeat(rows, 1, func() {
		body(at)
		for _, c := range forks {
			m.increase(c.at, c.stride)
		}
	})
}

// eachGroup runs body on each group of columns, moving the pointers along.
func (m *machine) eachGroup(cols Mem, vectors int, pointers []integer, body func()) {
	m.repeat(cols, vectors*m.width, func() {
		body()
		m.advanceAll(vectors*m.bytes(), pointers...)
	})
}

// elementwise stores op of a's and b's elements. along, if not nil, gives op a pointer that follows the columns.
func (m *machine) elementwise(along func() integer, op func(a vector, b, along Mem)) {
	m.eachRow(m.rows("dst"), []cursor{m.cursor("dst"), m.cursor("a"), m.cursor("b")}, func(row []integer) {
		at := []integer{m.clone(row[0]), m.clone(row[1]), m.clone(row[2])}
		if along != nil {
			at = append(at, along())
		}
		m.eachGroup(m.cols("dst"), unroll, at, func() {
			for i := range unroll {
				v := m.load(m.at(at[1], i))
				op(v, m.at(at[2], i), m.at(at[len(at)-1], i))
				m.store(m.at(at[0], i), v)
			}
		})
	})
}

func multiply(m *machine) {
	m.elementwise(nil, func(a vector, b, _ Mem) { m.set(a, a, times, b) })
}

func divide(m *machine) {
	m.elementwise(nil, func(a vector, b, _ Mem) {
		divisor := m.load(b)
		m.set(divisor, divisor, larger, m.constant(series.LeastDivisor))
		m.set(a, a, over, divisor)
	})
}

func weigh(m *machine) {
	least := m.broadcast(m.scalar("least"))
	m.elementwise(func() integer { return m.slice("by") }, func(a vector, b, by Mem) {
		m.set(a, a, times, b)
		m.set(a, a, times, by)
		m.keep(a, m.compare(a, notLess, least))
	})
}

func affine(m *machine) {
	offsets, scale := m.slice("offsets"), m.broadcast(m.scalar("scale"))
	m.eachRow(m.rows("dst"), []cursor{m.cursor("dst"), m.cursor("x")}, func(row []integer) {
		out, in, offset := m.clone(row[0]), m.clone(row[1]), m.broadcast(Mem{Base: offsets})
		m.eachGroup(m.cols("dst"), unroll, []integer{out, in}, func() {
			for i := range unroll {
				v := m.load(m.at(in, i))
				m.store(m.at(out, i), m.multiplyAdd(v, scale, offset))
			}
		})
		m.advanceAll(8, offsets)
	})
}

func advance(m *machine) {
	inverse, least := m.slice("inverse"), m.broadcast(m.scalar("least"))
	out, a, b := m.cursor("dst"), m.cursor("a"), m.cursor("b")
	m.eachGroup(m.cols("dst"), unroll, []integer{out.at, a.at, b.at, inverse}, func() {
		totals := m.zeros(unroll)
		m.eachRow(m.rows("dst"), []cursor{out, a, b}, func(row []integer) {
			for i, total := range totals {
				v := m.load(m.at(row[1], i))
				m.set(v, v, times, m.at(row[2], i))
				m.set(v, v, larger, least)
				m.store(m.at(row[0], i), v)
				m.set(total, total, plus, v)
			}
		})
		for i, total := range totals {
			m.set(total, m.load(m.constant(1)), over, total)
			m.store(m.at(inverse, i), total)
		}
		m.eachRow(m.rows("dst"), []cursor{out}, func(row []integer) {
			for i, scale := range totals {
				v := m.vector()
				m.set(v, scale, times, m.at(row[0], i))
				m.store(m.at(row[0], i), v)
			}
		})
	})
}

func blend(m *machine) {
	gap := m.clone(m.scalar("gap"))
	m.double(gap, 3)
	out, a, x := m.cursor("dst"), m.cursor("a"), m.cursor("x")
	m.eachGroup(m.cols("dst"), unroll, []integer{out.at, a.at, x.at}, func() {
		m.eachRow(m.rows("dst"), []cursor{out, a}, func(row []integer) {
			sums := m.zeros(unroll)
			m.eachRow(m.rows("x"), []cursor{{row[1], gap}, x}, func(term []integer) {
				for i, sum := range sums {
					m.addProduct(sum, m.load(m.at(term[0], i)), m.at(term[1], i))
				}
			})
			m.storeAll(m.at(row[0], 0), sums)
		})
	})
}

// keepBest takes a row plus its gain, and its index, wherever that beats the best so far. It moves on to the next gain.
func (m *machine) keepBest(bests, froms []vector, row, gains integer, index vector) {
	gain := m.broadcast(Mem{Base: gains})
	for i, best := range bests {
		v := m.vector()
		m.set(v, gain, plus, m.at(row, i))
		m.replace(froms[i], m.compare(best, less, v), index)
		m.set(best, v, larger, best)
	}
	m.advanceAll(8, gains)
}

func maxPlus(m *machine) {
	best, from := m.slice("best"), m.slice("from")
	c := m.cursor("x")
	m.eachGroup(m.cols("x"), unroll, []integer{c.at, best, from}, func() {
		gains, index := m.slice("gains"), m.broadcast(m.scalar("first"))
		bests := m.vectors(unroll, func(_ int, v vector) { m.copy(v, m.constant(math.Inf(-1))) })
		froms := m.vectors(unroll, func(_ int, v vector) { m.copy(v, index) })
		m.eachRow(m.rows("x"), []cursor{c}, func(row []integer) {
			m.keepBest(bests, froms, row[0], gains, index)
			m.set(index, index, plus, m.constant(1))
		})
		for i := range unroll {
			m.store(m.at(best, i), bests[i])
			m.store(m.at(from, i), froms[i])
		}
	})
}
