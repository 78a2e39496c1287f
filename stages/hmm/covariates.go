package hmm

import (
	"cmp"
	"context"
	"errors"
	"iter"
	"maps"
	"math/rand/v2"
	"slices"

	"github.com/baum-pipelines/baum/plugins"
	"github.com/baum-pipelines/baum/plugins/chance"
	"github.com/baum-pipelines/baum/plugins/data"
	"github.com/baum-pipelines/baum/plugins/describe"
	"github.com/baum-pipelines/baum/plugins/estimator"
	"github.com/baum-pipelines/baum/plugins/model"
	"github.com/baum-pipelines/baum/plugins/parameter"
)

// Covariates implements [spec.Conditioner].
func (a *Arguments) Covariates(features []data.Feature) []data.Covariate {
	return slices.Concat(data.Named(a.InitialOn...), data.Named(a.TransitionsOn...), a.emission().Covariates(features))
}

func (a *Arguments) validateCovariates() error {
	if len(a.InitialOn) > 0 && a.Topology == leftToRight {
		return plugins.Invalid("initial_on", "has no use in a left_to_right chain, which starts in its first state")
	}
	return nil
}

// conditional is a process whose π, A or both follow the covariates of the row that they lead into. The plain
// process's tables are then only where those start.
type conditional struct {
	*markov
	initialOn, transitionsOn *chance.Softmax // nil for a plain table
	starts, moves            chance.Rows     // the one or the other
}

func newConditional(m *markov, shape model.Shape) (c *conditional, err error) {
	c = &conditional{markov: m, starts: m.initial, moves: m.transitions}
	softmax := func(name string, covariates []string, odds chance.Odds) (*chance.Softmax, error) {
		d, err := shape.Design(name+"_on", data.Named(covariates...))
		if err != nil {
			return nil, err
		}
		odds.Outcomes, odds.Smoothing, odds.Frozen = m.n, m.Discrete.Smoothing, shape.IsFrozen(name)
		return chance.NewSoftmax(d, odds)
	}
	var starts, moves chance.Rows
	if len(m.InitialOn) > 0 {
		if c.initialOn, err = softmax("initial", m.InitialOn, chance.Odds{Rows: 1}); err != nil {
			return nil, err
		}
		starts, c.starts = c.initialOn, c.initialOn
	}
	if len(m.TransitionsOn) > 0 {
		odds := chance.Odds{Rows: m.n, Base: func(i int) int { return i }}
		if m.Topology == leftToRight {
			odds.Allowed = func(i, j int) bool { return j == i || j == i+1 }
		}
		if c.transitionsOn, err = softmax("transitions", m.TransitionsOn, odds); err != nil {
			return nil, err
		}
		moves, c.moves = c.transitionsOn, c.transitionsOn
	}
	m.Follow(starts, moves)
	c.startFromTables()
	return c, nil
}

func (c *conditional) startFromTables() {
	if c.initialOn != nil {
		c.initialOn.Normalize(0, c.initial.Data)
	}
	for i := 0; c.transitionsOn != nil && i < c.n; i++ {
		c.transitionsOn.Normalize(i, c.transitions.Row(i))
	}
}

func (c *conditional) initialize(ctx context.Context, g model.Group, parts []model.Group, start model.Start) error {
	defer c.startFromTables()
	return c.markov.initialize(ctx, g, parts, start)
}

// places says where the statistics of π and of A start.
func (c *conditional) places() (starts, moves int) {
	starts, moves, next := 0, c.n, c.n+c.n*c.n
	if c.initialOn != nil {
		starts, next = next, next+c.initialOn.StatisticsSize()
	}
	if c.transitionsOn != nil {
		moves = next
	}
	return starts, moves
}

// maximize takes a Newton step for what follows covariates. A revived state's way in starts with no slopes.
func (c *conditional) maximize(_ context.Context, statistics []float64, revived []int, update *model.Update) error {
	starts, moves := c.places()
	counts := c.Counts(statistics).Transitions
	openWays(counts, c.Visits(statistics), revived)
	update.Took(c.starts.Fit(statistics[starts:]))
	if len(revived) > 0 && c.transitionsOn != nil && !c.transitionsOn.Frozen {
		for i := range c.n {
			c.transitionsOn.Normalize(i, counts.Row(i))
		}
	} else {
		update.Took(c.moves.Fit(statistics[moves:]))
	}
	c.prepare()
	return nil
}

func (c *conditional) logPrior() float64 { return c.starts.LogPrior() + c.moves.LogPrior() }
func (c *conditional) freeParameters() int {
	return c.starts.FreeParameters() + c.moves.FreeParameters()
}

func (c *conditional) vector() (parameter.Vector, error) {
	starts, moves := c.places()
	return slices.Concat(c.starts.Vector().At(starts), c.moves.Vector().At(moves)).Then(c.prepare), nil
}

func (*conditional) anchor(float64) error {
	return errors.New("a chain that follows covariates has no MAP adaptation; leave out relevance")
}

func (c *conditional) parameters() map[string]any {
	tree := c.markov.parameters()
	tree["initial"] = c.starts.Parameter(0)
	if c.transitionsOn != nil {
		tree["transitions"] = c.transitionsOn.Matrix()
	}
	return tree
}

func (c *conditional) setParameters(tree map[string]any) error {
	plain := maps.Clone(tree)
	delete(plain, "initial")
	err := c.starts.SetParameter(0, tree["initial"], "initial")
	if c.transitionsOn != nil {
		delete(plain, "transitions")
		err = cmp.Or(err, c.transitionsOn.SetMatrix(tree["transitions"], "transitions"))
	}
	return cmp.Or(err, c.markov.setParameters(plain))
}

func (c *conditional) transitionsAt(at describe.At) [][]float64 {
	if c.transitionsOn != nil && at.Data == nil {
		return nil
	}
	rows := make([][]float64, c.n)
	for i := range rows {
		rows[i] = c.moves.Chances(i, at.Given())
	}
	return rows
}

func (c *conditional) walk(random *rand.Rand, given estimator.Given, length int) (iter.Seq2[int, int], error) {
	return drawPath(c.final, func(row, from int) []float64 {
		if row == 0 {
			return c.starts.Chances(0, given.At(0))
		}
		return c.moves.Chances(from, given.At(row))
	}, random, length)
}
