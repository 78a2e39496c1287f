package main

import (
	"math"
	"sync"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// This file holds the kernels that move numbers between tables and tiles. They are bound by memory, so both
// instruction sets use 256-bit vectors.

// firstLanes is four set masks and then four clear ones.
var firstLanes = sync.OnceValue(func() Mem {
	masks := GLOBL("firstLanes", RODATA|NOPTR)
	for i := range 8 {
		DATA(8*i, U64(math.MaxUint64*uint64(1-i/4)))
	}
	return masks
})

// eachQuad walks four columns of a tile at a time, beside their four rows of the table. It runs pair on two rows of
// the tile at a time, and single on a last odd row.
func (m *machine) eachQuad(tile matrix, pair, single func(tile strip, table []Mem)) {
	c, offsets := tile.cursor(), slice("offsets")
	m.repeat(tile.cols(), 4, func() {
		base, table := slice("table"), make([]Mem, 4)
		for i := range table {
			table[i] = Mem{Base: base, Index: clone(Mem{Base: offsets, Disp: 8 * i}), Scale: 8}
		}
		rows, pairs := c.strip(0, 2), clone(tile.rows())
		SHRQ(U8(1), pairs)
		m.when(pairs, 1, func() {
			m.repeat(pairs, 1, func() {
				pair(rows, table)
				LEAQ(rows.row(2), rows.pointers[0])
				advanceAll(16, base)
			})
		})
		odd := clone(tile.rows())
		ANDQ(U8(1), odd)
		m.when(odd, 1, func() { single(rows, table) })
		advanceAll(32, c.at, offsets)
	})
}

func gather(m *machine) {
	m.eachQuad("dst", func(tile strip, table []Mem) {
		halves := []reg.VecVirtual{YMM(), YMM()}
		for i, v := range halves {
			VMOVUPD(table[i], v.AsX())
			VINSERTF128(U8(1), table[i+2], v, v)
		}
		for i, unpack := range []func(...Op){VUNPCKLPD, VUNPCKHPD} {
			v := YMM()
			unpack(halves[1], halves[0], v)
			VMOVUPD(v, tile.row(i))
		}
	}, func(tile strip, table []Mem) {
		for i, from := range table {
			MOVQ(clone(from), tile.row(0).Offset(8*i))
		}
	})
}

func scatter(m *machine) {
	m.eachQuad("src", func(tile strip, table []Mem) {
		for i, to := range table {
			v := XMM()
			VMOVUPD(tile.row(0).Offset(16*(i/2)), v)
			[]func(...Op){VUNPCKLPD, VUNPCKHPD}[i%2](tile.row(1).Offset(16*(i/2)), v, v)
			VADDPD(to, v, v)
			VMOVUPD(v, to)
		}
	}, func(tile strip, table []Mem) {
		for i, to := range table {
			v := XMM()
			VMOVSD(tile.row(0).Offset(8*i), v)
			VADDSD(to, v, v)
			VMOVSD(v, to)
		}
	})
}

func prefetch(m *machine) {
	table, offsets := slice("table"), slice("offsets")
	m.repeat(address(Param("offsets").Len()), 1, func() {
		at := clone(Mem{Base: offsets})
		m.repeat(scalar("count"), 8, func() {
			PREFETCHT1(Mem{Base: table, Index: at, Scale: 8})
			advanceAll(8, at)
		})
		advanceAll(8, offsets)
	})
}
