package partition

import "github.com/baum-pipelines/baum/plugins/kernel"

// A Codebook finds the nearest of some centres, for a tile of rows at a time.
type Codebook struct {
	terms     kernel.Terms
	handicaps []float64
}

// NewCodebook measures each feature in units of its deviation. Nil is for features that are standardized already.
func NewCodebook(centres [][]float64, deviations []float64) Codebook {
	c := Codebook{kernel.NewTerms(len(centres), len(centres[0])), make([]float64, len(centres))}
	for k, centre := range centres {
		// Rows of whole numbers often lie just between two centres. The first then wins, whatever the rounding.
		c.handicaps[k] = -1e-10 * float64(k)
		for d, v := range centre {
			unit := 1.0
			if deviations != nil {
				unit = deviations[d]
			}
			c.terms.Set(k, d, 1/unit, v/unit)
		}
	}
	return c
}

// Closeness sets dst[k][t] to minus the squared distance from centre k to column t.
func (c Codebook) Closeness(dst, x kernel.Matrix) {
	kernel.Distances(dst, x, c.terms, kernel.Zeros(len(c.handicaps)))
}

// Nearest finds the closeness, and from it each column's nearest centre. It overwrites spare.
func (c Codebook) Nearest(which, spare []float64, closeness, x kernel.Matrix) {
	c.Closeness(closeness, x)
	kernel.MaxPlus(spare, which, closeness, c.handicaps, 0)
}
