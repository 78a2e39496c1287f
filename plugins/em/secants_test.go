package em

import (
	"math"
	"testing"
)

// On a parabola with curvatures h, plain steps of size 1 shrink the slowest error by only a thousandth each.
func TestLeapsReachTheTopOfAParabolaThatPlainStepsCrawlUp(t *testing.T) {
	h, x := []float64{1, 0.3, 0.02, 0.001}, []float64{1, -1, 1, 1}
	var s secants
	for range 40 {
		p := point{X: x, Gradient: make([]float64, len(x))}
		for i := range x {
			p.Gradient[i] = -h[i] * x[i]
		}
		p.Step = p.Gradient
		s.add(p)
		x = s.leap()
	}
	if distance := math.Sqrt(dot(x, x)); !(distance < 1e-4) {
		t.Errorf("40 leaps ended %v from the top", distance)
	}
}
