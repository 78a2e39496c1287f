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
	w := g.workers.Get()
	defer g.workers.Put(w)
	found, delta := kernel.NewMatrix(2, g.logs.Cols), make([]float64, g.n)
	best, sources := found.Row(0), found.Row(1)
	packed := g.n <= few && w.moves == nil
	byArcs := w.moves != nil || 24*len(g.arcs) < g.n*g.logs.Cols
	width := g.n // of a row's pointers, each to the best state of the row before
	if packed {
		width = 1
	}
	pointers := memory.Allocate[uint16](chunk.Spans[0].Len() * width) // The longest comes first.
	for _, span := range chunk.Spans {
		for first := 0; first < span.Len(); first += kernel.TileWidth {
			if err := ctx.Err(); err != nil {
				return 0, err
			}
			count := min(kernel.TileWidth, span.Len()-first)
			tile, logB := w.load(chunk.Data, span.First+first, count)
			if first == 0 {
				copy(best, w.logsAtStart(tile))
			}
			own := pointers[first*width:][:count*width]
			switch {
			case packed:
				g.advanceFew(best, delta, logB, own, first == 0)
			case byArcs:
				w.advanceByArcs(best, delta, logB, own, first == 0)
			default:
				g.advanceMany(best, sources, delta, logB, own)
			}
		}
		g.ruleOut(delta)
		logProbability := g.trace(path[span.First:span.End], delta, pointers, packed)
		if weight := chunk.Weight(span.First); weight > 0 {
			total += weight * logProbability
		}
	}
	return total, nil
}

// trace follows the pointers back from the best of the last row's δ, which it returns.
func (g *Graph) trace(path []int64, delta []float64, pointers []uint16, packed bool) float64 {
	logProbability := slices.Max(delta)
	state := max(0, slices.Index(delta, logProbability))
	for row := len(path) - 1; row >= 0; row-- {
		path[row] = int64(g.pool.Member(state))
		if packed {
			state = unpack(pointers[row], state)
		} else {
			state = int(pointers[row*g.n+state])
		}
	}
	for row := 0; math.IsInf(logProbability, -1) && row < len(path); row++ {
		path[row] = data.Null
	}
	return logProbability
}

// advanceByArcs takes δ through a tile's rows, where arcs are few or follow covariates. A sequence opens with best.
func (w *worker) advanceByArcs(best, delta []float64, logB kernel.Matrix, pointers []uint16, opens bool) {
	for s := range len(pointers) / w.n {
		if s > 0 || !opens {
			own, logs := pointers[s*w.n:][:w.n], w.logsInto(s)
			for j := range own {
				best[j], own[j] = math.Inf(-1), 0
			}
			for a, arc := range w.arcs {
				if through := delta[arc.from] + logs[a]; through > best[arc.to] {
					best[arc.to], own[arc.to] = through, uint16(arc.from)
				}
			}
		}
		for j := range delta {
			delta[j] = best[j] + logB.At(j, s)
		}
	}
}

// advanceMany takes δ through a tile's rows, with the states j along the lanes. Between rows, best_j is
// max_i (δ_i + log A_ij), and sources says which i.
func (g *Graph) advanceMany(best, sources, delta []float64, logB kernel.Matrix, pointers []uint16) {
	for s := range len(pointers) / g.n {
		own := pointers[s*g.n:][:len(delta)]
		for j := range delta {
			delta[j], own[j] = best[j]+logB.Data[j*logB.Stride+s], uint16(sources[j])
		}
		kernel.MaxPlus(best, sources, g.logs, delta, 0)
	}
}
