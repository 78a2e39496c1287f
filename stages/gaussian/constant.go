package gaussian

import (
	"math"

	"github.com/baum-pipelines/baum/plugins/kernel"
)

// A constant is a feature that had one value in all the training data. No variance could say in any unit that another
// value is new, and yet leave the other features their say among the members. So another value costs a fixed surprise.
type constant struct {
	Feature int     `baum:"feature"`
	Value   float64 `baum:"value"`
}

const surprise = 1e4 // in log-density

// admits reports whether a value is missing, or the constant as arithmetic or a 32-bit file may round it.
func (c constant) admits(x float64) bool {
	if !(math.Abs(x-c.Value) > 1e-12*math.Abs(c.Value)) {
		return true
	}
	return float32(x) == float32(c.Value) && float32(x) != 0 && c.Value != math.Trunc(c.Value)
}

// penalize takes the surprise from every member's score, wherever a constant has changed.
func (b *bank) penalize(features, scores kernel.Matrix) {
	for _, c := range b.constants {
		for t, x := range features.Row(c.Feature) {
			if x == c.Value || c.admits(x) {
				continue
			}
			for k := range scores.Rows {
				scores.Row(k)[t] -= surprise
			}
		}
	}
}
