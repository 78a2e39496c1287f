// Package em owns the one EM loop: restarts, convergence, threads, checkpoints and progress. A model brings only its
// start, its statistics and its M-step.
package em

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/baum-pipelines/baum/plugins"
	"github.com/baum-pipelines/baum/plugins/chance"
	"github.com/baum-pipelines/baum/plugins/model"
	"github.com/baum-pipelines/baum/plugins/parallel"
)

// Settings is the em block.
type Settings struct {
	MaxIterations int      `baum:"max_iterations" default:"100" range:"0 1000000" help:"The most M-steps."`
	Tolerance     float64  `baum:"tolerance" default:"1e-4" range:"0 1e9" help:"The least gain in mean log-likelihood a row for which EM goes on. 0 runs exactly max_iterations."`
	Restarts      int      `baum:"restarts" default:"1" range:"1 10000" help:"How many starts to run. The best is kept."`
	Freeze        []string `baum:"freeze" help:"The names of parameters that keep their starting values."`
	Relevance     float64  `baum:"relevance" range:"0 1e12" help:"Turns on MAP adaptation: each density of the starting model counts as this many rows."`
}

// A Task is one model to train.
type Task struct {
	Data *model.Data
	// Definition and Shape are all that another machine needs to build the model.
	Definition *model.Definition
	Shape      model.Shape
	// Start initializes the model.
	Start func(ctx context.Context, m model.Model, sample model.Group, random *rand.Rand) error
	// Members counts the classes that train together, and MemberOf gives the member for each of the origin's.
	Members  int
	MemberOf []int
	Seed     uint64
	Name     string // for messages
}

// New builds the task's model, with neutral parameters.
func (t *Task) New() (model.Model, error) { return t.Definition.NewModel(t.Shape) }

// A Fit is the state of an ascent between iterations: a checkpoint, or the result.
type Fit struct {
	Members        []map[string]any `baum:"members"`
	Priors         []float64        `baum:"priors"`
	LogLikelihood  float64          `baum:"log_likelihood"`
	History        []float64        `baum:"history"` // the objective, since the last re-seeding or regularization
	Iterations     int              `baum:"iterations"`
	Reseeds        int              `baum:"reseeds"`
	Degenerate     int              `baum:"degenerate"`
	Rounding       float64          `baum:"rounding"`
	FreeParameters int              `baum:"free_parameters"`
	Converged      bool             `baum:"converged"`
	Done           bool             `baum:"done"`

	Restarts [][]float64 // the history of every restart
}

// Train runs every restart of every task side by side, and returns each task's best.
func Train(ctx context.Context, observer plugins.Observer, tasks []*Task, settings Settings) ([]*Fit, error) {
	fits := make([]*Fit, len(tasks)*settings.Restarts)
	err := parallel.Each(ctx, len(fits), func(i int) error {
		task := tasks[i/settings.Restarts]
		a := ascent{Task: task, Settings: settings, observer: observer, restart: i % settings.Restarts}
		a.progress = plugins.Progress{Task: i, Tasks: len(fits), Limit: settings.MaxIterations}
		if err := a.run(ctx); err != nil {
			return fmt.Errorf("%s: %w", task.Name, err)
		}
		fits[i] = new(a.Fit) // A copy, so that the model's scratch space can go.
		return nil
	})
	if err != nil {
		return nil, err
	}
	var best []*Fit
	for restarts := range slices.Chunk(fits, settings.Restarts) {
		// A regularized component can buy any likelihood, so a start with fewer of them wins first.
		winner := *slices.MaxFunc(restarts, func(a, b *Fit) int {
			return cmp.Or(cmp.Compare(b.Degenerate, a.Degenerate), cmp.Compare(a.History[len(a.History)-1], b.History[len(b.History)-1]))
		})
		for _, fit := range restarts {
			winner.Restarts = append(winner.Restarts, fit.History)
		}
		best = append(best, &winner)
	}
	return best, nil
}

const (
	mostReseeds     = 3
	checkpointEvery = 5 * time.Second
)

// An ascent is one restart of one task.
type ascent struct {
	*Task
	Settings
	Fit
	restart int

	model    model.Model
	sample   model.Group
	observer plugins.Observer
	progress plugins.Progress
	saved    time.Time
}

