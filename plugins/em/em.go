// Package em owns the one EM loop, and its strategies: where to start, how to step and when to stop. A model brings only
// its own start, its statistics and its M-step.
package em

import (
	"context"
	"fmt"
	"slices"

	"github.com/baum-pipelines/baum/plugins/contract"
	"github.com/baum-pipelines/baum/plugins/model"
	"github.com/baum-pipelines/baum/plugins/parallel"
)

// A Task is one model to train.
type Task struct {
	Data *model.Data
	// Definition and Shape say what model to build. Start, if it is set, initializes it in the definition's place.
	Definition *model.Definition
	Shape      model.Shape
	Start      func(ctx context.Context, m model.Model, sample model.Group, start model.Start) error
	// Chosen says that the user chose how to start.
	Chosen bool
	// Members counts the classes that train together, and MemberOf gives the member for each of the origin's.
	Members  int
	MemberOf []int
	Seed     uint64
	Name     string // for messages
}

// New builds the model.
func (t *Task) New() (model.Model, error) { return t.Definition.NewModel(t.Shape) }

func (t *Task) initialize(ctx context.Context, m model.Model, sample model.Group, start model.Start) error {
	if t.Start != nil {
		return t.Start(ctx, m, sample, start)
	}
	return t.Definition.Initialize(ctx, m, []model.Group{sample}, start)
}

// A Fit is the state of a climb between iterations, or its result.
type Fit struct {
	Members        []map[string]any `baum:"members"`
	Priors         []float64        `baum:"priors"`
	LogLikelihood  float64          `baum:"log_likelihood"`
	History        []float64        `baum:"history"`  // the objective, since the last re-seeding or regularization
	Promises       []float64        `baum:"promises"` // what each accelerated step was expected to leave to gain
	Iterations     int              `baum:"iterations"`
	Reseeds        int              `baum:"reseeds"`
	Degenerate     int              `baum:"degenerate"`
	Twins          int              `baum:"twins"`
	Unbounded      []string         `baum:"unbounded"`
	Rounding       float64          `baum:"rounding"`
	FreeParameters int              `baum:"free_parameters"`
	Converged      bool             `baum:"converged"`

	Starts    [][]float64 `baum:"starts"`    // the history of each independent start
	Agreement int         `baum:"agreement"` // how many of those reached the best fit
	Drawn     bool        `baum:"drawn"`     // The start took random numbers, so another would differ.
	Passes    float64     `baum:"passes"`    // over the data, in all; one over a sample counts as its share
}

func (f *Fit) objective() float64 { return f.History[len(f.History)-1] }

// alike is the difference in the objective under which two fits count as the same.
const alike = 0.1

// beats reports whether a fit is clearly better than another. A regularized component can buy any likelihood, so the
// fit with fewer of them wins first, unless it only avoids them by repeating a state.
func (f *Fit) beats(other *Fit) bool {
	if f.Degenerate != other.Degenerate && f.flaws() != other.flaws() {
		return f.flaws() < other.flaws()
	}
	return f.objective() > other.objective()+alike/4
}

func (f *Fit) flaws() int { return f.Degenerate + f.Twins }

// failed reports whether a fit is that of a search's start which found nothing possible, and only cost some passes.
func (f *Fit) failed() bool { return len(f.History) == 0 }

// judge returns the first of the best fits, with what all the starts came to. The very first has not failed.
func judge(fits []*Fit, grain float64) *Fit {
	passes := 0.0
	for _, fit := range fits {
		passes += fit.Passes
	}
	fits = slices.DeleteFunc(slices.Clone(fits), (*Fit).failed)
	best := *fits[0]
	for _, fit := range fits {
		if fit.beats(&best) {
			best = *fit
		}
	}
	best.Starts, best.Agreement, best.Passes = nil, 0, passes
	for _, fit := range fits {
		best.Starts = append(best.Starts, fit.History)
		if fit.Degenerate == best.Degenerate && fit.objective() > best.objective()-grain {
			best.Agreement++
		}
	}
	return &best
}

// Train fits every task side by side, and returns the best fit of each.
func Train(ctx context.Context, observer contract.Observer, tasks []*Task, settings Settings) ([]*Fit, error) {
	restarts := 1
	if settings.Restarts != nil {
		restarts = *settings.Restarts
	}
	fits := make([]*Fit, len(tasks)*restarts)
	err := parallel.Each(ctx, len(fits), func(i int) (err error) {
		t := training{Task: tasks[i/restarts], Settings: settings, observer: observer, restart: i % restarts, share: 1 / float64(len(tasks))}
		t.progress = contract.Progress{Task: i, Tasks: len(fits)}
		if fits[i], err = t.run(ctx); err != nil {
			return fmt.Errorf("%s: %w", t.Name, err)
		}
		return nil
	})
	if err != nil || restarts == 1 {
		return fits, err
	}
	var best []*Fit
	for own := range slices.Chunk(fits, restarts) {
		fit := judge(own, alike)
		if !fit.Drawn {
			fit.Agreement = 1
		}
		best = append(best, fit)
	}
	return best, nil
}
