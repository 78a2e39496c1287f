// Package mixture owns finite mixtures of any density, and the Gaussian mixture as a name for the commonest one.
package mixture

import (
	"cmp"
	"context"
	"errors"
	"math/rand/v2"

	"github.com/baum-pipelines/baum/plugins/chance"
	"github.com/baum-pipelines/baum/plugins/data"
	"github.com/baum-pipelines/baum/plugins/estimator"
	"github.com/baum-pipelines/baum/plugins/kernel"
	"github.com/baum-pipelines/baum/plugins/model"
	"github.com/baum-pipelines/baum/plugins/parameter"
	"github.com/baum-pipelines/baum/plugins/partition"
	"github.com/baum-pipelines/baum/plugins/trees"
)

// Declaration is model "mixture".
var Declaration = model.Declare[Arguments]("mixture", "A mixture of any density, trained by EM. Its parameters are weights and components, a list of that density's parameters.")

// Count holds the arguments that every mixture has.
type Count struct {
	Components int      `baum:"components" range:"1 65536" default:"1" help:"The number of components. With labels = \"states\", the labels give it."`
	WeightsOn  []string `baum:"weights_on" help:"Covariates that the weights follow, as log-odds against the first component."`
}

// Arguments are those of a mixture.
type Arguments struct {
	Count
	Component *model.Definition `baum:"component,required" help:"The density of each component."`
}

// Validate implements [plugins.Validator].
func (a *Arguments) Validate() error { return a.Component.AsPart("component") }

// Measure implements [spec.Measurer].
func (a *Arguments) Measure(s *data.Set) ([]data.Feature, error) { return a.Component.Measure(s) }

// Part implements [spec.Compound].
func (a *Arguments) Part() *model.Definition { return a.Component }

// Width implements [spec.Sizer].
func (a *Arguments) Width(parameters map[string]any) int {
	return a.Component.Width(parameter.First(parameters["components"]))
}

// A bank is several mixtures over one bank of all their components. Its statistics are each component's weight, then
// the components' own, and then those of weights that follow covariates.
type bank struct {
	model.Shape
	component  *model.Definition
	count      int // of components in each mixture
	inner      model.Bank
	innerShape model.Shape
	weights    chance.Rows
	fixed      *chance.Table // the weights, unless they follow covariates
	logWeights []float64     // of those, or else zeros
}

// NewBank implements [spec.Density].
func (a *Arguments) NewBank(shape model.Shape) (model.Bank, error) { return a.newBank(shape) }

func (a *Arguments) newBank(shape model.Shape) (*bank, error) {
	count := max(a.Components, len(shape.States)) + shape.Extra
	if err := shape.Fits(count); err != nil {
		return nil, err
	}
	b := &bank{Shape: shape, component: a.Component, count: count, innerShape: shape.Inner("components", count)}
	var err error
	if b.weights, err = a.newWeights(shape, count); err != nil {
		return nil, err
	}
	b.fixed, _ = b.weights.(*chance.Table)
	b.logWeights = make([]float64, b.innerShape.Size)
	b.prepare()
	b.inner, err = a.Component.NewBank(b.innerShape)
	return b, err
}

// prepare follows every change of the weights.
func (b *bank) prepare() {
	if b.fixed != nil {
		b.logWeights = b.fixed.Logs(b.logWeights)
	}
}

// weightsAt is the place of the weights' statistics. Those of a table are the components' counts.
func (b *bank) weightsAt() int {
	if b.fixed != nil {
		return 0
	}
	return b.innerShape.Size + b.inner.StatisticsSize()
}

func (b *bank) StatisticsSize() int {
	return max(b.innerShape.Size+b.inner.StatisticsSize(), b.weightsAt()+b.weights.StatisticsSize())
}

// States implements [estimator.Stateful].
func (b *bank) States() []string { return estimator.NameStates(b.Space.States, b.count) }

func (b *bank) LogPrior() float64   { return b.weights.LogPrior() + b.inner.LogPrior() }
func (b *bank) FreeParameters() int { return b.weights.FreeParameters() + b.inner.FreeParameters() }

