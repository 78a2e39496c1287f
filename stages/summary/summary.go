// Package summary owns the summary block: how sure a fit is of each parameter.
package summary

import (
	"context"
	"math"
	"slices"

	"github.com/baum-pipelines/baum/plugins"
	"github.com/baum-pipelines/baum/plugins/blame"
	"github.com/baum-pipelines/baum/plugins/contract"
	"github.com/baum-pipelines/baum/plugins/data"
	"github.com/baum-pipelines/baum/plugins/describe"
	"github.com/baum-pipelines/baum/plugins/estimator"
	"github.com/baum-pipelines/baum/plugins/model"
	"github.com/baum-pipelines/baum/plugins/trees"
)

// Declaration is the summary block.
var Declaration = plugins.Declare("summary", "", "Gives each parameter a standard error and a 95% interval, from the observed information in the training data. "+
	"It is also a table, with a line for each parameter.", Run)

// Errors is what a summary says of one model, or of one class's.
type Errors struct {
	StandardErrors map[string]any `baum:"standard_errors,large" help:"Shaped like parameters; null with classes. An estimate that is fixed, on a boundary or not determined by the data has null."`
	Lower          map[string]any `baum:"lower,large" help:"The lower ends of the 95% intervals, which are made on the unconstrained scale."`
	Upper          map[string]any `baum:"upper,large" help:"Their upper ends."`
	Stationary     any            `baum:"stationary" noun:"list(number)" help:"An HMM's share of time in each state, in the long run. With covariates it is for the mean transitions out of each state."`
	Dwell          any            `baum:"dwell" noun:"list(number)" help:"The mean length of a stay in each state, in rows."`
}

// Result is what the summary block returns.
type Result struct {
	data.TableResult
	Errors
	States    []string       `baum:"states" help:"The names of the states or components."`
	Classes   map[string]any `baum:"classes,large" help:"For each class, its standard_errors, lower, upper, stationary and dwell."`
	Estimates []Estimate     `baum:"estimates,large" help:"The table's lines."`
}

// The information is a dense matrix, and so are the slopes of the parameters along the free ones.
const mostFree, mostSlopes = 2000, 1 << 25

// Run summarizes a fit.
func Run(ctx context.Context, run *plugins.Run, a *model.On) (Result, error) {
	t, d, err := a.Prepare(ctx, run.Registry)
	if err != nil {
		return Result{}, err
	}
	m, _ := t.Model() // Prepare has built it.
	if _, ok := m.(estimator.Discriminant); ok {
		return Result{}, plugins.Invalid("model", "is a %s model, whose penalty leaves no standard errors; "+
			`for a logistic regression that has them, use model "bernoulli" with probability_on`, t.Definition.Type)
	}
	all, err := surfaces(ctx, t, d)
	if err != nil {
		return Result{}, err
	}
	r := Result{States: estimator.States(m)}
	k := 0
	for task, s := range all {
		members := s.parameters()
		found, err := assess(ctx, run, s, contract.Progress{Task: task, Tasks: len(all)})
		if err != nil {
			return Result{}, err
		}
		for _, member := range members {
			count := len(numbers(member))
			errors := r.add(t, k, member, found[:count])
			errors.Stationary, errors.Dwell = longRun(m, k, s.step.Task.Data)
			r.file(t, k, errors)
			found = found[count:]
			k++
		}
	}
	r.warn(run)
	r.TableResult = r.table().Result()
	return r, nil
}

// assess gives the uncertainty of each number in a surface's parameters.
func assess(ctx context.Context, run *plugins.Run, s *surface, progress contract.Progress) ([]uncertainty, error) {
	x, estimates := s.Get(), numbers(s.parameters())
	if len(x) > mostFree || len(x)*len(estimates) > mostSlopes {
		return nil, plugins.Invalid("model", "has %d free parameters among %d; standard errors are for at most %d, and %d times the total",
			len(x), len(estimates), mostFree, mostSlopes)
	}
	progress.Limit = len(x)
	o, err := observe(ctx, s, func() {
		progress.Iteration++
		progress.Done = progress.Iteration == progress.Limit
		run.Observer.Progress(progress)
	})
	if err != nil {
		return nil, err
	}
	if gain := o.gain(); gain > mostGain {
		run.Warnf("the parameters are about %.3g of log-likelihood short of the best for these rows, so the errors are unreliable; "+
			"give the rows that trained the model, and let EM converge", gain)
	}
	return o.delta(x, estimates)
}

// add lists a member's estimates, and shapes their uncertainties like its parameters.
func (r *Result) add(t *model.Trained, k int, parameters any, found []uncertainty) Errors {
	shaped := func(number func(p int) float64) map[string]any {
		p := -1
		return trees.Of(replaced(parameters, func(float64) float64 {
			p++
			return number(p)
		})).(map[string]any)
	}
	estimates := numbers(parameters)
	for _, place := range describe.Numbers(t, shaped(func(p int) float64 { return float64(p) })) {
		if math.IsNaN(place.Value) { // a null, such as the log-odds of a move that cannot be made
			continue
		}
		p := int(place.Value)
		e := newEstimate(place, estimates[p], found[p])
		if len(t.Classes) > 0 {
			e.Class = t.Classes[k]
		}
		r.Estimates = append(r.Estimates, e)
	}
	return Errors{
		StandardErrors: shaped(func(p int) float64 { return found[p].standardError }),
		Lower:          shaped(func(p int) float64 { return found[p].lower }),
		Upper:          shaped(func(p int) float64 { return found[p].upper }),
	}
}

// file puts a member's errors where train puts its parameters.
func (r *Result) file(t *model.Trained, k int, errors Errors) {
	if len(t.Classes) == 0 {
		r.Errors = errors
		return
	}
	if r.Classes == nil {
		r.Classes = map[string]any{}
	}
	r.Classes[t.Classes[k]] = errors
}

func (r *Result) warn(run *plugins.Run) {
	var paths []string
	for _, e := range r.Estimates {
		if e.Note == undetermined && !slices.Contains(paths, e.Path) {
			paths = append(paths, e.Path)
		}
	}
	if paths != nil {
		run.Warnf("the information is singular, so %s have no standard errors: other values fit as well, or better. "+
			"The model may have more states, components or terms than the data can tell apart", blame.Some(paths))
	}
}
