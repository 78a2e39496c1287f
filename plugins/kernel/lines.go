package kernel

import "math"

// These kernels take single rows of a tile, and cost little to call. dst may be any of their operands.

// Mix sets dst[t] = (c + p·a[t]) + q·b[t].
func Mix(dst []float64, c, p float64, a []float64, q float64, b []float64) {
	require(isLine(dst) && len(a) >= len(dst) && len(b) >= len(dst))
	mix(dst, a, b, c, p, q)
}

// MultiplyAdd sets dst[t] = a[t]·b[t] + c[t].
func MultiplyAdd(dst, a, b, c []float64) {
	require(isLine(dst) && len(a) >= len(dst) && len(b) >= len(dst) && len(c) >= len(dst))
	multiplyAdd(dst, a, b, c)
}

// Clamp sets dst[t] to the number between least and most that is nearest to src[t]. NaN becomes least.
func Clamp(dst, src []float64, least, most float64) {
	require(isLine(dst) && len(src) >= len(dst))
	clamp(dst, src, least, most)
}

func isLine(row []float64) bool { return len(row) > 0 && len(row)%Lanes == 0 }

func mixGo(dst, a, b []float64, c, p, q float64) {
	for t := range dst {
		dst[t] = math.FMA(q, b[t], math.FMA(p, a[t], c))
	}
}

func multiplyAddGo(dst, a, b, c []float64) {
	for t := range dst {
		dst[t] = math.FMA(a[t], b[t], c[t])
	}
}

func clampGo(dst, src []float64, least, most float64) {
	for t := range dst {
		dst[t] = larger(src[t], least)
		if most < dst[t] {
			dst[t] = most
		}
	}
}
