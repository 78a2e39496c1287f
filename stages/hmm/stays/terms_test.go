package stays

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/baum-pipelines/baum/plugins/chance"
)

func TestQuickFunctionsAgreeWithTheLibrary(t *testing.T) {
	random := chance.NewRandom(1)
	for range 20000 {
		x := (2*random.Float64() - 1) * math.Pow(340, random.Float64())
		if got := expOrZero(x); math.Abs(got/math.Exp(x)-1) > 1e-15 {
			t.Fatalf("exp %v is %v", x, got)
		}
		if got := quickLog(math.Exp(x)); math.Abs(got-x) > 1e-15*max(1, math.Abs(x)) {
			t.Fatalf("the log of exp %v is %v", x, got)
		}
	}
	if expOrZero(0) != 1 || expOrZero(never) != 0 {
		t.Error("exp is not exact at 0 and −∞")
	}
}

// Both the terms and their chances span far more than a float64's range.
func TestAWindowsSumIsExact(t *testing.T) {
	const size = 300
	random, by := chance.NewRandom(2), make([]float64, size)
	for _, spread := range []float64{1, 100, 3000} {
		for i := range by {
			by[i] = -spread * random.ExpFloat64()
		}
		var w window
		var held []float64
		for range size {
			start, scale := spread*random.NormFloat64(), spread*random.NormFloat64()
			w.push(start)
			w.scale(scale)
			held = append([]float64{start}, held...)
			floats.AddConst(scale, held)
			want := floats.LogSumExp(floats.AddTo(make([]float64, len(held)), held, by[:len(held)]))
			if got := w.sum(chancesOf(by)); math.Abs(got-want) > 1e-12*spread {
				t.Fatalf("with a spread of %v, the sum of %d terms is %v, want %v", spread, len(held), got, want)
			}
		}
	}
}
