package predict

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/baum-pipelines/baum/plugins/contract"
	"github.com/baum-pipelines/baum/plugins/data"
	"github.com/baum-pipelines/baum/plugins/estimator"
	"github.com/baum-pipelines/baum/stages/decode"
)

// A Task is a question to a model. Its answer has the columns of the block that it names.
type Task string

// The tasks.
const (
	Classify  Task = "classify"  // decision "map"
	Score     Task = "score"     // score
	Viterbi   Task = "viterbi"   // decode "viterbi"
	Posterior Task = "posterior" // decode "posterior"
	Filter    Task = "filter"    // decode "filter"
	Words     Task = "words"     // decode "words"
	Forecast  Task = "forecast"  // forecast
)

// A block is the stage that does a task.
type block struct {
	kind, name string
	takes      []string // of a request's arguments
}

var blocks = map[Task]block{
	Classify:  {"decision", "map", []string{"per"}},
	Score:     {"score", "", []string{"per", "class"}},
	Viterbi:   {"decode", "viterbi", []string{"per", "class"}},
	Posterior: {"decode", "posterior", []string{"class"}},
	Filter:    {"decode", "filter", []string{"class"}},
	Words:     {"decode", "words", []string{"per"}},
	Forecast:  {"forecast", "", []string{"class", "steps", "future"}},
}

// A Request is a task with its block's arguments. The zero request asks for the model's usual task.
type Request struct {
	Task   Task
	Per    string // what a line is about, such as row or sequence
	Class  string // whose model to use
	Steps  int    // to forecast; 1 by default
	Future Table  // the covariates of those steps

	// Sequence names the column that tells sequences apart, or is "" for none. The default is the training data's.
	Sequence *string
	// Order likewise names the column by which a stream checks that its rows come in order.
	Order *string
	// Strict makes it an error that a row of a batch is impossible under the model. Otherwise its answer is null.
	Strict bool
	// Warn takes any warnings. It may be nil.
	Warn func(message string)
}

// Task returns the model's usual task: to pick a class, or else to find words or states, or else to score.
func (m *Model) Task() Task {
	switch {
	case len(m.trained.Classes) > 0:
		return Classify
	case decode.HasWords(m.model):
		return Words
	case estimator.States(m.model) != nil:
		return Viterbi
	}
	return Score
}

// Check finds the mistakes that a request has whatever the data.
func (m *Model) Check(r Request) error {
	_, _, err := m.blockFor(r)
	return err
}

// blockFor returns a request's block, and its arguments other than the model and the data.
func (m *Model) blockFor(r Request) (block, map[string]any, error) {
	task := cmp.Or(r.Task, m.Task())
	b, known := blocks[task]
	if !known {
		return b, nil, fmt.Errorf("there is no task %q; there are classify, score, viterbi, posterior, filter, words and forecast", task)
	}
	arguments := map[string]any{}
	if r.Per != "" {
		arguments["per"] = r.Per
	}
	if r.Class != "" {
		arguments["class"] = r.Class
	}
	if r.Steps != 0 || task == Forecast {
		arguments["steps"] = float64(cmp.Or(r.Steps, 1))
	}
	if len(r.Future) > 0 {
		if err := r.Future.check(); err != nil {
			return b, nil, fmt.Errorf("the future: %w", err)
		}
		future := data.NewPlainTable(r.Future.Lines())
		future.Columns = r.Future
		arguments["future"] = future
	}
	for _, name := range []string{"per", "class", "steps", "future"} {
		if arguments[name] != nil && !slices.Contains(b.takes, name) {
			return b, nil, fmt.Errorf("the task %s takes no %s", task, name)
		}
	}
	return b, arguments, nil
}

// Predict answers a batch. Its columns are the raw features, any covariates, the column that names each row's
// sequence if the training data had one, and any others, which the answer carries. A sequence's rows must be in order.
func (m *Model) Predict(ctx context.Context, r Request, columns ...*Column) (Table, error) {
	set, err := m.newSet(columns, m.sequenceOf(r))
	if err != nil {
		return nil, err
	}
	return m.PredictSet(ctx, r, set)
}

// PredictSet is [Model.Predict] for data that a source has read.
func (m *Model) PredictSet(ctx context.Context, r Request, set *data.Set) (Table, error) {
	table, err := m.run(ctx, r, set)
	if err == nil && r.Strict && slices.ContainsFunc(table.Columns, lacksAnswer) {
		err = m.findImpossible(ctx, r, set)
	}
	if err != nil {
		return nil, err
	}
	return table.Flatten(ctx)
}

func (m *Model) run(ctx context.Context, r Request, set *data.Set) (*data.Table, error) {
	b, arguments, err := m.blockFor(r)
	if err != nil {
		return nil, err
	}
	arguments["model"], arguments["data"] = m.trained, set
	run := &contract.Run{Dir: ".", Registry: m.registry, Observer: r.Observer()}
	result, err := m.registry.Find(b.kind, b.name).Apply(ctx, run, arguments)
	if err != nil {
		return nil, err
	}
	return result.(interface{ Made() *data.Table }).Made(), nil
}

func (m *Model) sequenceOf(r Request) string { return *cmp.Or(r.Sequence, &m.reading.Sequence) }

// Observer hands a stage's warnings to Warn.
func (r Request) Observer() contract.Observer { return warner{warn: r.Warn} }

type warner struct {
	contract.Unobserved
	warn func(message string)
}

func (w warner) Warn(message string) {
	if w.warn != nil {
		w.warn(message)
	}
}
