package law

import "gonum.org/v1/gonum/floats"

// Chances returns the probability of each symbol of an alphabet.
func Chances(l Law, symbols int) []float64 {
	chances := make([]float64, symbols)
	for part, weight := range Parts(l) {
		if own, ok := part.(Symbols); ok {
			floats.AddScaled(chances, weight, own)
			continue
		}
		for symbol := range chances {
			chances[symbol] += weight * (part.CDF(float64(symbol)) - part.CDF(float64(symbol-1)))
		}
	}
	return chances
}
