package main

import . "github.com/mmcloughlin/avo/operand"

// This file holds the kernels that take single rows.

// alongLines stores in dst what op makes of each vector of some other slices.
func (m *machine) alongLines(names []string, op func(from []Mem) vector) {
	pointers := []integer{m.slice("dst")}
	for _, name := range names {
		pointers = append(pointers, m.slice(name))
	}
	m.eachGroup(m.length("dst"), unroll, pointers, func() {
		for i := range unroll {
			var from []Mem
			for _, pointer := range pointers[1:] {
				from = append(from, m.at(pointer, i))
			}
			m.store(m.at(pointers[0], i), op(from))
		}
	})
}

func mix(m *machine) {
	c, p, q := m.broadcast(m.scalar("c")), m.broadcast(m.scalar("p")), m.broadcast(m.scalar("q"))
	m.alongLines([]string{"a", "b"}, func(from []Mem) vector {
		sum := m.multiplyAdd(m.load(from[0]), p, c)
		m.addProduct(sum, q, from[1])
		return sum
	})
}

func multiplyAdd(m *machine) {
	m.alongLines([]string{"a", "b", "c"}, func(from []Mem) vector {
		sum := m.load(from[2])
		m.addProduct(sum, m.load(from[0]), from[1])
		return sum
	})
}

func clamp(m *machine) {
	least, most := m.broadcast(m.scalar("least")), m.broadcast(m.scalar("most"))
	m.alongLines([]string{"src"}, func(from []Mem) vector {
		v := m.load(from[0])
		m.set(v, v, larger, least)
		m.replace(v, m.compare(most, less, v), most)
		return v
	})
}
