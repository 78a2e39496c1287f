package em

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/baum-pipelines/baum/plugins/chance"
	"github.com/baum-pipelines/baum/plugins/estimator"
	"github.com/baum-pipelines/baum/plugins/model"
)

// A climb is the one EM loop. Its start, its kind of step and its rule for stopping come from outside.
type climb struct {
	*Task
	Settings
	Fit
	stepper

	model    model.Model
	sample   model.Group // from which an empty member starts again
	stream   int         // of random numbers
	step     *Step
	executor Executor
	// These are called before each E-step, when the climb may be saved, and before each M-step.
	beforePass, beforeStep func()

	statistics []float64 // under the present parameters; nil after an M-step
}

const mostReseeds = 3

// impossible says that the objective is not finite.
type impossible struct{ error }

func (e impossible) Unwrap() error { return e.error }

// newClimb climbs a model from its present parameters, on this machine.
func newClimb(task *Task, settings Settings, m model.Model, sample model.Group, stream int) *climb {
	_, inexact := m.(estimator.SelfStarting) // It may prune its passes.
	return &climb{
		Task: task, Settings: settings, model: m, sample: sample, stream: stream,
		Fit:     Fit{Priors: task.startingPriors(), FreeParameters: m.FreeParameters()}, // Only the zeros of the start are fixed.
		stepper: stepper{accelerates: settings.Tolerance == nil && !inexact},
		step:    NewStep(task, m), executor: Threads{}, beforePass: func() {}, beforeStep: func() {},
	}
}

// run goes on until a rule holds, or the M-steps reach a limit. It may be called again with stricter ones.
func (c *climb) run(ctx context.Context, converged rule, limit int) error {
	for {
		if c.statistics == nil {
			if err := c.expect(ctx); err != nil {
				return err
			}
		}
		c.Converged = converged(c.History, c.Promises)
		if c.Converged || c.Iterations >= limit {
			c.Twins = c.twins()
			return nil
		}
		c.beforeStep()
		// An interrupt waits for the next E-step, since half an M-step could not be saved.
		if err := c.maximize(context.WithoutCancel(ctx), limit); err != nil {
			return err
		}
	}
}

// expect runs the E-step, and records the objective. It takes back a step that went too far.
func (c *climb) expect(ctx context.Context) error {
	statistics := make([]float64, c.step.Size())
	for {
		c.beforePass()
		if err := c.executor.Expect(ctx, c.step, c.Priors, statistics); err != nil {
			return err
		}
		c.Passes++
		objective := statistics[0] + c.model.LogPrior()
		fell := c.fall(objective)
		if fell > 0 && fell < math.Inf(1) && c.Iterations > 1 {
			c.distrust()
		}
		if fell != 0 && c.retreat() {
			clear(statistics)
			continue
		}
		switch {
		case math.IsNaN(objective) || math.IsInf(objective, 0):
			return impossible{c.step.explain(ctx, objective)}
		case fell != 0 && c.Iterations == 1: // A given start need not meet the variance floor.
			c.History = nil
		case fell != 0 && c.isWhereItWas():
			c.History = slices.DeleteFunc(c.History, func(earlier float64) bool { return earlier > objective })
		case fell != 0:
			return fmt.Errorf("EM's objective fell by %.3g a row in iteration %d, so the model's M-step is at fault", fell, c.Iterations)
		}
		c.statistics, c.LogLikelihood = statistics, statistics[0]
		c.History = append(c.History, objective)
		return nil
	}
}

// isWhereItWas reports, once there is no retreat left, whether the parameters are those of the last E-step, but for
// rounding: a search has just handed them over, or a whole step was taken back.
func (c *climb) isWhereItWas() bool {
	return c.Chart == nil || c.accelerates && c.Newton && c.vector != nil
}

// fall is how far below the last objective a new one lies, for each row; 0 if rounding explains it.
func (c *climb) fall(objective float64) float64 {
	if len(c.History) == 0 {
		return 0
	}
	fell := (c.objective() - objective) / c.step.weight
	rounding := c.Rounding + 1e-13*math.Abs(c.objective())/c.step.weight
	if c.Retreat == nil { // EM's own step has no other to fall back on, and gets the benefit of the doubt.
		rounding = 1e-9 + c.Rounding + 1e-11*math.Abs(c.objective())/c.step.weight
	}
	if fell <= rounding {
		return 0
	}
	return fell
}

func (c *climb) maximize(ctx context.Context, limit int) error {
	classes, statistics := c.statistics[1:][:len(c.Priors)], c.statistics[1+len(c.Priors):]
	update := model.Update{
		Left:      limit - c.Iterations - 1,
		Sample:    c.sample,
		Random:    chance.NewRandom(c.Seed, c.stream, c.Iterations),
		Adapting:  c.Relevance > 0,
		MayReseed: c.Reseeds < mostReseeds && c.Iterations+2 < limit && len(c.Freeze) == 0 && c.Data.StateOf == nil,
	}
	before := c.survey(statistics)
	if err := c.model.Maximize(ctx, statistics, &update); err != nil {
		return err
	}
	if c.Priors != nil {
		c.Priors = chance.Normalized(classes)
	}
	if update.Reseeded {
		c.Reseeds++
	}
	c.Iterations++
	c.statistics = nil
	c.Degenerate, c.Rounding, c.Unbounded = update.Degenerate, update.Rounding, update.Unbounded
	if update.Restarted {
		c.History, c.Promises = nil, nil
		c.stepper = stepper{accelerates: c.accelerates, saves: c.saves}
		return nil
	}
	return c.extend(before, update.Newton)
}

// result copies the fit, so that the model's scratch space can go.
func (c *climb) result() *Fit {
	fit := c.Fit
	fit.Members = c.step.Parameters()
	return &fit
}
