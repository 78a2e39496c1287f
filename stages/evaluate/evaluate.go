// Package evaluate owns the measures of how well decisions agree with labels, and words with transcripts.
package evaluate

import (
	"context"
	"errors"
	"fmt"

	"github.com/baum-pipelines/baum/plugins"
	"github.com/baum-pipelines/baum/plugins/blame"
	"github.com/baum-pipelines/baum/plugins/data"
)

// Declaration is the evaluate block.
var Declaration = plugins.Declare("evaluate", "", "Compares a table's prediction, or its state, with the label; or its words with the transcript. A measure that does not apply is null.", Run)

// Arguments are those of the evaluate block.
type Arguments struct {
	Data     []*data.Table `baum:"data,required" help:"A table from decision or decode, or a list of folds to pool."`
	Positive string        `baum:"positive" help:"For novelty, the label of the novel rows. The default is any label that is not a class of the model or, without classes, novel, anomaly, outlier, true or 1."`
	By       string        `baum:"by" help:"A column, such as the speaker, for each of whose values groups has the measures."`
}

// ReadsCarried implements [plugins.CarriedReader].
func (a *Arguments) ReadsCarried() bool { return a.By != "" }

// Result is what the evaluate block returns.
type Result struct {
	Measures
	Groups  map[string]Measures `baum:"groups,large" help:"With by, the measures above for the lines that have each value."`
	Folds   []any               `baum:"folds" help:"Each table's own accuracy, or word error rate."`
	Trained int                 `baum:"trained_rows" help:"The number of rows that also trained the model."`
}

// An evaluation is the tallies of some tables.
type evaluation struct {
	*Arguments
	subject
	whole  tally
	groups map[string]*tally
}

// A subject is what the tables have in common.
type subject struct {
	names   data.Dictionary // of truths and predictions
	unknown data.Dictionary // labels that the model cannot predict
	states  bool            // The predictions are states.
	unnamed bool            // They are not named as the labels are.
}

// Run evaluates tables.
func Run(ctx context.Context, run *plugins.Run, a *Arguments) (Result, error) {
	e := evaluation{Arguments: a, groups: map[string]*tally{}}
	var r Result
	for _, table := range a.Data {
		if table.Words != a.Data[0].Words {
			return Result{}, plugins.Invalid("data", "has tables of words and tables of classes or states; evaluate them apart")
		}
		before := e.whole
		if err := e.add(ctx, table); err != nil {
			return Result{}, err
		}
		r.Folds = append(r.Folds, e.whole.since(&before))
		r.Trained += table.Trained
	}
	if e.whole.count == 0 {
		return Result{}, errors.New("no line has a label to compare with; name a label column in the source")
	}
	if e.unnamed {
		r.Folds = nil
	} else {
		e.warn(run, r.Trained)
	}
	r.Measures = e.whole.measure(&e.subject)
	if a.By != "" {
		r.Groups = map[string]Measures{}
	}
	for name, group := range e.groups {
		if group.count > 0 {
			r.Groups[name] = group.measure(&e.subject)
		}
	}
	return r, nil
}

func (e *evaluation) warn(run *plugins.Run, trained int) {
	if trained > 0 {
		run.Warnf("%d of the evaluated rows also trained the model, so the measures are too hopeful; evaluate on held-out data", trained)
	}
	if len(e.unknown.Symbols) > 0 {
		run.Warnf("the model has no class for the labels %s, so they count as errors", blame.Some(e.unknown.Symbols))
	}
}

func (e *evaluation) add(ctx context.Context, table *data.Table) error {
	open := e.openLabels
	if table.Words {
		open = openWords
	}
	add, err := open(table)
	if err != nil {
		return err
	}
	by, err := e.groupColumn(ctx, table)
	if err != nil {
		return err
	}
	for line := range table.Lines() {
		weight := table.Set.Weight(table.Row(line))
		if weight == 0 {
			continue
		}
		add(&e.whole, line, weight)
		if by == nil || by.IsNull(line) {
			continue
		}
		name := by.Text(line)
		if e.groups[name] == nil {
			e.groups[name] = new(tally)
		}
		add(e.groups[name], line, weight)
	}
	return ctx.Err()
}

// An adder adds one line of a table to a tally.
type adder func(t *tally, line int, weight float64)

// groupColumn has a cell for each line. It is nil without by.
func (e *evaluation) groupColumn(ctx context.Context, table *data.Table) (*data.Column, error) {
	if e.By == "" {
		return nil, nil
	}
	by, err := table.Column(ctx, e.By)
	if err != nil {
		return nil, plugins.Invalid("by", "cannot be used: %v", err)
	}
	if table.PerSequence && !table.Set.Origin.Expands && table.Find(by.Name) == nil {
		byRow, err := data.NewTable(table.Set, false).Column(ctx, e.By)
		if err != nil {
			return nil, err
		}
		if row := data.Varies(table.Set.AsSequences(), byRow.Key); row >= 0 {
			return nil, fmt.Errorf("%s: the column %q changes within a sequence, but the table has one line for it", table.Set.Place(row), e.By)
		}
	}
	return by, nil
}
