package em

import (
	"context"
	"fmt"
	"time"

	"github.com/baum-pipelines/baum/plugins/chance"
	"github.com/baum-pipelines/baum/plugins/contract"
	"github.com/baum-pipelines/baum/plugins/estimator"
	"github.com/baum-pipelines/baum/plugins/model"
	"github.com/baum-pipelines/baum/plugins/trees"
)

// A training is one restart of one task: a search for its start, if there is to be one, and then the climb on all the
// data. It reports progress and keeps checkpoints.
type training struct {
	*Task
	Settings
	restart int
	share   float64 // of the stage's budget for searching

	observer contract.Observer
	progress contract.Progress
	saved    time.Time
}

// A checkpoint is a search's finished starts, or the state of the last climb, or the result.
type checkpoint struct {
	Found   []*Fit  `baum:"found"`
	Fit     *Fit    `baum:"fit"`
	Stepper stepper `baum:"stepper"`
	Done    bool    `baum:"done"`
}

const checkpointEvery = 5 * time.Second

func (t *training) run(ctx context.Context) (*Fit, error) {
	began := time.Now()
	t.saved = began
	var from checkpoint
	if tree := t.observer.Load(t.name()); tree != nil {
		if err := trees.Bind(tree, &from); err != nil || from.Done {
			return from.Fit, err
		}
	}
	c, err := t.start(ctx, from)
	if err != nil {
		return nil, err
	}
	c.beforePass = func() { t.saveNowAndThen(c.checkpoint) }
	c.beforeStep = func() { t.report(c, false) }
	if err := c.run(ctx, c.rule(c.step.weight), c.Limit()); err != nil {
		if ctx.Err() != nil && c.statistics == nil {
			t.save(c.checkpoint())
		}
		return nil, err
	}
	t.report(c, true)
	fit := c.result()
	if fit.Starts == nil {
		fit.Starts, fit.Agreement = [][]float64{fit.History}, 1
	}
	if time.Since(began) > checkpointEvery/10 {
		t.save(checkpoint{Fit: fit, Done: true})
	}
	return fit, nil
}

// start returns a climb from the model's own start, from the best that a search finds, or from a checkpoint.
func (t *training) start(ctx context.Context, from checkpoint) (*climb, error) {
	m, err := t.New()
	if err != nil {
		return nil, err
	}
	if own, ok := m.(estimator.SelfStarting); ok {
		t.Settings = t.once(own.OwnStart())
	}
	random := chance.NewRandom(t.Seed, t.restart)
	sample := estimator.Sample(t.Data, random.Uint64())
	drawn, err := t.draws(ctx, m, sample, model.Start{Random: random})
	if err != nil {
		return nil, err
	}
	if t.Relevance > 0 {
		if err := estimator.Anchor(m, t.Relevance); err != nil {
			return nil, err
		}
	}
	c := newClimb(t.Task, t.Settings, m, sample, t.restart)
	c.executor, c.saves, c.Drawn = executorOf(ctx), true, drawn
	if from.Fit != nil {
		return c, c.resume(from)
	}
	if !t.searches() || t.Chosen {
		return c, nil
	}
	return c, t.search(ctx, c, from.Found)
}

func (c *climb) checkpoint() checkpoint { return checkpoint{Fit: c.result(), Stepper: c.stepper} }

func (c *climb) resume(from checkpoint) error {
	c.Fit = *from.Fit
	from.Stepper.accelerates, from.Stepper.saves = c.accelerates, true
	c.stepper = from.Stepper
	if c.Chart != nil {
		if err := SetParameters(c.model, c.Chart); err != nil {
			return err
		}
		c.chart()
	}
	return SetParameters(c.model, c.Fit.Members)
}

func (t *training) report(c *climb, done bool) {
	p := t.progress
	p.Iteration, p.Limit, p.Objective, p.Done = c.Iterations, c.Limit(), c.objective()/c.step.weight, done
	t.observer.Progress(p)
}

func (t *training) name() string { return fmt.Sprint("em-", t.progress.Task) }

func (t *training) saveNowAndThen(state func() checkpoint) {
	if time.Since(t.saved) > checkpointEvery {
		t.save(state())
	}
}

func (t *training) save(state checkpoint) {
	t.observer.Save(t.name(), trees.Of(state))
	t.saved = time.Now()
}
