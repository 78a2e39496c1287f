package model

import (
	"context"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/baum-pipelines/baum/plugins"
	"github.com/baum-pipelines/baum/plugins/kernel"
	"github.com/baum-pipelines/baum/plugins/parameter"
)

// A Single is one density, a row at a time: the easy way to add a model. It is a pointer to a struct whose tagged
// fields are its parameters. [NewBank] makes a bank of them.
type Single interface {
	// Prepare checks the parameters and derives any constants from them. It is called whenever they have changed.
	Prepare() error
	// LogDensity runs on many goroutines at once, as does Accumulate.
	LogDensity(x []float64) float64
	// StatisticsSize is the length of the statistics.
	StatisticsSize() int
	// Accumulate adds a row to the statistics.
	Accumulate(x []float64, weight float64, statistics []float64)
	// Maximize is the M-step, given statistics with a total weight above 0.
	Maximize(statistics []float64, weight float64)
	// Draw draws a row into x.
	Draw(random *rand.Rand, x []float64)
}

// A Single may also implement these.
type (
	// An Initializer starts from some rows' means and variances. Any other density starts with one M-step on the rows.
	Initializer interface {
		Initialize(mean, variance []float64)
	}
	// A Counter counts its free parameters. For any other density, every number among the parameters is free.
	Counter interface{ FreeParameters() int }
	// A Marginalizer takes rows in which some features are NaN. Any other density skips a row that has none, and
	// refuses one that lacks only some.
	Marginalizer interface{ Marginalizes() }
)

// singles is a bank of single densities. Each member's statistics are its weight, and then its own.
type singles struct {
	Shape
	members      []Single
	stride       int
	frozen       bool
	marginalizes bool
}

// NewBank makes a bank from a function that returns one density with neutral parameters.
func NewBank(shape Shape, create func() Single) (Bank, error) {
	b := &singles{Shape: shape, members: make([]Single, shape.Size), stride: 1 + create().StatisticsSize()}
	if err := shape.Fits(b.stride); err != nil {
		return nil, err
	}
	for k := range b.members {
		b.members[k] = create()
		if err := b.members[k].Prepare(); err != nil {
			return nil, fmt.Errorf("a new density must have valid parameters: %w", err)
		}
	}
	_, b.marginalizes = b.members[0].(Marginalizer)
	names := slices.Sorted(maps.Keys(parameter.Visible(b.Parameters(0))))
	if b.frozen = slices.ContainsFunc(names, shape.IsFrozen); b.frozen && slices.ContainsFunc(names, func(name string) bool { return !shape.IsFrozen(name) }) {
		return nil, plugins.Invalid("em.freeze", "must name all of %s or none, since this density estimates them together", plugins.Some(names))
	}
	return b, nil
}

func (b *singles) StatisticsSize() int { return b.Size * b.stride }
func (b *singles) MemoRows() int       { return 0 }
func (b *singles) LogPrior() float64   { return 0 }

func (b *singles) FreeParameters() int {
	if b.frozen {
		return 0
	}
	if counter, ok := b.members[0].(Counter); ok {
		return b.Size * counter.FreeParameters()
	}
	parameters := parameter.Visible(b.Parameters(0))
	return b.Size * (len(plugins.Leaves[float64](parameters)) + len(slices.Concat(plugins.Leaves[[]float64](parameters)...)))
}

func (b *singles) Parameters(k int) map[string]any {
	return plugins.Tree(b.members[k]).(map[string]any)
}

func (b *singles) SetParameters(k int, given map[string]any) error {
	all := b.Parameters(k)
	for name, value := range given {
		if old, isList := all[name].([]float64); isList && parameter.Depth(value) != len(old) {
			return plugins.Invalid(name, "must be a list of %d numbers, not %s", len(old), plugins.Brief(value))
		}
		all[name] = value
	}
	if err := plugins.Bind(plugins.Tree(all), b.members[k]); err != nil {
		return err
	}
	return b.members[k].Prepare()
}

