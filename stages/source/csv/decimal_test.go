package csv

import (
	"math"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
)

var padding = strings.Repeat("\n", 64)

// agrees holds whatever scanNumber takes to strconv's bits, and returns its length.
func agrees(t *testing.T, text string) int {
	t.Helper()
	got, end := scanNumber(text+padding, 0, '.')
	if end == 0 {
		return 0
	}
	if want, _ := strconv.ParseFloat(text[:end], 64); math.Float64bits(got) != math.Float64bits(want) {
		t.Fatalf("%s of %q gave %v, not %v", text[:end], text, got, want)
	}
	return end
}

func TestNumbersHaveTheBitsOfStrconv(t *testing.T) {
	fillPowers()
	random := rand.New(rand.NewPCG(1, 2))
	for range 100_000 {
		x := random.NormFloat64() * math.Pow(10, float64(random.IntN(12)-6))
		far := math.Float64frombits(random.Uint64() >> 2)
		// Above 2⁵³, odd numbers lie halfway between two floats.
		tie := strconv.FormatUint(1<<53+random.Uint64N(1<<53), 10)
		for _, text := range []string{
			strconv.FormatFloat(x, 'g', -1, 64), strconv.FormatFloat(x, 'f', random.IntN(22), 64), strconv.FormatFloat(far, 'e', random.IntN(20), 64),
			tie, tie + ".0", tie[:15] + "." + tie[15:] + "e" + strconv.Itoa(len(tie)-15),
		} {
			if agrees(t, text) != len(text) {
				t.Fatalf("%s was not read whole", text)
			}
		}
	}
}

func FuzzNumber(f *testing.F) {
	for _, text := range []string{"-0", "1e", ".5", "5.", "-", "1e+999", "0.99999999999999999", "18446744073709551616", "1.2\xb03"} {
		f.Add(text)
	}
	fillPowers()
	f.Fuzz(func(t *testing.T, text string) { agrees(t, text) })
}
