package main

import (
	"bytes"
	"fmt"
	"math/bits"
	"slices"

	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// neon is the back end for arm64. This file holds its functions, integers and memory.
type neon struct {
	out       bytes.Buffer
	constants []uint64

	// These belong to the function being written.
	listing
	*reg.Collection
	marks    map[string]int
	table    integer // points to the constants
	previous transfer
}

func (n *neon) function(name, signature string, body func()) {
	n.listing = listing{}
	n.Collection = reg.NewCollection()
	n.marks = map[string]int{}
	n.previous = transfer{}
	n.table = n.GP64()
	n.emit("MOVD $constants<>(SB), R%d", n.table)
	body()
	n.emit("RET")
	n.code[0].unused = n.lives()[n.table.ID()].last == 0
	fmt.Fprintf(&n.out, "\nTEXT ·%s(SB), NOSPLIT, $0-%d\n", name, parse(signature).Bytes())
	n.write(&n.out, name)
}

// file returns the functions written so far, and their constants.
func (n *neon) file() []byte {
	file := fmt.Appendf(nil, "%s\n\n#include \"textflag.h\"\n%s\n", generated, &n.out)
	for i, pattern := range n.constants {
		for lane := range 2 {
			file = fmt.Appendf(file, "DATA constants<>+%d(SB)/8, $0x%016x\n", 16*i+8*lane, pattern)
		}
	}
	return fmt.Appendf(file, "GLOBL constants<>(SB), RODATA|NOPTR, $%d\n", 16*len(n.constants))
}

func (n *neon) bits(pattern uint64) Mem {
	if !slices.Contains(n.constants, pattern) {
		n.constants = append(n.constants, pattern)
	}
	return Mem{Base: n.table, Disp: 16 * slices.Index(n.constants, pattern)}
}

func (n *neon) emit(format string, registers ...reg.Register) {
	n.code = append(n.code, instruction{format: format, registers: registers})
}

// plain returns a place without an index, which arm64 cannot join with a displacement.
func (n *neon) plain(at Mem) Mem {
	if at.Index == nil {
		return at
	}
	base := n.GP64()
	n.point(base, at)
	return Mem{Base: base, Disp: at.Disp}
}

// read loads a register by an instruction such as "MOVD %s, R%%d".
func (n *neon) read(format string, r reg.Register, from Mem) {
	if from.Base == reg.FramePointer {
		n.emit(fmt.Sprintf(format, from.Asm()), r)
		return
	}
	from = n.plain(from)
	n.emit(fmt.Sprintf(format, place(from)), from.Base, r)
}

func place(at Mem) string { return fmt.Sprintf("%d(R%%d)", at.Disp) }

func (n *neon) loadNumber(from Mem) vector {
	v := n.vector()
	n.read("FMOVD %s, F%%d", v, from)
	return v
}

func (n *neon) storeNumber(to Mem, v vector) {
	to = n.plain(to)
	n.emit("FMOVD F%d, "+place(to), v, to.Base)
}

// A transfer is a load or a store of one vector.
type transfer struct {
	stores bool
	at     Mem
	v      vector
	end    int // of the code with it
}

// transfer joins two transfers in a row, of vectors side by side, into one instruction.
func (n *neon) transfer(stores bool, at Mem, v vector) {
	at = n.plain(at)
	before := n.previous
	joins := before.end == len(n.code) && before.stores == stores && before.at.Offset(16) == at
	if joins {
		n.code = n.code[:len(n.code)-1]
	}
	switch {
	case joins && stores:
		n.emit("FSTPQ (F%d, F%d), "+place(before.at), before.v, v, at.Base)
	case joins:
		n.emit("FLDPQ "+place(before.at)+", (F%d, F%d)", at.Base, before.v, v)
	case stores:
		n.emit("FMOVQ F%d, "+place(at), v, at.Base)
	default:
		n.emit("FMOVQ "+place(at)+", F%d", at.Base, v)
	}
	n.previous = transfer{}
	if !joins {
		n.previous = transfer{stores, at, v, len(n.code)}
	}
}

func (n *neon) clone(from Op) integer {
	r := n.GP64()
	if at, inMemory := from.(Mem); inMemory {
		n.read("MOVD %s, R%%d", r, at)
	} else {
		n.code = append(n.code, instruction{format: "MOVD R%[2]d, R%[1]d", registers: []reg.Register{r, from.(integer)}, copies: true})
	}
	return r
}

func (n *neon) increase(r integer, by Op) {
	if other, inRegister := by.(integer); inRegister {
		n.emit("ADD R%d, R%d", other, r)
	} else {
		n.emit(fmt.Sprintf("ADD $%d, R%%d", by), r)
	}
}

func (n *neon) point(r integer, at Mem) {
	n.emit(fmt.Sprintf("ADD R%%d<<%d, R%%d, R%%d", bits.TrailingZeros8(at.Scale)), at.Index, at.Base, r)
}

func (n *neon) double(r integer, times int) { n.emit(fmt.Sprintf("LSL $%d, R%%d", times), r) }
func (n *neon) halve(r integer)             { n.emit("LSR $1, R%d", r) }
func (n *neon) parity(r integer)            { n.emit("AND $1, R%d", r) }
func (n *neon) jump(label string)           { n.emit("B " + label) }

func (n *neon) prefetch(at Mem) {
	at = n.plain(at)
	n.emit("PRFM "+place(at)+", PLDL2KEEP", at.Base)
}

func (n *neon) mark(label string) {
	n.marks[label] = len(n.code)
	n.emit(label + ":")
}

func (n *neon) jumpIfUnder(r integer, bound int, label string) {
	n.emit(fmt.Sprintf("CMP $%d, R%%d", bound), r)
	n.emit("BLT " + label)
}

func (n *neon) countDown(r integer, step int, label string) {
	n.emit(fmt.Sprintf("SUBS $%d, R%%d", step), r)
	n.loops = append(n.loops, [2]int{n.marks[label], len(n.code)})
	n.emit("BGT " + label)
}
