package chance

import (
	"math"

	"github.com/baum-pipelines/baum/plugins/kernel"
)

// Logs returns the log of each probability.
func Logs(probabilities []float64) []float64 {
	logs := make([]float64, len(probabilities))
	for i, p := range probabilities {
		logs[i] = math.Log(p)
	}
	return logs
}

// takeLogs turns normal numbers into their logs. The kernel takes those that fill its lanes.
func takeLogs(values []float64) {
	whole := kernel.InLanes(len(values))
	if whole > 0 {
		kernel.Log(values[:whole], values)
	}
	for i := whole; i < len(values); i++ {
		values[i] = math.Log(values[i])
	}
}

// exponentials returns those of some logs, each held within ±bound.
func exponentials(logs []float64, bound float64) []float64 {
	values, whole := make([]float64, len(logs)), kernel.InLanes(len(logs))
	if whole > 0 {
		kernel.Clamp(values[:whole], logs, -bound, bound)
		kernel.Exp(values[:whole], values, kernel.LeastCutoff)
	}
	for i := whole; i < len(values); i++ {
		values[i] = math.Exp(max(-bound, min(bound, logs[i])))
	}
	return values
}
