// Package density owns the densities other than the Gaussian and the categorical. Each is written as a plugin would
// write it. All but Student's t treat their features as independent.
package density

import (
	"math"
	"slices"

	"github.com/baum-pipelines/baum/plugins"
	"github.com/baum-pipelines/baum/plugins/model"
)

// The model blocks.
var (
	Bernoulli        = model.Declare[bernoulliArguments]("bernoulli", "Features that are 0 or 1. Its parameter is probability, one for each feature.")
	Binomial         = model.Declare[binomialArguments]("binomial", "Counts of successes in some trials. Its parameter is probability, one for each feature.")
	Poisson          = model.Declare[poissonArguments]("poisson", "Counts. Its parameter is rate, one for each feature.")
	NegativeBinomial = model.Declare[negativeBinomialArguments]("negative_binomial", "Counts whose variance is mean + mean²/size. Its parameters are mean and size, one for each feature.")
	Gamma            = model.Declare[gammaArguments]("gamma", "Positive numbers. Its parameters are shape and scale, one for each feature; with mean_on, mean and shape.")
	Lognormal        = model.Declare[lognormalArguments]("lognormal", "Positive numbers. Its parameters are the mean and deviation of the logarithm, one for each feature.")
	Weibull          = model.Declare[weibullArguments]("weibull", "Positive numbers, such as lifetimes. Its parameters are shape and scale, one for each feature.")
	Beta             = model.Declare[betaArguments]("beta", "Shares between 0 and 1. Its parameters are alpha and beta, one for each feature.")
	VonMises         = model.Declare[vonMisesArguments]("von_mises", "Angles in radians. Its parameters are mean and concentration, one for each feature.")
	StudentT         = model.Declare[studentArguments]("student_t", "Student's t, whose heavy tails shrug off outliers. Its parameters are mean, the matrix scale, and degrees.")
	ZeroInflated     = model.Declare[inflatedArguments]("zero_inflated", "A density of one feature, with extra mass at 0. Its parameters are zero, which is that mass, and density.")
)

// All lists the model blocks.
var All = []*plugins.Declaration{Bernoulli, Binomial, Poisson, NegativeBinomial, Gamma, Lognormal, Weibull, Beta, VonMises, StudentT, ZeroInflated}

// rare is the least probability or rate that training gives, so that new data is never impossible.
const rare = 1e-9

func within(name string, values []float64, least, most float64) error {
	if i := slices.IndexFunc(values, func(v float64) bool { return !(v >= least && v <= most) }); i >= 0 {
		return plugins.Invalid(name, "must lie between %g and %g, not at %g", least, most, values[i])
	}
	return nil
}

func clamp(v, least, most float64) float64 { return max(least, min(most, v)) }

// each returns a value for each feature.
func each(shape model.Shape, value float64) []float64 {
	return slices.Repeat([]float64{value}, shape.Width())
}

// reaches reports whether some value is at a bound, but for rounding.
func reaches(values []float64, most float64) bool { return slices.Max(values) > 0.999*most }

// bisect finds the positive number under which a test holds, within bounds.
func bisect(low, high float64, tooLow func(float64) bool) float64 {
	for range 64 {
		if middle := math.Sqrt(low * high); tooLow(middle) {
			low = middle
		} else {
			high = middle
		}
	}
	return low
}
