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

// Shares implements [Sharer].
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

// Leader picks, among siblings that start from some groups, the one whose shared parameters all take: one that keeps
// its parameters, or else the one with the most rows.
func Leader(groups []Group) int {
	leader := 0
	for k, g := range groups {
		if len(g.Rows) == 0 {
			return k
		}
		if g.Total() > groups[leader].Total() {
			leader = k
		}
	}
	return leader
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
	_, sufficient := member.(Sufficient)
	smooth, differentiable := member.(Differentiable)
	return (linear || sufficient) && differentiable &&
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
		return b.climb(first, statistics, pooled[0])
	}
	for k := first; k < first+b.together; k++ {
		if err := b.maximize(k, pooled); err != nil {
			return err
		}
	}
	return nil
}

// climb is the M-step where no formula gives it. It reads no row, so it is cheap beside an E-step.
func (b *singles) climb(first int, statistics []float64, weight float64) error {
	const threshold, mostIterations = 1e-7, 200
	vector := b.vectorOf(first)
	best, _ := parameter.Minimize(optimize.Problem{
		Func: func(x []float64) (loss float64) {
			if vector.Set(x) != nil {
				return math.Inf(1)
			}
			for k := first; k < first+b.together; k++ {
				loss -= b.objective(k, statistics) / weight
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

func (b *singles) objective(k int, statistics []float64) float64 {
	sums, weight := b.sums(k, statistics)
	if sufficient, ok := b.members[k].(Sufficient); ok {
		return sufficient.Objective(sums, weight)
	}
	return kernel.WeightedSum(b.coefficients.Row(k)[1:], sums)
}

// Vector implements [Smooth].
func (b *singles) Vector() (v parameter.Vector, err error) {
	if _, ok := b.members[0].(Differentiable); !ok && !b.frozen {
		return nil, ErrNoVector
	}
	for first := 0; first < b.Size && !b.frozen; first += b.together {
		v = append(v, b.vectorOf(first)...)
	}
	return v, nil
}

// vectorOf is the vector of the members that share parameters, from one on.
func (b *singles) vectorOf(first int) (v parameter.Vector) {
	var own, common []int
	for i, number := range b.free(first) {
		switch {
		case b.partial && b.IsFrozen(number.Parameter):
		case b.partial && !b.isShared(number.Parameter):
			own = append(own, i)
		default:
			common = append(common, i)
		}
	}
	for k := first; own != nil && k < first+b.together; k++ {
		v = append(v, b.block(k, 1, own))
	}
	return append(v, b.block(first, b.together, common))
}

func (b *singles) free(k int) []parameter.Number { return b.members[k].(Differentiable).Free() }

// block holds the free numbers at some places, which count members have in common.
func (b *singles) block(first, count int, places []int) parameter.Block {
	chart := b.free(first) // Its links stay as they are now, though the numbers may move in memory.
	return parameter.Block{
		Size: len(places),
		Get: func(x []float64) {
			numbers := b.free(first)
			for i, place := range places {
				x[i] = chart[place].Free(*numbers[place].Value)
			}
		},
		Set: func(x []float64) error {
			for k := first; k < first+count; k++ {
				numbers := b.free(k)
				for i, place := range places {
					*numbers[place].Value = numbers[place].Bound(x[i])
				}
				if err := b.prepare(k); err != nil {
					return err
				}
			}
			return nil
		},
		Gradient: func(dst, statistics []float64) {
			clear(dst)
			slopes := make([]float64, len(chart))
			for k := first; k < first+count; k++ {
				sums, weight := b.sums(k, statistics)
				clear(slopes)
				b.members[k].(Differentiable).Gradient(slopes, sums, weight)
				for i, place := range places {
					dst[i] += slopes[place]
				}
			}
		},
	}
}
