package train

import (
	"github.com/baum-pipelines/baum/plugins/em"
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
