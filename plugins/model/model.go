// Package model owns what a statistical model is to baum: the contract that a density or a family meets, the model
// block that declares one, and the trained model with its file.
//
// A [Density] makes a [Bank], K densities over rows, which then serves alone, as classes, as components and as an
// HMM's emissions. A [Family] makes a [Model], which has an E-step of its own.
package model

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"

	"github.com/baum-pipelines/baum/plugins/data"
	"github.com/baum-pipelines/baum/plugins/design"
	"github.com/baum-pipelines/baum/plugins/kernel"
	"github.com/baum-pipelines/baum/plugins/survey"
	"github.com/baum-pipelines/baum/plugins/tiling"
)

// The contract is written in these terms.
type (
	// Space is what is known of the features before EM starts.
	Space = survey.Space
	// Data is a data set as a model sees it.
	Data = tiling.Data
	// A Chunk is the work that one thread or machine takes at a time.
	Chunk = tiling.Chunk
	// A Tile is a few rows, turned so that each is a column.
	Tile = tiling.Tile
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
	Score(tile *Tile, dst kernel.Matrix)
	// Accumulate adds a scored tile to the statistics, with column t weighing weights[k][t] for member k. It may
	// overwrite the weights and the memo.
	Accumulate(tile *Tile, weights kernel.Matrix, statistics []float64)
}

// A Discrete worker can also give plain probabilities, which saves an HMM their exponentials.
type Discrete interface {
	Probabilities(tile *Tile, dst kernel.Matrix)
}

// A Model has one member for each class. Score and Accumulate run on many goroutines at once.
type Model interface {
	Estimator
	// Sequential reports whether the order of rows matters. Chunks then hold whole sequences.
	Sequential() bool
	// Score sets dst[k][line] to member k's log-likelihood of each line of the chunk.
	Score(ctx context.Context, chunk *Chunk, dst kernel.Matrix) error
	// Accumulate adds a chunk to the statistics, and returns its weighted log-likelihood. With several members,
	// shares[k][line] is member k's share of each line. With one, shares has no rows.
	Accumulate(ctx context.Context, chunk *Chunk, shares kernel.Matrix, statistics []float64) (float64, error)
}

// The arguments of a model block implement one of these.
type (
	// A Density is a model of single rows.
	Density interface {
		NewBank(Shape) (Bank, error)
	}
	// A Family is any other model.
	Family interface {
		NewModel(Shape) (Model, error)
	}
)

// The arguments of a model block may also implement these.
type (
	// A Measurer says how it reads features, by giving some of them symbols. It takes the training set, or one with
	// no rows. Any other model reads numbers.
	Measurer interface {
		Measure(s *data.Set) ([]data.Feature, error)
	}
	// A Sizer tells from given parameters how many features they are for, or 0 if they do not say. For any other
	// model, that is the length of the longest list of numbers.
	Sizer interface {
		Width(parameters map[string]any) int
	}
	// A Compound model has states or components that are interchangeable, so the search may split and merge them. It
	// builds as many as [Shape.Extra] says.
	Compound interface {
		// Part is the density of one state, or nil if the states have roles of their own.
		Part() *Definition
	}
	// A Sharer shares parameters between siblings, so classes must train together.
	Sharer interface{ Shares() bool }
)

// A bank or a model may also implement these.
type (
	// An Adapter makes its present parameters the prior for MAP adaptation, worth relevance rows for each density.
	Adapter interface {
		Anchor(relevance float64) error
	}
	// A Drawer draws a sequence of rows from a member into values. If it has states, it stores those too.
	Drawer interface {
		Draw(member int, random *rand.Rand, values []float64, states []int64) error
	}
	// Stateful members have hidden states or components.
	Stateful interface{ States() []string }
	// A Decoder is a model that finds the states of a chunk's rows under its one member.
	Decoder interface {
		Stateful
		// Decode returns the weighted log-probability of the best paths, if it is asked for those.
		Decode(ctx context.Context, chunk *Chunk, dst *Decoding) (float64, error)
	}
	// A SelfStarting model has one good start, and an E-step too dear for a search. It gets plain steps, and says
	// what tolerance they have by default.
	SelfStarting interface{ OwnStart() (tolerance float64) }
	// A Discriminant is fitted to labelled rows without EM. Its scores are log-likelihoods up to a term for each
	// row, and member 0 holds all its parameters.
	Discriminant interface {
		Fit(ctx context.Context, d *Data, memberOf []int) (logLikelihood float64, iterations int, converged bool, err error)
	}
)

// A Decoding receives either the best path or the posteriors, by row of the data set.
type Decoding struct {
	Path       []int64     // [data.Null] for an impossible sequence
	Posteriors [][]float64 // by state; NaN for an impossible sequence
	Filtered   bool        // The posteriors use no later row.
}

// A Shape says what to build.
type Shape struct {
	*Space
	Size     int      // members
	Siblings int      // consecutive members among which tied parameters are shared
	Frozen   []string // parameters that keep their values
	Extra    int      // states or components beyond the declared number, which the search adds and takes away again
}

// IsFrozen reports whether a parameter keeps its value.
func (s Shape) IsFrozen(name string) bool {
	return slices.Contains(s.Frozen, name) || slices.Contains(s.Frozen, everything)
}

const everything = "*"

// Inner is the shape of a bank that holds count members for each of these, under one parameter name.
func (s Shape) Inner(name string, count int) Shape {
	inner := Shape{Space: s.Range(0, s.Width()), Size: s.Size * count, Siblings: count, Frozen: s.Frozen}
	if s.IsFrozen(name) {
		inner.Frozen = []string{everything}
	}
	return inner
}

// Fits refuses a model that is too large to hold.
func (s Shape) Fits(numbersEach int) error {
	const most = 1 << 26
	if total := float64(s.Size) * float64(numbersEach); total > most {
		return fmt.Errorf("the model would have %.3g parameters, and the limit is %d; use fewer components, states or features", total, most)
	}
	return nil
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

// Anchor prepares MAP adaptation.
func Anchor(e Estimator, relevance float64) error {
	if adapter, ok := e.(Adapter); ok {
		return adapter.Anchor(relevance)
	}
	return fmt.Errorf("this model has no MAP adaptation; leave out relevance")
}

// Draw draws rows from a member.
func Draw(e Estimator, member int, random *rand.Rand, values []float64, states []int64) error {
	return DrawGiven(e, member, random, nil, values, states)
}

// States lists an estimator's hidden states, if it has any.
func States(e Estimator) []string {
	if stateful, ok := e.(Stateful); ok {
		return stateful.States()
	}
	return nil
}

// NameStates names count states: by the given names, and then by their numbers.
func NameStates(names []string, count int) []string {
	all := slices.Clone(names)
	for number := len(names); len(all) < count; number++ {
		if name := strconv.Itoa(number); !slices.Contains(names, name) {
			all = append(all, name)
		}
	}
	return all
}