func (b *singles) Initialize(_ context.Context, groups []Group, _ Start) error {
	for k, g := range groups {
		if len(g.Rows) == 0 {
			continue
		}
		if initializer, ok := b.members[k].(Initializer); ok {
			initializer.Initialize(g.Moments(b.Space))
			if err := b.prepare(k); err != nil {
				return err
			}
			continue
		}
		statistics := make([]float64, b.stride)
		for _, row := range g.Rows {
			b.add(k, g.Row(row), g.Weight(row), g.Gaps, statistics)
		}
		if err := b.maximize(k, statistics); err != nil {
			return err
		}
	}
	return nil
}

func (b *singles) add(k int, x []float64, weight float64, gaps bool, statistics []float64) {
	if weight > 0 && (!gaps || b.marginalizes || !slices.ContainsFunc(x, math.IsNaN)) {
		statistics[0] += weight
		b.members[k].Accumulate(x, weight, statistics[1:b.stride])
	}
}

func (b *singles) prepare(k int) error {
	err := b.members[k].Prepare()
	if err == nil && slices.Contains(plugins.Leaves[bool](plugins.Rewrite(b.Parameters(k), isNull)), true) {
		err = fmt.Errorf("one is NaN")
	}
	if err != nil {
		return fmt.Errorf("the density %T estimated parameters that are not valid: %s", b.members[k], err.Error())
	}
	return nil
}

func isNull(node any) any {
	if _, isTruth := node.(bool); isTruth || node == nil {
		return node == nil
	}
	return node
}

func (b *singles) maximize(k int, statistics []float64) error {
	if statistics[0] < 1e-280 {
		return nil
	}
	b.members[k].Maximize(statistics[1:b.stride], statistics[0])
	return b.prepare(k)
}

func (b *singles) Maximize(_ context.Context, statistics []float64, _ *Update) error {
	for k := 0; k < b.Size && !b.frozen; k++ {
		if err := b.maximize(k, statistics[k*b.stride:]); err != nil {
			return err
		}
	}
	return nil
}

// Draw implements [Drawer].
func (b *singles) Draw(k int, random *rand.Rand, values []float64, _ []int64) error {
	for x := range slices.Chunk(values, b.Width()) {
		b.members[k].Draw(random, x)
	}
	return nil
}

type singlesWorker struct {
	*singles
	rows []float64
}

func (b *singles) NewWorker() Worker {
	return &singlesWorker{b, make([]float64, b.Width()*kernel.TileWidth)}
}

// turn copies a tile back into rows.
func (w *singlesWorker) turn(x kernel.Matrix) kernel.Matrix {
	rows := kernel.Dense(w.rows, x.Cols, x.Rows)
	for d := range x.Rows {
		for t, v := range x.Row(d) {
			rows.Set(t, d, v)
		}
	}
	return rows
}

func (w *singlesWorker) Score(tile *Tile, dst kernel.Matrix) {
	rows := w.turn(tile.X)
	for k, member := range w.members {
		scores := dst.Row(k)
		for t := range scores {
			if x := rows.Row(t); len(tile.Gaps) == 0 || w.marginalizes || !slices.ContainsFunc(x, math.IsNaN) {
				scores[t] = member.LogDensity(x)
			} else if scores[t] = 0; slices.ContainsFunc(x, func(v float64) bool { return !math.IsNaN(v) }) {
				scores[t] = math.NaN()
			}
			if !(scores[t] <= math.MaxFloat64) {
				panic(plugins.Fault(w.explain(member, rows.Row(t), scores[t])))
			}
		}
	}
}

func (w *singlesWorker) explain(member Single, x []float64, score float64) string {
	if slices.ContainsFunc(x, math.IsNaN) && !w.marginalizes {
		return fmt.Sprintf(`the density %T cannot take a row that lacks only some features; give each feature a density of its own with model "independent"`, member)
	}
	return fmt.Sprintf("the density %T gave the log-density %v for the row %v", member, score, x)
}

func (w *singlesWorker) Accumulate(tile *Tile, weights kernel.Matrix, statistics []float64) {
	rows := w.turn(tile.X)
	for k := range w.members {
		for t, weight := range weights.Row(k) {
			w.add(k, rows.Row(t), weight, len(tile.Gaps) > 0, statistics[k*w.stride:])
		}
	}
}
