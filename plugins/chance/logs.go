package chance

import "math"

// Logs returns the log of each probability.
func Logs(probabilities []float64) []float64 {
	logs := make([]float64, len(probabilities))
	for i, p := range probabilities {
		logs[i] = math.Log(p)
	}
	return logs
}
