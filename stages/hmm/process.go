package hmm

import (
	"context"
	"iter"
	"math/rand/v2"

	"github.com/baum-pipelines/baum/plugins/describe"
	"github.com/baum-pipelines/baum/plugins/estimator"
	"github.com/baum-pipelines/baum/plugins/filtering"
	"github.com/baum-pipelines/baum/plugins/model"
	"github.com/baum-pipelines/baum/plugins/parameter"
	"github.com/baum-pipelines/baum/stages/hmm/dense"
	"github.com/baum-pipelines/baum/stages/hmm/emission"
)

// passes find a chain's states in rows. A [dense.Graph] has them.
type passes interface {
	// StatisticsSize is the length of the process's own statistics. Those of the emissions follow them.
	StatisticsSize() int
	// Smooth is forward-backward.
	Smooth(ctx context.Context, p dense.Pass) error
	// Visits reads each state's Σγ from the statistics.
	Visits(statistics []float64) []float64
	// Filter gives log p(row | earlier rows) by line, or p(state | the rows so far) by row.
	Filter(ctx context.Context, chunk *model.Chunk, scores []float64, posteriors [][]float64) error
	// NewFilter gives a filter of one row at a time, or nil if there is none.
	NewFilter() filtering.Filter
	// Viterbi gives the best paths by row, and their weighted log-probability.
	Viterbi(ctx context.Context, chunk *model.Chunk, path []int64) (float64, error)
}

// A process says how a chain's states follow each other: it has those parameters, and the passes that suit them.
type process interface {
	passes
	// initialize starts from a group, and from its division among the states.
	initialize(ctx context.Context, g model.Group, parts []model.Group, start model.Start) error
	// maximize is the M-step. It makes a way into the states whose emissions have just started again.
	maximize(ctx context.Context, statistics []float64, revived []int, update *model.Update) error
	logPrior() float64
	freeParameters() int
	vector() (parameter.Vector, error)
	anchor(relevance float64) error
	parameters() map[string]any
	// setParameters takes all of the chain's parameters, and leaves emissions alone.
	setParameters(tree map[string]any) error
	// transitionsAt gives A for the step into a row, or nil if no matrix says it all.
	transitionsAt(at describe.At) [][]float64
	// walk draws the states of a sequence, each with its row.
	walk(random *rand.Rand, given estimator.Given, length int) (iter.Seq2[int, int], error)
}

// newProcess chooses a chain's process. The pool has a member for each state.
func (a *Arguments) newProcess(shape model.Shape, states []string, pool emission.Pool) (process, error) {
	m, err := newMarkov(a, shape, states, pool)
	switch {
	case err != nil:
		return nil, err
	case a.remembers():
		return a.extend(m, shape, pool)
	case a.Stationary:
		return newStationary(m)
	case len(a.InitialOn)+len(a.TransitionsOn) > 0:
		return newConditional(m, shape)
	}
	return m, nil
}
