package main

import (
	"fmt"
	"math"

	"github.com/mmcloughlin/avo/gotypes"
	. "github.com/mmcloughlin/avo/operand"
)

// A machine is what a kernel's description speaks to: a back end, its sizes, and the loops that all have in common.
type machine struct {
	backEnd
	name      string
	width     int // numbers in a vector
	registers int // for vectors
	reach     int // rows that one pointer and a stride can address
	copies    int // of each number in kernel.Terms

	arguments *gotypes.Tuple // of the kernel being written
	labels    int
}

// unroll is the number of vectors that column-wise kernels handle at a time.
const unroll = 4

func (m *machine) bytes() int { return 8 * m.width }

// pick chooses a block size for the number of registers.
func (m *machine) pick(for16, for32 int) int {
	if m.registers == 32 {
		return for32
	}
	return for16
}

// vectors returns count new registers, each set up by a call of fill.
func (m *machine) vectors(count int, fill func(i int, v vector)) []vector {
	all := make([]vector, count)
	for i := range all {
		all[i] = m.vector()
		fill(i, all[i])
	}
	return all
}

func (m *machine) zeros(count int) []vector {
	return m.vectors(count, func(_ int, v vector) { m.zero(v) })
}

// at addresses the i-th vector from a pointer.
func (m *machine) at(pointer integer, i int) Mem { return Mem{Base: pointer, Disp: i * m.bytes()} }

func (m *machine) load(from Mem) vector {
	v := m.vector()
	m.copy(v, from)
	return v
}

// loadAll loads count vectors that lie side by side.
func (m *machine) loadAll(from Mem, count int) []vector {
	return m.vectors(count, func(i int, v vector) { m.copy(v, from.Offset(i*m.bytes())) })
}

func (m *machine) storeAll(to Mem, all []vector) {
	for i, v := range all {
		m.store(to.Offset(i*m.bytes()), v)
	}
}

func (m *machine) broadcast(from Mem) vector {
	v := m.vector()
	m.spread(v, from)
	return v
}

func (m *machine) constant(v float64) Mem { return m.bits(math.Float64bits(v)) }

func (m *machine) label() string {
	m.labels++
	return fmt.Sprint("l", m.labels)
}

// repeat runs body for each step in a positive count.
func (m *machine) repeat(count Op, step int, body func()) {
	left, again := m.clone(count), m.label()
	m.mark(again)
	body()
	m.countDown(left, step, again)
}

// when runs body if a register holds at least a number.
func (m *machine) when(r integer, atLeast int, body func()) {
	skip := m.label()
	m.jumpIfUnder(r, atLeast, skip)
	body()
	m.mark(skip)
}

// byTwos runs body on two rows of a matrix at a time, and then on a last odd one.
func (m *machine) byTwos(matrix string, body func(rows int)) {
	pairs := m.clone(m.rows(matrix))
	m.halve(pairs)
	m.when(pairs, 1, func() { m.repeat(pairs, 1, func() { body(2) }) })
	odd := m.clone(m.rows(matrix))
	m.parity(odd)
	m.when(odd, 1, func() { body(1) })
}

// choose runs body for the value of count, which lies between 1 and most.
func (m *machine) choose(count integer, most int, body func(count int)) {
	done := m.label()
	for n := most; n > 1; n-- {
		m.when(count, n, func() {
			body(n)
			m.jump(done)
		})
	}
	body(1)
	m.mark(done)
}

// eachBlock runs body on each block of a count, of which the last may be short, and then moves on.
func (m *machine) eachBlock(count Mem, size int, body func(size int), moveOn func()) {
	left, again := m.clone(count), m.label()
	m.mark(again)
	m.choose(left, size, body)
	moveOn()
	m.countDown(left, size, again)
}

func (m *machine) advanceAll(by int, pointers ...integer) {
	for _, p := range pointers {
		m.increase(p, U32(by))
	}
}

// address locates an argument, or a part of one.
func address(c gotypes.Component) Mem {
	basic, err := c.Resolve()
	if err != nil {
		panic(err)
	}
	return basic.Addr
}

func (m *machine) scalar(name string) Mem { return address(m.arguments.Lookup(name)) }

func (m *machine) slice(name string) integer {
	return m.clone(address(m.arguments.Lookup(name).Base()))
}

func (m *machine) length(name string) Mem { return address(m.arguments.Lookup(name).Len()) }

// field locates a part of an argument that points to a kernel.Matrix. A copy would wait for the stores that made it.
func (m *machine) field(matrix, name string) gotypes.Component {
	return m.arguments.Lookup(matrix).Dereference(m.clone(m.scalar(matrix))).Field(name)
}

func (m *machine) rows(matrix string) Mem { return address(m.field(matrix, "Rows")) }

func (m *machine) cols(matrix string) Mem { return address(m.field(matrix, "Cols")) }

// A cursor walks a matrix. Its stride is in bytes.
type cursor struct{ at, stride integer }

func (m *machine) cursor(matrix string) cursor {
	at := m.clone(address(m.field(matrix, "Data").Base()))
	stride := m.clone(address(m.field(matrix, "Stride")))
	m.double(stride, 3)
	return cursor{at, stride}
}

// A strip addresses some rows through as few pointers as reach them.
type strip struct {
	pointers []integer
	stride   integer
	reach    int
}

// strip starts at row first below the cursor.
func (m *machine) strip(c cursor, first, rows int) strip {
	s := strip{stride: c.stride, reach: m.reach}
	p, down := c.at, first
	for row := 0; row < rows; row += m.reach {
		p = m.clone(p)
		for range down {
			m.increase(p, c.stride)
		}
		s.pointers = append(s.pointers, p)
		down = m.reach
	}
	return s
}

func (s strip) row(i int) Mem {
	if i%s.reach == 0 {
		return Mem{Base: s.pointers[i/s.reach]}
	}
	return Mem{Base: s.pointers[i/s.reach], Index: s.stride, Scale: uint8(i % s.reach)}
}

// skipRows moves pointers down by fewer than 16 rows.
func (m *machine) skipRows(rows int, stride integer, pointers ...integer) {
	for _, p := range pointers {
		for scale := 8; scale > 0; scale /= 2 {
			if rows&scale != 0 {
				m.point(p, Mem{Base: p, Index: stride, Scale: uint8(scale)})
			}
		}
	}
}
