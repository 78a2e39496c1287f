package stays

import (
	"context"
	"slices"

	"github.com/baum-pipelines/baum/plugins/data"
	"github.com/baum-pipelines/baum/plugins/model"
	"github.com/baum-pipelines/baum/plugins/tiling"
)

// A choice is, for a row and a state, the length of the best stay that ends there, and the best state before one that
// starts there.
type choice struct{ length, before int32 }

// Viterbi gives the best paths by row, and their weighted log-probability.
func (g *Graph) Viterbi(ctx context.Context, chunk *model.Chunk, path []int64) (float64, error) {
	f, total := g.newForward(), 0.0
	var choices []choice
	for _, span := range chunk.Spans {
		f.reset()
		choices = slices.Grow(choices[:0], span.Len()*g.n)
		err := g.eachRow(ctx, chunk.Data, span.First, span.End, func(row int, logB []float64) {
			choices = f.choose(choices, logB, row == span.End-1)
		})
		if err != nil {
			return 0, err
		}
		if best, weight := f.trace(choices, span, path), chunk.Weight(span.First); weight > 0 {
			total += float64(weight * best)
		}
	}
	return total, nil
}

// choose is step with the largest term for each sum. It appends the row's choices.
func (f *forward) choose(choices []choice, logB []float64, last bool) []choice {
	f.earlier.set(f.ends)
	for j := range f.windows {
		start, before := f.earlier.best(f.into[j])
		if f.row == 0 {
			start = f.logInitial[j]
		}
		w := f.open(j, start)
		end, longer := w.best(f.table.ending[j])
		if last {
			end, longer = w.best(f.table.survival[j])
			end += f.logFinal[j]
		}
		w.trim(f.table.ending[j], f.table.survival[j], end, f.margin)
		w.scale(logB[j])
		f.ends[j] = end + logB[j]
		choices = append(choices, choice{int32(longer + 1), int32(before)})
	}
	f.row++
	return choices
}

// trace follows the choices back from the best end, and returns the log-probability of that path.
func (f *forward) trace(choices []choice, span tiling.Span, path []int64) float64 {
	best := slices.Max(f.ends)
	state, path := slices.Index(f.ends, best), path[span.First:span.End]
	for row := 0; best == never && row < len(path); row++ {
		path[row] = data.Null
	}
	for end := len(path); best > never && end > 0; {
		first := end - int(choices[(end-1)*f.n+state].length)
		for row := first; row < end; row++ {
			path[row] = int64(state)
		}
		end, state = first, int(choices[first*f.n+state].before)
	}
	return best
}