func (a *ascent) run(ctx context.Context) error {
	if err := a.start(ctx); err != nil || a.Done {
		return err
	}
	step, began := NewStep(a.Task, a.model), a.saved
	statistics := make([]float64, step.Size())
	for !a.Done {
		if time.Since(a.saved) > checkpointEvery {
			a.save()
		}
		clear(statistics)
		if err := executorOf(ctx).Expect(ctx, step, a.Priors, statistics); err != nil {
			if ctx.Err() != nil {
				a.save()
			}
			return err
		}
		if err := a.judge(ctx, step, statistics[0]); err != nil {
			return err
		}
		if !a.Done {
			if err := a.maximize(ctx, statistics[1:]); err != nil {
				return err
			}
		}
	}
	a.Fit.Members = step.Parameters()
	if time.Since(began) > checkpointEvery/10 {
		a.save()
	}
	return nil
}

// start initializes the model, and then moves on to a checkpoint if there is one.
func (a *ascent) start(ctx context.Context) (err error) {
	a.saved, a.Priors = time.Now(), a.startingPriors()
	if checkpoint := a.observer.Load(fmt.Sprint(a.progress.Task)); checkpoint != nil {
		if err := plugins.Bind(checkpoint, &a.Fit); err != nil || a.Done {
			return err
		}
	}
	if a.model, err = a.New(); err != nil {
		return err
	}
	random := chance.NewRandom(a.Seed, a.restart)
	a.sample = model.Sample(a.Data, random.Uint64())
	if err := a.Start(ctx, a.model, a.sample, random); err != nil {
		return err
	}
	if a.Relevance > 0 {
		if err := model.Anchor(a.model, a.Relevance); err != nil {
			return err
		}
	}
	a.FreeParameters = a.model.FreeParameters() // Only the zeros of the start are fixed.
	return SetParameters(a.model, a.Fit.Members)
}

func (a *ascent) save() {
	a.Fit.Members = parametersOf(a.model, a.Task.Members)
	a.observer.Save(fmt.Sprint(a.progress.Task), plugins.Tree(a.Fit))
	a.saved = time.Now()
}

// judge records the objective under the present parameters, and decides whether to stop.
func (a *ascent) judge(ctx context.Context, step *Step, logLikelihood float64) error {
	objective := logLikelihood + a.model.LogPrior()
	if math.IsNaN(objective) || math.IsInf(objective, 0) {
		return step.explain(ctx, objective)
	}
	if len(a.History) > 0 {
		gain := (objective - a.History[len(a.History)-1]) / step.weight
		switch fell := gain < -(1e-9 + a.Rounding + 1e-11*math.Abs(objective)/step.weight); {
		case fell && a.Iterations == 1: // A given start need not meet the variance floor.
			a.History = nil
		case fell:
			return fmt.Errorf("EM's objective fell by %.3g a row in iteration %d, so the model's M-step is at fault", -gain, a.Iterations)
		default:
			a.Converged = a.Tolerance > 0 && gain < a.Tolerance
		}
	}
	a.LogLikelihood, a.History = logLikelihood, append(a.History, objective)
	a.Done = a.Converged || a.Iterations == a.MaxIterations
	a.progress.Iteration, a.progress.Objective, a.progress.Done = a.Iterations, objective/step.weight, a.Done
	a.observer.Progress(a.progress)
	return nil
}

func (a *ascent) maximize(ctx context.Context, statistics []float64) error {
	update := model.Update{
		Sample: a.sample, Random: chance.NewRandom(a.Seed, a.restart, a.Iterations),
		MayReseed: a.Reseeds < mostReseeds && a.Iterations+2 < a.MaxIterations &&
			len(a.Freeze) == 0 && a.Data.StateOf == nil,
		Adapting: a.Relevance > 0,
	}
	if err := a.model.Maximize(ctx, statistics[len(a.Priors):], &update); err != nil {
		return err
	}
	if a.Priors != nil {
		a.Priors = chance.Normalized(statistics[:len(a.Priors)])
	}
	if update.Reseeded {
		a.Reseeds++
	}
	if update.Restarted {
		a.History = nil
	}
	a.Iterations, a.Degenerate, a.Rounding = a.Iterations+1, update.Degenerate, update.Rounding
	return nil
}
