package kernel

import (
	"math"
	"slices"
	"testing"
)

func TestLinesAgreeWithFormulasAndToTheBitWithEachOther(t *testing.T) {
	defer func(s set) { active = s }(active)
	for _, active = range sets {
		d := newDraw(uint64(active))
		a, b, got := d.normal(1, d.cols).Row(0), d.normal(1, d.cols).Row(0), make([]float64, d.cols)
		a[0] = math.NaN()
		Mix(got, 0.1, 3, a, -0.7, b)
		Clamp(got, got, -2, 1)
		MultiplyAdd(got, got, b, got)
		want := table(1, d.cols, func(_, t int) float64 {
			v := max(-2, min(1, math.FMA(-0.7, b[t], math.FMA(3, a[t], 0.1))))
			return math.FMA(v, b[t], v)
		})
		want[0] = math.FMA(-2, b[0], -2)
		if !slices.Equal(got, want) {
			t.Errorf("%s gives %v, want %v", active, got, want)
		}
	}
}
