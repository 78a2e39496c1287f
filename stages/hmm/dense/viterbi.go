package dense

import (
	"context"
	"math"
	"slices"

	"github.com/baum-pipelines/baum/plugins/data"
	"github.com/baum-pipelines/baum/plugins/kernel"
	"github.com/baum-pipelines/baum/plugins/memory"
	"github.com/baum-pipelines/baum/plugins/model"
)

// Viterbi finds each sequence's likeliest path, by δ_t(j) = log b_j(t) + max_i (δ_{t−1}(i) + log A_ij). A tie goes to
// the lower state.
func (g *Graph) Viterbi(ctx context.Context, chunk *model.Chunk, path []int64) (total float64, err error) {
	v := g.newViterbi(chunk.Data)
	defer g.workers.Put(v.worker)
	pointers := memory.Allocate[uint16](chunk.Spans[0].Len() * v.width) // The longest comes first.
	for _, span := range chunk.Spans {
		if span.Len() >= 2*legRows && !g.onward {
			err = v.runInLegs(ctx, span.First, span.End, pointers)
		} else {
			err = v.run(ctx, span.First, span.End, true, pointers)
		}
		if err != nil {
			return 0, err
		}
		logProbability := v.trace(path[span.First:span.End], pointers)
		if weight := chunk.Weight(span.First); weight > 0 {
			total += weight * logProbability
		}
	}
	return total, nil
}

// viterbi is one goroutine's place in a sequence.
type viterbi struct {
	*worker
	data          *model.Data
	delta         []float64
	best, sources []float64 // max_i (δ_i + log A_ij), and which i; with whole lanes
	packed        bool      // A row's pointers, each to the best state of the row before, share one number.
	width         int       // the numbers that they take
}

func (g *Graph) newViterbi(d *model.Data) *viterbi {
	found := kernel.NewMatrix(2, g.logs.Cols)
	v := &viterbi{worker: g.workers.Get(), data: d, delta: make([]float64, g.n), best: found.Row(0), sources: found.Row(1), width: g.n}
	if g.n <= few && g.transitionsOn == nil {
		v.packed, v.width = true, 1
	}
	return v
}

// run takes δ through some rows, and writes their pointers. If they open a sequence, it starts from π.
func (v *viterbi) run(ctx context.Context, first, end int, opens bool, pointers []uint16) error {
	for row := first; row < end && ctx.Err() == nil; row += kernel.TileWidth {
		count, from := min(kernel.TileWidth, end-row), 0
		tile, logB := v.load(v.data, row, count)
		if opens && row == first {
			copy(v.best, v.logsAtStart(tile))
			v.weigh(logB, 0)
			from = 1
		}
		own := pointers[(row-first)*v.width:][:count*v.width]
		if v.packed {
			v.advanceFew(v.delta, logB, own, from)
			continue
		}
		for s := from; s < count; s++ {
			v.choose(s, own[s*v.n:][:v.n])
			v.weigh(logB, s)
		}
	}
	return ctx.Err()
}

// choose finds the best way into each state at a loaded row: with the states along the lanes, or else arc by arc,
// where arcs are few or follow covariates.
func (v *viterbi) choose(col int, pointers []uint16) {
	best, delta := v.best, v.delta
	if v.moves == nil && 24*len(v.arcs) >= v.n*len(best) {
		kernel.MaxPlus(best, v.sources, v.logs, delta, 0)
		for j, source := range v.sources[:len(pointers)] {
			pointers[j] = uint16(source)
		}
		return
	}
	for j := range pointers {
		best[j], pointers[j] = math.Inf(-1), 0
	}
	logs := v.logsInto(col)
	for a, arc := range v.arcs {
		if through := delta[arc.from] + logs[a]; through > best[arc.to] {
			best[arc.to], pointers[arc.to] = through, uint16(arc.from)
		}
	}
}

func (v *viterbi) weigh(logB kernel.Matrix, col int) {
	delta := v.delta
	for j, best := range v.best[:len(delta)] {
		delta[j] = best + logB.Data[j*logB.Stride+col]
	}
}

// trace follows the pointers back from the best final state, and returns its δ.
func (v *viterbi) trace(path []int64, pointers []uint16) float64 {
	v.ruleOut(v.delta)
	logProbability := slices.Max(v.delta)
	state := max(0, slices.Index(v.delta, logProbability))
	for row := len(path) - 1; row >= 0; row-- {
		path[row] = int64(state)
		if v.packed {
			state = unpack(pointers[row], state)
		} else {
			state = int(pointers[row*v.n+state])
		}
	}
	for row := 0; v.pool.Of != nil && row < len(path); row++ {
		path[row] = int64(v.pool.Of[path[row]])
	}
	for row := 0; math.IsInf(logProbability, -1) && row < len(path); row++ {
		path[row] = data.Null
	}
	return logProbability
}
