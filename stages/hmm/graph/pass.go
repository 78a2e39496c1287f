package graph

import "slices"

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
	reached  []float64 // their scores
	silent   [][]int32 // by depth, the states that are reached after this row
	tokens   []token
	latest   int     // the first token of the latest row
	places   []int32 // for collecting the tokens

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
	p.reached = p.reached[:0]
	best := impossible
	for _, j := range p.emitting {
		score := impossible
		if s := &p.graph.states[j]; s.remaining <= left {
			score = p.cells[j].arriving + p.scores.Score(row, int(s.emission))
		}
		if score > best {
			best = score
		}
		p.reached = append(p.reached, score)
	}
	floor := p.floor(p.reached, best)
	for i, j := range p.emitting {
		p.keep(j, p.reached[i]-best, floor)
	}
	p.emitting = p.emitting[:0]
	p.send(p.latest)
	p.crossSilent(floor)
	return best
}

// crossSilent goes on through the silent states, each after all that lead to it.
func (p *Pass) crossSilent(floor float64) {
	for depth := range p.silent {
		if len(p.silent[depth]) == 0 {
			continue
		}
		first := len(p.tokens)
		for _, j := range p.silent[depth] {
			p.keep(j, p.cells[j].arriving, floor)
		}
		p.silent[depth] = p.silent[depth][:0]
		p.send(first)
	}
}

// keep empties a state's cell, into a token if it is in the beam.
func (p *Pass) keep(j int32, score, floor float64) {
	arrived := &p.cells[j]
	if score > floor {
		p.tokens = append(p.tokens, token{})
		t := &p.tokens[len(p.tokens)-1] // Filled in place, since a copy of fresh fields stalls the processor.
		t.cell, t.score, t.state = *arrived, score, j
	} else if score > impossible {
		p.pruned = true
	}
	arrived.arriving = impossible
}

// send carries the scores of the tokens from first on along their arcs.
func (p *Pass) send(first int) {
	states, arcs, cells := p.graph.states, p.graph.arcs, p.cells
	for back := first; back < len(p.tokens); back++ {
		t := &p.tokens[back]
		for i, end := states[t.state].first, states[t.state].end; i < end; i++ {
			arc := &arcs[i]
			to, score := &cells[arc.To], t.score+arc.Weight
			switch {
			case to.arriving == impossible:
				p.reach(arc.To)
			case p.mode != maximizing:
				to.arriving = logAdd(to.arriving, score)
				continue
			case score <= to.arriving:
				continue
			}
			to.arriving, to.arc, to.back = score, i, int32(back)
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
