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

// Viterbi finds each sequence's likeliest path, by δ_t(j) = log b_j(t) + max_i (δ_{t−1}(i) + log A_ij). The states j
// lie along the vector lanes. A tie goes to the lower state.
func (g *Graph) Viterbi(ctx context.Context, chunk *model.Chunk, path []int64) (total float64, err error) {
	w := g.workers.Get()
	defer g.workers.Put(w)
	found, delta := kernel.NewMatrix(2, g.logs.Cols), make([]float64, g.n)
	best, sources := found.Row(0), found.Row(1)
	pointers := memory.Allocate[uint16](chunk.Spans[0].Len() * g.n) // The longest comes first.
	byArcs := w.moves != nil || g.n > few && 24*len(g.arcs) < g.n*g.logs.Cols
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
			own := pointers[first*g.n:][:count*g.n]
			switch {
			case byArcs:
				w.advanceByArcs(best, delta, logB, own, first == 0)
			case g.n <= few:
				g.advanceFew(best, sources, delta, logB, own)
			default:
				g.advanceMany(best, sources, delta, logB, own)
			}
		}
		g.ruleOut(delta)
		logProbability := slices.Max(delta)
		state := max(0, slices.Index(delta, logProbability))
		for row := span.Len() - 1; row >= 0; row-- {
			path[span.First+row], state = int64(g.pool.Member(state)), int(pointers[row*g.n+state])
			if math.IsInf(logProbability, -1) {
				path[span.First+row] = data.Null
			}
		}
		if weight := chunk.Weight(span.First); weight > 0 {
			total += weight * logProbability
		}
	}
	return total, nil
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

// advanceMany takes δ through a tile's rows. Between rows, best_j is max_i (δ_i + log A_ij), and sources says which i.
func (g *Graph) advanceMany(best, sources, delta []float64, logB kernel.Matrix, pointers []uint16) {
	for s := range len(pointers) / g.n {
		own := pointers[s*g.n:][:len(delta)]
		for j := range delta {
			delta[j], own[j] = best[j]+logB.Data[j*logB.Stride+s], uint16(sources[j])
		}
		kernel.MaxPlus(best, sources, g.logs, delta, 0)
	}
}

const few = 4 // states, which fit in registers and are not worth a kernel's call

func (g *Graph) advanceFew(best, sources, delta []float64, logB kernel.Matrix, pointers []uint16) {
	// It works with costs, since min takes fewer instructions than max. States that do not exist cost +∞.
	var into [few][few]float64
	var least, costs [few]float64
	var from [few]uint16
	for j := range few {
		for i := range few {
			into[j][i], costs[i] = math.Inf(1), math.Inf(1)
			if max(i, j) < g.n {
				into[j][i], least[j], from[j] = -g.logs.At(i, j), -best[j], uint16(sources[j])
			}
		}
	}
	for s := range len(pointers) / g.n {
		own := pointers[s*g.n:][:g.n]
		for j := range own {
			costs[j], own[j] = least[j]-logB.Data[j*logB.Stride+s], from[j]
		}
		for j := range own {
			a, b, c, d := costs[0]+into[j][0], costs[1]+into[j][1], costs[2]+into[j][2], costs[3]+into[j][3]
			low, high, first, second := min(a, b), min(c, d), below(b, a), below(d, c)
			least[j], from[j] = min(low, high), first+below(high, low)*(2+second-first)
		}
	}
	for j := range delta {
		best[j], sources[j], delta[j] = -least[j], float64(from[j]), -costs[j]
	}
}

// below compiles without a branch, which would be mispredicted half the time.
func below(a, b float64) uint16 {
	if a < b {
		return 1
	}
	return 0
}
