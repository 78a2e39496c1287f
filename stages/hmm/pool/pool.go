// Package pool owns the emissions of a sparse pass. It scores a bank's members only where a pass asks for them, once
// for all the states that share one, and collects their statistics. It knows nothing of the graph.
package pool

import (
	"math"

	"github.com/baum-pipelines/baum/plugins/kernel"
	"github.com/baum-pipelines/baum/plugins/model"
	"github.com/baum-pipelines/baum/plugins/tiling"
)

// A window is the consecutive rows that a member is scored for at once: the fewest that fill the vector lanes.
const window = kernel.Lanes

// A Pool serves one goroutine, and one sequence at a time. A bank that is not [model.Selective] is scored whole.
type Pool struct {
	// StateOf gives the state, as labels name it, to which each member belongs. Nil means its own number.
	StateOf []int

	worker    model.Worker
	selective model.Selective

	data       *model.Data
	unlabelled model.Data // A mixture would take known states for its components.
	span       tiling.Span
	statistics []float64

	tile    *model.Tile
	first   int   // of the window, in the sequence
	rows    []int // of the window, in the data
	scores  kernel.Matrix
	weights kernel.Matrix
	scored  marks
	weighed marks
}

// New returns a pool of a bank's members, over some features.
func New(bank model.Bank, members, features int) *Pool {
	p := &Pool{
		worker: bank.NewWorker(), tile: tiling.NewTile(features, bank.MemoRows()),
		scores: kernel.NewMatrix(members, window), weights: kernel.NewMatrix(members, window),
		scored: marks{has: make([]bool, members)}, weighed: marks{has: make([]bool, members)},
	}
	p.selective, _ = p.worker.(model.Selective)
	return p
}

// Open turns to a sequence. Add goes to the statistics, which are the bank's, and may be nil if it is not called.
func (p *Pool) Open(d *model.Data, span tiling.Span, statistics []float64) {
	p.data, p.span, p.statistics = d, span, statistics
	p.unlabelled = *d
	p.unlabelled.StateOf = nil
	p.first = -window
	for _, member := range p.weighed.list { // An interrupted pass leaves some.
		clear(p.weights.Row(member))
	}
	p.weighed.clear()
}

// Rows counts the sequence's rows.
func (p *Pool) Rows() int { return p.span.Len() }

// Score is a member's log-density at a row of the sequence, or −∞ if the row's label names another state.
func (p *Pool) Score(row, member int) float64 {
	if uint(row-p.first) >= window {
		p.move(row)
	}
	if !p.scored.has[member] {
		p.score(member)
	}
	return p.scores.Data[member*window+row-p.first]
}

// Add counts a row for a member. Rows should come in order, or in reverse, and Flush must follow the last.
func (p *Pool) Add(row, member int, weight float64) {
	if uint(row-p.first) >= window {
		p.move(row)
	}
	p.weighed.set(member)
	p.weights.Data[member*window+row-p.first] += weight
}

// Flush brings the statistics up to date.
func (p *Pool) Flush() {
	for _, member := range p.weighed.list {
		if !p.scored.has[member] { // Scoring fills the memo.
			p.score(member)
		}
		if p.selective != nil {
			p.selective.AccumulateSome(p.tile, member, p.weights.RowRange(member, 1), p.statistics)
			clear(p.weights.Row(member))
		}
	}
	if p.selective == nil && len(p.weighed.list) > 0 {
		p.worker.Accumulate(p.tile, p.weights, p.statistics)
		clear(p.weights.Data)
	}
	p.weighed.clear()
	p.scored.clear()
}

// move loads the window that holds a row.
func (p *Pool) move(row int) {
	p.Flush()
	p.first = row / window * window
	p.rows = p.rows[:0]
	for at := p.first; at < min(p.first+window, p.Rows()); at++ {
		p.rows = append(p.rows, p.span.First+at)
	}
	p.tile.Load(&p.unlabelled, p.rows)
}

func (p *Pool) score(member int) {
	if p.selective != nil {
		p.selective.ScoreSome(p.tile, member, p.scores.RowRange(member, 1))
		p.constrain(member)
		return
	}
	p.worker.Score(p.tile, p.scores)
	for each := range p.scores.Rows {
		p.constrain(each)
	}
}

// constrain finishes a member's scores, by ruling out the rows whose label names another state.
func (p *Pool) constrain(member int) {
	p.scored.set(member)
	if p.data.StateOf == nil {
		return
	}
	state := member
	if p.StateOf != nil {
		state = p.StateOf[member]
	}
	for column, row := range p.rows {
		if known := p.data.State(row); known >= 0 && known != state {
			p.scores.Set(member, column, math.Inf(-1))
		}
	}
}

// marks are a set of members that is quick to clear.
type marks struct {
	has  []bool
	list []int
}

func (m *marks) set(member int) {
	if !m.has[member] {
		m.has[member] = true
		m.list = append(m.list, member)
	}
}

func (m *marks) clear() {
	for _, member := range m.list {
		m.has[member] = false
	}
	m.list = m.list[:0]
}
