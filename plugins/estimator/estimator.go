// Package estimator owns what EM asks of a model. A [Bank] is K densities over rows, which serves alone, as classes, as
// components and as an HMM's emissions. A [Model] has an E-step of its own. All else that they can do is optional.
package estimator

import (
	"context"
	"math/rand/v2"

	"github.com/baum-pipelines/baum/plugins/design"
	"github.com/baum-pipelines/baum/plugins/kernel"
	"github.com/baum-pipelines/baum/plugins/tiling"
)

// An Estimator holds the parameters of several members, and re-estimates them from additive statistics.
type Estimator interface {
	// Initialize starts member k from the rows of groups[k]. It leaves a member whose group is empty as it is.
	Initialize(ctx context.Context, groups []Group, start Start) error
	// StatisticsSize is the length of the statistics.
	StatisticsSize() int
	// Maximize is the M-step. It leaves a member with no weight as it is.
	Maximize(ctx context.Context, statistics []float64, update *Update) error
	// LogPrior is the term that smoothing or adaptation adds to the objective.
	LogPrior() float64
	// FreeParameters counts what Maximize may change, over all members.
	FreeParameters() int
	// Parameters returns a member's parameters as trees. Users do not see names that start with "_".
	Parameters(member int) map[string]any
	// SetParameters checks and sets those that it is given. What Parameters gave must restore every bit.
	SetParameters(member int, parameters map[string]any) error
}

// A Bank is several densities over single rows.
type Bank interface {
	Estimator
	// MemoRows is the height of the memo that each tile keeps from Score to Accumulate.
	MemoRows() int
	// NewWorker returns a worker for one goroutine. It must follow later changes of the parameters.
	NewWorker() Worker
}

// A Worker does a bank's part of the E-step, a tile at a time.
type Worker interface {
	// Score sets dst[k][t] to member k's log-density at column t.
	Score(tile *tiling.Tile, dst kernel.Matrix)
	// Accumulate adds a scored tile to the statistics, with column t weighing weights[k][t] for member k. It may
	// overwrite the weights and the memo.
	Accumulate(tile *tiling.Tile, weights kernel.Matrix, statistics []float64)
}

// A Model has one member for each class. Score and Accumulate run on many goroutines at once.
type Model interface {
	Estimator
	// Sequential reports whether the order of rows matters. Chunks then hold whole sequences.
	Sequential() bool
	// Score sets dst[k][line] to member k's log-likelihood of each line of the chunk.
	Score(ctx context.Context, chunk *tiling.Chunk, dst kernel.Matrix) error
	// Accumulate adds a chunk to the statistics, and returns its weighted log-likelihood. With several members,
	// shares[k][line] is member k's share of each line. With one, shares has no rows.
	Accumulate(ctx context.Context, chunk *tiling.Chunk, shares kernel.Matrix, statistics []float64) (float64, error)
}

// An Update is what an M-step may use, and what it reports.
type Update struct {
	Left      int // the most M-steps that may follow this one
	Sample    Group
	Random    *rand.Rand
	MayReseed bool
	Adapting  bool

	Reseeded   bool
	Restarted  bool    // The objective may fall, since a member was re-seeded or regularized.
	Newton     bool    // Some parameters took a Newton step, which may overshoot. The loop then shortens the whole step.
	Degenerate int     // members that are regularized or empty
	Rounding   float64 // how far rounding may move the log-likelihood of a row

	Unbounded []string // terms whose coefficients the data does not bound, as under perfect separation
}

// Took notes a step on coefficients.
func (u *Update) Took(step design.Step) {
	step.Add(design.Step{Newton: u.Newton, Unbounded: u.Unbounded})
	u.Newton, u.Unbounded = step.Newton, step.Unbounded
}
