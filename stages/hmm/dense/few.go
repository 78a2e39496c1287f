package dense

import (
	"math"

	"github.com/baum-pipelines/baum/plugins/kernel"
)

const few = 4 // states, which fit in registers and are not worth a kernel's call

// advanceFew takes δ through a tile's rows from first on, and packs each row's pointers into one number.
// It works with costs, since min takes fewer instructions than max. States that do not exist cost +∞.
func (g *Graph) advanceFew(delta []float64, logB kernel.Matrix, pointers []uint16, first int) {
	var into [few][few]float64
	var costs [few]float64
	var rows [few]*[kernel.TileWidth]float64
	for j := range few {
		for i := range few {
			into[j][i] = math.Inf(1)
			if max(i, j) < g.n {
				into[j][i] = -g.logs.At(i, j)
			}
		}
		costs[j], rows[j] = math.Inf(1), (*[kernel.TileWidth]float64)(kernel.Ones)
		if j < g.n {
			costs[j], rows[j] = -delta[j], (*[kernel.TileWidth]float64)(logB.Data[j*logB.Stride:])
		}
	}
	a, b, c, d := costs[0], costs[1], costs[2], costs[3]
	for s := first; s < min(len(pointers), kernel.TileWidth); s++ {
		toA, fromA := cheapest(a+into[0][0], b+into[0][1], c+into[0][2], d+into[0][3])
		toB, fromB := cheapest(a+into[1][0], b+into[1][1], c+into[1][2], d+into[1][3])
		toC, fromC := cheapest(a+into[2][0], b+into[2][1], c+into[2][2], d+into[2][3])
		toD, fromD := cheapest(a+into[3][0], b+into[3][1], c+into[3][2], d+into[3][3])
		pointers[s] = fromA | fromB<<4 | fromC<<8 | fromD<<12
		a, b, c, d = toA-rows[0][s], toB-rows[1][s], toC-rows[2][s], toD-rows[3][s]
	}
	costs = [few]float64{a, b, c, d}
	for j := range delta {
		delta[j] = -costs[j]
	}
}

// cheapest returns the least of four costs, and a bit for the winner of each of its three comparisons.
func cheapest(a, b, c, d float64) (least float64, winners uint16) {
	low, high := min(a, b), min(c, d)
	return min(low, high), below(b, a) | below(d, c)<<1 | below(high, low)<<2
}

// unpack reads a state's pointer from what cheapest gave.
func unpack(pointers uint16, state int) int {
	winners := int(pointers) >> (4 * state & 15)
	half := winners >> 2 & 1
	return 2*half + winners>>half&1
}

// below compiles without a branch, which would be mispredicted half the time.
func below(a, b float64) uint16 {
	if a < b {
		return 1
	}
	return 0
}
