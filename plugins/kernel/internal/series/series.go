// Package series holds the constants of exp and log, which the generator and the portable kernels share.
package series

import "math"

const (
	// Rounder is added to a number to leave in the low bits the exponent field of 2ⁿ, for the nearest integer n.
	Rounder = 0x1.8p52 + 1023
	// Ln2High has so few bits that its integer multiples are exact.
	Ln2High = 0x1.62e42fep-1
	// Ln2Low is the rest of log 2.
	Ln2Low = math.Ln2 - Ln2High

	// RootHalfBits encodes √½, the least mantissa that log reduces a number to.
	RootHalfBits = 0x3fe6a09e667f3bcd
	// OneBits encodes 1.
	OneBits = 0x3ff0000000000000
	// MantissaMask keeps the fraction of a float64.
	MantissaMask = 1<<52 - 1
	// IntegerBits encodes 2^52, whose low bits count in ones.
	IntegerBits = 0x4330000000000000
	// ExponentOrigin is what IntegerBits joined with the exponent of 1 encodes.
	ExponentOrigin = 0x1p52 + 1023

	// LeastDivisor stands in for a divisor of 0.
	LeastDivisor = 0x1p-1000
)

// Exp is Taylor's series of exp r, highest power first; for |r| ≤ ½ log 2 it is within one unit in the last place.
var Exp = [...]float64{
	1.0 / 479001600, 1.0 / 39916800, 1.0 / 3628800, 1.0 / 362880, 1.0 / 40320, 1.0 / 5040, 1.0 / 720,
	1.0 / 120, 1.0 / 24, 1.0 / 6, 1.0 / 2, 1, 1,
}

// Log is the series of log((1+s)/(1−s)) / s in s², highest power first.
var Log = [...]float64{2.0 / 21, 2.0 / 19, 2.0 / 17, 2.0 / 15, 2.0 / 13, 2.0 / 11, 2.0 / 9, 2.0 / 7, 2.0 / 5, 2.0 / 3, 2}
