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

// Viterbi finds each sequence's likeliest path, and returns the paths' weighted log-probability.
func (g *Graph) Viterbi(ctx context.Context, chunk *model.Chunk, path []int64) (total float64, err error) {
	d := g.newDecoder(chunk.Data, &pointers{n: g.n, path: path})
	defer g.workers.Put(d.worker)
	if !d.psi.packed() {
		d.psi.wide = memory.Allocate[uint16](chunk.Spans[0].Len() * g.n) // The longest comes first.
	}
	for spans := chunk.Spans; len(spans) > 0; {
		d.psi.first = spans[0].First
		done, err := d.runSome(ctx, spans)
		if err != nil {
			return 0, err
		}
		for i, whole := range done {
			logProbability := d.trace(spans[i], whole.after)
			if weight := chunk.Weight(whole.first); weight > 0 {
				total += weight * logProbability
			}
		}
		spans = spans[len(done):]
	}
	return total, nil
}

// A decoder is one goroutine's work on best paths.
type decoder struct {
	*worker
	data          *model.Data
	psi           *pointers
	best, sources []float64 // max_i [δ(i) + log A_ij], and that i; with whole lanes
}

func (g *Graph) newDecoder(rows *model.Data, psi *pointers) *decoder {
	found := kernel.NewMatrix(2, g.logs.Cols)
	return &decoder{worker: g.workers.Get(), data: rows, psi: psi, best: found.Row(0), sources: found.Row(1)}
}

// viterbi takes δ through some rows, which may open a sequence:
//
//	δ_1(j) = log π_j + log b_j(1)
//	δ_t(j) = max_i [δ_{t−1}(i) + log A_ij] + log b_j(t), and ψ_t(j) is that i
//
// A tie goes to the lower state.
func (d *decoder) viterbi(ctx context.Context, delta []float64, first, end int, opens, keepsPointers bool) error {
	for row := first; row < end && ctx.Err() == nil; row += kernel.TileWidth {
		count := min(kernel.TileWidth, end-row)
		tile, logB := d.load(d.data, row, count)
		for col := range count {
			if opens && row+col == first {
				copy(d.best, d.logsAtStart(tile))
			} else {
				d.choose(delta, col)
			}
			for j, best := range d.best[:len(delta)] {
				delta[j] = best + logB.Data[j*logB.Stride+col]
			}
			if keepsPointers {
				d.psi.set(row+col, d.sources)
			}
		}
	}
	return ctx.Err()
}

// choose finds the best way into each state at a loaded row: with the states along the lanes, or else arc by arc,
// where arcs are few or follow covariates.
func (d *decoder) choose(delta []float64, col int) {
	best, sources := d.best, d.sources
	if d.moves == nil && 24*len(d.arcs) >= d.n*len(best) {
		kernel.MaxPlus(best, sources, d.logs, delta, 0)
		return
	}
	for j := range delta {
		best[j], sources[j] = math.Inf(-1), 0
	}
	logs := d.logsInto(col)
	for a, arc := range d.arcs {
		if through := delta[arc.from] + logs[a]; through > best[arc.to] {
			best[arc.to], sources[arc.to] = through, float64(arc.from)
		}
	}
}

// trace writes a sequence's path, back along ψ from the final state with the most δ_T, and returns that δ.
func (d *decoder) trace(span tiling.Span, delta []float64) float64 {
	d.ruleOut(delta)
	logProbability := slices.Max(delta)
	path := d.psi.follow(span, max(0, slices.Index(delta, logProbability)))
	for row := 0; d.pool.Of != nil && row < len(path); row++ {
		path[row] = int64(d.pool.Of[path[row]])
	}
	for row := 0; math.IsInf(logProbability, -1) && row < len(path); row++ {
		path[row] = data.Null
	}
	return logProbability
}
