package network

import (
	"context"
	"errors"
	"math"
	"slices"

	"github.com/baum-pipelines/baum/plugins/estimator"
	"github.com/baum-pipelines/baum/plugins/model"
	"github.com/baum-pipelines/baum/plugins/parallel"
	"github.com/baum-pipelines/baum/plugins/parameter"
	"github.com/baum-pipelines/baum/stages/network/grammar"
	"github.com/baum-pipelines/baum/stages/network/lexicon"
)

// fillerName is the filler's among the states.
const fillerName = "<filler>"

// The statistics begin with these sums, and go on with the tables' counts and the banks' own.
const (
	totalLogLikelihood = iota
	totalRows
	totals
)

// A Network is the model that model "network" builds.
type Network struct {
	Lexicon *lexicon.Lexicon // nil if the units are labels
	Pairs   grammar.Pairs

	shape         model.Shape
	names         []string // of the units, and then of the filler
	units, filler *copies
	pause         *table // whether the filler comes, where it may
	initial, next *table // which label comes first, and which after another

	parts   []*copies
	tables  []*table
	members int // of all the banks
	size    int // of the statistics

	growth     growth
	redundancy float64 // how many rows say as much as one independent row would
	workers    *parallel.Pool[*worker]
}

// NewModel implements [spec.Family].
func (a *Arguments) NewModel(shape model.Shape) (model.Model, error) {
	if shape.Size != 1 {
		return nil, errors.New("a network has no classes")
	}
	n := &Network{shape: shape, Pairs: a.Pairs, names: shape.States, redundancy: 1, size: totals}
	var err error
	if len(shape.States) == 0 {
		if n.Lexicon, err = a.lexicon(); err != nil {
			return nil, err
		}
		n.names = n.Lexicon.Units
	}
	count := len(n.names)
	if n.units, err = n.addCopies(a.Unit, "units", count, shape); err != nil {
		return nil, err
	}
	smoothing := n.units.Discrete.Smoothing
	switch {
	case n.Lexicon == nil:
		if err := shape.Fits(count * count); err != nil {
			return nil, err
		}
		n.initial = n.addTable(1, count, smoothing, shape.IsFrozen("initial"))
		n.next = n.addTable(count, count, smoothing, shape.IsFrozen("transitions"))
	case a.Filler != nil:
		if n.filler, err = n.addCopies(a.Filler, "filler", 1, shape); err != nil {
			return nil, err
		}
		n.pause = n.addBinaryTable(1, smoothing, shape.IsFrozen("pause"))
		n.names = slices.Concat(n.names, []string{fillerName})
	}
	n.workers = parallel.NewPool(n.newWorker)
	n.prepare()
	return n, nil
}

func (n *Network) prepare() {
	for _, t := range n.tables {
		t.prepare()
	}
}

// OwnStart implements [estimator.SelfStarting]. With many features, small gains go on long after the words have stopped
// being found any better. With labels, all that there is to gain may be small.
func (n *Network) OwnStart() (tolerance float64) {
	if n.Lexicon == nil {
		return 1e-5
	}
	return min(0.025, 1e-4*math.Pow(float64(n.shape.Width()), 1.5))
}

// Sequential implements [model.Model].
func (*Network) Sequential() bool { return true }

// States implements [estimator.Stateful]. To the rest of baum, a unit is one state.
func (n *Network) States() []string { return n.names }

// unitOf returns the place among the states of the copy that has an emission.
func (n *Network) unitOf(emission int) int { return min(emission/n.units.n, n.units.count) }

// StatisticsSize implements [estimator.Estimator].
func (n *Network) StatisticsSize() int { return n.size }

// LogPrior implements [estimator.Estimator].
func (n *Network) LogPrior() (total float64) {
	for _, t := range n.tables {
		total += t.LogPrior()
	}
	for _, c := range n.parts {
		total += c.Bank.LogPrior()
	}
	return total
}

// FreeParameters implements [estimator.Estimator]. It counts mixtures as they will be when they are grown.
func (n *Network) FreeParameters() (total int) {
	for _, t := range n.tables {
		total += t.FreeParameters()
	}
	for _, c := range n.parts {
		if c.components < c.grownComponents {
			total += c.grownParameters
		} else {
			total += c.Bank.FreeParameters()
		}
	}
	return total
}

// Vector implements [estimator.Smooth].
func (n *Network) Vector() (all parameter.Vector, err error) {
	for _, t := range n.tables {
		all = append(all, t.Vector().At(t.at)...)
	}
	for _, c := range n.parts {
		emissions, err := estimator.Vector(c.Bank)
		if err != nil {
			return nil, err
		}
		all = append(all, emissions.At(c.at)...)
	}
	return all.Then(n.prepare), nil
}

// Anchor implements [estimator.Adapter].
func (n *Network) Anchor(relevance float64) error {
	for _, t := range n.tables {
		t.Anchor(relevance)
	}
	for _, c := range n.parts {
		if err := estimator.Anchor(c.Bank, relevance); err != nil {
			return err
		}
	}
	return nil
}

// Maximize is Baum-Welch's M-step, on counts that every occurrence of a unit has added to.
func (n *Network) Maximize(ctx context.Context, statistics []float64, update *model.Update) error {
	update.MayReseed = false // Rows from anywhere are no start for a part of one unit.
	for _, c := range n.parts {
		if err := c.Bank.Maximize(ctx, c.statistics(statistics), update); err != nil {
			return err
		}
	}
	for _, t := range n.tables {
		t.Maximize(t.counts(statistics, 0, t.Rows))
	}
	n.prepare()
	if n.Lexicon != nil {
		update.Rounding = max(update.Rounding, trainingBeam) // A beam may lose a path that it held before.
	}
	if n.Lexicon != nil && !update.Adapting {
		if err := n.measureRedundancy(ctx, update.Sample.Source); err != nil {
			return err
		}
	}
	return n.grow(ctx, statistics[totalLogLikelihood]/statistics[totalRows], update)
}
