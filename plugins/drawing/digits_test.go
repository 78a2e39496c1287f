package drawing

import (
	"math"
	"testing"
)

func TestDigitsNeverMakeASmallNumberWhole(t *testing.T) {
	for want, v := range map[string]float64{
		"0.9996": 0.9996, "0.99996": 0.99996, "0.0004": 0.0004, "4e-09": 4e-9, "1": 1 - 1e-16, "0": 0, "-2.00001": -2.00001,
		"0.333": 1.0 / 3, "1234568": 1234567.8, "100": 99.99, "1e+20": 1e20, "NaN": math.NaN(), "-Inf": math.Inf(-1),
	} {
		if got := Digits(v, 3); got != want {
			t.Errorf("%v reads %s, want %s", v, got, want)
		}
	}
}
