package main

// This file holds the kernels that sum along rows. Each dot product is summed in eight lanes, of which lanes 0-3 and
// then lanes 4-7 are added to dst. Vectors of fewer than eight numbers make a pass for each four.

const scaledRows = 8

// parts is the number of vectors that hold one sum.
func (m *machine) parts() int { return max(1, 4/m.width) }

// room is the number of sums that stay in registers.
func (m *machine) room() int { return m.pick(12, 24) / m.parts() }

func gram(m *machine) {
	m.choose(m.clone(m.rows("u")), blockRows, func(rows int) { m.dots(rows, m.room()/blockCols, blockCols, false) })
}

// scaledGram takes tall blocks, since a row of v costs a product for each block.
func scaledGram(m *machine) {
	m.choose(m.clone(m.rows("u")), scaledRows, func(rows int) {
		together := rows
		if 2*rows > m.room() {
			together = (rows + 1) / 2
		}
		m.dots(rows, together, min(blockCols, m.room()/max(4, together)), true)
	})
}

// dots adds the dot products of u's rows with all of v's to dst, in blocks of together × across.
func (m *machine) dots(rows, together, across int, scaled bool) {
	v, target := m.cursor("v"), m.clone(address(m.field("dst", "Data").Base()))
	m.eachBlock(m.rows("v"), across, func(cols int) {
		for first := 0; first < rows; first += together {
			for lane := 0; lane < 8; lane += m.width * m.parts() {
				count := min(together, rows-first)
				sums := m.dotProducts(m.strip(m.cursor("u"), first, count), count, m.strip(v, 0, cols), cols, lane, scaled)
				out := m.strip(cursor{target, m.cursor("dst").stride}, first, count)
				for i, row := range sums {
					m.addLanes(out.row(i), row)
				}
			}
		}
	}, func() {
		m.advanceAll(8*across, target)
		m.skipRows(across, v.stride, v.at)
	})
}

// dotProducts sums the products of rows of u and v in the lanes from lane on. If scaled, v is first multiplied by "by".
func (m *machine) dotProducts(u strip, rows int, v strip, cols, lane int, scaled bool) block {
	parts, pointers := m.parts(), append(u.pointers, v.pointers...)
	sums := m.zeroBlock(rows, cols*parts)
	steps := 1
	if m.reach == 1 && rows*cols == m.room() {
		steps = 4 // A pointer for each row is much to move at every step. Four steps make kernel.Lanes.
	}
	var by integer
	if scaled {
		by = m.slice("by")
		pointers = append(pointers, by)
	}
	m.repeat(m.cols("u"), 8*steps, func() {
		for step := range steps {
			offset := 64*step + 8*lane
			lefts, rights := m.lazily(u, rows, offset), m.lazily(v, cols, offset)
			if scaled {
				factors := m.loadAll(m.at(by, 0).Offset(offset), parts)
				for j := range cols {
					for part, right := range rights(j) {
						m.set(right, right, times, factors[part])
					}
				}
			} else {
				for i := range rows {
					lefts(i)
				}
			}
			m.addOuter(sums, lefts, rights, scaled)
		}
		m.advanceAll(64*steps, pointers...)
	})
	return sums
}

// lazily loads a row's vectors when they are first asked for.
func (m *machine) lazily(s strip, rows, offset int) func(row int) []vector {
	loaded := make(block, rows)
	return func(row int) []vector {
		if loaded[row] == nil {
			loaded[row] = m.loadAll(s.row(row).Offset(offset), m.parts())
		}
		return loaded[row]
	}
}

// addOuter adds each left times each right to its sum. Going by rows, it needs only one left in registers at a time,
// and otherwise only one right.
func (m *machine) addOuter(sums block, lefts, rights func(int) []vector, byRows bool) {
	rows, cols := len(sums), len(sums[0])/m.parts()
	for at := range rows * cols {
		i, j := at%rows, at/rows
		if byRows {
			i, j = at/cols, at%cols
		}
		for part, left := range lefts(i) {
			m.addProduct(sums[i][j*m.parts()+part], rights(j)[part], left)
		}
	}
}
