package em

import (
	"context"

	"github.com/baum-pipelines/baum/plugins/model"
	"github.com/baum-pipelines/baum/plugins/parallel"
	"github.com/baum-pipelines/baum/plugins/partition"
)

// A Round is some starts of a search. Each depends only on the task, the terms and its number, so any machine can run it.
type Round struct {
	Task // on the sample
	Terms

	rows  model.Group // all of the sample
	probe model.Model
	note  func(passes, objective float64) // only for showing progress
}

// Terms are what a round's starts know beyond their task. They cross to other machines, so every field is exported.
type Terms struct {
	Settings
	Own          []map[string]any // the model's own start
	Grain        float64          // the difference in the objective under which two fits count as the same
	First, Count int              // the starts' numbers
	Allowance    float64          // the passes that each may spend
}

// NewRound prepares the starts of a task whose data is the sample.
func NewRound(task Task, terms Terms) (*Round, error) {
	probe, err := task.New()
	if err != nil {
		return nil, err
	}
	rows := model.Group{Data: task.Data, Rows: partition.Count(task.Data.Rows())}
	r := &Round{Task: task, Terms: terms, rows: rows, probe: probe, note: func(_, _ float64) {}}
	return r, SetParameters(probe, terms.Own)
}

// A Starter runs the starts of a search. An [Executor] may be one too; otherwise threads run them.
type Starter interface {
	// RunRound gives the fit of each start, in order. It may have them worked out elsewhere, by a [NewRound] of the
	// same task and terms.
	RunRound(ctx context.Context, r *Round) ([]*Fit, error)
}

// starter keeps a task with a Start of its own on this machine, since a function cannot leave it.
func (t *Task) starter(ctx context.Context) Starter {
	if s, ok := executorOf(ctx).(Starter); ok && t.Start == nil {
		return s
	}
	return Threads{}
}

// RunRound implements [Starter].
func (Threads) RunRound(ctx context.Context, r *Round) ([]*Fit, error) {
	fits := make([]*Fit, r.Count)
	return fits, parallel.Each(ctx, r.Count, func(i int) (err error) {
		fits[i], err = r.Run(ctx, i)
		return err
	})
}
