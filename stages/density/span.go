package density

import (
	"bytes"
	"math"

	"github.com/baum-pipelines/baum/plugins/kernel"
	"github.com/baum-pipelines/baum/plugins/trees"
)

// A span is the values that a formula on whole lines can take.
type span struct {
	least, most float64
	whole       bool
	harmless    float64 // one of them, which adds nothing to a base
}

// leastNormal is the least number whose logarithm the kernels take.
const leastNormal = 0x1p-1022

var normals = span{least: leastNormal, most: math.MaxFloat64, harmless: 1}

func countsTo(most float64) span { return span{most: most, whole: true} }

// keep copies the values of x that lie in the span, and marks them 1. It makes the others harmless, and marks them 0.
// It reports whether there are no others.
func (s span) keep(dst, marks, x []float64) bool {
	kernel.Clamp(dst, x, s.least, s.most)
	if s.whole {
		const rounder = 0x1p52 // A sum with it has no fraction.
		kernel.Mix(dst, rounder, 1, dst, -rounder, kernel.Ones)
	}
	copy(marks, kernel.Ones)
	if bytes.Equal(trees.Bytes(dst), trees.Bytes(x)) {
		return true
	}
	for t, v := range x {
		if dst[t] != v {
			dst[t], marks[t] = s.harmless, 0
		}
	}
	return false
}