// Vector implements [estimator.Smooth].
func (b *bank) Vector() (parameter.Vector, error) {
	components, err := estimator.Vector(b.inner)
	weights := b.weights.Vector().At(b.weightsAt()).Then(b.prepare)
	return append(weights, components.At(b.innerShape.Size)...), err
}

// Anchor implements [estimator.Adapter].
func (b *bank) Anchor(relevance float64) error {
	if b.fixed == nil {
		return errors.New("weights that follow covariates have no MAP adaptation; leave out relevance")
	}
	b.fixed.Anchor(relevance * float64(b.count))
	return estimator.Anchor(b.inner, relevance)
}

func (b *bank) Initialize(ctx context.Context, groups []model.Group, start model.Start) error {
	method, given := start.Method, parameter.First(start.Given["components"])
	if parameter.Placed(start.Given["components"]) {
		method = partition.Flat
	}
	parts := make([]model.Group, b.innerShape.Size)
	for m, g := range groups {
		if len(g.Rows) == 0 {
			continue
		}
		own, err := partition.Divide(ctx, g, b.count, method, start.Random)
		if err != nil {
			return err
		}
		totals := make([]float64, b.count)
		for k, part := range own {
			parts[m*b.count+k], totals[k] = part, part.Total()
		}
		b.weights.Normalize(m, totals)
	}
	b.prepare()
	return b.component.Initialize(ctx, b.inner, parts, model.Start{Random: start.Random, Given: given})
}

// Maximize sets w_k = Σγ_k / Σγ, and starts an empty component again.
func (b *bank) Maximize(ctx context.Context, statistics []float64, update *model.Update) error {
	counts := statistics[:b.innerShape.Size]
	if err := b.inner.Maximize(ctx, statistics[len(counts):][:b.inner.StatisticsSize()], update); err != nil {
		return err
	}
	var restarted []int
	for m := range b.Size {
		own := counts[m*b.count:][:b.count]
		revived, err := partition.Revive(ctx, update, b.inner, b.innerShape, m*b.count, own, func(k int) bool { return b.fixed == nil || b.fixed.At(m, k) > 0 })
		if err != nil {
			return err
		}
		for _, k := range revived {
			own[k] = kernel.Sum(own) / float64(b.count)
		}
		if len(revived) > 0 {
			restarted = append(restarted, m)
		}
	}
	update.Took(b.weights.Fit(statistics[b.weightsAt():]))
	for _, m := range restarted {
		b.weights.Normalize(m, counts[m*b.count:][:b.count])
	}
	b.prepare()
	return nil
}

func (b *bank) Parameters(m int) map[string]any {
	return map[string]any{"weights": b.weights.Parameter(m), "components": estimator.InnerParameters(b.inner, m*b.count, b.count)}
}

func (b *bank) SetParameters(m int, tree map[string]any) error {
	var p struct {
		Weights    any              `baum:"weights"`
		Components []map[string]any `baum:"components"`
	}
	if err := trees.Bind(tree, &p); err != nil {
		return err
	}
	return cmp.Or(b.setWeights(m, p.Weights), estimator.SetInnerParameters(b.inner, m*b.count, b.count, p.Components, "components"))
}

func (b *bank) setWeights(m int, weights any) error {
	defer b.prepare()
	return b.weights.SetParameter(m, weights, "weights")
}

// DrawGiven implements [estimator.ConditionalDrawer].
func (b *bank) DrawGiven(m int, random *rand.Rand, given estimator.Given, values []float64, states []int64) error {
	for row := range len(values) / b.Width() {
		k := chance.Pick(b.weights.Chances(m, given.At(row)), random)
		if states != nil {
			states[row] = int64(k)
		}
		if err := estimator.DrawGiven(b.inner, m*b.count+k, random, given.From(row), values[row*b.Width():][:b.Width()], nil); err != nil {
			return err
		}
	}
	return nil
}
