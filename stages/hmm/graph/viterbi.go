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
		room := p.room() / 32 // Collecting often costs no more, and keeps the tokens in cache.
		for row := range scores.Rows() {
			if err := interrupted(ctx, row); err != nil {
				return 0, err
			}
			if len(p.tokens) > room {
				p.collect()
				room = max(room, 4*len(p.tokens))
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
	const dead, live = 0, 1
	p.places = append(p.places[:0], make([]int32, len(p.tokens))...)
	places, kept := p.places, p.tokens[:0]
	for _, j := range p.emitting {
		for i := p.cells[j].back; i != none && places[i] == dead; i = p.tokens[i].back {
			places[i] = live
		}
	}
	for i, mark := range places { // A mark gives way to the token's new place.
		if mark == dead {
			continue
		}
		t := p.tokens[i]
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
