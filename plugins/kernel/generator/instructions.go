package main

import (
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// Every back end takes avo's operands: places in memory, and as many registers as a kernel asks for.
type (
	vector  = reg.VecVirtual
	integer = reg.GPVirtual
)

// A backEnd turns the kernels' descriptions into one processor's instructions. Destinations come first.
type backEnd interface {
	// function writes a function whose instructions body gives.
	function(name, signature string, body func())
	integers
	arithmetic
	shuffles
}

// integers count, point and jump.
type integers interface {
	clone(from Op) integer
	increase(r integer, by Op)
	// point sets r to a base plus a scaled index.
	point(r integer, at Mem)
	double(r integer, times int)
	halve(r integer)
	parity(r integer)
	prefetch(at Mem)

	mark(label string)
	jump(label string)
	jumpIfUnder(r integer, bound int, label string)
	// countDown takes step from r, and jumps if some is left.
	countDown(r integer, step int, label string)
}

// arithmetic treats each lane by itself. An operand of type Op is a vector or a place in memory.
type arithmetic interface {
	vector() vector
	// bits returns a vector in memory that repeats a bit pattern.
	bits(pattern uint64) Mem
	zero(v vector)
	copy(v vector, from Op)
	store(to Mem, v vector)
	// spread sets every lane to one number.
	spread(v vector, from Mem)
	// factor loads a number that will only be the a of addProduct.
	factor(from Mem) vector
	// addend readies a vector for several calls of multiplyAdd.
	addend(from Mem) Op

	set(v, a vector, op operation, b Op)
	shiftLeft(v, a vector, by int)
	shiftRight(v, a vector, by int)

	// These four are fused: they round once.
	addProduct(sum, a vector, b Op)
	subtractProduct(sum, a vector, b Op)
	// multiplyAdd returns v·b + c, and may overwrite v.
	multiplyAdd(v, b vector, c Op) vector
	// deviation returns a·b − c, or its negative.
	deviation(a, b, c vector) vector

	compare(a vector, r relation, b Op) mask
	// keep zeroes the lanes of v outside a mask.
	keep(v vector, where mask)
	// replace sets the lanes of v inside a mask.
	replace(v vector, where mask, with Op)
}

// shuffles cross lanes, or use only some.
type shuffles interface {
	// pairs loads two numbers from each place into a vector of just that length.
	pairs(from ...Mem) vector
	// zip returns, for each pair of lanes, a's and then b's number at one side of it, 0 or 1.
	zip(side int, a vector, b Op) vector
	copyNumber(to, from Mem)
	addNumber(to, from Mem)
	// addLanes adds to each of up to four numbers in memory the lanes of its sum: (l0+l1) + (l2+l3) for each four.
	// A sum is one vector, or as many as make four lanes.
	addLanes(to Mem, sums []vector)
}

type operation int

const (
	plus operation = iota
	minus
	times
	over
	larger // a if a > b, and otherwise b
	plusBits
	and
	or
)

type relation int

const (
	equal relation = iota
	less
	notLess // holds for NaN too
)

// A mask holds the lanes in which a comparison came true, or, if it is inverted, the others.
type mask struct {
	reg.Register
	inverted bool
}
