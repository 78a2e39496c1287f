package graph

import "math"

const (
	farApart = 37 // e⁻³⁷ is under the rounding of 1.
	pieces   = 8  // in each unit of distance
)

// logAdd is log(eᵃ + eᵇ). It is most of a forward pass, and a table is several times faster than exp and log.
func logAdd(a, b float64) float64 {
	larger, distance := a, math.Abs(a-b)
	if b > a {
		larger = b
	}
	if !(distance < farApart) {
		return larger
	}
	piece := int(distance*pieces + 0.5)
	c, h := &series[piece], distance-float64(piece)/pieces
	h2 := h * h
	low, high := c[0]+c[1]*h+(c[2]+c[3]*h)*h2, c[4]+c[5]*h+(c[6]+c[7]*h)*h2
	return larger + (low + high*(h2*h2))
}

// series holds Taylor's coefficients of f(d) = log(1 + e⁻ᵈ) about the middle of each piece, which leave an error under
// 10⁻¹⁴. With s = 1/(1 + eᵈ), f′ = −s and s′ = s² − s, which gives each coefficient of s from the earlier ones.
var series = func() (all [farApart*pieces + 1][8]float64) {
	for piece := range all {
		d, f := float64(piece)/pieces, &all[piece]
		s := []float64{1 / (1 + math.Exp(d))}
		f[0] = math.Log1p(math.Exp(-d))
		for k := range len(f) - 1 {
			f[k+1] = -s[k] / float64(k+1)
			slope := -s[k]
			for i := range k + 1 {
				slope += s[i] * s[k-i]
			}
			s = append(s, slope/float64(k+1))
		}
	}
	return all
}()
