// Package categorical owns the density of one symbol from an alphabet, which makes an HMM discrete.
package categorical

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"sync"

	"github.com/baum-pipelines/baum/plugins"
	"github.com/baum-pipelines/baum/plugins/chance"
	"github.com/baum-pipelines/baum/plugins/data"
	"github.com/baum-pipelines/baum/plugins/kernel"
	"github.com/baum-pipelines/baum/plugins/model"
	"github.com/baum-pipelines/baum/plugins/parameter"
)

// Declaration is model "categorical".
var Declaration = model.Declare[Arguments]("categorical", "One symbol from an alphabet. Its parameter is probabilities.")

const (
	// Other is the symbol that stands for any that training did not see.
	Other = "<other>"
	// MostSymbols is the size of the largest alphabet.
	MostSymbols = 1 << 22
)

// Arguments are those of a categorical density.
type Arguments struct {
	Alphabet  any     `baum:"alphabet" noun:"whole number or list(string)" help:"A count M, for the symbols 0 to M−1, or the symbols' names. The default is the symbols in the training data and, with smoothing, one more for all others."`
	Smoothing float64 `baum:"smoothing" default:"0.01" range:"0 1e12" help:"A pseudo-count for every probability. 0 gives textbook maximum likelihood."`
}

// Names reads an argument that is either a count or a list of names. It gives nil for null.
func Names(tree any, argument string, most int) ([]string, error) {
	var names []string
	var count int
	switch {
	case tree == nil:
		return nil, nil
	case plugins.Bind(tree, &count) == nil && count >= 1 && count <= most:
		return data.Numerals(count), nil
	case plugins.Bind(tree, &names) != nil || len(names) == 0 || len(names) > most:
		return nil, plugins.Invalid(argument, "must be a count from 1 to %d or a list of names, not %s", most, plugins.Brief(tree))
	}
	sorted := slices.Sorted(slices.Values(names))
	for i := 1; i < len(sorted); i++ {
		if sorted[i] == sorted[i-1] {
			return nil, plugins.Invalid(argument, "has %q twice", sorted[i])
		}
	}
	return names, nil
}

// Validate implements [plugins.Validator].
func (a *Arguments) Validate() error {
	_, err := Names(a.Alphabet, "alphabet", MostSymbols)
	return err
}

// Width implements [model.Sizer].
func (*Arguments) Width(map[string]any) int { return 1 }

// Measure implements [model.Measurer].
func (a *Arguments) Measure(s *data.Set) ([]data.Feature, error) {
	if len(s.Features) != 1 {
		return nil, fmt.Errorf("a discrete model reads one feature, but the data has %d: %s; give the HMM an emission model, or quantize the data",
			len(s.Features), plugins.Some(data.FeatureNames(s.Features)))
	}
	f := data.Feature{Name: s.Features[0].Name}
	var err error
	if f.Symbols, err = Names(a.Alphabet, "alphabet", MostSymbols); f.Symbols != nil || err != nil {
		return []data.Feature{f}, err
	}
	if s.Rows() == 0 {
		return []data.Feature{{Name: f.Name, Symbols: []string{Other}, Open: true}}, nil
	}
	if f.Symbols = s.Symbols(0, MostSymbols); len(f.Symbols) == 0 {
		return nil, fmt.Errorf("the feature %q must have from 1 to %d distinct symbols", f.Name, MostSymbols)
	}
	if s.Features[0].Symbols == nil && len(f.Symbols) > 32 && 2*len(f.Symbols) > s.Rows() && slices.ContainsFunc(f.Symbols, isFraction) {
		return nil, fmt.Errorf("the feature %q looks continuous, with %d distinct values in %d rows; give the HMM an emission model, or quantize the data",
			f.Name, len(f.Symbols), s.Rows())
	}
	if f.Open = a.Smoothing > 0; f.Open {
		f.Symbols = append(slices.DeleteFunc(f.Symbols, func(symbol string) bool { return symbol == Other }), Other)
	}
	return []data.Feature{f}, nil
}

func isFraction(number string) bool { return slices.Contains([]byte(number), '.') }

