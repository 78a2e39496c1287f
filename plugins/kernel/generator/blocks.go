package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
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

func (m *machine) store(b block, to strip) {
	for i, row := range b {
		for j, v := range row {
			VMOVUPD(v, to.row(i).Offset(j*m.bytes()))
		}
	}
}

// eachInput runs body on each row of x, with its vectors loaded, and moves the coefficients along.
func (m *machine) eachInput(x cursor, vectors int, coefficients strip, step int, body func(values []vector)) {
	m.eachRow(matrix("x").rows(), []cursor{x}, func(row []reg.GPVirtual) {
		body(m.vectors(vectors, func(j int, v vector) { VMOVUPD(m.at(row[0], j), v) }))
		advanceAll(step, coefficients.pointers...)
	})
}

// multiplyBlocks hands finish each block of a·x. The pointer out follows the columns.
func (m *machine) multiplyBlocks(cols Mem, out reg.GPVirtual, finish func(block)) {
	a, x := matrix("a").cursor(), matrix("x").cursor()
	m.choose(clone(matrix("a").rows()), blockRows, func(rows int) {
		vectors := m.pick(2, 4)
		if rows <= 2 {
			vectors = 4
		}
		m.eachGroup(cols, vectors, []reg.GPVirtual{x.at, out}, func() {
			sums, weights := m.block(rows, vectors, zero), a.strip(0, rows)
			m.eachInput(x, vectors, weights, 8, func(values []vector) {
				for i, row := range sums {
					weight := m.broadcast(weights.row(i))
					for j, sum := range row {
						VFMADD231PD(values[j], weight, sum)
					}
				}
			})
			finish(sums)
		})
	})
}

func product(m *machine) {
	dst := matrix("dst").cursor()
	m.multiplyBlocks(matrix("dst").cols(), dst.at, func(sums block) { m.store(sums, dst.strip(0, len(sums))) })
}

func productNorm(m *machine) {
	dst := slice("dst")
	m.multiplyBlocks(matrix("x").cols(), dst, func(sums block) {
		for j := range sums[0] {
			v := m.load(m.at(dst, j))
			for _, row := range sums {
				VFNMADD231PD(row[j], row[j], v)
			}
			VMOVUPD(v, m.at(dst, j))
		}
	})
}

func distances(m *machine) {
	dst, x, terms, bias := matrix("dst").cursor(), matrix("x").cursor(), matrix("terms").cursor(), slice("bias")
	m.choose(clone(matrix("dst").rows()), blockRows, func(rows int) {
		together := m.pick(2, 6)
		m.eachGroup(matrix("dst").cols(), unroll, []reg.GPVirtual{x.at, dst.at}, func() {
			for first := 0; first < rows; first += together {
				count := min(together, rows-first)
				sums := m.block(count, unroll, func(i int, v vector) { VBROADCASTSD(Mem{Base: bias, Disp: 8 * (first + i)}, v) })
				pairs := terms.strip(first, count)
				m.eachInput(x, unroll, pairs, 16, func(values []vector) {
					for i, row := range sums {
						scale, shift := m.broadcast(pairs.row(i)), m.broadcast(pairs.row(i).Offset(8))
						for j, sum := range row {
							residual := m.vector()
							VMOVAPD(shift, residual)
							VFMSUB231PD(values[j], scale, residual)
							VFNMADD231PD(residual, residual, sum)
						}
					}
				})
				m.store(sums, dst.strip(first, count))
			}
		})
	})
}

// gram sums each dot product in eight lanes, and adds lanes 0-3 and then lanes 4-7 to dst. AVX2 makes a pass for each.
func gram(m *machine) {
	dst, u, v := matrix("dst").cursor(), matrix("u").cursor(), matrix("v").cursor()
	m.choose(clone(matrix("u").rows()), blockRows, func(rows int) {
		left, again := clone(matrix("v").rows()), m.label()
		Label(again)
		m.choose(left, blockCols, func(cols int) {
			together := m.pick(3, 6)
			for first := 0; first < rows; first += together {
				for lane := 0; lane < 8; lane += m.width {
					count := min(together, rows-first)
					sums := m.dotProducts(u.strip(first, count), count, v.strip(0, cols), cols, lane)
					out := dst.strip(first, count)
					for i, row := range sums {
						m.addLanes(out.row(i), row)
					}
				}
			}
		})
		advanceAll(8*blockCols, dst.at)
		LEAQ(Mem{Base: v.at, Index: v.stride, Scale: blockCols}, v.at)
		SUBQ(U8(blockCols), left)
		JG(LabelRef(again))
	})
}

func (m *machine) dotProducts(u strip, rows int, v strip, cols, lane int) block {
	sums := m.block(rows, cols, zero)
	m.repeat(matrix("u").cols(), 8, func() {
		lefts := m.vectors(rows, func(i int, r vector) { VMOVUPD(u.row(i).Offset(8*lane), r) })
		for j := range cols {
			right := m.load(v.row(j).Offset(8 * lane))
			for i, left := range lefts {
				VFMADD231PD(left, right, sums[i][j])
			}
		}
		advanceAll(64, append(u.pointers, v.pointers...)...)
	})
	return sums
}

// addLanes adds to each of up to four numbers in memory the lanes of its vector: (l0+l1) + (l2+l3) for each four.
func (m *machine) addLanes(to Mem, sums []vector) {
	pairs := m.vectors(2, func(i int, pair vector) {
		a, b, odd := sums[min(2*i, len(sums)-1)], sums[min(2*i+1, len(sums)-1)], m.vector()
		VUNPCKLPD(b, a, pair)
		VUNPCKHPD(b, a, odd)
		VADDPD(odd, pair, pair)
	})
	low, high := m.vector(), m.vector()
	if m.wide() {
		VSHUFF64X2(U8(0x88), pairs[1], pairs[0], low)
		VSHUFF64X2(U8(0xdd), pairs[1], pairs[0], high)
		VADDPD(high, low, low)
		VSHUFF64X2(U8(0xd8), low, low, low)
		VEXTRACTF64X4(U8(1), low, high.AsY())
	} else {
		VPERM2F128(U8(0x20), pairs[1], pairs[0], low)
		VPERM2F128(U8(0x31), pairs[1], pairs[0], high)
		VADDPD(high, low, low)
	}
	quads := []reg.Register{low.AsY(), high.AsY()}[:m.width/4]
	total := pairs[0].AsY()
	load, store := VMOVUPD, VMOVUPD
	if len(sums) < blockCols {
		mask := pairs[1].AsY()
		VMOVUPD(firstLanes().Offset(8*(blockCols-len(sums))), mask)
		load = func(ops ...Op) { VMASKMOVPD(ops[0], mask, ops[1]) }
		store = load
		if m.wide() {
			k := K()
			VPMOVQ2M(mask, k)
			load = func(ops ...Op) { VMOVUPD_Z(ops[0], k, ops[1]) }
			store = func(ops ...Op) { VMOVUPD(ops[0], k, ops[1]) }
		}
	}
	load(to, total)
	for _, quad := range quads {
		VADDPD(quad, total, total)
	}
	store(total, to)
}
