package dense

import (
	"context"
	"math"
	"slices"

	"github.com/baum-pipelines/baum/plugins/data"
	"github.com/baum-pipelines/baum/plugins/kernel"
	"github.com/baum-pipelines/baum/plugins/memory"
	"github.com/baum-pipelines/baum/plugins/model"
	"github.com/baum-pipelines/baum/plugins/tiling"
)

// Viterbi finds each sequence's likeliest path, by
//
//	δ_1(j) = log π_j + log b_j(1)
//	δ_t(j) = max_i [δ_{t−1}(i) + log A_ij] + log b_j(t), and ψ_t(j) is that i
//
// and then back along ψ from the best final state. A tie goes to the lower state.
func (g *Graph) Viterbi(ctx context.Context, chunk *model.Chunk, path []int64) (total float64, err error) {
	v := g.newViterbi(chunk.Data, &pointers{n: g.n, path: path})
	defer g.workers.Put(v.worker)
	if !v.psi.packed() {
		v.psi.wide = memory.Allocate[uint16](chunk.Spans[0].Len() * g.n) // The longest comes first.
	}
	for spans := chunk.Spans; len(spans) > 0; {
		v.psi.first = spans[0].First
		done, err := v.runSome(ctx, spans)
		if err != nil {
			return 0, err
		}
		for i, whole := range done {
			logProbability := v.trace(spans[i], whole.after)
			if weight := chunk.Weight(whole.first); weight > 0 {
				total += weight * logProbability
			}
		}
		spans = spans[len(done):]
	}
	return total, nil
}

// viterbi is one goroutine's work on best paths.
type viterbi struct {
	*worker
	data          *model.Data
	psi           *pointers
	best, sources []float64 // max_i [δ(i) + log A_ij], and that i; with whole lanes
}

func (g *Graph) newViterbi(d *model.Data, psi *pointers) *viterbi {
	found := kernel.NewMatrix(2, g.logs.Cols)
	return &viterbi{worker: g.workers.Get(), data: d, psi: psi, best: found.Row(0), sources: found.Row(1)}
}

// advance takes δ through some rows, one at a time. If they open a sequence, it starts from π.
func (v *viterbi) advance(ctx context.Context, delta []float64, first, end int, opens, keepsPointers bool) error {
	for row := first; row < end && ctx.Err() == nil; row += kernel.TileWidth {
		count := min(kernel.TileWidth, end-row)
		tile, logB := v.load(v.data, row, count)
		for col := range count {
			if opens && row+col == first {
				copy(v.best, v.logsAtStart(tile))
			} else {
				v.choose(delta, col)
			}
			for j, best := range v.best[:len(delta)] {
				delta[j] = best + logB.Data[j*logB.Stride+col]
			}
			if keepsPointers {
				v.psi.set(row+col, v.sources)
			}
		}
	}
	return ctx.Err()
}

// choose finds the best way into each state at a loaded row: with the states along the lanes, or else arc by arc,
// where arcs are few or follow covariates.
func (v *viterbi) choose(delta []float64, col int) {
	best, sources := v.best, v.sources
	if v.moves == nil && 24*len(v.arcs) >= v.n*len(best) {
		kernel.MaxPlus(best, sources, v.logs, delta, 0)
		return
	}
	for j := range delta {
		best[j], sources[j] = math.Inf(-1), 0
	}
	logs := v.logsInto(col)
	for a, arc := range v.arcs {
		if through := delta[arc.from] + logs[a]; through > best[arc.to] {
			best[arc.to], sources[arc.to] = through, float64(arc.from)
		}
	}
}

// trace writes a sequence's path, from δ of its last row, and returns the path's log-probability.
func (v *viterbi) trace(span tiling.Span, delta []float64) float64 {
	v.ruleOut(delta)
	logProbability := slices.Max(delta)
	path := v.psi.follow(span, max(0, slices.Index(delta, logProbability)))
	for row := 0; v.pool.Of != nil && row < len(path); row++ {
		path[row] = int64(v.pool.Of[path[row]])
	}
	for row := 0; math.IsInf(logProbability, -1) && row < len(path); row++ {
		path[row] = data.Null
	}
	return logProbability
}

// pointers hold ψ. With few states, a row's are packed into the place that its state will take, four bits each.
type pointers struct {
	n     int
	path  []int64
	wide  []uint16 // if they are not packed: for one sequence, by row and state
	first int      // that sequence's first row
}

func (p *pointers) packed() bool { return p.n <= kernel.MostPacked }

func (p *pointers) set(row int, sources []float64) {
	if !p.packed() {
		own := p.wide[(row-p.first)*p.n:][:p.n]
		for j := range own {
			own[j] = uint16(sources[j])
		}
		return
	}
	packed := int64(0)
	for _, source := range slices.Backward(sources[:p.n]) {
		packed = packed<<4 | int64(source)
	}
	p.path[row] = packed
}

// follow sets q_{t−1} = ψ_t(q_t) from a sequence's last state back, and returns its part of the path.
func (p *pointers) follow(span tiling.Span, last int) []int64 {
	path, state := p.path[span.First:span.End], int64(last)
	if p.packed() {
		for row, packed := range slices.Backward(path) {
			path[row] = state
			state = packed >> (4 * state & 63) & 15
		}
		return path
	}
	for row := range slices.Backward(path) {
		path[row] = state
		state = int64(p.wide[row*p.n+int(state)])
	}
	return path
}
