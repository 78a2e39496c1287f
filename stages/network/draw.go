package network

import (
	"errors"
	"math"
	"math/rand/v2"

	"github.com/baum-pipelines/baum/plugins/chance"
	"github.com/baum-pipelines/baum/plugins/estimator"
	"github.com/baum-pipelines/baum/stages/hmm/graph"
)

// DrawGiven implements [estimator.ConditionalDrawer]. It walks the graph in which anything may be said, until the rows are
// full; so the last word may be cut short.
func (n *Network) DrawGiven(_ int, random *rand.Rand, given estimator.Given, values []float64, states []int64) error {
	w, giveBack := n.borrow()
	defer giveBack()
	g, width := w.free(), n.shape.Width()
	var chances []float64
	for state, row := graph.Start, 0; row < len(states); {
		arcs := g.Arcs(state)
		if len(arcs) == 0 {
			return errors.New("the network has a state with no way on")
		}
		chances = chances[:0]
		for _, arc := range arcs {
			chances = append(chances, math.Exp(arc.Weight))
		}
		state = int(arcs[chance.Pick(chances, random)].To)
		emission := g.Emission(state)
		if emission == graph.Silent {
			continue
		}
		c := n.units
		if emission >= c.Shape.Size {
			c = n.filler
		}
		if err := estimator.DrawGiven(c.Bank, emission-c.first, random, given.From(row), values[row*width:][:width], nil); err != nil {
			return err
		}
		states[row] = int64(n.unitOf(emission))
		row++
	}
	return nil
}
