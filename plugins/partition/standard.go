package partition

import (
	"math"

	"github.com/baum-pipelines/baum/plugins/model"
	"github.com/baum-pipelines/baum/plugins/survey"
)

// A standard takes each feature of a group to mean 0 and variance 1. Missing values and symbols stand at the mean.
type standard struct{ mean, scale []float64 }

func standardOf(g model.Group) standard {
	mean, variances := g.Moments(survey.NewSpace(g.Features))
	scale := make([]float64, len(mean))
	for d, variance := range variances {
		if variance > 0 && len(g.Features[d].Symbols) == 0 {
			scale[d] = 1 / math.Sqrt(variance)
		}
	}
	return standard{mean, scale}
}

func (s standard) apply(feature int, x float64) float64 {
	if math.IsNaN(x) {
		return 0
	}
	return (x - s.mean[feature]) * s.scale[feature]
}

// undo takes a point back to the features' own units.
func (s standard) undo(point []float64) {
	for d := range point {
		if s.scale[d] > 0 {
			point[d] /= s.scale[d]
		}
		point[d] += s.mean[d]
	}
}
