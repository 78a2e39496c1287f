// Package density owns the densities of counts, truths and positive numbers. Each treats its features as independent,
// and is written as a plugin would write it.
package density

import (
	"math"
	"slices"

	"github.com/baum-pipelines/baum/plugins"
	"github.com/baum-pipelines/baum/plugins/model"
)

// The model blocks.
var (
	Bernoulli = model.Declare[family[bernoulli, *bernoulli]]("bernoulli", "Features that are 0 or 1. Its parameter is probability, one for each feature.")
	Poisson   = model.Declare[family[poisson, *poisson]]("poisson", "Counts. Its parameter is rate, one for each feature.")
	Gamma     = model.Declare[family[gamma, *gamma]]("gamma", "Positive numbers. Its parameters are shape and scale, one for each feature.")
)

// A family has no arguments.
type family[T any, PT interface {
	*T
	model.Single
	reset(*model.Space)
}] struct{}

// NewBank implements [model.Density].
func (*family[T, PT]) NewBank(shape model.Shape) (model.Bank, error) {
	return model.NewBank(shape, func() model.Single {
		density := PT(new(T))
		density.reset(shape.Space)
		return density
	})
}

// separable is embedded in a density whose features are independent, so that it can pass over missing ones.
type separable struct{}

// Marginalizes implements [model.Marginalizer].
func (separable) Marginalizes() {}

// sumOver adds a term for each feature that is there.
func sumOver(x []float64, term func(d int, v float64) float64) (total float64) {
	for d, v := range x {
		if !math.IsNaN(v) {
			total += term(d, v)
		}
	}
	return total
}

// addMeans keeps Σw and Σwx for each feature.
func addMeans(x []float64, weight float64, statistics []float64) {
	for d, v := range x {
		if !math.IsNaN(v) {
			statistics[2*d] += weight
			statistics[2*d+1] += weight * v
		}
	}
}

// setMeans sets each mean within bounds, which is the exact M-step under them.
func setMeans(means, statistics []float64, least, most float64) {
	for d := range means {
		if statistics[2*d] > 0 {
			means[d] = max(least, min(most, statistics[2*d+1]/statistics[2*d]))
		}
	}
}

// setExcesses sets Σw(x − mean), which is the slope along a mean's natural link.
func setExcesses(dst, statistics, means []float64) {
	for d, mean := range means {
		dst[d] = statistics[2*d+1] - statistics[2*d]*mean
	}
}

func within(name string, values []float64, least, most float64) error {
	if i := slices.IndexFunc(values, func(v float64) bool { return !(v >= least && v <= most) }); i >= 0 {
		return plugins.Invalid(name, "must lie between %g and %g, not at %g", least, most, values[i])
	}
	return nil
}

func mapped(values []float64, f func(float64) float64) []float64 {
	results := make([]float64, len(values))
	for i, v := range values {
		results[i] = f(v)
	}
	return results
}

// rare is the least probability or rate that training gives, so that new data is never impossible.
const rare = 1e-9
