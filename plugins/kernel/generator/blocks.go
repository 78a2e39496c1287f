package main

import (
	"slices"

	. "github.com/mmcloughlin/avo/operand"
)

// This file holds the matrix products, which keep a block of their output in registers.

const (
	blockRows = 6
	blockCols = 4
)

// A block is rows of vectors.
type block [][]vector

func (m *machine) block(rows, cols int, fill func(row int, v vector)) block {
	b := make(block, rows)
	for i := range b {
		b[i] = m.vectors(cols, func(_ int, v vector) { fill(i, v) })
	}
	return b
}

func (m *machine) zeroBlock(rows, cols int) block {
	return m.block(rows, cols, func(_ int, v vector) { m.zero(v) })
}

func (m *machine) storeBlock(b block, to strip) {
	for i, row := range b {
		m.storeAll(to.row(i), row)
	}
}

// busy is the number of vectors across a block of few rows, which needs enough sums to hide their latency.
func (m *machine) busy() int { return max(unroll, 16/m.width) }

// addColumn adds a column of weights times a row of values to the sums from row first on, and moves to the next column.
func (m *machine) addColumn(sums block, weights strip, first int, values []vector) {
	for i := first; i < len(sums); i++ {
		weight := m.factor(weights.row(i))
		for j, sum := range sums[i] {
			m.addProduct(sum, weight, values[j])
		}
	}
	m.advanceAll(8, weights.pointers...)
}

func product(m *machine) {
	dst, a, x := m.cursor("dst"), m.cursor("a"), m.cursor("x")
	m.choose(m.clone(m.rows("a")), blockRows, func(rows int) {
		vectors := m.pick(2, 4)
		if rows <= 2 {
			vectors = m.busy()
		}
		m.eachGroup(m.cols("dst"), vectors, []integer{x.at, dst.at}, func() {
			sums, weights := m.zeroBlock(rows, vectors), m.strip(a, 0, rows)
			m.eachRow(m.rows("x"), []cursor{x}, func(row []integer) {
				m.addColumn(sums, weights, 0, m.loadAll(m.at(row[0], 0), vectors))
			})
			m.storeBlock(sums, m.strip(dst, 0, rows))
		})
	})
}

// mahalanobis takes a group of columns down the whole triangle, so that they stay in the nearest cache. Each block
// of its rows is a rectangle, which is a loop, and then a small triangle, which is written out.
func mahalanobis(m *machine) {
	dst, x, vectors := m.slice("dst"), m.cursor("x"), m.pick(2, 4)
	m.eachGroup(m.cols("x"), vectors, []integer{x.at, dst}, func() {
		m.storeAll(m.at(dst, 0), slices.Repeat([]vector{m.broadcast(m.scalar("bias"))}, vectors))
		a, offsets, before := m.cursor("a"), m.slice("offsets"), m.clone(m.scalar("lead"))
		m.eachBlock(m.rows("a"), blockRows, func(rows int) {
			sums := m.block(rows, vectors, func(i int, v vector) { m.spread(v, Mem{Base: offsets, Disp: 8 * i}) })
			weights, input := m.strip(a, 0, rows), m.clone(x.at)
			column := func(first int) {
				m.addColumn(sums, weights, first, m.loadAll(m.at(input, 0), vectors))
				m.increase(input, x.stride)
			}
			m.when(before, 1, func() { m.repeat(before, 1, func() { column(0) }) })
			for first := range rows {
				column(first)
			}
			for j := range vectors {
				v := m.load(m.at(dst, j))
				for _, row := range sums {
					m.subtractProduct(v, row[j], row[j])
				}
				m.store(m.at(dst, j), v)
			}
		}, func() {
			m.skipRows(blockRows, a.stride, a.at)
			m.advanceAll(8*blockRows, offsets)
			m.advanceAll(blockRows, before)
		})
	})
}

// subtractSquares takes (value·scale − shift)² from the sums. Each row's scale and shift lie at an offset.
func (m *machine) subtractSquares(sums block, terms strip, offset int, values []vector) {
	load := m.broadcast
	if m.copies == m.width {
		load = m.load
	}
	for i, row := range sums {
		term := terms.row(i).Offset(offset)
		scale, shift := load(term), load(term.Offset(8*m.copies))
		for j, sum := range row {
			residual := m.deviation(scale, values[j], shift)
			m.subtractProduct(sum, residual, residual)
		}
	}
}

func distances(m *machine) {
	dst, x, terms, bias := m.cursor("dst"), m.cursor("x"), m.cursor("terms"), m.slice("bias")
	m.choose(m.clone(m.rows("dst")), blockRows, func(rows int) {
		vectors := m.busy()
		if m.copies > 1 && rows > 2 {
			vectors = unroll // A shift is copied for all its vectors but the last, so short rows take fewer copies.
		}
		together := (m.registers - vectors - 3) / vectors // The three are for a scale, a shift and a residual.
		m.eachGroup(m.cols("dst"), vectors, []integer{x.at, dst.at}, func() {
			for first := 0; first < rows; first += together {
				count := min(together, rows-first)
				sums := m.block(count, vectors, func(i int, v vector) { m.spread(v, Mem{Base: bias, Disp: 8 * (first + i)}) })
				pairs, input, size := m.strip(terms, first, count), m.clone(x.at), 16*m.copies
				m.byTwos("x", func(features int) {
					for d := range features {
						m.subtractSquares(sums, pairs, d*size, m.loadAll(m.at(input, 0), vectors))
						m.increase(input, x.stride)
					}
					m.advanceAll(features*size, pairs.pointers...)
				})
				m.storeBlock(sums, m.strip(dst, first, count))
			}
		})
	})
}
