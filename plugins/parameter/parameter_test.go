package parameter

import (
	"math"
	"slices"
	"testing"
)

type object = map[string]any

func TestLinksGoThereAndBackWithinTheirBounds(t *testing.T) {
	for name, c := range map[string]struct {
		link             Link
		value, free, far float64 // far is the value of the free number 100
	}{
		"identity": {Identity(4), 6, 1.5, 400},
		"log":      {Log(0.1, 50), math.E, 1, 50},
		"logit":    {Logit(0.01), 0.75, math.Log(3), 0.99},
		"angle":    {Angle(3), -3, 2*math.Pi - 3, 100 - 32*math.Pi},
	} {
		got := []float64{c.link.Free(c.value), c.link.Bound(c.free), c.link.Bound(100)}
		want := []float64{c.free, c.value, c.far}
		if !slices.EqualFunc(got, want, func(a, b float64) bool { return math.Abs(a-b) < 1e-12 }) {
			t.Errorf("%s gives %v, want %v", name, got, want)
		}
	}
}

// over is a vector of some values, whose slopes are its first statistics.
func over(values []float64) Vector {
	return Vector{{
		Size:     len(values),
		Get:      func(x []float64) { copy(x, values) },
		Gradient: func(dst, statistics []float64) { copy(dst, statistics) },
		Set: func(x []float64) error {
			copy(values, x)
			return nil
		},
	}}
}

func TestEachPartOfAVectorHasItsOwnNumbersAndStatistics(t *testing.T) {
	first, second := []float64{1, 2}, []float64{3}
	derived := 0.0
	v := slices.Concat(over(first), over(second).At(1).At(2)).Then(func() { derived = first[1] * second[0] })
	if got := v.Get(); !slices.Equal(got, []float64{1, 2, 3}) {
		t.Errorf("the numbers are %v", got)
	}
	if got := v.Gradient([]float64{10, 11, 12, 13}); !slices.Equal(got, []float64{10, 11, 13}) {
		t.Errorf("the gradient is %v", got)
	}
	if err := v.Set([]float64{4, 5, 6}); err != nil || derived != 30 {
		t.Errorf("setting gives %v and derives %v, want 30", err, derived)
	}
}

func TestLacksNamesWhatIsNotGiven(t *testing.T) {
	member := object{"mean": []float64{0}, "scale": 1.0}
	full := object{"initial": []float64{1}, "emissions": []any{member, member}, "_note": 1.0, Derived: []any{"initial"}}
	for want, given := range map[string]object{
		"":          {"emissions": []any{member, member}},
		"emissions": {"initial": []float64{1}},
		"scale":     {"emissions": []any{member, object{"mean": []float64{0}}}},
	} {
		if got := Lacks(given, full); got != want {
			t.Errorf("%v lacks %q, want %q", given, got, want)
		}
	}
}

func TestOnlyLocationsPlaceMembers(t *testing.T) {
	if Placed([]any{object{"covariance": 1.0}, object{"covariance": 2.0}}) {
		t.Error("covariances place the members")
	}
	if !Placed([]any{object{"mean": 1.0}, object{"mean": 2.0}}) {
		t.Error("means do not place the members")
	}
}
