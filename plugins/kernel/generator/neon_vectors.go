package main

import (
	"slices"
	"strconv"

	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// An encoding is an instruction in Arm's syntax, and its bits without the registers.
type encoding struct {
	format string
	opcode uint32
}

const (
	onNumbers = " v%d.2d, v%d.2d, v%d.2d"
	onFactor  = " v%d.2d, v%d.2d, v%d.d[0]"
	onBits    = " v%d.16b, v%d.16b, v%d.16b"
)

var (
	neonOperations = map[operation]encoding{
		plus:     {"fadd" + onNumbers, 0x4e60d400},
		minus:    {"fsub" + onNumbers, 0x4ee0d400},
		times:    {"fmul" + onNumbers, 0x6e60dc00},
		over:     {"fdiv" + onNumbers, 0x6e60fc00},
		plusBits: {"add" + onNumbers, 0x4ee08400},
		and:      {"and" + onBits, 0x4e201c00},
		or:       {"orr" + onBits, 0x4ea01c00},
	}
	fmla       = encoding{"fmla" + onNumbers, 0x4e60cc00}
	fmls       = encoding{"fmls" + onNumbers, 0x4ee0cc00}
	fmlaFactor = encoding{"fmla" + onFactor, 0x4fc01000}
	fmlsFactor = encoding{"fmls" + onFactor, 0x4fc05000}
	fcmeq      = encoding{"fcmeq" + onNumbers, 0x4e60e400}
	fcmgt      = encoding{"fcmgt" + onNumbers, 0x6ee0e400}
	faddp      = encoding{"faddp" + onNumbers, 0x6e60d400}
	zips       = [2]encoding{{"zip1" + onNumbers, 0x4ec03800}, {"zip2" + onNumbers, 0x4ec07800}}
	bic        = encoding{"bic" + onBits, 0x4e601c00}
	bit        = encoding{"bit" + onBits, 0x6ea01c00}
	bif        = encoding{"bif" + onBits, 0x6ee01c00}
	dup        = encoding{"dup v%d.2d, v%d.d[0]", 0x4e080400}
	moviZero   = encoding{"movi v%d.2d, #0", 0x6f00e400}
)

func (n *neon) encode(e encoding, registers ...reg.Register) {
	n.code = append(n.code, instruction{format: e.format, registers: registers, opcode: e.opcode})
}

// result encodes an instruction that sets a new vector.
func (n *neon) result(e encoding, a, b vector) vector {
	v := n.vector()
	n.encode(e, v, a, b)
	return v
}

func (n *neon) vector() vector         { return n.XMM() }
func (n *neon) zero(v vector)          { n.encode(moviZero, v) }
func (n *neon) store(to Mem, v vector) { n.transfer(true, to, v) }

func (n *neon) copy(v vector, from Op) {
	if at, inMemory := from.(Mem); inMemory {
		n.transfer(false, at, v)
		return
	}
	n.encode(neonOperations[or], v, from.(vector), from.(vector))
	n.code[len(n.code)-1].copies = true
}

func (n *neon) copyOf(from Op) vector {
	v := n.vector()
	n.copy(v, from)
	return v
}

// inRegister loads an operand that is in memory.
func (n *neon) inRegister(operand Op) vector {
	if v, loaded := operand.(vector); loaded {
		return v
	}
	return n.copyOf(operand)
}

func (n *neon) spread(v vector, from Mem) { n.encode(dup, v, n.loadNumber(from)) }

// A firstLane is a factor. Fused operations can take it from one lane, which saves spreading it.
type firstLane struct{ vector }

func (n *neon) factor(from Mem) vector { return firstLane{n.loadNumber(from)} }

// addend stays in memory: each use overwrites its copy, and a load, unlike a move, leaves the vector units free.
func (n *neon) addend(from Mem) Op { return from }

func (n *neon) set(v, a vector, op operation, operand Op) {
	b := n.inRegister(operand)
	if op != larger {
		n.encode(neonOperations[op], v, a, b)
		return
	}
	// fmax and fmaxnm treat NaN and −0 otherwise.
	greater := n.result(fcmgt, a, b)
	if v == a {
		n.encode(bif, v, b, greater)
		return
	}
	n.copy(v, b)
	n.encode(bit, v, a, greater)
}

func (n *neon) shiftLeft(v, a vector, by int) {
	n.encode(encoding{"shl v%d.2d, v%d.2d, #" + strconv.Itoa(by), 0x4f005400 | uint32(64+by)<<16}, v, a)
}

func (n *neon) shiftRight(v, a vector, by int) {
	n.encode(encoding{"ushr v%d.2d, v%d.2d, #" + strconv.Itoa(by), 0x6f000400 | uint32(128-by)<<16}, v, a)
}

func (n *neon) fuse(byVector, byFactor encoding, sum, a vector, b Op) {
	if _, isFactor := a.(firstLane); isFactor {
		n.encode(byFactor, sum, n.inRegister(b), a)
	} else {
		n.encode(byVector, sum, a, n.inRegister(b))
	}
}

func (n *neon) addProduct(sum, a vector, b Op)      { n.fuse(fmla, fmlaFactor, sum, a, b) }
func (n *neon) subtractProduct(sum, a vector, b Op) { n.fuse(fmls, fmlsFactor, sum, a, b) }

func (n *neon) multiplyAdd(v, b vector, c Op) vector {
	sum := n.copyOf(c)
	n.addProduct(sum, v, b)
	return sum
}

func (n *neon) deviation(a, b, c vector) vector {
	v := n.copyOf(c)
	n.subtractProduct(v, a, b)
	return v
}

func (n *neon) compare(a vector, r relation, b Op) mask {
	if r == equal {
		return mask{Register: n.result(fcmeq, a, n.inRegister(b))}
	}
	return mask{n.result(fcmgt, n.inRegister(b), a), r == notLess}
}

func (n *neon) keep(v vector, where mask) {
	if where.inverted {
		n.encode(bic, v, v, where)
	} else {
		n.encode(neonOperations[and], v, v, where)
	}
}

func (n *neon) replace(v vector, where mask, with Op) {
	if where.inverted {
		n.encode(bif, v, n.inRegister(with), where)
	} else {
		n.encode(bit, v, n.inRegister(with), where)
	}
}

func (n *neon) pairs(from ...Mem) vector { return n.copyOf(from[0]) }

func (n *neon) zip(side int, a vector, b Op) vector { return n.result(zips[side], a, n.inRegister(b)) }

func (n *neon) copyNumber(to, from Mem) { n.storeNumber(to, n.loadNumber(from)) }

func (n *neon) addNumber(to, from Mem) { n.addFirstLane(to, n.loadNumber(from)) }

func (n *neon) addFirstLane(to Mem, v vector) {
	n.set(v, v, plus, n.loadNumber(to))
	n.storeNumber(to, v)
}

func (n *neon) addLanes(to Mem, sums []vector) {
	for two := range slices.Chunk(sums, 4) {
		first := n.result(faddp, two[0], two[1])
		if len(two) == 2 {
			n.addFirstLane(to, n.result(faddp, first, first))
			return
		}
		totals := n.result(faddp, first, n.result(faddp, two[2], two[3]))
		n.set(totals, totals, plus, to)
		n.store(to, totals)
		to = to.Offset(16)
	}
}
