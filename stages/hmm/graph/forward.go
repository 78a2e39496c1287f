package graph

import (
	"context"
	"math"
)

// A trellis is what the forward pass leaves for the backward one. A long sequence is cut into stretches. Only the last
// one's tokens are kept, and the backward pass makes the others again.
type trellis struct {
	stretches []stretch
	bounds    []int   // in the tokens, where each of the stretch's rows begins; those before the first are from Start
	ended     float64 // log Σ α·final, against the last row's best score

	shares []share // by state
	shared []int32 // the states that have one

	least, logLeast float64
}

// A stretch is a row, and what arrived for it.
type stretch struct {
	first    int
	arrivals []token
}

// Forward returns the log of the sum over all paths, which is −∞ if there is none.
func (p *Pass) Forward(ctx context.Context, g *Graph, scores Scores) (float64, error) {
	return p.widening(func() (float64, error) {
		p.begin(g, scores, summing)
		p.stretches = append(p.stretches[:0], stretch{})
		p.bounds = p.bounds[:0]
		for row := range scores.Rows() {
			if err := interrupted(ctx, row); err != nil {
				return 0, err
			}
			if len(p.tokens) > p.room() && len(p.bounds) > 0 {
				p.cut(row)
			}
			p.offset += p.step(row)
			p.bounds = append(p.bounds, p.latest)
		}
		p.ended = impossible
		for _, t := range p.tokens[p.latest:] {
			p.ended = logAdd(p.ended, p.ending(t))
		}
		return p.offset + p.ended, nil
	})
}

// interrupted looks at the context now and then.
func interrupted(ctx context.Context, row int) error {
	if row%256 != 0 {
		return nil
	}
	return ctx.Err()
}

// cut starts a new stretch.
func (p *Pass) cut(row int) {
	s := stretch{first: row}
	for _, j := range p.emitting {
		s.arrivals = append(s.arrivals, token{cell: p.cells[j], state: j})
	}
	p.stretches = append(p.stretches, s)
	p.tokens = p.tokens[:0]
	p.bounds = p.bounds[:0]
}

// replay makes a stretch's tokens again.
func (p *Pass) replay(s stretch, end int) {
	if s.first == 0 {
		p.begin(p.graph, p.scores, summing)
	} else {
		p.forget()
	}
	for _, t := range s.arrivals {
		p.cells[t.state] = t.cell
		p.reach(t.state)
	}
	p.bounds = p.bounds[:0]
	for row := s.first; row < end; row++ {
		p.step(row)
		p.bounds = append(p.bounds, p.latest)
	}
}

// Filter visits each row with log p(row | earlier rows), and with the states in the beam and their posteriors given
// the rows so far. It takes no account of where paths end. From an impossible row on, there are no states.
func (p *Pass) Filter(ctx context.Context, g *Graph, scores Scores, visit func(row int, logC float64, states []int, posteriors []float64)) error {
	var states []int
	var posteriors []float64
	p.openBeam()
	p.begin(g, scores, filtering)
	before := 0.0 // log Σ α of the row before, against its best
	for row := range scores.Rows() {
		if err := interrupted(ctx, row); err != nil {
			return err
		}
		p.tokens = p.tokens[:0]
		best := p.step(row)
		states, posteriors = states[:0], posteriors[:0]
		total := 0.0
		for _, t := range p.emittingOf(p.tokens) {
			alpha := math.Exp(t.score)
			states, posteriors = append(states, int(t.state)), append(posteriors, alpha)
			total += alpha
		}
		for i := range posteriors {
			posteriors[i] /= total
		}
		after := math.Log(max(1, total))
		visit(row, best+after-before, states, posteriors)
		before = after
	}
	return nil
}
