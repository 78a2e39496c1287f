package kernel

import (
	"math"
	"slices"
	"testing"
)

// Processors' own maxima and comparisons differ on these.
var edges = []float64{0, math.Copysign(0, -1), 1, -1, math.Inf(1), math.Inf(-1), math.NaN(), 5e-324, 1e-200, -800}

func (d draw) edgy(rows int) Matrix {
	m := NewMatrix(rows, d.cols)
	for i := range m.Data {
		m.Data[i] = edges[d.IntN(len(edges))]
	}
	return m
}

// sameBits takes all NaNs as one, since processors give them different signs.
func sameBits(a, b float64) bool {
	return math.Float64bits(a) == math.Float64bits(b) || math.IsNaN(a) && math.IsNaN(b)
}

func TestKernelsAgreeOnZerosInfinitiesAndNaN(t *testing.T) {
	defer func(s set) { active = s }(active)
	for name, call := range map[string]func(dst, a, b, extra Matrix){
		"Divide":    func(dst, a, b, _ Matrix) { Divide(dst, a, b) },
		"Weigh":     func(dst, a, b, extra Matrix) { Weigh(dst, a, b, extra.Row(0), 0) },
		"Advance":   func(dst, a, b, extra Matrix) { Advance(dst, a, b, extra.Row(0), 0) },
		"Softmax":   func(dst, a, _, extra Matrix) { Softmax(dst, a.Data, extra.Row(0), extra.Row(1), -50) },
		"MaxPlus":   func(_, a, b, extra Matrix) { MaxPlus(extra.Row(0), extra.Row(1), a, b.Data, 0) },
		"Log":       func(dst, a, _, _ Matrix) { Log(dst.Row(0), a.Row(0)) },
		"Distances": func(dst, a, b, extra Matrix) { Distances(dst, a, termsOf(b, a.Rows), extra.Data) },
	} {
		run := func(s set, seed uint64) []float64 {
			active = s
			d := newDraw(seed)
			rows := 1 + d.rows%3
			dst, extra := d.edgy(rows), d.edgy(2)
			call(dst, d.edgy(rows), d.edgy(rows), extra)
			return append(flat(dst), flat(extra)...)
		}
		for seed := range uint64(20) {
			for _, s := range vectorSets() {
				if !slices.EqualFunc(run(s, seed), run(portable, seed), sameBits) {
					t.Fatalf("%s, seed %d: %s differs from portable", name, seed, s)
				}
			}
		}
	}
}
