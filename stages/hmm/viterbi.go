package hmm

import (
	"context"
	"math"
	"slices"

	"github.com/baum-pipelines/baum/plugins/data"
	"github.com/baum-pipelines/baum/plugins/kernel"
	"github.com/baum-pipelines/baum/plugins/model"
)

// viterbi finds each sequence's likeliest path, by δ_t(j) = log b_j(t) + max_i (δ_{t−1}(i) + log A_ij). The states j
// lie along the vector lanes. A tie goes to the lower state.
func (c *chain) viterbi(ctx context.Context, chunk *model.Chunk, path []int64) (total float64, err error) {
	t := c.trellises.Get()
	defer c.trellises.Put(t)
	found, delta := kernel.NewMatrix(2, c.from.logs.Cols), make([]float64, c.n)
	best, sources := found.Row(0), found.Row(1)
	pointers := data.Allocate[uint16](chunk.Spans[0].Len() * c.n) // The longest comes first.
	for _, span := range chunk.Spans {
		copy(best, c.logInitial)
		for first := 0; first < span.Len(); first += kernel.TileWidth {
			if err := ctx.Err(); err != nil {
				return 0, err
			}
			count := min(kernel.TileWidth, span.Len()-first)
			_, logB := t.scoreRows(chunk.Data, span.First+first, count)
			for s := range count {
				own := pointers[(first+s)*c.n:][:len(delta)]
				for j := range delta {
					delta[j], own[j] = best[j]+logB.Data[j*logB.Stride+s], uint16(sources[j])
				}
				c.bestSources(best, sources, delta)
			}
		}
		logProbability := slices.Max(delta)
		state := max(0, slices.Index(delta, logProbability))
		for row := span.Len() - 1; row >= 0; row-- {
			if path[span.First+row], state = int64(state), int(pointers[row*c.n+state]); math.IsInf(logProbability, -1) {
				path[span.First+row] = data.Null
			}
		}
		if weight := chunk.Weight(span.First); weight > 0 {
			total += weight * logProbability
		}
	}
	return total, nil
}

// bestSources sets best_j = max_i (δ_i + log A_ij), and which i that is. A few states are not worth a kernel's call.
func (c *chain) bestSources(best, sources, delta []float64) {
	const few = 5
	if len(delta) > few {
		kernel.MaxPlus(best, sources, c.from.logs, delta, 0)
		return
	}
	for j := range delta {
		most, source := math.Inf(-1), 0
		for i, log := range c.into.logs.Data[j*c.into.logs.Stride:][:len(delta)] {
			if delta[i]+log > most {
				most, source = delta[i]+log, i
			}
		}
		best[j], sources[j] = most, float64(source)
	}
}
