package independent

import (
	"context"
	"fmt"
	"math/rand/v2"

	"github.com/baum-pipelines/baum/plugins"
	"github.com/baum-pipelines/baum/plugins/blame"
	"github.com/baum-pipelines/baum/plugins/estimator"
	"github.com/baum-pipelines/baum/plugins/model"
	"github.com/baum-pipelines/baum/plugins/parameter"
	"github.com/baum-pipelines/baum/plugins/trees"
)

// A part is one density's bank, and its place in the features, the statistics and the memo.
type part struct {
	model.Bank
	definition        *model.Definition
	first, width      int
	statistics, memos int
}

type bank struct {
	model.Shape
	parts             []part
	statistics, memos int
}

// NewBank implements [spec.Density].
func (a *arguments) NewBank(shape model.Shape) (model.Bank, error) {
	b, first := &bank{Shape: shape}, 0
	for _, given := range a.Parts {
		own := shape.Inner("parts", 1)
		if first+len(given.Features) > shape.Width() {
			return nil, fmt.Errorf("the parts have more than the model's %d features", shape.Width())
		}
		own.Space, own.Siblings = shape.Range(first, first+len(given.Features)), shape.Siblings
		inner, err := given.Model.NewBank(own)
		if err != nil {
			return nil, err
		}
		b.parts = append(b.parts, part{inner, given.Model, first, own.Width(), b.statistics, b.memos})
		first, b.statistics, b.memos = first+own.Width(), b.statistics+inner.StatisticsSize(), b.memos+inner.MemoRows()
	}
	return b, nil
}

func (b *bank) StatisticsSize() int { return b.statistics }
func (b *bank) MemoRows() int       { return b.memos }

func (b *bank) each(visit func(i int, p part) error) error {
	for i, p := range b.parts {
		if err := visit(i, p); err != nil {
			return err
		}
	}
	return nil
}

func (b *bank) LogPrior() (total float64) {
	for _, p := range b.parts {
		total += p.LogPrior()
	}
	return total
}

func (b *bank) FreeParameters() (total int) {
	for _, p := range b.parts {
		total += p.FreeParameters()
	}
	return total
}

func (b *bank) Initialize(ctx context.Context, groups []model.Group, start model.Start) error {
	return b.each(func(_ int, p part) error {
		own := make([]model.Group, len(groups))
		for k, g := range groups {
			own[k] = g.Range(p.first, p.first+p.width)
		}
		return p.definition.Initialize(ctx, p.Bank, own, model.Start{Random: start.Random})
	})
}

func (b *bank) Maximize(ctx context.Context, statistics []float64, update *model.Update) error {
	whole := update.Sample
	defer func() { update.Sample = whole }()
	return b.each(func(_ int, p part) error {
		if estimator.States(p.Bank) != nil { // Only a mixture re-seeds.
			update.Sample = whole.Range(p.first, p.first+p.width)
		}
		return p.Maximize(ctx, statistics[p.statistics:][:p.StatisticsSize()], update)
	})
}

// Vector implements [estimator.Smooth].
func (b *bank) Vector() (all parameter.Vector, err error) {
	err = b.each(func(_ int, p part) error {
		own, err := estimator.Vector(p.Bank)
		all = append(all, own.At(p.statistics)...)
		return err
	})
	return all, err
}

// Anchor implements [estimator.Adapter].
func (b *bank) Anchor(relevance float64) error {
	return b.each(func(_ int, p part) error { return estimator.Anchor(p.Bank, relevance) })
}

func (b *bank) Parameters(k int) map[string]any {
	all := make([]any, len(b.parts))
	for i, p := range b.parts {
		all[i] = p.Parameters(k)
	}
	return map[string]any{"parts": all}
}

func (b *bank) SetParameters(k int, tree map[string]any) error {
	var given struct {
		Parts []map[string]any `baum:"parts"`
	}
	if err := trees.Bind(tree, &given); err != nil || given.Parts == nil {
		return err
	}
	if len(given.Parts) != len(b.parts) {
		return plugins.Invalid("parts", "has %d entries, but needs %d", len(given.Parts), len(b.parts))
	}
	return b.each(func(i int, p part) error {
		return blame.Under(fmt.Sprintf("parts[%d]", i), p.SetParameters(k, given.Parts[i]))
	})
}

// DrawGiven implements [estimator.ConditionalDrawer].
func (b *bank) DrawGiven(k int, random *rand.Rand, given estimator.Given, values []float64, _ []int64) error {
	for row := range len(values) / b.Width() {
		for _, p := range b.parts {
			if err := estimator.DrawGiven(p.Bank, k, random, given.From(row), values[row*b.Width()+p.first:][:p.width], nil); err != nil {
				return err
			}
		}
	}
	return nil
}
