package chance

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
)

func TestLogsAndExponentialsOfAnyCount(t *testing.T) {
	for _, count := range []int{0, 5, 32, 75} {
		logs, held := make([]float64, count), make([]float64, count)
		for i := range logs {
			logs[i] = float64(10*i - 350)
			held[i] = max(-300, min(300, logs[i]))
		}
		values := exponentials(logs, 300)
		if !slices.EqualFunc(values, held, func(v, log float64) bool { return math.Abs(v/math.Exp(log)-1) < 1e-14 }) {
			t.Errorf("the exponentials of %v are %v", logs, values)
		}
		takeLogs(values)
		if !floats.EqualApprox(values, held, 1e-14) {
			t.Errorf("the logs are %v, want %v", values, held)
		}
	}
}
