package network

import (
	"cmp"
	"slices"

	"github.com/baum-pipelines/baum/plugins"
	"github.com/baum-pipelines/baum/plugins/blame"
	"github.com/baum-pipelines/baum/plugins/estimator"
	"github.com/baum-pipelines/baum/plugins/kernel"
	"github.com/baum-pipelines/baum/plugins/model"
	"github.com/baum-pipelines/baum/plugins/spec"
	"github.com/baum-pipelines/baum/plugins/trees"
	"github.com/baum-pipelines/baum/stages/hmm/emission"
	"github.com/baum-pipelines/baum/stages/hmm/graph"
)

// copies are the units, or the filler. State i of copy k is row k·n + i of the transitions, and that member of the
// bank. The last state's transitions hold if the copy is not left.
type copies struct {
	pattern
	count int

	initial, transitions, exits *table

	emission.Pool
	first int // the emission, among the network's, of the first member
	at    int // of the bank's statistics, which have room for it when it is grown

	components, grownComponents int // in each mixture; 1 for any other density
	grownParameters             int
}

func (n *Network) addCopies(d *model.Definition, name string, count int, shape model.Shape) (*copies, error) {
	p, err := newPattern(d)
	if err != nil {
		return nil, err
	}
	shape.Size = count
	if err := shape.Fits(p.n * p.n); err != nil {
		return nil, err
	}
	shape = shape.Inner(name, 1)
	c := &copies{
		pattern: p, count: count, first: n.members, components: 1,
		initial:     n.addTable(count, p.n, p.Discrete.Smoothing, shape.IsFrozen("initial")),
		transitions: n.addTable(count*p.n, p.n, p.Discrete.Smoothing, shape.IsFrozen("transitions")),
		exits:       n.addBinaryTable(count, p.Discrete.Smoothing, shape.IsFrozen("exit")),
	}
	c.Shape = shape.Inner("emissions", p.n)
	if c.Bank, err = p.density.NewBank(c.Shape); err != nil {
		return nil, err
	}
	if _, mixed := p.density.Arguments.(spec.Compound); mixed {
		c.components = max(1, len(estimator.States(c.Bank)))
	}
	c.grownComponents, c.grownParameters = c.components, c.Bank.FreeParameters()
	for k := range count {
		c.setTopology(k, 0.5)
	}
	c.at = n.size
	n.size += c.Bank.StatisticsSize()
	n.members += c.Shape.Size
	n.parts = append(n.parts, c)
	return c, nil
}

// setTopology makes each state of a copy stay with some probability, and otherwise go anywhere that it may.
func (c *copies) setTopology(k int, stay float64) {
	for i := range c.n {
		row := slices.Repeat([]float64{(1 - stay) / float64(c.n)}, c.n)
		if c.leftToRight() {
			clear(row)
			row[min(i+1, c.n-1)] = 1 - stay
			c.initial.Set(k, i, float64(1-min(i, 1)))
		}
		row[i] += stay
		c.transitions.Normalize(k*c.n+i, row)
	}
	c.exits.Set(k, yes, 1-stay)
}

// startMoves starts a copy from the pattern's own probabilities or, without those, from one of staying in a state.
func (c *copies) startMoves(k int, stay float64) error {
	c.setTopology(k, stay)
	return c.keepGivenMoves(k)
}

func (c *copies) keepGivenMoves(k int) error {
	return c.setParameters(k, map[string]any{"initial": c.given["initial"], "transitions": c.given["transitions"]})
}

// place puts a copy into a graph after a silent state, with some more weight on the way in. It returns the silent state
// that follows the copy.
func (c *copies) place(g *graph.Graph, after, k int, weight float64) int {
	first := g.States()
	for i := range c.n {
		g.AddState(c.first + k*c.n + i)
		c.initial.addArc(g, after, first+i, k, i, weight)
	}
	for i := range c.n {
		staying := 0.0
		if i == c.n-1 {
			staying = c.exits.log(k, no)
		}
		for j := range c.n {
			c.transitions.addArc(g, first+i, first+j, k*c.n+i, j, staying)
		}
	}
	end := g.AddState(graph.Silent)
	c.exits.addArc(g, end-1, end, k, yes, 0)
	return end
}

// shortest is the fewest rows that a copy takes, or [graph.Never].
func (c *copies) shortest(k int) int {
	g := graph.New()
	g.SetFinal(c.place(g, graph.Start, k, 0), 0)
	g.Finish()
	return g.Shortest()
}

// countStays counts each move from a last state as a time that its copy was not left. An arc has only one tag.
func (c *copies) countStays(statistics []float64) {
	for k := range c.count {
		c.exits.counts(statistics, k, 1)[no] = kernel.Sum(c.transitions.counts(statistics, k*c.n+c.n-1, 1))
	}
}

func (c *copies) statistics(all []float64) []float64 {
	if all == nil {
		return nil
	}
	return all[c.at:][:c.Bank.StatisticsSize()]
}

// parameters are those of an hmm, and exit.
func (c *copies) parameters(k int) map[string]any {
	emissions := estimator.InnerParameters(c.Bank, k*c.n, c.n)
	for i := 0; c.Emission == nil && i < c.n; i++ {
		emissions[i] = emissions[i].(map[string]any)["probabilities"]
	}
	return map[string]any{
		"initial": slices.Clone(c.initial.Row(k)), "transitions": c.transitions.Tree(k*c.n, c.n),
		"exit": c.exits.At(k, yes), "emissions": emissions,
	}
}

func (c *copies) setParameters(k int, tree map[string]any) error {
	var p struct {
		Initial     []float64   `baum:"initial"`
		Transitions [][]float64 `baum:"transitions"`
		Exit        *float64    `baum:"exit"`
		Emissions   []any       `baum:"emissions"`
	}
	if err := trees.Bind(tree, &p); err != nil {
		return err
	}
	var emissions []map[string]any
	for _, given := range p.Emissions {
		own, isObject := given.(map[string]any)
		if c.Emission == nil {
			own = map[string]any{"probabilities": given}
		} else if !isObject {
			return plugins.Invalid("emissions", "must hold the parameters of each state's density, not %s", trees.Brief(given))
		}
		emissions = append(emissions, own)
	}
	return cmp.Or(
		c.initial.Give(k, p.Initial, "initial"), c.transitions.GiveRows(k*c.n, c.n, p.Transitions, "transitions"),
		c.exits.giveChance(k, p.Exit, "exit"), estimator.SetInnerParameters(c.Bank, k*c.n, c.n, emissions, "emissions"),
	)
}

// resize replaces the bank by one with at most some components in each mixture, if that is another number.
func (c *copies) resize(most int) (changed bool, err error) {
	if min(most, c.grownComponents) == c.components {
		return false, nil
	}
	c.components = min(most, c.grownComponents)
	c.Shape.Extra = c.components - c.grownComponents
	c.Bank, err = c.density.NewBank(c.Shape)
	return true, blame.Under("emission", err)
}
