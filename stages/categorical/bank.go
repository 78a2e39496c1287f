package categorical

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"sync"

	"github.com/baum-pipelines/baum/plugins"
	"github.com/baum-pipelines/baum/plugins/chance"
	"github.com/baum-pipelines/baum/plugins/kernel"
	"github.com/baum-pipelines/baum/plugins/model"
	"github.com/baum-pipelines/baum/plugins/parameter"
	"github.com/baum-pipelines/baum/plugins/trees"
)

// A bank keeps its tables by symbol, so that a column's entries for all members are adjacent. One more symbol stands
// for a missing one, which every member explains. The statistics are counts in that same layout.
type bank struct {
	model.Shape
	symbols       int
	unlisted      float64 // how many symbols of a vast alphabet the last one stands for, or 0
	smoothing     float64
	probabilities *chance.Table
	estimator     estimator
	tables        func() tables
	picker        func() chance.Picker
}

// NewBank implements [spec.Density].
func (a *Arguments) NewBank(shape model.Shape) (model.Bank, error) {
	if shape.Width() != 1 || len(shape.Features[0].Symbols) == 0 {
		return nil, fmt.Errorf("a discrete model needs one feature with symbols")
	}
	b := &bank{Shape: shape, symbols: len(shape.Features[0].Symbols), smoothing: a.Smoothing}
	if err := shape.Fits(b.symbols); err != nil {
		return nil, err
	}
	b.probabilities = chance.NewTable(shape.Size, b.symbols, a.Smoothing, shape.IsFrozen("probabilities"))
	b.estimator = b.probabilities
	switch f := shape.Features[0]; {
	case f.Open && a.vastCount() > 0:
		b.unlisted = float64(a.vastCount() - (b.symbols - 1))
		b.smoothUnlisted()
	case shape.Counts[f.Name] != nil && a.Smoothing > 0 && !b.probabilities.Frozen:
		b.plant(newTree(f.Symbols, shape.Counts[f.Name], a.Smoothing))
	}
	b.changed()
	return b, nil
}

// plant has a tree fit the probabilities, if there is one.
func (b *bank) plant(t *tree) {
	for k := 0; t != nil && k < b.Size; k++ {
		b.estimator = open{t, b.probabilities}
		b.estimator.Normalize(k, b.probabilities.Row(k))
	}
}

// smoothUnlisted gives the last symbol the pseudo-counts of all that it stands for.
func (b *bank) smoothUnlisted() {
	if b.unlisted > 0 {
		b.probabilities.AddPseudoCount(b.symbols-1, b.smoothing*(b.unlisted-1))
	}
}

func (b *bank) changed() {
	b.picker = sync.OnceValue(b.probabilities.Picker)
	b.tables = sync.OnceValue(b.newTables)
}

func (b *bank) StatisticsSize() int { return (b.symbols + 1) * b.Size }
func (b *bank) MemoRows() int       { return 0 }
func (b *bank) LogPrior() float64   { return b.estimator.LogPrior() }
func (b *bank) FreeParameters() int { return b.estimator.FreeParameters() }

// Vector implements [estimator.Smooth].
func (b *bank) Vector() (parameter.Vector, error) {
	return b.estimator.VectorOf(func(k, symbol int) int { return symbol*b.Size + k }).Then(b.changed), nil
}

// Anchor implements [estimator.Adapter].
func (b *bank) Anchor(relevance float64) error {
	b.estimator = b.probabilities // New symbols adapt as the others do.
	b.probabilities.Anchor(relevance)
	b.smoothUnlisted()
	return nil
}

// Initialize counts each group's symbols, leaving none impossible. Groups drawn at random all look alike, and EM
// would take long to tell them apart, so it also tilts the counts at random.
func (b *bank) Initialize(_ context.Context, groups []model.Group, start model.Start) error {
	for k, g := range groups {
		if len(g.Rows) == 0 {
			continue
		}
		counts := slices.Repeat([]float64{0.05 * g.Total() / float64(b.symbols)}, b.symbols)
		for _, row := range g.Rows {
			if symbol := g.Row(row)[0]; !math.IsNaN(symbol) {
				counts[int(symbol)] += g.Weight(row)
			}
		}
		for symbol := 0; g.Arbitrary && symbol < b.symbols; symbol++ {
			counts[symbol] *= 0.1 + start.Random.ExpFloat64()
		}
		b.estimator.Normalize(k, counts)
	}
	b.changed()
	return nil
}

// Maximize sets b_k(v) = (Σ γ_k over rows with symbol v + smoothing) / the same over all symbols.
func (b *bank) Maximize(_ context.Context, statistics []float64, _ *model.Update) error {
	counts := make([]float64, b.Size*b.symbols)
	for k := range b.Size {
		for symbol := range b.symbols {
			counts[k*b.symbols+symbol] = statistics[symbol*b.Size+k]
		}
	}
	b.estimator.Maximize(counts)
	b.changed()
	return nil
}

func (b *bank) Parameters(k int) map[string]any {
	return map[string]any{"probabilities": slices.Clone(b.probabilities.Row(k))}
}

func (b *bank) SetParameters(k int, tree map[string]any) error {
	var p struct {
		Probabilities []float64 `baum:"probabilities"`
	}
	if err := trees.Bind(tree, &p); err != nil {
		return err
	}
	if f := b.Features[0]; f.Open && b.symbols == 1 && p.Probabilities != nil {
		return plugins.Invalid("probabilities", "needs the model to have an alphabet, which says what symbol each probability is for")
	}
	b.changed()
	return b.probabilities.Give(k, b.listed(p.Probabilities), "probabilities")
}

// listed folds a row that was given for the whole of a vast alphabet. Any other row stays as it is.
func (b *bank) listed(row []float64) []float64 {
	if b.unlisted < 2 || len(row) != b.symbols-1+int(b.unlisted) {
		return row
	}
	rest, folded := slices.Clone(row), make([]float64, b.symbols)
	for i, symbol := range b.Features[0].Symbols[:b.symbols-1] {
		number, _ := strconv.Atoi(symbol) // Measure has checked it.
		folded[i] = row[number]
		rest[number] = 0
	}
	folded[b.symbols-1] = kernel.Sum(rest)
	return folded
}

// Draw implements [estimator.Drawer].
func (b *bank) Draw(k int, random *rand.Rand, values []float64, _ []int64) error {
	picker := b.picker()
	for i := range values {
		values[i] = float64(picker.Pick(k, random))
	}
	return nil
}
