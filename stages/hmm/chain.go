package hmm

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/baum-pipelines/baum/plugins"
	"github.com/baum-pipelines/baum/plugins/chance"
	"github.com/baum-pipelines/baum/plugins/kernel"
	"github.com/baum-pipelines/baum/plugins/model"
	"github.com/baum-pipelines/baum/plugins/parallel"
	"github.com/baum-pipelines/baum/plugins/parameter"
	"github.com/baum-pipelines/baum/plugins/partition"
)

// A chain is one HMM.
type chain struct {
	*Arguments
	n                    int
	shape                model.Shape // of the emissions
	initial, transitions *chance.Table
	emissions            model.Bank

	logInitial []float64
	into, from direction // Aᵀ and A
	// mixing says that every transition is likely enough for scaled arithmetic to lose nothing.
	mixing    bool
	trellises *parallel.Pool[*trellis]
}

func newChain(a *Arguments, shape model.Shape, n int) (*chain, error) {
	shape.Size = 1
	c := &chain{
		Arguments: a, n: n, shape: shape.Inner("emissions", n),
		initial:     chance.NewTable(1, n, a.Discrete.Smoothing, shape.IsFrozen("initial")),
		transitions: chance.NewTable(n, n, a.Discrete.Smoothing, shape.IsFrozen("transitions")),
	}
	c.setTopology(0.5)
	c.trellises = parallel.NewPool(c.newTrellis)
	var err error
	c.emissions, err = a.emission().NewBank(c.shape)
	return c, err
}

// setTopology makes each state stay with some probability, and otherwise go anywhere that it may.
func (c *chain) setTopology(stay float64) {
	for i := range c.n {
		row := slices.Repeat([]float64{(1 - stay) / float64(c.n)}, c.n)
		if c.Topology == leftToRight {
			clear(row)
			row[min(i+1, c.n-1)] = 1 - stay
			c.initial.Data[i] = float64(1 - min(i, 1))
		}
		row[i] += stay
		c.transitions.Normalize(i, row)
	}
	c.prepare()
}

// prepare derives what the passes need from π and A.
func (c *chain) prepare() {
	c.logInitial, c.mixing = c.initial.Logs(c.logInitial), slices.Min(c.transitions.Data) >= 1e-100
	c.from.set(c.n, c.transitions.At)
	c.into.set(c.n, func(i, j int) float64 { return c.transitions.At(j, i) })
	c.from.transposed, c.into.transposed = c.into.Matrix, c.from.Matrix
}

// counts are a chain's statistics: Σγ over first rows, Σξ, and the emissions' own.
type counts struct {
	initial     []float64
	transitions kernel.Matrix
	emissions   []float64
}

func (c *chain) size() int { return c.n + c.n*c.n + c.emissions.StatisticsSize() }

func (c *chain) counts(statistics []float64) counts {
	return counts{statistics[:c.n], kernel.Dense(statistics[c.n:], c.n, c.n), statistics[c.n+c.n*c.n : c.size()]}
}

func (c *chain) initialize(ctx context.Context, g model.Group, start model.Start) error {
	method, given := start.Method, parameter.First(start.Given["emissions"])
	if c.Topology == leftToRight {
		method = cmp.Or(method, partition.Uniform)
		c.setTopology(max(0.5, 1-float64(c.n)/meanLength(g)))
	}
	if parameter.Placed(start.Given["emissions"]) {
		method = partition.Flat
	}
	parts, err := partition.Divide(ctx, g, c.n, method, start.Random)
	if err != nil {
		return err
	}
	if c.Topology != leftToRight && method != partition.Flat && !parts[0].Arbitrary {
		c.countTransitions(parts)
	}
	return c.emission().Initialize(ctx, c.emissions, parts, model.Start{Random: start.Random, Given: given})
}

// meanLength is that of the sequences from which a group's rows come.
func meanLength(g model.Group) float64 {
	sequences := 0.0
	for _, row := range g.Rows {
		first, end := g.Sequence(g.SequenceOf(row))
		sequences += g.Weight(row) / float64(end-first)
	}
	return g.Total() / sequences
}

