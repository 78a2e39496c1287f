package model

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/baum-pipelines/baum/plugins/blame"
	"github.com/baum-pipelines/baum/plugins/describe"
	"github.com/baum-pipelines/baum/plugins/estimator"
	"github.com/baum-pipelines/baum/plugins/kernel"
	"github.com/baum-pipelines/baum/plugins/law"
	"github.com/baum-pipelines/baum/plugins/parameter"
	"github.com/baum-pipelines/baum/plugins/trees"
)

// singles is a bank of single densities. Each member's statistics are its weight, and then its own.
type singles struct {
	Shape
	members      []Single
	stride       int
	marginalizes bool
	ties
	coefficients kernel.Matrix // of [Linear] members, each after a 1 for the base
}

// NewBank makes a bank from a function that returns one density with neutral parameters.
func NewBank(shape Shape, create func() Single) (Bank, error) { return Sharing{}.Bank(shape, create) }

// Bank is [NewBank] for densities that share the parameters which the user named.
func (s Sharing) Bank(shape Shape, create func() Single) (Bank, error) {
	first := create()
	b := &singles{Shape: shape, members: make([]Single, shape.Size), stride: 1 + first.StatisticsSize()}
	if err := shape.Fits(b.stride); err != nil {
		return nil, err
	}
	_, b.marginalizes = first.(Marginalizer)
	if _, ok := first.(Linear); ok {
		b.coefficients = kernel.NewMatrix(shape.Size, b.stride)
	}
	for k := range b.members {
		b.members[k] = create()
		if err := b.prepare(k); err != nil {
			return nil, fmt.Errorf("a new density must have valid parameters: %w", err)
		}
	}
	return b, b.tie(s, slices.Sorted(maps.Keys(parameter.Visible(b.Parameters(0)))))
}

// prepare follows every change of a member's parameters.
func (b *singles) prepare(k int) error {
	err := b.members[k].Prepare()
	if linear, ok := b.members[k].(Linear); ok && err == nil {
		b.coefficients.Set(k, 0, 1)
		copy(b.coefficients.Row(k)[1:], linear.Coefficients())
	}
	return err
}

func (b *singles) StatisticsSize() int { return b.Size * b.stride }
func (b *singles) LogPrior() float64   { return 0 }

// sums returns a member's own statistics, and its weight.
func (b *singles) sums(k int, statistics []float64) ([]float64, float64) {
	return statistics[k*b.stride+1:][:b.stride-1], statistics[k*b.stride]
}

func (b *singles) FreeParameters() int {
	switch {
	case b.frozen:
		return 0
	case b.partial:
		vector, _ := b.Vector() // Only a differentiable density is partly tied.
		return vector.Len()
	}
	distinct := b.Size / b.together
	if counter, ok := b.members[0].(Counter); ok {
		return distinct * counter.FreeParameters()
	}
	parameters := parameter.Visible(b.Parameters(0))
	return distinct * (len(trees.Leaves[float64](parameters)) + len(slices.Concat(trees.Leaves[[]float64](parameters)...)))
}

func (b *singles) Parameters(k int) map[string]any { return trees.Of(b.members[k]).(map[string]any) }

func (b *singles) SetParameters(k int, given map[string]any) error {
	if err := b.set(k, given); err != nil {
		return err
	}
	return b.spread(k, given)
}

func (b *singles) set(k int, given map[string]any) error {
	all := b.Parameters(k)
	for name, value := range given {
		if old, isList := all[name].([]float64); isList && parameter.Depth(value) != len(old) {
			return blame.Invalid(name, "must be a list of %d numbers, not %s", len(old), trees.Brief(value))
		}
		all[name] = value
	}
	if err := trees.Bind(trees.Of(all), b.members[k]); err != nil {
		return err
	}
	return b.prepare(k)
}

func (b *singles) Initialize(_ context.Context, groups []Group, _ Start) error {
	for k, g := range groups {
		if len(g.Rows) == 0 {
			continue
		}
		if err := b.initialize(k, g); err != nil {
			return err
		}
	}
	for k := 0; len(b.shared) > 0 && k < b.Size; k += b.together {
		leader := k + estimator.Leader(groups[k:][:b.together])
		if err := b.spread(leader, b.Parameters(leader)); err != nil {
			return err
		}
	}
	return nil
}

func (b *singles) initialize(k int, g Group) error {
	if initializer, ok := b.members[k].(Initializer); ok {
		initializer.Initialize(g.Moments(b.Space))
		return b.check(k)
	}
	statistics := make([]float64, b.stride)
	for _, row := range g.Rows {
		b.add(k, g.Row(row), g.Weight(row), g.Gaps, statistics)
	}
	return b.maximize(k, statistics)
}

func (b *singles) add(k int, x []float64, weight float64, gaps bool, statistics []float64) {
	if weight > 0 && (!gaps || b.marginalizes || !slices.ContainsFunc(x, math.IsNaN)) {
		statistics[0] += weight
		b.members[k].Accumulate(x, weight, statistics[1:b.stride])
	}
}

// check is prepare for parameters that a member has estimated.
func (b *singles) check(k int) error {
	err := b.prepare(k)
	if err == nil && hasNaN(b.Parameters(k)) {
		err = errors.New("one is NaN")
	}
	if err != nil {
		return fmt.Errorf("the density %T estimated parameters that are not valid: %s", b.members[k], err.Error())
	}
	return nil
}

// hasNaN looks for a null, which is what NaN becomes in a tree.
func hasNaN(tree any) (found bool) {
	trees.Rewrite(tree, func(node any) any {
		found = found || node == nil
		return node
	})
	return found
}

// noWeight is the weight under which a member's statistics say nothing.
const noWeight = 1e-280

func (b *singles) maximize(k int, statistics []float64) error {
	if statistics[0] < noWeight {
		return nil
	}
	b.members[k].Maximize(statistics[1:b.stride], statistics[0])
	return b.check(k)
}

func (b *singles) Maximize(_ context.Context, statistics []float64, update *Update) error {
	for first := 0; first < b.Size && !b.frozen; first += b.together {
		if err := b.maximizeTogether(first, statistics); err != nil {
			return err
		}
	}
	for k, member := range b.members {
		update.Rounding = max(update.Rounding, b.rounding(k, statistics))
		if collapser, ok := member.(Collapser); ok && !b.frozen && collapser.Collapsed() {
			const atBound = 1e-2 // An M-step that a bound holds back need not be exact.
			update.Degenerate++
			update.Rounding = max(update.Rounding, atBound)
		}
	}
	return nil
}

// Draw implements [estimator.Drawer].
func (b *singles) Draw(k int, random *rand.Rand, values []float64, _ []int64) error {
	for x := range slices.Chunk(values, b.Width()) {
		b.members[k].Draw(random, x)
	}
	return nil
}

// Law implements [describe.Lawful].
func (b *singles) Law(k, feature int, _ describe.At) (law.Law, error) {
	if member, ok := b.members[k].(Lawful); ok {
		return member.Law(feature), nil
	}
	return nil, describe.ErrNoLaw
}
