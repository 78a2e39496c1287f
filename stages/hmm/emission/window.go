package emission

import (
	"math"

	"github.com/baum-pipelines/baum/plugins/estimator"
	"github.com/baum-pipelines/baum/plugins/kernel"
	"github.com/baum-pipelines/baum/plugins/model"
	"github.com/baum-pipelines/baum/plugins/tiling"
)

const windowRows = kernel.Lanes // the fewest that fill the vector lanes

// A Window is a sparse pass's use of a pool: it moves along one sequence, and scores a member for its few rows only if
// the pass asks for it there. A bank that is not [estimator.Selective] is scored whole.
type Window struct {
	// StateOf gives the state, as labels name it, to which each member belongs. Nil means its own number.
	StateOf []int

	worker    model.Worker
	selective estimator.Selective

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

// NewWindow allocates a window for one goroutine. It deals in members, so it does not read Of.
func (p Pool) NewWindow() *Window {
	members := p.Shape.Size
	w := &Window{
		worker: p.Bank.NewWorker(), tile: p.NewTile(),
		scores: kernel.NewMatrix(members, windowRows), weights: kernel.NewMatrix(members, windowRows),
		scored: marks{has: make([]bool, members)}, weighed: marks{has: make([]bool, members)},
	}
	w.selective, _ = w.worker.(estimator.Selective)
	return w
}

// Open turns to a sequence. Add goes to the statistics, which are the bank's, and may be nil if it is not called.
func (w *Window) Open(d *model.Data, span tiling.Span, statistics []float64) {
	w.data, w.span, w.statistics = d, span, statistics
	w.unlabelled = *d
	w.unlabelled.StateOf = nil
	w.first = -windowRows
	for _, member := range w.weighed.list { // An interrupted pass leaves some.
		clear(w.weights.Row(member))
	}
	w.weighed.clear()
}

// Rows counts the sequence's rows.
func (w *Window) Rows() int { return w.span.Len() }

// Score is a member's log-density at a row of the sequence, or −∞ if the row's label names another state.
func (w *Window) Score(row, member int) float64 {
	if uint(row-w.first) >= windowRows {
		w.move(row)
	}
	if !w.scored.has[member] {
		w.score(member)
	}
	return w.scores.Data[member*windowRows+row-w.first]
}

// Add counts a row for a member. Rows should come in order, or in reverse, and Flush must follow the last.
func (w *Window) Add(row, member int, weight float64) {
	if uint(row-w.first) >= windowRows {
		w.move(row)
	}
	w.weighed.set(member)
	w.weights.Data[member*windowRows+row-w.first] += weight
}

// Flush brings the statistics up to date.
func (w *Window) Flush() {
	for _, member := range w.weighed.list {
		if !w.scored.has[member] { // Scoring fills the memo.
			w.score(member)
		}
		if w.selective != nil {
			w.selective.AccumulateSome(w.tile, member, w.weights.RowRange(member, 1), w.statistics)
			clear(w.weights.Row(member))
		}
	}
	if w.selective == nil && len(w.weighed.list) > 0 {
		w.worker.Accumulate(w.tile, w.weights, w.statistics)
		clear(w.weights.Data)
	}
	w.weighed.clear()
	w.scored.clear()
}

// move loads the window that holds a row.
func (w *Window) move(row int) {
	w.Flush()
	w.first = row / windowRows * windowRows
	w.rows = w.rows[:0]
	for at := w.first; at < min(w.first+windowRows, w.Rows()); at++ {
		w.rows = append(w.rows, w.span.First+at)
	}
	w.tile.Load(&w.unlabelled, w.rows)
}

func (w *Window) score(member int) {
	if w.selective != nil {
		w.selective.ScoreSome(w.tile, member, w.scores.RowRange(member, 1))
		w.constrain(member)
		return
	}
	w.worker.Score(w.tile, w.scores)
	for each := range w.scores.Rows {
		w.constrain(each)
	}
}

// constrain finishes a member's scores, by ruling out the rows whose label names another state.
func (w *Window) constrain(member int) {
	w.scored.set(member)
	if w.data.StateOf == nil {
		return
	}
	state := member
	if w.StateOf != nil {
		state = w.StateOf[member]
	}
	for column, row := range w.rows {
		if known := w.data.State(row); known >= 0 && known != state {
			w.scores.Set(member, column, math.Inf(-1))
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
