// Package forecast owns the forecast block: the distribution of the rows that will follow each sequence.
package forecast

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/baum-pipelines/baum/plugins"
	"github.com/baum-pipelines/baum/plugins/blame"
	"github.com/baum-pipelines/baum/plugins/data"
	"github.com/baum-pipelines/baum/plugins/describe"
	"github.com/baum-pipelines/baum/plugins/estimator"
	"github.com/baum-pipelines/baum/plugins/filtering"
	"github.com/baum-pipelines/baum/plugins/model"
	"github.com/baum-pipelines/baum/plugins/parallel"
)

// Declaration is the forecast block.
var Declaration = plugins.Declare("forecast", "", "Forecasts the rows after each sequence. A line has step, p_<state>, mean_<feature>, "+
	"and lower_<feature> and upper_<feature>, a 95% interval; for symbols, likeliest_<feature>.", run)

type arguments struct {
	model.On
	Steps  int          `baum:"steps,required" range:"1 100000" help:"How many rows ahead to go."`
	Future data.Tabular `baum:"future" noun:"table or data set" help:"The covariates of those rows, a line for each step. With the data's sequence column, each sequence has lines of its own."`
	Class  string       `baum:"class" help:"The class whose model to use, if the model has classes."`
}

// ReadsCarried implements [plugins.CarriedReader].
func (a *arguments) ReadsCarried() bool { return a.Future != nil }

const mostLines = 1 << 24

// A job is one forecast. Its model conditions on each sequence's first rows, so past lacks those and whole has them.
type job struct {
	*arguments
	model        model.Model
	whole        *data.Set
	past, future *model.Data
	lags         int
}

func run(ctx context.Context, run *plugins.Run, a *arguments) (data.TableResult, error) {
	j := &job{arguments: a}
	if err := j.prepare(ctx, run.Registry); err != nil {
		return data.TableResult{}, err
	}
	lines := newLines(j.whole, estimator.States(j.model), a.Steps)
	spans := j.spans()
	err := parallel.Ranges(ctx, len(spans), 16, func(first, end int) error {
		follower, err := filtering.Follow(j.model)
		for sequence := first; err == nil && sequence < end; sequence++ {
			var steps []Step
			steps, err = j.forecast(ctx, follower, sequence, spans[sequence])
			for i := 0; err == nil && i < len(steps); i++ {
				lines.set(sequence*a.Steps+i, steps[i])
			}
		}
		return err
	})
	if line := lines.firstUnknown(); err == nil && line >= 0 {
		run.Warnf("some forecasts are null, since a sequence is impossible under the model, or lacks values that its lags need; "+
			"the first ends at %s", j.whole.Place(lines.Row(line)))
	}
	return lines.Result(), err
}

func (j *job) prepare(ctx context.Context, registry plugins.Registry) error {
	t, past, err := j.Prepare(ctx, registry)
	if err == nil {
		t, err = t.Class(j.Class)
	}
	if err == nil {
		j.model, err = t.Model()
	}
	if err != nil {
		return err
	}
	j.past, j.whole = past, past.Set
	for _, c := range t.Covariates {
		j.lags = max(j.lags, c.Lag)
	}
	if j.lags > 0 {
		if j.whole, err = j.Data.Replay(ctx, registry, t.Lineage); err != nil {
			return err
		}
		if j.whole, err = j.whole.Conform(ctx, t.Features); err != nil {
			return err
		}
	}
	if j.whole.Sequences()*j.Steps > mostLines {
		return plugins.Invalid("steps", "times the %d sequences must be at most %d", j.whole.Sequences(), mostLines)
	}
	return j.readFuture(ctx, t)
}

func (j *job) readFuture(ctx context.Context, t *model.Trained) (err error) {
	needed := slices.DeleteFunc(slices.Clone(t.Covariates), func(c data.Covariate) bool { return c.Lag > 0 })
	if len(needed) == 0 {
		j.future, err = Future(ctx, t, j.whole.Sequences()*j.Steps, nil, nil)
		return err
	}
	if j.Future == nil {
		return plugins.Invalid("future", "is needed, since the model depends on the covariates %s; give a table or a data set with their future values, "+
			"a line for each step", blame.Some(data.CovariateLabels(needed)))
	}
	columns, err := j.Future.Flatten(ctx)
	if err != nil {
		return err
	}
	lines, err := futureLines(ctx, j.whole, columns, j.Steps)
	if err == nil {
		for i, c := range columns {
			columns[i] = c.Take(len(lines), func(row int) int { return lines[row] })
		}
		j.future, err = Future(ctx, t, len(lines), columns, func(row int) string { return fmt.Sprint("line ", lines[row]+1) })
	}
	if err != nil {
		return plugins.Invalid("future", "cannot be used: %v", err)
	}
	return nil
}

// spans gives the first and end row in past of each whole sequence.
func (j *job) spans() [][2]int {
	spans, row := make([][2]int, j.whole.Sequences()), 0
	for sequence := range spans {
		first, end := j.whole.Sequence(sequence)
		spans[sequence] = [2]int{row, row + max(0, end-first-j.lags)}
		row = spans[sequence][1]
	}
	return spans
}

func (j *job) forecast(ctx context.Context, follower *filtering.Follower, sequence int, span [2]int) ([]Step, error) {
	follower.Reset()
	for row := span[0]; follower.Filter != nil && row < span[1] && ctx.Err() == nil; row++ {
		follower.Step(describe.At{Data: j.past, Row: row})
	}
	first, end := j.whole.Sequence(sequence)
	recent := slices.Repeat([][]float64{slices.Repeat([]float64{math.NaN()}, len(j.whole.Features))}, j.lags)
	for lag := range min(j.lags, end-first) {
		recent[lag] = j.whole.Row(end - 1 - lag)
	}
	return Ahead(ctx, follower, recent, j.future, sequence*j.Steps, (sequence+1)*j.Steps)
}
