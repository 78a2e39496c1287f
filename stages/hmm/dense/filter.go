package dense

import (
	"context"
	"math"
)

// filter is the forward pass alone. It has no lower bound, so it goes twice: where a far higher floor changes no c,
// the lower one changes nothing.
func (t *trellis) filter(ctx context.Context, p *page) error {
	const higher = 1e20 * least
	if err := t.forward(ctx, p, p.roughBefore, higher); err != nil {
		return err
	}
	endings := make([]float64, len(p.pieces))
	for i := range p.pieces {
		endings[i] = t.ending(&p.pieces[i])
	}
	for _, k := range t.blocks {
		k.inverse, k.rough = k.rough, k.inverse
	}
	p.roughLast = t.edgeAfter(lanes - 1).alpha
	t.enter(p.before)
	for i := range t.blocks {
		t.advance(i, least)
	}
	t.settleForward(least)

	var present, scored [lanes]*piece
	for i, k := range t.blocks {
		t.compare(i)
		if t.scores != nil {
			logs := t.logC(k)
			t.eachRun(i, &scored, func(p *piece, row, col, count int) {
				out := t.scores[p.line][row-t.Spans[p.line].First:][:count]
				for s := range out {
					out[s] = logs[col+s*lanes]
				}
			})
		}
		if t.Posteriors != nil {
			t.report(i, k.b, k.inverse, &present)
		}
	}
	for i := range p.pieces {
		if piece := &p.pieces[i]; t.scores != nil && piece.closes && !piece.margin {
			scores, ending := t.scores[piece.line], t.ending(piece)
			scores[len(scores)-1] += math.Log(ending)
			piece.inexact = piece.inexact || !agree(ending, endings[i])
		}
	}
	p.spreadInexact()
	return nil
}

func agree(a, b float64) bool { return math.Abs(a-b) <= agreement*a }

// compare marks the pieces for which the two floors give different c in block i.
func (t *trellis) compare(i int) {
	k := t.blocks[i]
	for col, inverse := range k.inverse[:k.b.Cols] {
		if agree(inverse, k.rough[col]) {
			continue
		}
		for at := range t.page.pieces {
			p, now := &t.page.pieces[at], i*steps+col/lanes
			if p.lane == col%lanes && p.step <= now && now <= p.lastStep() && !p.margin {
				p.inexact = true
			}
		}
	}
}
