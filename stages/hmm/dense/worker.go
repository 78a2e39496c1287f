package dense

import (
	"math"

	"github.com/baum-pipelines/baum/plugins/chance"
	"github.com/baum-pipelines/baum/plugins/kernel"
	"github.com/baum-pipelines/baum/plugins/model"
	"github.com/baum-pipelines/baum/stages/hmm/emission"
)

// A worker is one goroutine's use of a graph: what any pass needs to find b, π and A for a tile of rows.
type worker struct {
	*Graph
	scorer        *emission.Scorer
	starts, moves *follower // nil unless π and A follow covariates
	logStart      []float64
	logMoves      kernel.Matrix // by arc and column
	logMove       []float64     // one column of those

	// These are made on first use.
	exact  *exact
	filter *filter
}

// A follower is rows of probabilities that follow covariates, with room for a tile of them and of their counts.
type follower struct {
	chance.Worker
	chances, counts kernel.Matrix
}

func newFollower(rows chance.Rows, outcomes int) *follower {
	if rows == nil {
		return nil
	}
	return &follower{rows.NewWorker(), kernel.NewTile(outcomes), kernel.NewTile(outcomes)}
}

// load finds the probabilities at a tile's covariates.
func (f *follower) load(tile *model.Tile) kernel.Matrix {
	f.chances.Cols, f.counts.Cols = tile.X.Cols, tile.X.Cols
	f.Probabilities(tile, f.chances)
	return f.chances
}

func (g *Graph) newWorker() *worker {
	return &worker{
		Graph: g, scorer: g.pool.NewScorer(), logStart: make([]float64, g.n),
		starts: newFollower(g.initialOn, g.n), moves: newFollower(g.transitionsOn, g.n*g.n),
	}
}

// load readies up to a tile of consecutive rows for the passes that take one row at a time, and returns their log b.
func (w *worker) load(d *model.Data, first, count int) (*model.Tile, kernel.Matrix) {
	tile, logB := w.scorer.Rows(d, first, count)
	w.loadMoves(tile)
	return tile, logB
}

// loadMoves finds A and its logs for a tile, if it follows covariates.
func (w *worker) loadMoves(tile *model.Tile) {
	if w.moves == nil {
		return
	}
	if w.logMoves.Rows != len(w.arcs) {
		w.logMoves, w.logMove = kernel.NewTile(len(w.arcs)), make([]float64, len(w.arcs))
	}
	chances := w.moves.load(tile)
	for a, arc := range w.arcs {
		kernel.Log(w.logMoves.Row(a)[:chances.Cols], chances.Row(w.place(arc)))
	}
}

// place is an arc's place in A, row by row.
func (g *Graph) place(a arc) int { return int(a.from)*g.n + int(a.to) }

// logsInto gives each arc's log A for the step into one of the loaded rows.
func (w *worker) logsInto(col int) []float64 {
	if w.moves == nil {
		return w.logArcs
	}
	for a := range w.logMove {
		w.logMove[a] = w.logMoves.At(a, col)
	}
	return w.logMove
}

// logsAtStart gives log π for a sequence that starts at a tile's first column.
func (w *worker) logsAtStart(tile *model.Tile) []float64 {
	if w.starts == nil {
		return w.logInitial
	}
	chances := w.starts.load(tile)
	for j := range w.logStart {
		w.logStart[j] = math.Log(chances.At(j, 0))
	}
	return w.logStart
}

// ruleOut takes the states that are not final from the logs of a sequence's last message.
func (g *Graph) ruleOut(logs []float64) {
	for j, allowed := range g.final {
		if allowed == 0 {
			logs[j] = math.Inf(-1)
		}
	}
}

// normalize makes logs those of a distribution, and returns the log of what they summed to.
func normalize(logs []float64) float64 {
	peak, sum := math.Inf(-1), 0.0
	for _, log := range logs {
		peak = max(peak, log)
	}
	if math.IsInf(peak, -1) {
		return peak
	}
	for _, log := range logs {
		if log-peak > kernel.Negligible {
			sum += math.Exp(log - peak)
		}
	}
	logSum := math.Log(sum)
	for j := range logs {
		logs[j] = logs[j] - peak - logSum
	}
	return peak + logSum
}

// exp gives 0 where the result would be slow to compute with.
func exp(log float64) float64 {
	if log < logLeast {
		return 0
	}
	return math.Exp(log)
}
