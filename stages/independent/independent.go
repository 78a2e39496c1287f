// Package independent owns the product of densities over different columns, for data of mixed kinds.
package independent

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/baum-pipelines/baum/plugins"
	"github.com/baum-pipelines/baum/plugins/blame"
	"github.com/baum-pipelines/baum/plugins/data"
	"github.com/baum-pipelines/baum/plugins/estimator"
	"github.com/baum-pipelines/baum/plugins/kernel"
	"github.com/baum-pipelines/baum/plugins/model"
	"github.com/baum-pipelines/baum/plugins/parameter"
	"github.com/baum-pipelines/baum/plugins/trees"
)

// Declaration is model "independent".
var Declaration = model.Declare[arguments]("independent", "Joins densities over different features, as if those were independent. Its parameter is parts, a list of each density's parameters.")

type arguments struct {
	Parts []struct {
		Model    *model.Definition `baum:"model,required"`
		Features []string          `baum:"features,required"`
	} `baum:"parts,required" help:"A list of { model = model.x, features = [names] }. Each feature of the data belongs to one."`
}

// Validate implements [plugins.Validator].
func (a *arguments) Validate() error {
	var names []string
	for i, part := range a.Parts {
		path := fmt.Sprintf("parts[%d]", i)
		if len(part.Features) == 0 || slices.ContainsFunc(part.Features, func(name string) bool { return slices.Contains(names, name) }) {
			return plugins.Invalid(path, "must have features, and none that another part has")
		}
		if err := part.Model.AsPart(path); err != nil {
			return err
		}
		names = append(names, part.Features...)
	}
	if names == nil {
		return plugins.Invalid("parts", "must have at least one part")
	}
	return nil
}

// Measure implements [spec.Measurer]. It puts the features in the order of the parts.
func (a *arguments) Measure(s *data.Set) (all []data.Feature, err error) {
	names := data.FeatureNames(s.Features)
	for _, part := range a.Parts {
		own := &data.Set{Features: data.NumberFeatures(part.Features...), Origin: s.Origin}
		if s.Rows() > 0 {
			for d, name := range part.Features {
				if i := data.Match(name, names); i >= 0 {
					own.Features[d] = s.Features[i]
				}
			}
			if own, err = s.Conform(context.Background(), own.Features); err != nil {
				return nil, err
			}
		}
		features, err := part.Model.Measure(own)
		if err != nil {
			return nil, err
		}
		all = append(all, features...)
	}
	for _, name := range names {
		if s.Rows() > 0 && data.Match(name, data.FeatureNames(all)) < 0 {
			return nil, fmt.Errorf("the feature %q belongs to no part of the independent model; give it one, or leave it out of the source", name)
		}
	}
	return all, nil
}

// Covariates implements [spec.Conditioner].
func (a *arguments) Covariates([]data.Feature) (all []data.Covariate) {
	for _, part := range a.Parts {
		all = append(all, part.Model.Covariates(data.NumberFeatures(part.Features...))...)
	}
	return all
}

// Shares implements [spec.Sharer].
func (a *arguments) Shares() bool {
	for _, part := range a.Parts {
		if part.Model.Shares() {
			return true
		}
	}
	return false
}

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

type worker struct {
	*bank
	workers []model.Worker
	view    model.Tile
	own     kernel.Matrix
}

func (b *bank) NewWorker() model.Worker {
	w := &worker{bank: b, own: kernel.NewTile(b.Size)}
	for _, p := range b.parts {
		w.workers = append(w.workers, p.NewWorker())
	}
	return w
}

func (w *worker) open(tile *model.Tile, p part) *model.Tile {
	w.view, w.own.Cols = tile.View(p.first, p.width, tile.Memo.RowRange(p.memos, p.MemoRows())), tile.X.Cols
	return &w.view
}

// Score adds the parts' log-densities.
func (w *worker) Score(tile *model.Tile, dst kernel.Matrix) {
	dst.Fill(0)
	for i, p := range w.parts {
		view := w.open(tile, p)
		w.workers[i].Score(view, w.own)
		for k := range dst.Rows {
			sums := dst.Row(k)
			for t, score := range w.own.Row(k) {
				sums[t] += score
			}
		}
	}
}

func (w *worker) Accumulate(tile *model.Tile, weights kernel.Matrix, statistics []float64) {
	for i, p := range w.parts {
		view := w.open(tile, p)
		w.own.CopyFrom(weights)
		w.workers[i].Accumulate(view, w.own, statistics[p.statistics:][:p.StatisticsSize()])
	}
}
