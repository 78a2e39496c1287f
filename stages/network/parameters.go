package network

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/baum-pipelines/baum/plugins"
	"github.com/baum-pipelines/baum/plugins/blame"
	"github.com/baum-pipelines/baum/plugins/trees"
)

// Parameters implements [estimator.Estimator].
func (n *Network) Parameters(int) map[string]any {
	units := make([]any, n.units.count)
	for k := range units {
		units[k] = n.units.parameters(k)
	}
	all := map[string]any{"units": units, "_redundancy": n.redundancy}
	if n.filler != nil {
		all["filler"], all["pause"] = n.filler.parameters(0), n.pause.At(0, yes)
	}
	if n.Lexicon == nil {
		all["initial"], all["transitions"] = slices.Clone(n.initial.Data), n.next.Tree(0, n.next.Rows)
	}
	if n.growth.Components > 0 {
		all["_growth"] = trees.Of(n.growth)
	}
	return all
}

// SetParameters implements [estimator.Estimator].
func (n *Network) SetParameters(_ int, tree map[string]any) error {
	var p struct {
		Units       []map[string]any `baum:"units"`
		Filler      map[string]any   `baum:"filler"`
		Pause       *float64         `baum:"pause"`
		Initial     []float64        `baum:"initial"`
		Transitions [][]float64      `baum:"transitions"`
		Redundancy  float64          `baum:"_redundancy" range:"1 1000"`
		Growth      growth           `baum:"_growth"`
	}
	if err := trees.Bind(tree, &p); err != nil {
		return err
	}
	defer n.prepare()
	n.redundancy = cmp.Or(p.Redundancy, n.redundancy)
	switch {
	case n.filler == nil && (p.Filler != nil || p.Pause != nil):
		return errors.New("the network has no filler, so it has no parameters filler and pause")
	case n.Lexicon != nil && (p.Initial != nil || p.Transitions != nil):
		return errors.New("a network of words has no initial and transitions of its own; give them to its unit")
	case p.Units != nil && len(p.Units) != n.units.count:
		return plugins.Invalid("units", "has %d entries, but the units are the %d of %s", len(p.Units), n.units.count, blame.Some(n.names[:n.units.count]))
	case p.Units != nil:
		if _, err := n.setGrowth(p.Growth); err != nil {
			return err
		}
	}
	var mistakes []error
	for k, unit := range p.Units {
		mistakes = append(mistakes, blame.Under(fmt.Sprintf("units[%d]", k), n.units.setParameters(k, unit)))
	}
	if n.filler != nil {
		mistakes = append(mistakes, blame.Under("filler", n.filler.setParameters(0, p.Filler)), n.pause.giveChance(0, p.Pause, "pause"))
	}
	if n.Lexicon == nil {
		mistakes = append(mistakes, n.initial.Give(0, p.Initial, "initial"), n.next.GiveRows(0, n.next.Rows, p.Transitions, "transitions"))
	}
	return cmp.Or(mistakes...)
}
