package evaluate

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/integrate"
	"gonum.org/v1/gonum/stat"
)

// A trial is a score that should be high for a target.
type trial struct {
	score, weight float64
	target        bool
}

// A Curve is a receiver operating characteristic.
type Curve struct {
	FalseAlarms []float64 `baum:"false_alarms"`
	Hits        []float64 `baum:"hits"`
}

func roc(trials []trial) (curve *Curve, area, equalError float64) {
	isTarget := func(t trial) bool { return t.target }
	if !slices.ContainsFunc(trials, isTarget) || !slices.ContainsFunc(trials, func(t trial) bool { return !t.target }) {
		return nil, math.NaN(), math.NaN()
	}
	slices.SortStableFunc(trials, func(a, b trial) int { return cmp.Compare(a.score, b.score) })
	scores, weights, targets := make([]float64, len(trials)), make([]float64, len(trials)), make([]bool, len(trials))
	for i, t := range trials {
		scores[i], weights[i], targets[i] = max(-math.MaxFloat64, min(t.score, math.MaxFloat64)), t.weight, t.target
	}
	hits, alarms, _ := stat.ROC(nil, scores, targets, weights)
	curve = &Curve{}
	for i := range hits {
		hits[i], alarms[i] = max(0, hits[i]), max(0, alarms[i]) // Rounding can leave them a hair under.
		// Misses less false alarms falls from 1 to −1 along the curve.
		if gap := 1 - hits[i] - alarms[i]; i > 0 && gap <= 0 && 1-hits[i-1]-alarms[i-1] > 0 {
			before := 1 - hits[i-1] - alarms[i-1]
			equalError = alarms[i-1] + (alarms[i]-alarms[i-1])*before/(before-gap)
		}
		last := len(curve.Hits) - 1
		if last < 0 || i+1 == len(hits) || math.Abs(math.Sqrt(1-hits[i])-math.Sqrt(1-curve.Hits[last]))+math.Sqrt(alarms[i])-math.Sqrt(curve.FalseAlarms[last]) > 0.005 {
			curve.FalseAlarms, curve.Hits = append(curve.FalseAlarms, alarms[i]), append(curve.Hits, hits[i])
		}
	}
	return curve, integrate.Trapezoidal(alarms, hits), equalError
}
