package main

import (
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

// eachInput runs body on each row of x, with its vectors loaded, and moves the coefficients along.
func (m *machine) eachInput(x cursor, vectors int, coefficients strip, step int, body func(values []vector)) {
	m.eachRow(m.rows("x"), []cursor{x}, func(row []integer) {
		body(m.loadAll(m.at(row[0], 0), vectors))
		m.advanceAll(step, coefficients.pointers...)
	})
}

// multiplyBlocks hands finish each block of a·x. The pointer out follows the columns.
func (m *machine) multiplyBlocks(cols Mem, out integer, finish func(block)) {
	a, x := m.cursor("a"), m.cursor("x")
	m.choose(m.clone(m.rows("a")), blockRows, func(rows int) {
		vectors := m.pick(2, 4)
		if rows <= 2 {
			vectors = m.busy()
		}
		m.eachGroup(cols, vectors, []integer{x.at, out}, func() {
			sums, weights := m.zeroBlock(rows, vectors), m.strip(a, 0, rows)
			m.eachInput(x, vectors, weights, 8, func(values []vector) {
				for i, row := range sums {
					weight := m.factor(weights.row(i))
					for j, sum := range row {
						m.addProduct(sum, weight, values[j])
					}
				}
			})
			finish(sums)
		})
	})
}

func product(m *machine) {
	dst := m.cursor("dst")
	m.multiplyBlocks(m.cols("dst"), dst.at, func(sums block) { m.storeBlock(sums, m.strip(dst, 0, len(sums))) })
}

func productNorm(m *machine) {
	dst := m.slice("dst")
	m.multiplyBlocks(m.cols("x"), dst, func(sums block) {
		for j := range sums[0] {
			v := m.load(m.at(dst, j))
			for _, row := range sums {
				m.subtractProduct(v, row[j], row[j])
			}
			m.store(m.at(dst, j), v)
		}
	})
}

func distances(m *machine) {
	dst, x, terms, bias := m.cursor("dst"), m.cursor("x"), m.cursor("terms"), m.slice("bias")
	m.choose(m.clone(m.rows("dst")), blockRows, func(rows int) {
		vectors := m.busy()
		together := (m.registers - vectors - 3) / vectors // The three are for a scale, a shift and a residual.
		m.eachGroup(m.cols("dst"), vectors, []integer{x.at, dst.at}, func() {
			for first := 0; first < rows; first += together {
				count := min(together, rows-first)
				sums := m.block(count, vectors, func(i int, v vector) { m.spread(v, Mem{Base: bias, Disp: 8 * (first + i)}) })
				pairs := m.strip(terms, first, count)
				m.eachInput(x, vectors, pairs, 16, func(values []vector) {
					for i, row := range sums {
						scale, shift := m.factor(pairs.row(i)), m.broadcast(pairs.row(i).Offset(8))
						for j, sum := range row {
							residual := m.deviation(scale, values[j], shift)
							m.subtractProduct(sum, residual, residual)
						}
					}
				})
				m.storeBlock(sums, m.strip(dst, first, count))
			}
		})
	})
}

// gram sums each dot product in eight lanes, and adds lanes 0-3 and then lanes 4-7 to dst. Vectors of fewer
// than eight numbers make a pass for each four.
func gram(m *machine) {
	lanes := max(4, m.width)
	parts := lanes / m.width
	dst, u, v := m.cursor("dst"), m.cursor("u"), m.cursor("v")
	m.choose(m.clone(m.rows("u")), blockRows, func(rows int) {
		left, again := m.clone(m.rows("v")), m.label()
		m.mark(again)
		m.choose(left, blockCols, func(cols int) {
			together := m.pick(3, 6) / parts
			for first := 0; first < rows; first += together {
				for lane := 0; lane < 8; lane += lanes {
					count := min(together, rows-first)
					sums := m.dotProducts(m.strip(u, first, count), count, m.strip(v, 0, cols), cols, lane, parts)
					out := m.strip(dst, first, count)
					for i, row := range sums {
						m.addLanes(out.row(i), row)
					}
				}
			}
		})
		m.advanceAll(8*blockCols, dst.at)
		m.skipRows(blockCols, v.stride, v.at)
		m.countDown(left, blockCols, again)
	})
}

// dotProducts sums the products of rows of u and v in the lanes from lane on. Each sum is parts vectors.
func (m *machine) dotProducts(u strip, rows int, v strip, cols, lane, parts int) block {
	sums := m.zeroBlock(rows, cols*parts)
	steps := 1
	if m.reach == 1 && rows*cols*parts == blockRows*blockCols {
		steps = 4 // A pointer for each row is much to move at every step. Four steps make kernel.Lanes.
	}
	m.repeat(m.cols("u"), 8*steps, func() {
		for step := range steps {
			offset := 64*step + 8*lane
			lefts := make(block, rows)
			for i := range lefts {
				lefts[i] = m.loadAll(u.row(i).Offset(offset), parts)
			}
			for j := range cols {
				for part, right := range m.loadAll(v.row(j).Offset(offset), parts) {
					for i, left := range lefts {
						m.addProduct(sums[i][j*parts+part], right, left[part])
					}
				}
			}
		}
		m.advanceAll(64*steps, append(u.pointers, v.pointers...)...)
	})
	return sums
}
