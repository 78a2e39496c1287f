package parameter

import "gonum.org/v1/gonum/optimize"

// Minimize descends from a start by L-BFGS, until no slope is above a threshold or rounding leaves nothing to gain.
// The problem's values should be of about 1.
func Minimize(problem optimize.Problem, start []float64, threshold float64, mostIterations int) (least []float64, iterations int) {
	result, _ := optimize.Minimize(problem, start, &optimize.Settings{ // Its error says that rounding left nothing to gain.
		GradientThreshold: threshold, MajorIterations: mostIterations,
		Converger: &optimize.FunctionConverge{Absolute: 1e-13, Iterations: 10},
	}, &optimize.LBFGS{Store: 30})
	if result == nil {
		return start, 0
	}
	return result.X, result.MajorIterations
}
