package train

import (
	"math"
	"slices"

	"github.com/baum-pipelines/baum/plugins/chance"
	"github.com/baum-pipelines/baum/plugins/data"
	"github.com/baum-pipelines/baum/plugins/em"
	"github.com/baum-pipelines/baum/plugins/estimator"
	"github.com/baum-pipelines/baum/plugins/kernel"
	"github.com/baum-pipelines/baum/plugins/model"
	"github.com/baum-pipelines/baum/plugins/parameter"
)

// An Outcome is how one training ended.
type Outcome struct {
	LogLikelihood float64        `baum:"log_likelihood" help:"The total, under the parameters returned. With classes it includes the priors."`
	History       []float64      `baum:"history,large" help:"EM's objective before each M-step and after the last, since a component was last re-seeded or regularized."`
	Iterations    int            `baum:"iterations" help:"The number of M-steps; with classes, the most that one took."`
	Stop          string         `baum:"stop" help:"converged or max_iterations."`
	Degenerate    int            `baum:"degenerate" help:"The number of components and states that are regularized or empty."`
	Parameters    map[string]any `baum:"parameters,large" help:"The fitted parameters; null with classes."`
	Restarts      [][]float64    `baum:"restarts,large" help:"The history of each independent start; with classes that train apart, under each class. On large data, a search's are of a sample."`
	Agreement     int            `baum:"agreement" help:"How many independent starts reached the best fit; with classes, the fewest."`
	Passes        float64        `baum:"passes" help:"The work of the whole training, in passes over the data."`
}

// Result is what the train block returns.
type Result struct {
	Model *model.Trained `baum:",product"`
	Outcome
	Note           *string            `baum:"note" help:"Says so if there are hidden states and only one start reached the fit."`
	FreeParameters int                `baum:"free_parameters" help:"The number of parameters that training could change."`
	AIC            float64            `baum:"aic" help:"2·free_parameters − 2·log_likelihood. Lower is better."`
	BIC            float64            `baum:"bic" help:"log(rows)·free_parameters − 2·log_likelihood. Lower is better."`
	ICL            float64            `baum:"icl" help:"bic − 2·Σ log(each row's greatest share), which also favours groups that are clearly apart. Null where labels give the classes or states."`
	Priors         map[string]float64 `baum:"priors" help:"Each class's share of the rows, or of the sequences."`
	Shrinkage      map[string]float64 `baum:"shrinkage" help:"For each class, the share of its covariances that is drawn from all the classes; 0 unless it has few rows for its features."`
	Classes        map[string]any     `baum:"classes,large" help:"For each class, its parameters and, if it trained apart, its own log_likelihood, history, iterations and stop."`
	Features       []string           `baum:"features" help:"The features, in the order of the parameters."`
	States         []string           `baum:"states" help:"The names of the states or components."`
	Alphabet       []string           `baum:"alphabet,large" help:"A discrete model's symbols, in the order of the parameters."`
}

const (
	converged = "converged"
	ranOut    = "max_iterations"
)

func outcomeOf(fit *em.Fit) Outcome {
	o := Outcome{
		LogLikelihood: fit.LogLikelihood, History: fit.History, Iterations: fit.Iterations, Stop: ranOut,
		Degenerate: fit.Degenerate, Restarts: fit.Starts, Agreement: fit.Agreement, Passes: fit.Passes,
	}
	if fit.Converged {
		o.Stop = converged
	}
	if len(fit.Members) == 1 {
		o.Parameters = parameter.Visible(fit.Members[0])
	}
	return o
}

func (j *job) classShares() []float64 {
	return chance.Normalized(j.data.ClassWeights(j.memberOf, len(j.trained.Classes)))
}

func (j *job) report(fits []*em.Fit) Result {
	r := Result{Outcome: outcomeOf(fits[0])}
	for _, fit := range fits {
		j.trained.Members = append(j.trained.Members, fit.Members...)
		r.FreeParameters += fit.FreeParameters
	}
	if j.Labels == classes {
		r.Classes = map[string]any{}
		r.FreeParameters += len(j.trained.Classes) - 1
		j.trained.Priors = fits[0].Priors
		if j.trained.Priors == nil {
			j.trained.Priors = j.classShares()
			r.Outcome = j.pool(fits)
		}
		for k, name := range j.trained.Classes {
			r.Classes[name] = map[string]any{"parameters": parameter.Visible(j.trained.Members[k])}
			if fits[0].Priors == nil {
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

func (j *job) finish(r Result) Result {
	free := float64(r.FreeParameters)
	r.AIC, r.BIC = 2*free-2*r.LogLikelihood, math.Log(j.data.TotalWeight())*free-2*r.LogLikelihood
	r.Model, r.Features, r.States = j.trained, data.FeatureNames(j.trained.Features), estimator.States(j.probe)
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
