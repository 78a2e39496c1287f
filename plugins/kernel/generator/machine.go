package main

import (
	"fmt"
	"math"

	. "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/gotypes"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// A machine hides what differs between the instruction sets.
type machine struct {
	name   string
	width  int // numbers in a vector
	labels int
}

// unroll is the number of vectors that column-wise kernels handle at a time.
const unroll = 4

// Comparisons, as VCMPPD numbers them.
const (
	equal   = U8(0)
	less    = U8(1)
	notLess = U8(5)
)

func (m *machine) wide() bool { return m.width == 8 }

func (m *machine) bytes() int { return 8 * m.width }

// pick chooses a block size for the number of registers.
func (m *machine) pick(avx2, avx512 int) int {
	if m.wide() {
		return avx512
	}
	return avx2
}

func (m *machine) vector() reg.VecVirtual {
	if m.wide() {
		return ZMM()
	}
	return YMM()
}

// vectors returns count new registers, each set up by a call of fill.
func (m *machine) vectors(count int, fill func(i int, v reg.VecVirtual)) []reg.VecVirtual {
	all := make([]reg.VecVirtual, count)
	for i := range all {
		all[i] = m.vector()
		fill(i, all[i])
	}
	return all
}

// at addresses the i-th vector from a pointer.
func (m *machine) at(pointer reg.Register, i int) Mem { return Mem{Base: pointer, Disp: i * m.bytes()} }

func (m *machine) load(from Op) reg.VecVirtual {
	v := m.vector()
	VMOVUPD(from, v)
	return v
}

func (m *machine) broadcast(from Mem) reg.VecVirtual {
	v := m.vector()
	VBROADCASTSD(from, v)
	return v
}

func zero(_ int, v reg.VecVirtual) { VXORPD(v, v, v) }

var constants = map[uint64]Mem{}

// bits returns a vector in memory that repeats a bit pattern.
func bits(pattern uint64) Mem {
	if _, known := constants[pattern]; !known {
		constants[pattern] = GLOBL(fmt.Sprintf("c%016x", pattern), RODATA|NOPTR)
		for lane := range 8 {
			DATA(8*lane, U64(pattern))
		}
	}
	return constants[pattern]
}

func constant(v float64) Mem { return bits(math.Float64bits(v)) }

// compare returns the mask of the lanes in which a stands in a relation to b.
func (m *machine) compare(a reg.VecVirtual, relation U8, b Op) reg.Register {
	var mask reg.Register = YMM()
	if m.wide() {
		mask = K()
	}
	VCMPPD(relation, b, a, mask)
	return mask
}

// keep zeroes the lanes of v outside a mask.
func (m *machine) keep(v reg.VecVirtual, mask reg.Register) {
	if m.wide() {
		VMOVAPD_Z(v, mask, v)
	} else {
		VANDPD(mask, v, v)
	}
}

// replace sets the lanes of v inside a mask.
func (m *machine) replace(v reg.VecVirtual, mask reg.Register, with Op) {
	if m.wide() {
		VBLENDMPD(with, v, mask, v)
	} else {
		VBLENDVPD(mask, with, v, v)
	}
}

func (m *machine) label() string {
	m.labels++
	return fmt.Sprint("l", m.labels)
}

// repeat runs body for each step in a positive count.
func (m *machine) repeat(count Op, step int, body func()) {
	left, again := clone(count), m.label()
	Label(again)
	body()
	SUBQ(U8(step), left)
	JG(LabelRef(again))
}

// when runs body if a register holds at least a number.
func (m *machine) when(r Op, atLeast int, body func()) {
	skip := m.label()
	CMPQ(r, U8(atLeast))
	JL(LabelRef(skip))
	body()
	Label(skip)
}

// choose runs body for the value of count, which lies between 1 and most.
func (m *machine) choose(count Op, most int, body func(count int)) {
	done := m.label()
	for n := most; n > 1; n-- {
		m.when(count, n, func() {
			body(n)
			JMP(LabelRef(done))
		})
	}
	body(1)
	Label(done)
}

func clone(from Op) reg.GPVirtual {
	r := GP64()
	MOVQ(from, r)
	return r
}

func advanceAll(by int, pointers ...reg.GPVirtual) {
	for _, p := range pointers {
		ADDQ(U32(by), p)
	}
}

// address locates an argument, or a part of one, on the stack.
func address(c gotypes.Component) Mem {
	basic, err := c.Resolve()
	if err != nil {
		panic(err)
	}
	return basic.Addr
}

func scalar(name string) Mem { return address(Param(name)) }

func slice(name string) reg.GPVirtual { return clone(address(Param(name).Base())) }

// A matrix is an argument that points to a kernel.Matrix. A copy would wait for the stores that made it.
type matrix string

func (x matrix) field(name string) gotypes.Component {
	return Dereference(Param(string(x))).Field(name)
}

func (x matrix) rows() Mem { return address(x.field("Rows")) }

func (x matrix) cols() Mem { return address(x.field("Cols")) }

func (x matrix) data() reg.GPVirtual { return clone(address(x.field("Data").Base())) }

// stride loads the bytes from one row to the next.
func (x matrix) stride() reg.GPVirtual {
	r := clone(address(x.field("Stride")))
	SHLQ(U8(3), r)
	return r
}

// A cursor walks a matrix.
type cursor struct{ at, stride reg.GPVirtual }

func (x matrix) cursor() cursor { return cursor{x.data(), x.stride()} }

func (c cursor) fork() cursor { return cursor{clone(c.at), c.stride} }

func (c cursor) down() { ADDQ(c.stride, c.at) }

// A strip addresses up to six rows through two pointers.
type strip struct {
	pointers []reg.GPVirtual
	stride   reg.GPVirtual
}

// strip starts at row first below the cursor.
func (c cursor) strip(first, rows int) strip {
	s := strip{stride: c.stride}
	for row := 0; row < rows; row += 3 {
		p := clone(c.at)
		for range first + row {
			ADDQ(c.stride, p)
		}
		s.pointers = append(s.pointers, p)
	}
	return s
}

func (s strip) row(i int) Mem {
	if i%3 == 0 {
		return Mem{Base: s.pointers[i/3]}
	}
	return Mem{Base: s.pointers[i/3], Index: s.stride, Scale: uint8(i % 3)}
}
