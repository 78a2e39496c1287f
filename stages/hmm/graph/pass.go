package graph

import (
	"math"
	"slices"
)

// Scores are a sequence as a pass sees it. A pass asks only for the emissions that are in its beam.
type Scores interface {
	// Rows counts the sequence's rows.
	Rows() int
	// Score is log b: an emission's log-density at a row, counted from 0.
	Score(row, emission int) float64
}

// A Pass is the scratch space of one goroutine. Its zero value has no beam, and is exact.
type Pass struct {
	// Beam drops a state whose score is this far under the row's best; 0 drops none. If that loses every path, the
	// pass widens it and tries again.
	Beam float64
	// Most narrows the beam at a row where it would hold more emitting states; 0 sets no limit.
	Most int
	// Least is the posterior under which the backward pass drops a state.
	Least float64
	// Room is how many tokens are kept before the pass saves memory, at some cost in time. 0 means about 32 MB of them.
	Room int

	graph  *Graph
	scores Scores
	mode   mode
	beam   float64
	most   int
	pruned bool    // The beam has dropped a state.
	offset float64 // the sum of the rows' best scores, against which the tokens' are given

	cells    []cell    // by state
	emitting []int32   // the states that are reached for the next row
	silent   [][]int32 // by depth, the states that are reached after this row
	tokens   []token
	latest   int // the first token of the latest row

	trellis
}

type mode int

const (
	summing    mode = iota // over the paths that can still end in time
	maximizing             // likewise
	filtering              // summing over all paths so far
)

// A cell collects what arrives at a state.
type cell struct {
	arriving  float64
	arc, back int32 // of the best arrival: its arc, and the token that it came from
}

// A token is a state in the beam, at one row.
type token struct {
	cell
	score float64 // log α or log δ: what arrived, with the state's emission
	state int32
}

const (
	none        = -1
	defaultRoom = 1 << 20
)

func (p *Pass) room() int {
	if p.Room > 0 {
		return p.Room
	}
	return defaultRoom
}

// widening runs a pass, with wider and wider beams while it finds no path.
func (p *Pass) widening(run func() (float64, error)) (float64, error) {
	for p.openBeam(); ; p.beam, p.most = 4*p.beam, 4*p.most {
		total, err := run()
		if err != nil || total > impossible || !p.pruned {
			return total, err
		}
	}
}

func (p *Pass) openBeam() {
	p.beam, p.most = p.Beam, p.Most
	if p.Beam == 0 {
		p.beam, p.most = math.Inf(1), 0
	}
}

// floor is the score, against the best, under which some tokens are out of the beam. A histogram finds how far down
// there are not too many.
func (p *Pass) floor(tokens []token, best float64) float64 {
	const bins = 128
	if p.most == 0 || len(tokens) <= p.most {
		return -p.beam
	}
	var counts [bins]int
	width := p.beam / bins
	for i := range tokens {
		if bin := (best - tokens[i].score) / width; bin < bins {
			counts[int(bin)]++
		}
	}
	held := counts[0]
	for bin := 1; bin < bins; bin++ {
		held += counts[bin]
		if held > p.most {
			return -float64(bin) * width
		}
	}
	return -p.beam
}

// begin leaves the pass before the first row.
func (p *Pass) begin(g *Graph, scores Scores, m mode) {
	p.graph, p.scores, p.mode = g, scores, m
	p.forget()
	for len(p.cells) < len(g.states) {
		p.cells = append(p.cells, cell{arriving: impossible})
	}
	for len(p.silent) < g.depths {
		p.silent = append(p.silent, nil)
	}
	p.pruned = false
	p.offset = 0
	p.cells[Start] = cell{0, none, none}
	p.silent[0] = append(p.silent[0], Start)
	p.crossSilent(impossible)
}

// forget drops the tokens, and what they sent on.
func (p *Pass) forget() {
	for _, state := range p.emitting {
		p.cells[state].arriving = impossible
	}
	p.emitting = p.emitting[:0]
	p.tokens = p.tokens[:0]
	p.latest = 0
}

// step takes one row: α_t(j) = b_j(t) Σ_i α_{t−1}(i) A_ij, or with max for Σ. It returns the best score, which it
// takes from them all.
func (p *Pass) step(row int) float64 {
	left := int32(p.scores.Rows() - row - 1)
	if p.mode == filtering {
		left = Never
	}
	p.latest = len(p.tokens)
	best := impossible
	for _, j := range p.emitting {
		if s := &p.graph.states[j]; s.remaining <= left {
			score := p.cells[j].arriving + p.scores.Score(row, int(s.emission))
			p.tokens = append(p.tokens, token{p.cells[j], score, j})
			if score > best {
				best = score
			}
		}
		p.cells[j].arriving = impossible
	}
	p.emitting = p.emitting[:0]

	reached := p.tokens[p.latest:]
	p.tokens = p.tokens[:p.latest]
	floor := p.floor(reached, best)
	for _, t := range reached {
		t.score -= best
		p.keep(t, floor)
	}
	p.crossSilent(floor)
	return best
}

// crossSilent goes on through the silent states, each after all that lead to it.
func (p *Pass) crossSilent(floor float64) {
	for depth := range p.silent {
		for _, j := range p.silent[depth] {
			arrived := p.cells[j]
			p.cells[j].arriving = impossible
			p.keep(token{arrived, arrived.arriving, j}, floor)
		}
		p.silent[depth] = p.silent[depth][:0]
	}
}

// keep stores a token that is in the beam, and sends its score along its arcs.
func (p *Pass) keep(t token, floor float64) {
	if !(t.score > floor) {
		p.pruned = p.pruned || t.score > impossible
		return
	}
	back := int32(len(p.tokens))
	p.tokens = append(p.tokens, t)
	from := &p.graph.states[t.state]
	for i := from.first; i < from.end; i++ {
		arc := &p.graph.arcs[i]
		to, score := &p.cells[arc.To], t.score+arc.Weight
		switch {
		case to.arriving == impossible:
			*to = cell{score, i, back}
			p.reach(arc.To)
		case p.mode != maximizing:
			to.arriving = logAdd(to.arriving, score)
		case score > to.arriving:
			*to = cell{score, i, back}
		}
	}
}

func (p *Pass) reach(j int32) {
	if s := &p.graph.states[j]; s.emission == Silent {
		p.silent[s.depth] = append(p.silent[s.depth], j)
	} else {
		p.emitting = append(p.emitting, j)
	}
}

// ending is the score of the paths that end with a token of the last row.
func (p *Pass) ending(t token) float64 { return t.score + p.graph.states[t.state].final }

// emittingOf returns the tokens of a row that took it. They come before the silent ones.
func (p *Pass) emittingOf(tokens []token) []token {
	if i := slices.IndexFunc(tokens, func(t token) bool { return p.graph.states[t.state].emission == Silent }); i >= 0 {
		return tokens[:i]
	}
	return tokens
}
