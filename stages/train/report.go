package train

import (
	"math"
	"slices"

	"github.com/baum-pipelines/baum/plugins/chance"
	"github.com/baum-pipelines/baum/plugins/data"
	"github.com/baum-pipelines/baum/plugins/em"
	"github.com/baum-pipelines/baum/plugins/estimator"
	"github.com/baum-pipelines/baum/plugins/kernel"
	"github.com/baum-pipelines/baum/plugins/parameter"
)

// report completes the trained model from the fits of its tasks, and says how they went.
func (j *job) report(fits []*em.Fit) Result {
	r := Result{Outcome: outcomeOf(fits[0])}
	for _, fit := range fits {
		j.trained.Members = append(j.trained.Members, fit.Members...)
		r.FreeParameters += fit.FreeParameters
	}
	if j.Labels == classes {
		r.Classes = map[string]any{}
		r.FreeParameters += len(j.trained.Classes) - 1
		if together := fits[0].Priors != nil; together {
			j.trained.Priors = fits[0].Priors
			for k, name := range j.trained.Classes {
				r.Classes[name] = map[string]any{"parameters": parameter.Visible(j.trained.Members[k])}
			}
		} else {
			j.trained.Priors = chance.Normalized(j.data.ClassWeights(j.memberOf, len(fits)))
			r.Outcome = j.pool(fits)
			for k, name := range j.trained.Classes {
				r.Classes[name] = outcomeOf(fits[k])
			}
		}
	}
	j.warn(r, fits)
	r.Note = j.note(r)
	r.Passes = math.Round(r.Passes)
	return j.finish(r)
}

// pool sums the outcomes of classes that trained apart. A class that has stopped keeps its last value.
func (j *job) pool(fits []*em.Fit) Outcome {
	ofLabels := kernel.WeightedSum(chance.Logs(j.trained.Priors), j.data.ClassWeights(j.memberOf, len(fits)))
	longest := 0
	o := Outcome{LogLikelihood: ofLabels, Stop: converged, Agreement: fits[0].Agreement}
	for _, fit := range fits {
		o.Agreement = min(o.Agreement, fit.Agreement)
		o.Passes += fit.Passes / float64(len(fits))
		o.LogLikelihood += fit.LogLikelihood
		o.Degenerate += fit.Degenerate
		o.Iterations = max(o.Iterations, fit.Iterations)
		longest = max(longest, len(fit.History))
		if !fit.Converged {
			o.Stop = ranOut
		}
	}
	o.History = slices.Repeat([]float64{ofLabels}, longest)
	for _, fit := range fits {
		for i := range o.History {
			o.History[i] += fit.History[min(i, len(fit.History)-1)]
		}
	}
	return o
}

// finish adds what follows from the likelihood and the trained model.
func (j *job) finish(r Result) Result {
	free := float64(r.FreeParameters)
	r.AIC, r.BIC = 2*free-2*r.LogLikelihood, math.Log(j.data.TotalWeight())*free-2*r.LogLikelihood
	r.Model = j.trained
	r.Features = data.FeatureNames(j.trained.Features)
	r.States = estimator.States(j.probe)
	r.ICL = math.NaN()
	r.Shrinkage = j.shrunkShares()
	r.Alphabet = j.trained.Features[0].Symbols
	for k, name := range j.trained.Classes {
		if r.Priors == nil {
			r.Priors = map[string]float64{}
		}
		r.Priors[name] = j.trained.Priors[k]
	}
	return r
}
