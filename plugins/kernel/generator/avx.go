package main

import (
	"fmt"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// avx is the back end for AVX2, or if it is wide for AVX-512. avo allocates its registers and writes its file.
type avx struct{ wide bool }

func (avx) function(name, signature string, body func()) {
	TEXT(name, NOSPLIT, signature)
	body()
	VZEROUPPER()
	RET()
}

func (avx) clone(from Op) integer {
	r := GP64()
	MOVQ(from, r)
	return r
}

func (avx) increase(r integer, by Op)   { ADDQ(by, r) }
func (avx) point(r integer, at Mem)     { LEAQ(at, r) }
func (avx) double(r integer, times int) { SHLQ(U8(times), r) }
func (avx) halve(r integer)             { SHRQ(U8(1), r) }
func (avx) parity(r integer)            { ANDQ(U8(1), r) }
func (avx) prefetch(at Mem)             { PREFETCHT1(at) }
func (avx) mark(label string)           { Label(label) }
func (avx) jump(label string)           { JMP(LabelRef(label)) }

func (avx) jumpIfUnder(r integer, bound int, label string) {
	CMPQ(r, U8(bound))
	JL(LabelRef(label))
}

func (avx) countDown(r integer, step int, label string) {
	SUBQ(U8(step), r)
	JG(LabelRef(label))
}

func (x avx) vector() vector {
	if x.wide {
		return ZMM()
	}
	return YMM()
}

var avxConstants = map[uint64]Mem{}

func (avx) bits(pattern uint64) Mem {
	if _, known := avxConstants[pattern]; !known {
		avxConstants[pattern] = GLOBL(fmt.Sprintf("c%016x", pattern), RODATA|NOPTR)
		for lane := range 8 {
			DATA(8*lane, U64(pattern))
		}
	}
	return avxConstants[pattern]
}

func (avx) zero(v vector)             { VXORPD(v, v, v) }
func (avx) store(to Mem, v vector)    { VMOVUPD(v, to) }
func (avx) spread(v vector, from Mem) { VBROADCASTSD(from, v) }

func (avx) copy(v vector, from Op) {
	if IsMem(from) {
		VMOVUPD(from, v)
	} else {
		VMOVAPD(from, v)
	}
}

func (x avx) factor(from Mem) vector {
	v := x.vector()
	x.spread(v, from)
	return v
}

func (x avx) addend(from Mem) Op {
	v := x.vector()
	x.copy(v, from)
	return v
}

var avxOperations = map[operation]func(...Op){
	plus: VADDPD, minus: VSUBPD, times: VMULPD, over: VDIVPD, larger: VMAXPD, plusBits: VPADDQ, and: VANDPD, or: VORPD,
}

func (avx) set(v, a vector, op operation, b Op) { avxOperations[op](b, a, v) }
func (avx) shiftLeft(v, a vector, by int)       { VPSLLQ(U8(by), a, v) }
func (avx) shiftRight(v, a vector, by int)      { VPSRLQ(U8(by), a, v) }
func (avx) addProduct(sum, a vector, b Op)      { VFMADD231PD(b, a, sum) }
func (avx) subtractProduct(sum, a vector, b Op) { VFNMADD231PD(b, a, sum) }

func (avx) multiplyAdd(v, b vector, c Op) vector {
	VFMADD213PD(c, b, v)
	return v
}

func (x avx) deviation(a, b, c vector) vector {
	v := x.vector()
	x.copy(v, c)
	VFMSUB231PD(b, a, v)
	return v
}

var avxRelations = map[relation]U8{equal: 0, less: 1, notLess: 5}

func (x avx) compare(a vector, r relation, b Op) mask {
	var lanes reg.Register = YMM()
	if x.wide {
		lanes = K()
	}
	VCMPPD(avxRelations[r], b, a, lanes)
	return mask{Register: lanes}
}

func (x avx) keep(v vector, where mask) {
	if x.wide {
		VMOVAPD_Z(v, where.Register, v)
	} else {
		VANDPD(where.Register, v, v)
	}
}

func (x avx) replace(v vector, where mask, with Op) {
	if x.wide {
		VBLENDMPD(with, v, where.Register, v)
	} else {
		VBLENDVPD(where.Register, with, v, v)
	}
}
