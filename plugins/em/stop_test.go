package em

import (
	"math"
	"testing"
)

// climbOf sums some gains into a history.
func climbOf(steps int, gain func(step float64) float64) []float64 {
	history := []float64{-1000}
	for step := range steps {
		history = append(history, history[step]+gain(float64(step)))
	}
	return history
}

func TestLittleLeftWaitsForTheWholeGeometricTail(t *testing.T) {
	for _, ratio := range []float64{0.3, 0.9, 0.999} {
		history := climbOf(20_000, func(step float64) float64 { return (1 - ratio) * math.Pow(ratio, step) })
		end := 1
		for !littleLeft(0.01, watch)(history[:end], nil) {
			end++
		}
		if tail := math.Pow(ratio, float64(end-1)); tail > 0.01 || tail < 1e-6 {
			t.Errorf("with gains that shrink by %v, it stopped with %v left", ratio, tail)
		}
	}
}

func TestTinyStepsThatGrowAreAPlateau(t *testing.T) {
	history := climbOf(50, func(step float64) float64 { return 1e-7 * math.Pow(1.01, step) })
	if !smallStep(1e-4)(history, nil) {
		t.Error("the textbook's rule should stop here")
	}
	if littleLeft(0.01, watch)(history, nil) {
		t.Error("a plateau passed for a top")
	}
}

func TestASoundFitBeatsASpikeUnlessItRepeatsAState(t *testing.T) {
	spike, sound := &Fit{History: []float64{-10}, Degenerate: 1}, &Fit{History: []float64{-50}}
	if best := judge([]*Fit{spike, sound, {History: []float64{-50.05}}, {History: []float64{-52}}}, alike); best.objective() != -50 || best.Agreement != 2 {
		t.Errorf("the best is %v, and %d agree", best.objective(), best.Agreement)
	}
	sound.Twins = 1
	if sound.beats(spike) {
		t.Error("two copies of a state beat the spike")
	}
}
