package graph

import (
	"context"
	"slices"
)

// Viterbi returns the arcs of the best path and its weight, or none and −∞. Each arc into an emitting state takes the
// next row.
func (p *Pass) Viterbi(ctx context.Context, g *Graph, scores Scores) ([]Arc, float64, error) {
	winner := int32(none)
	total, err := p.widening(func() (float64, error) {
		p.begin(g, scores, maximizing)
		room := p.room()
		for row := range scores.Rows() {
			if err := interrupted(ctx, row); err != nil {
				return 0, err
			}
			if len(p.tokens) > room {
				p.collect()
				room = max(room, 2*len(p.tokens))
			}
			p.offset += p.step(row)
		}
		best := impossible
		for i := p.latest; i < len(p.tokens); i++ {
			if score := p.ending(p.tokens[i]); score > best {
				winner, best = int32(i), score
			}
		}
		return p.offset + best, nil
	})
	var path []Arc
	for i := winner; i != none && p.tokens[i].arc != none; i = p.tokens[i].back {
		path = append(path, g.arcs[p.tokens[i].arc])
	}
	slices.Reverse(path)
	return path, total, err
}

// collect drops the tokens that no live path goes through. Paths soon merge, so about one for each row is left.
func (p *Pass) collect() {
	live := make([]bool, len(p.tokens))
	for _, j := range p.emitting {
		for i := p.cells[j].back; i != none && !live[i]; i = p.tokens[i].back {
			live[i] = true
		}
	}
	places, kept := make([]int32, len(p.tokens)), p.tokens[:0]
	for i, t := range p.tokens {
		if !live[i] {
			continue
		}
		if t.back != none {
			t.back = places[t.back]
		}
		places[i] = int32(len(kept))
		kept = append(kept, t)
	}
	p.tokens = kept
	for _, j := range p.emitting {
		p.cells[j].back = places[p.cells[j].back]
	}
}
