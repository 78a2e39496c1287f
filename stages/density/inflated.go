package density

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/baum-pipelines/baum/plugins"
	"github.com/baum-pipelines/baum/plugins/blame"
	"github.com/baum-pipelines/baum/plugins/chance"
	"github.com/baum-pipelines/baum/plugins/data"
	"github.com/baum-pipelines/baum/plugins/describe"
	"github.com/baum-pipelines/baum/plugins/estimator"
	"github.com/baum-pipelines/baum/plugins/law"
	"github.com/baum-pipelines/baum/plugins/model"
	"github.com/baum-pipelines/baum/plugins/parameter"
	"github.com/baum-pipelines/baum/plugins/trees"
)

type inflatedArguments struct {
	Density *model.Definition `baum:"density,required" help:"The density of the other values. One of counts gives zeros of its own too."`
	model.Sharing
}

func (a *inflatedArguments) Validate() error {
	if err := a.Among("zero"); err != nil {
		return plugins.Invalid("shared", `can name only "zero"; the inner density has a shared of its own`)
	}
	return a.Density.AsPart("density")
}

func (a *inflatedArguments) Shares() bool { return a.Sharing.Shares() || a.Density.Shares() }

func (a *inflatedArguments) Measure(s *data.Set) ([]data.Feature, error) {
	if len(s.Features) != 1 {
		return nil, errors.New(`a zero_inflated density takes one feature; give each its own with model "independent"`)
	}
	if s.Features[0].Symbols == nil {
		s = s.Select(func(row int) bool { return s.Row(row)[0] != 0 })
	}
	features, err := a.Density.Measure(s)
	if err == nil && len(features[0].Symbols) > 0 {
		return nil, errors.New("a zero_inflated density needs a density of numbers within it, not one of symbols")
	}
	return features, err
}

// inflated is a bank with p(x) = π·[x = 0] + (1 − π)·f(x). A continuous f has no share in an exact zero. The statistics
// are each member's weight for the mass at zero and for f, and then those of f.
type inflated struct {
	model.Shape
	definition *model.Definition
	inner      model.Bank
	continuous bool
	together   int           // consecutive members that share π
	masses     *chance.Table // a row for each of those groups: π and 1 − π
}

func (a *inflatedArguments) NewBank(shape model.Shape) (model.Bank, error) {
	own := shape.Inner("density", 1)
	own.Siblings = shape.Siblings
	inner, err := a.Density.NewBank(own)
	if err != nil {
		return nil, err
	}
	b := &inflated{Shape: shape, definition: a.Density, inner: inner, continuous: isContinuous(inner, shape), together: 1}
	if a.Sharing.Shares() {
		b.together = shape.Siblings
	}
	b.masses = chance.NewTable(shape.Size/b.together, 2, 0, shape.IsFrozen("zero"))
	return b, nil
}

// isContinuous asks for a bank's law. Without one, whatever it gives at 0 is taken for a mass.
func isContinuous(bank model.Bank, shape model.Shape) bool {
	blank := &data.Set{
		Features: shape.Features, Values: make([]float64, shape.Width()), Origin: &data.Origin{},
		Covariates: shape.Covariates, CovariateValues: make([]float64, len(shape.Covariates)),
	}
	whole, err := describe.Law(bank, 0, 0, describe.At{Data: &model.Data{Set: blank}})
	if err != nil {
		return false
	}
	for part := range law.Parts(whole) {
		if _, counts := part.(law.Counts); counts {
			return false
		}
	}
	return true
}

func (b *inflated) mass(k int) []float64 { return b.masses.Row(k / b.together) }

func (b *inflated) StatisticsSize() int { return 2*b.Size + b.inner.StatisticsSize() }
func (b *inflated) LogPrior() float64   { return b.inner.LogPrior() }
func (b *inflated) FreeParameters() int { return b.masses.FreeParameters() + b.inner.FreeParameters() }

// setMass sets π, but keeps both masses a margin away from 0.
func (b *inflated) setMass(k int, zero, margin float64) {
	zero = clamp(zero, margin, 1-margin)
	copy(b.mass(k), []float64{zero, 1 - zero})
}

// Initialize starts f from the rows that are not 0, and π from the share of the others.
func (b *inflated) Initialize(ctx context.Context, groups []model.Group, start model.Start) error {
	others := slices.Clone(groups)
	for k, g := range groups {
		if len(g.Rows) == 0 {
			continue
		}
		others[k].Rows = slices.DeleteFunc(slices.Clone(g.Rows), func(row int) bool { return g.Row(row)[0] == 0 })
		b.setMass(k, 1-others[k].Total()/g.Total(), 0.02)
		if len(others[k].Rows) == 0 {
			others[k].Rows = b.standIns(g)
		}
	}
	given, _ := start.Given["density"].(map[string]any)
	return b.definition.Initialize(ctx, b.inner, others, model.Start{Random: start.Random, Given: given})
}

// standIns are the rows from which f starts for a group of zeros: those, if f can give them.
func (b *inflated) standIns(g model.Group) []int {
	if b.continuous {
		return nil
	}
	return g.Rows
}

func (b *inflated) Maximize(ctx context.Context, statistics []float64, update *model.Update) error {
	for k := 0; k < b.Size && !b.masses.Frozen; k += b.together {
		if zero, other := statistics[2*k], statistics[2*k+1]; zero+other > 0 {
			b.setMass(k, zero/(zero+other), rare)
		}
	}
	return b.inner.Maximize(ctx, statistics[2*b.Size:], update)
}

// Vector implements [estimator.Smooth].
func (b *inflated) Vector() (parameter.Vector, error) {
	inner, err := estimator.Vector(b.inner)
	masses := b.masses.VectorOf(func(i, j int) int { return 2*i*b.together + j })
	if len(masses) > 0 {
		masses = masses.Then(func() {
			for k := 0; k < b.Size; k += b.together {
				b.setMass(k, b.mass(k)[0], rare)
			}
		})
	}
	return append(masses, inner.At(2*b.Size)...), err
}

func (b *inflated) Parameters(k int) map[string]any {
	return map[string]any{"zero": []float64{b.mass(k)[0]}, "density": b.inner.Parameters(k)}
}

func (b *inflated) SetParameters(k int, tree map[string]any) error {
	var p struct {
		Zero    []float64      `baum:"zero"`
		Density map[string]any `baum:"density"`
	}
	if err := trees.Bind(tree, &p); err != nil {
		return err
	}
	if p.Zero != nil {
		if len(p.Zero) != 1 || !(math.Abs(p.Zero[0]-0.5) <= 0.5) {
			return plugins.Invalid("zero", "must be a list of one probability, not %s", trees.Brief(p.Zero))
		}
		b.setMass(k, p.Zero[0], 0)
	}
	return blame.Under("density", b.inner.SetParameters(k, p.Density))
}

// Law implements [describe.Lawful].
func (b *inflated) Law(k, feature int, at describe.At) (law.Law, error) {
	inner, err := describe.Law(b.inner, k, feature, at)
	return law.Mixture{Weights: b.mass(k), Laws: []law.Law{law.Point(0), inner}}, err
}

// DrawGiven implements [estimator.ConditionalDrawer].
func (b *inflated) DrawGiven(k int, random *rand.Rand, given estimator.Given, values []float64, _ []int64) error {
	for row := range values {
		values[row] = 0
		if random.Float64() < b.mass(k)[0] {
			continue
		}
		if err := estimator.DrawGiven(b.inner, k, random, given.From(row), values[row:][:1], nil); err != nil {
			return err
		}
	}
	return nil
}
