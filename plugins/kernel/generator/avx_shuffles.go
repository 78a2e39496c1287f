package main

import (
	"math"
	"sync"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// firstLanes is four set masks and then four clear ones.
var firstLanes = sync.OnceValue(func() Mem {
	masks := GLOBL("firstLanes", RODATA|NOPTR)
	for i := range 8 {
		DATA(8*i, U64(math.MaxUint64*uint64(1-i/4)))
	}
	return masks
})

func (avx) pairs(from ...Mem) vector {
	if len(from) == 1 {
		v := XMM()
		VMOVUPD(from[0], v)
		return v
	}
	v := YMM()
	VMOVUPD(from[0], v.AsX())
	VINSERTF128(U8(1), from[1], v, v)
	return v
}

func (avx) zip(side int, a vector, b Op) vector {
	v := map[uint]func() vector{16: XMM, 32: YMM}[a.Size()]()
	[]func(...Op){VUNPCKLPD, VUNPCKHPD}[side](b, a, v)
	return v
}

func (x avx) copyNumber(to, from Mem) { MOVQ(x.clone(from), to) }

func (avx) addNumber(to, from Mem) {
	v := XMM()
	VMOVSD(from, v)
	VADDSD(to, v, v)
	VMOVSD(v, to)
}

func (x avx) addLanes(to Mem, sums []vector) {
	var pairs [2]vector
	for i := range pairs {
		pair := x.vector()
		a, b, odd := sums[min(2*i, len(sums)-1)], sums[min(2*i+1, len(sums)-1)], x.vector()
		VUNPCKLPD(b, a, pair)
		VUNPCKHPD(b, a, odd)
		VADDPD(odd, pair, pair)
		pairs[i] = pair
	}
	low, high := x.vector(), x.vector()
	quads := []reg.Register{low.AsY()}
	if x.wide {
		VSHUFF64X2(U8(0x88), pairs[1], pairs[0], low)
		VSHUFF64X2(U8(0xdd), pairs[1], pairs[0], high)
		VADDPD(high, low, low)
		VSHUFF64X2(U8(0xd8), low, low, low)
		VEXTRACTF64X4(U8(1), low, high.AsY())
		quads = append(quads, high.AsY())
	} else {
		VPERM2F128(U8(0x20), pairs[1], pairs[0], low)
		VPERM2F128(U8(0x31), pairs[1], pairs[0], high)
		VADDPD(high, low, low)
	}
	total := pairs[0].AsY()
	load, store := VMOVUPD, VMOVUPD
	if len(sums) < blockCols {
		mask := pairs[1].AsY()
		VMOVUPD(firstLanes().Offset(8*(blockCols-len(sums))), mask)
		load = func(ops ...Op) { VMASKMOVPD(ops[0], mask, ops[1]) }
		store = load
		if x.wide {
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
