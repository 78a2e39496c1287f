package graph

import (
	"context"
	"math"
	"slices"
)

// A share is the posterior γ of a state at one row, and the log of what arrived there.
type share struct{ gamma, arriving float64 }

// Backward follows a call of Forward that found a path. It visits each row's emitting states with weight·γ, last row
// first, and adds weight·ξ of each tagged arc to counts[tag], unless counts is nil.
//
// A state's posterior is divided among the arcs into it as they contributed to its α:
//
//	ξ_t(i, j) = γ_{t+1}(j) · α_t(i) A_ij / Σ_k α_t(k) A_kj,   γ_t(i) = Σ_j ξ_t(i, j).
//
// That needs no β, and no emission.
func (p *Pass) Backward(ctx context.Context, weight float64, counts []float64, visit func(row, state int, gamma float64)) error {
	if missing := len(p.graph.states) - len(p.shares); missing > 0 {
		p.shares = append(p.shares, make([]share, missing)...)
	}
	defer p.unshare()
	p.least = max(p.Least, 1e-290) // Denormal numbers are slow.
	p.logLeast = math.Log(p.least)
	end := p.scores.Rows()
	for i, s := range slices.Backward(p.stretches) {
		if i < len(p.stretches)-1 {
			p.replay(s, end)
		}
		tokens := p.tokens
		for row := end - 1; row >= s.first; row-- {
			if err := interrupted(ctx, row); err != nil {
				return err
			}
			bound := p.bounds[row-s.first]
			p.divide(tokens[bound:], row, weight, counts)
			tokens = tokens[:bound]
			for _, j := range p.shared {
				visit(row, int(j), weight*p.shares[j].gamma)
			}
		}
		p.divide(tokens, -1, weight, counts) // Only the first stretch has any left.
		end = s.first
	}
	return nil
}

// divide takes the shares from the next row's emitting states to this row's. It overwrites the scores with γ.
func (p *Pass) divide(tokens []token, row int, weight float64, counts []float64) {
	if len(tokens) == 0 {
		return
	}
	last := row == p.scores.Rows()-1
	emitting := p.emittingOf(tokens)
	for i := len(tokens) - 1; i >= 0; i-- {
		t, gamma := &tokens[i], 0.0
		if last {
			gamma = math.Exp(p.ending(*t) - p.ended)
		}
		for _, arc := range p.graph.Arcs(int(t.state)) {
			to := p.shares[arc.To]
			if to.gamma == 0 {
				continue
			}
			xi, log := to.gamma, t.score+arc.Weight-to.arriving
			if log < p.logLeast {
				continue
			}
			if log < 0 { // Many states are reached by one arc.
				xi *= math.Exp(log)
			}
			gamma += xi
			if counts != nil && arc.Tag >= 0 {
				counts[arc.Tag] += weight * xi
			}
		}
		t.score = gamma
		if i >= len(emitting) && gamma > p.least {
			p.share(t)
		}
	}
	p.unshare()
	total := 0.0
	for i := range emitting {
		if emitting[i].score > p.least {
			p.share(&emitting[i])
			total += emitting[i].score
		}
	}
	for _, j := range p.shared { // What is dropped would add up along the sequence.
		p.shares[j].gamma /= total
	}
}

func (p *Pass) share(t *token) {
	p.shares[t.state] = share{t.score, t.arriving}
	p.shared = append(p.shared, t.state)
}

func (p *Pass) unshare() {
	for _, j := range p.shared {
		p.shares[j].gamma = 0
	}
	p.shared = p.shared[:0]
}
