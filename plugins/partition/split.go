package partition

import (
	"context"
	"math/rand/v2"
	"slices"

	"github.com/baum-pipelines/baum/plugins/model"
)

// The ways to split a state that look at the path, and not at the features.
const (
	Before = "before" // by the state of the row before
	After  = "after"  // by the state of the row after
	Halves = "halves" // into the earlier and the later part of each stay
)

// Split divides some states in two, each by the method that it is given. A new state follows the one that it came from.
func (p *Path) Split(ctx context.Context, methods map[int]string, random *rand.Rand) error {
	next, count := make([]int, len(p.States)), 0
	for state, g := range p.groups() {
		sides := make([]int, len(g.Rows))
		method, splits := methods[state]
		if splits && len(g.Rows) > 1 {
			var err error
			if sides, err = p.sides(ctx, g, method, random); err != nil {
				return err
			}
		}
		for i, row := range g.Rows {
			next[row] = count + sides[i]
		}
		count++
		if splits {
			count++
		}
	}
	p.States, p.Count = next, count
	return nil
}

func (p Path) sides(ctx context.Context, g model.Group, method string, random *rand.Rand) (sides []int, err error) {
	switch method {
	case Before:
		sides = p.byNeighbour(g, -1, random)
	case After:
		sides = p.byNeighbour(g, 1, random)
	case Halves:
		sides = p.halves(g, 0.15+0.7*random.Float64())
	default:
		sides, err = search(ctx, g, 2, method, random)
	}
	if err == nil && slices.Min(sides) == slices.Max(sides) {
		sides = atRandom(len(g.Rows), 2, random)
	}
	return sides, err
}

// byNeighbour deals the other states out to two sides. Each stay goes with the one that it comes from, or leads to.
func (p Path) byNeighbour(g model.Group, direction int, random *rand.Rand) []int {
	sideOf, sides := atRandom(p.Count, 2, random), make([]int, len(g.Rows))
	for i := range g.Rows {
		if direction > 0 {
			i = len(g.Rows) - 1 - i
		}
		switch row := g.Rows[i] + direction; {
		case row < 0 || row == len(p.States):
		case p.States[row] == p.States[g.Rows[i]]:
			sides[i] = sides[i+direction]
		default:
			sides[i] = sideOf[p.States[row]]
		}
	}
	return sides
}

func (p Path) halves(g model.Group, share float64) []int {
	sides := make([]int, len(g.Rows))
	for first, end := 0, 0; first < len(g.Rows); first = end {
		_, last := g.Sequence(g.SequenceOf(g.Rows[first]))
		for end < len(g.Rows) && g.Rows[end]-g.Rows[first] == end-first && g.Rows[end] < last {
			end++
		}
		for i := first + int(share*float64(end-first)+0.5); i < end; i++ {
			sides[i] = 1
		}
	}
	return sides
}