// countTransitions leans A towards the moves between parts that the sample's adjacent rows make.
func (c *chain) countTransitions(parts []model.Group) {
	g, states := parts[0], map[int]int{}
	for state, part := range parts {
		for _, row := range part.Rows {
			states[row] = state
		}
	}
	moves := kernel.Dense(make([]float64, c.n*c.n), c.n, c.n)
	for i, part := range parts {
		for _, row := range part.Rows {
			if j, sampled := states[row+1]; sampled && g.SequenceOf(row) == g.SequenceOf(row+1) {
				moves.Row(i)[j] += g.Weight(row)
			}
		}
		total := max(1, kernel.Sum(moves.Row(i)))
		for j, p := range c.transitions.Row(i) {
			moves.Row(i)[j] += p * total / 2
		}
		c.transitions.Normalize(i, moves.Row(i))
	}
	c.prepare()
}

// reestimate is Baum-Welch's M-step: π_i ∝ Σγ_1(i), A_ij ∝ Σξ(i, j), and each state's density under γ.
// A state that no row visits starts again.
func (c *chain) reestimate(ctx context.Context, counts counts, update *model.Update) error {
	if err := c.emissions.Maximize(ctx, counts.emissions, update); err != nil {
		return err
	}
	visits := slices.Clone(counts.initial)
	for at, count := range counts.transitions.Data {
		visits[at%c.n] += count
	}
	revived, err := partition.Revive(ctx, update, c.emissions, c.shape, 0, visits, func(int) bool { return true })
	if err != nil {
		return err
	}
	for _, j := range revived {
		for i := range c.n {
			counts.transitions.Row(i)[j] += visits[i] / float64(10*c.n)
		}
	}
	c.initial.Maximize(counts.initial)
	c.transitions.Maximize(counts.transitions.Data)
	c.prepare()
	return nil
}

func (c *chain) parameters() map[string]any {
	emissions := model.InnerParameters(c.emissions, 0, c.n)
	for i := 0; c.Emission == nil && i < c.n; i++ {
		emissions[i] = emissions[i].(map[string]any)["probabilities"]
	}
	return map[string]any{"initial": slices.Clone(c.initial.Data), "transitions": c.transitions.Tree(0, c.n), "emissions": emissions}
}

func (c *chain) setParameters(tree map[string]any) error {
	var p struct {
		Initial     []float64   `baum:"initial"`
		Transitions [][]float64 `baum:"transitions"`
		Emissions   []any       `baum:"emissions"`
	}
	if err := plugins.Bind(tree, &p); err != nil {
		return err
	}
	defer c.prepare()
	if err := cmp.Or(c.initial.Give(0, p.Initial, "initial"), c.transitions.GiveRows(0, c.n, p.Transitions, "transitions")); err != nil {
		return err
	}
	for i, row := range p.Transitions {
		if c.Topology == leftToRight && kernel.Sum(row[:i]) > 0 {
			return plugins.Invalid(fmt.Sprintf("transitions[%d]", i), "goes back to an earlier state, which a left_to_right topology cannot")
		}
	}
	return c.setEmissions(p.Emissions)
}

func (c *chain) setEmissions(emissions []any) error {
	if emissions != nil && len(emissions) != c.n {
		return plugins.Invalid("emissions", "has %d entries, but there are %d states", len(emissions), c.n)
	}
	for i, emission := range emissions {
		var own map[string]any
		var err error
		if c.Emission == nil {
			own = map[string]any{"probabilities": emission}
		} else {
			err = plugins.Bind(emission, &own)
		}
		if err = cmp.Or(err, c.emissions.SetParameters(i, own)); err != nil {
			if mistake, ok := plugins.Each(err)[0].(*plugins.ArgumentError); ok && c.Emission == nil { //nolint:errorlint // Each has unwrapped it.
				err = plugins.Invalid("", "%s", mistake.Problem)
			}
			return plugins.Under(fmt.Sprintf("emissions[%d]", i), err)
		}
	}
	return nil
}
