package main

import . "github.com/mmcloughlin/avo/operand"

// This file holds the kernels that move numbers between tables and tiles. They are bound by memory, so they use no
// vector of more than four numbers.

// eachQuad walks four columns of a tile at a time, beside their four rows of the table. It runs pair on two rows of
// the tile at a time, and single on each number of a last odd row.
func (m *machine) eachQuad(tile string, pair func(tile strip, table []Mem), single func(tile, table Mem)) {
	c, offsets := m.cursor(tile), m.slice("offsets")
	m.repeat(m.cols(tile), 4, func() {
		base, table := m.slice("table"), make([]Mem, 4)
		for i := range table {
			table[i] = Mem{Base: base, Index: m.clone(Mem{Base: offsets, Disp: 8 * i}), Scale: 8}
		}
		rows := m.strip(c, 0, 2)
		m.byTwos(tile, func(count int) {
			if count == 2 {
				pair(rows, table)
				m.skipRows(2, c.stride, rows.pointers...)
				m.advanceAll(16, base)
				return
			}
			for i, place := range table {
				single(rows.row(0).Offset(8*i), place)
			}
		})
		m.advanceAll(32, c.at, offsets)
	})
}

func gather(m *machine) {
	width := min(m.width, 4)
	m.eachQuad("dst", func(tile strip, table []Mem) {
		for first := 0; first < len(table); first += width {
			var places [2][]Mem // of the even and the odd columns
			for i, place := range table[first : first+width] {
				places[i%2] = append(places[i%2], place)
			}
			even, odd := m.pairs(places[0]...), m.pairs(places[1]...)
			for row := range 2 {
				m.store(tile.row(row).Offset(8*first), m.zip(row, even, odd))
			}
		}
	}, m.copyNumber)
}

func scatter(m *machine) {
	m.eachQuad("src", func(tile strip, table []Mem) {
		for i, to := range table {
			offset := 16 * (i / 2)
			v := m.zip(i%2, m.pairs(tile.row(0).Offset(offset)), tile.row(1).Offset(offset))
			m.set(v, v, plus, to)
			m.store(to, v)
		}
	}, func(tile, table Mem) { m.addNumber(table, tile) })
}

func prefetch(m *machine) {
	table, offsets := m.slice("table"), m.slice("offsets")
	m.repeat(m.length("offsets"), 1, func() {
		at := m.clone(Mem{Base: offsets})
		m.repeat(m.scalar("count"), 8, func() {
			m.prefetch(Mem{Base: table, Index: at, Scale: 8})
			m.advanceAll(8, at)
		})
		m.advanceAll(8, offsets)
	})
}
