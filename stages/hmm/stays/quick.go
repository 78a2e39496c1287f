package stays

import "math"

// The passes take a dozen logs and exponentials for each row and state, one after another, so the vector kernels are
// no help. These are a few times quicker than the library's, since they take only the arguments that occur here.

const tableBits = 8

// powers holds 2^(i/256). The mantissas from 1 to 2 fall in 256 cells, and inverses and logs belong to their centres.
var powers, inverses, logs = func() (powers, inverses, logs [1 << tableBits]float64) {
	for i := range powers {
		powers[i] = math.Exp2(float64(i) / (1 << tableBits))
		inverses[i] = 1 / (1 + (float64(i)+0.5)/(1<<tableBits))
		logs[i] = -math.Log(inverses[i])
	}
	return powers, inverses, logs
}()

// expOrZero is e^x for x up to 700, or 0 under leastLog. With x = k·log 2/256 + r, it is 2^(k/256)·e^r.
func expOrZero(x float64) float64 {
	const (
		rounder = 3 << 51 // Adding it leaves a whole number in the last bits.
		high    = 0x1.62e42feep-1 / (1 << tableBits)
		low     = math.Ln2/(1<<tableBits) - high
	)
	if x < leastLog {
		return 0
	}
	rounded := float64(x*((1<<tableBits)/math.Ln2)) + rounder
	k, bits := rounded-rounder, math.Float64bits(rounded)
	r := x - float64(k*high) - float64(k*low)
	power := math.Float64frombits(math.Float64bits(powers[uint8(bits)]) + bits>>tableBits<<52)
	square := float64(r * r)
	series := r + float64(square*(0.5+float64(r*(1.0/6))+float64(square*(1.0/24))))
	return power + float64(power*series)
}

// quickLog is log x for a positive normal x, to a small absolute error. With x = 2^e·c·(1 + r) for the centre c of a
// cell, it is e·log 2 + log c + log(1 + r).
func quickLog(x float64) float64 {
	const mantissa, one = 1<<52 - 1, 1023 << 52
	bits := math.Float64bits(x)
	cell := uint8(bits >> (52 - tableBits))
	r := float64(math.Float64frombits(bits&mantissa|one)*inverses[cell]) - 1
	square := float64(r * r)
	series := r + float64(square*(float64(r*(1.0/3))-0.5+float64(square*(float64(r*0.2)-0.25))))
	return float64(float64(int(bits>>52)-1023)*math.Ln2) + logs[cell] + series
}
