package model

import (
	"maps"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/optimize"

	"github.com/baum-pipelines/baum/plugins/blame"
	"github.com/baum-pipelines/baum/plugins/kernel"
	"github.com/baum-pipelines/baum/plugins/parameter"
)

// Sharing is embedded in the arguments of a density whose parameters may be shared.
type Sharing struct {
	Shared []string `baum:"shared" help:"The parameters that are common to all components, states or classes."`
}

// Shares implements [spec.Sharer].
func (s Sharing) Shares() bool { return len(s.Shared) > 0 }

// Among refuses a shared name that is not one of a density's parameters.
func (s Sharing) Among(names ...string) error {
	for _, name := range s.Shared {
		if !slices.Contains(names, name) {
			return blame.Invalid("shared", "names %q, which is not a parameter of the density.%s", name, blame.Suggest(name, names))
		}
	}
	return nil
}

// ties say which parameters of single densities are not each member's own to estimate.
type ties struct {
	shared   []string
	together int  // consecutive members that share those
	frozen   bool // all of them
	partial  bool // Some are shared or frozen, but not all.
}

func (b *singles) tie(s Sharing, names []string) error {
	b.shared, b.together = s.Shared, 1
	if s.Shares() {
		b.together = b.Siblings
	}
	free := slices.DeleteFunc(slices.Clone(names), b.IsFrozen)
	own := slices.DeleteFunc(slices.Clone(free), b.isShared)
	b.frozen = len(free) == 0 && len(names) > 0
	b.partial = !b.frozen && (len(free) < len(names) || s.Shares() && len(own) > 0)
	if err := s.Among(names...); err != nil || !b.partial || canBeTied(b.members[0]) {
		return err
	}
	argument := "shared"
	if len(free) < len(names) {
		argument = "em.freeze"
	}
	return blame.Invalid(argument, "must name all of %s or none, since this density estimates them together", blame.Some(names))
}

func (b *singles) isShared(name string) bool { return slices.Contains(b.shared, name) }

func canBeTied(member Single) bool {
	_, linear := member.(Linear)
	_, stepwise := member.(Stepwise)
	smooth, differentiable := member.(Differentiable)
	return (linear || stepwise) && differentiable &&
		!slices.ContainsFunc(smooth.Free(), func(n parameter.Number) bool { return n.Parameter == "" })
}

// spread gives a member's siblings those of some parameters that they share.
func (b *singles) spread(k int, parameters map[string]any) error {
	common := maps.Clone(parameters)
	maps.DeleteFunc(common, func(name string, _ any) bool { return !b.isShared(name) })
	for sibling := 0; len(common) > 0 && sibling < b.together; sibling++ {
		if err := b.set(k-k%b.together+sibling, common); err != nil {
			return err
		}
	}
	return nil
}

// maximizeTogether is the M-step of the members that share parameters, from one on.
func (b *singles) maximizeTogether(first int, statistics []float64) error {
	pooled := make([]float64, b.stride)
	for k := first; k < first+b.together; k++ {
		floats.Add(pooled, statistics[k*b.stride:][:b.stride])
	}
	if b.partial && pooled[0] >= noWeight {
		if stepwise, ok := b.members[first].(Stepwise); ok {
			return b.stepThrough(stepwise, first, statistics)
		}
		return b.climb(first, statistics, pooled[0])
	}
	for k := first; k < first+b.together; k++ {
		if err := b.maximize(k, pooled); err != nil {
			return err
		}
	}
	return nil
}

// climb is the M-step of linear densities where no formula gives it. It reads no row.
func (b *singles) climb(first int, statistics []float64, weight float64) error {
	const threshold, mostIterations = 1e-7, 200
	vector := b.vectorOf(first)
	best, _ := parameter.Minimize(optimize.Problem{
		Func: func(x []float64) (loss float64) {
			if vector.Set(x) != nil {
				return math.Inf(1)
			}
			for k := first; k < first+b.together; k++ {
				sums, _ := b.sums(k, statistics)
				loss -= kernel.WeightedSum(b.coefficients.Row(k)[1:], sums) / weight
			}
			return loss
		},
		Grad: func(gradient, x []float64) {
			if vector.Set(x) == nil {
				floats.ScaleTo(gradient, -1/weight, vector.Gradient(statistics))
			}
		},
	}, vector.Get(), threshold, mostIterations)
	return vector.Set(best)
}

// stepThrough maximizes each parameter in turn, for the members that share some.
func (b *singles) stepThrough(stepwise Stepwise, first int, statistics []float64) error {
	siblings := make([]Sibling, b.together)
	for i := range siblings {
		sums, weight := b.sums(first+i, statistics)
		siblings[i] = Sibling{b.members[first+i], sums, weight}
	}
	sameParameter := func(a, b parameter.Number) bool { return a.Parameter == b.Parameter }
	for _, number := range slices.CompactFunc(b.free(first), sameParameter) {
		switch name := number.Parameter; {
		case b.IsFrozen(name):
		case b.isShared(name):
			stepwise.MaximizeOne(name, siblings)
		default:
			for i, sibling := range siblings {
				if sibling.Weight >= noWeight {
					stepwise.MaximizeOne(name, siblings[i:i+1])
				}
			}
		}
	}
	for k := first; k < first+b.together; k++ {
		if err := b.check(k); err != nil {
			return err
		}
	}
	return nil
}