// A bank keeps its tables by symbol, so that a column's entries for all members are adjacent. One more symbol stands
// for a missing one, which every member explains. The statistics are counts in that same layout.
type bank struct {
	model.Shape
	symbols       int
	probabilities *chance.Table
	tables        func() (plain, logs []float64)
	picker        func() chance.Picker
}

// NewBank implements [model.Density].
func (a *Arguments) NewBank(shape model.Shape) (model.Bank, error) {
	if shape.Width() != 1 || len(shape.Features[0].Symbols) == 0 {
		return nil, fmt.Errorf("a discrete model needs one feature with symbols")
	}
	b := &bank{Shape: shape, symbols: len(shape.Features[0].Symbols)}
	if err := shape.Fits(b.symbols); err != nil {
		return nil, err
	}
	b.probabilities = chance.NewTable(shape.Size, b.symbols, a.Smoothing, shape.IsFrozen("probabilities"))
	b.changed()
	return b, nil
}

func (b *bank) changed() {
	b.picker = sync.OnceValue(b.probabilities.Picker)
	b.tables = sync.OnceValues(func() (plain, logs []float64) {
		plain = slices.Repeat([]float64{1}, kernel.Padded(b.StatisticsSize()))
		for k := range b.Size {
			for symbol, p := range b.probabilities.Row(k) {
				plain[symbol*b.Size+k] = p
			}
		}
		logs = make([]float64, len(plain))
		kernel.Log(logs, plain)
		return plain, logs
	})
}

func (b *bank) StatisticsSize() int { return (b.symbols + 1) * b.Size }
func (b *bank) MemoRows() int       { return 0 }
func (b *bank) LogPrior() float64   { return b.probabilities.LogPrior() }
func (b *bank) FreeParameters() int { return b.probabilities.FreeParameters() }

// Vector implements [model.Smooth].
func (b *bank) Vector() (parameter.Vector, error) {
	return b.probabilities.VectorOf(func(k, symbol int) int { return symbol*b.Size + k }).Then(b.changed), nil
}

// Anchor implements [model.Adapter].
func (b *bank) Anchor(relevance float64) error {
	b.probabilities.Anchor(relevance)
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
		b.probabilities.Normalize(k, counts)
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
	b.probabilities.Maximize(counts)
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
	if err := plugins.Bind(tree, &p); err != nil {
		return err
	}
	if f := b.Features[0]; f.Open && b.symbols == 1 && p.Probabilities != nil {
		return plugins.Invalid("probabilities", "needs the model to have an alphabet, which says what symbol each probability is for")
	}
	b.changed()
	return b.probabilities.Give(k, p.Probabilities, "probabilities")
}

// Draw implements [model.Drawer].
func (b *bank) Draw(k int, random *rand.Rand, values []float64, _ []int64) error {
	picker := b.picker()
	for i := range values {
		values[i] = float64(picker.Pick(k, random))
	}
	return nil
}

type worker struct {
	*bank
	offsets []int
}

func (b *bank) NewWorker() model.Worker { return &worker{b, make([]int, kernel.TileWidth)} }

func (w *worker) locate(tile *model.Tile) []int {
	symbols, size := tile.X.Row(0), w.Size
	offsets := w.offsets[:len(symbols)]
	for t, symbol := range symbols {
		offsets[t] = int(symbol) * size
	}
	for _, t := range tile.Gaps {
		if math.IsNaN(symbols[t]) {
			offsets[t] = w.symbols * size
		}
	}
	return offsets
}

func (w *worker) Score(tile *model.Tile, dst kernel.Matrix) {
	_, logs := w.tables()
	kernel.Gather(dst, logs, w.locate(tile))
}

// Probabilities implements [model.Discrete].
func (w *worker) Probabilities(tile *model.Tile, dst kernel.Matrix) {
	plain, _ := w.tables()
	kernel.Gather(dst, plain, w.locate(tile))
}

func (w *worker) Accumulate(tile *model.Tile, weights kernel.Matrix, statistics []float64) {
	kernel.Scatter(statistics, w.locate(tile), weights)
}
