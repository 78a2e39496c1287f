package hmm

import (
	"cmp"
	"context"
	"fmt"

	"github.com/baum-pipelines/baum/plugins"
	"github.com/baum-pipelines/baum/plugins/blame"
	"github.com/baum-pipelines/baum/plugins/estimator"
	"github.com/baum-pipelines/baum/plugins/model"
	"github.com/baum-pipelines/baum/plugins/parameter"
	"github.com/baum-pipelines/baum/plugins/partition"
	"github.com/baum-pipelines/baum/plugins/trees"
	"github.com/baum-pipelines/baum/stages/hmm/emission"
)

// A chain is one HMM: a hidden process, and a density for each of its states. The process's statistics come first.
type chain struct {
	*Arguments
	n         int
	shape     model.Shape // of the emissions
	emissions model.Bank
	process   process
}

func newChain(a *Arguments, shape model.Shape, states []string) (c *chain, err error) {
	shape.Size = 1
	c = &chain{Arguments: a, n: len(states), shape: shape.Inner("emissions", len(states))}
	if c.emissions, err = a.emission().NewBank(c.shape); err != nil {
		return nil, err
	}
	c.process, err = a.newProcess(shape, states, emission.Pool{Bank: c.emissions, Shape: c.shape})
	return c, err
}

func (c *chain) size() int { return c.process.StatisticsSize() + c.emissions.StatisticsSize() }

func (c *chain) initialize(ctx context.Context, g model.Group, start model.Start) error {
	given := parameter.First(start.Given["emissions"])
	if c.Topology == leftToRight {
		start.Method = cmp.Or(start.Method, partition.Uniform)
	}
	if parameter.Placed(start.Given["emissions"]) {
		start.Method = partition.Flat
	}
	parts, err := partition.Divide(ctx, g, c.n, start.Method, start.Random)
	if err != nil {
		return err
	}
	if err := c.process.initialize(ctx, g, parts, start); err != nil {
		return err
	}
	return c.emission().Initialize(ctx, c.emissions, parts, model.Start{Random: start.Random, Given: given})
}

// reestimate is Baum-Welch's M-step: each state's density under γ, and the process under γ and ξ. A state that no row
// visits starts again.
func (c *chain) reestimate(ctx context.Context, statistics []float64, update *model.Update) error {
	own := c.process.StatisticsSize()
	if err := c.emissions.Maximize(ctx, statistics[own:], update); err != nil {
		return err
	}
	revived, err := partition.Revive(ctx, update, c.emissions, c.shape, 0, c.process.Visits(statistics), func(int) bool { return true })
	if err != nil {
		return err
	}
	return c.process.maximize(ctx, statistics[:own], revived, update)
}

func (c *chain) parameters() map[string]any {
	emissions := estimator.InnerParameters(c.emissions, 0, c.n)
	for i := 0; c.Emission == nil && i < c.n; i++ {
		emissions[i] = emissions[i].(map[string]any)["probabilities"]
	}
	tree := c.process.parameters()
	tree["emissions"] = emissions
	return tree
}

func (c *chain) setParameters(tree map[string]any) error {
	if err := c.process.setParameters(tree); err != nil {
		return err
	}
	if tree["emissions"] == nil {
		return nil
	}
	var emissions []any
	if err := trees.Bind(tree["emissions"], &emissions); err != nil {
		return blame.Under("emissions", err)
	}
	return c.setEmissions(emissions)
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
			err = trees.Bind(emission, &own)
		}
		if err = cmp.Or(err, c.emissions.SetParameters(i, own)); err != nil {
			if mistake, ok := blame.Each(err)[0].(*blame.ArgumentError); ok && c.Emission == nil { //nolint:errorlint // Each has unwrapped it.
				err = plugins.Invalid("", "%s", mistake.Problem)
			}
			return blame.Under(fmt.Sprintf("emissions[%d]", i), err)
		}
	}
	return nil
}
