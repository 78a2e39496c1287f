package partition

import (
	"context"
	"math/rand/v2"
	"slices"

	"github.com/baum-pipelines/baum/plugins/chance"
	"github.com/baum-pipelines/baum/plugins/data"
	"github.com/baum-pipelines/baum/plugins/describe"
	"github.com/baum-pipelines/baum/plugins/estimator"
	"github.com/baum-pipelines/baum/plugins/model"
)

// A Path gives each row of a sample one state. It stands for a fit in the search's moves: states are split and merged by
// dealing their rows out again, and any family can start from the result.
type Path struct {
	*model.Data // in memory, and with a record for each row
	States      []int
	Count       int
	Sequential  bool
}

// Draw draws a path from a model's posterior. Along a sequence it draws backward from the filter, so that the path's
// moves are the chain's too. A chain with a longer memory gives its likeliest path.
func Draw(ctx context.Context, m estimator.Decoder, d *model.Data, sequential bool, random *rand.Rand) (Path, error) {
	p := Path{Data: d, States: make([]int, d.Rows()), Count: len(m.States()), Sequential: sequential}
	var moves [][]float64
	if chain, ok := m.(describe.Chain); ok {
		moves = chain.Transitions(0, describe.At{})
	}
	decoding := &estimator.Decoding{Filtered: sequential}
	if sequential && moves == nil {
		decoding.Path = make([]int64, d.Rows())
	} else {
		decoding.Posteriors = slices.Collect(slices.Chunk(make([]float64, p.Count*d.Rows()), d.Rows()))
	}
	for _, chunk := range d.Cut(sequential, true) {
		if _, err := m.Decode(ctx, chunk, decoding); err != nil {
			return p, err
		}
	}
	for row, state := range decoding.Path {
		p.States[row] = int(max(0, state))
	}
	chances := make([]float64, p.Count)
	for sequence := 0; decoding.Path == nil && sequence < d.Sequences(); sequence++ {
		first, end := d.Sequence(sequence)
		for row := end - 1; row >= first; row-- {
			for k, posteriors := range decoding.Posteriors {
				chances[k] = posteriors[row]
				if sequential && row+1 < end {
					chances[k] *= moves[k][p.States[row+1]]
				}
			}
			p.States[row] = chance.Pick(chances, random)
		}
	}
	return p, nil
}

// Known returns the rows as a group whose states are known.
func (p Path) Known() model.Group {
	set := *p.Set
	set.Origin = &data.Origin{Weights: p.Origin.Weights, Labels: make([]int32, len(p.States)), Locate: p.Origin.Locate}
	for row, state := range p.States {
		set.Origin.Labels[row] = int32(state)
	}
	return model.Group{Data: &model.Data{Set: &set, StateOf: Count(p.Count)}, Rows: Count(len(p.States))}
}

// Sort numbers the states as a start would.
func (p Path) Sort() {
	byCentres(model.Group{Data: p.Data, Rows: Count(len(p.States))}, p.States, p.Count)
}

// groups lists each state's rows.
func (p Path) groups() []model.Group {
	groups := slices.Repeat([]model.Group{{Data: p.Data}}, p.Count)
	for row, state := range p.States {
		groups[state].Rows = append(groups[state].Rows, row)
	}
	return groups
}

// PickRare draws a state, with a chance that falls as its rows grow.
func (p Path) PickRare(random *rand.Rand) int {
	chances := make([]float64, p.Count)
	for state, g := range p.groups() {
		chances[state] = 1 / float64(1+len(g.Rows))
	}
	return chance.Pick(chances, random)
}

// renumber gives each row the state that its old one maps to.
func (p *Path) renumber(count int, to func(state int) int) {
	for row, state := range p.States {
		p.States[row] = to(state)
	}
	p.Count = count
}

// Swap has two states trade their rows.
func (p *Path) Swap(a, b int) {
	to := Count(p.Count)
	to[a], to[b] = b, a
	p.renumber(p.Count, func(state int) int { return to[state] })
}

// Join gives a state's rows to the one before it. The later states take the next lower number.
func (p *Path) Join(second int) {
	p.renumber(p.Count-1, func(state int) int {
		if state >= second {
			return state - 1
		}
		return state
	})
}
