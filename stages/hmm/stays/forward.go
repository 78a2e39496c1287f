package stays

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/baum-pipelines/baum/plugins/filtering"
	"github.com/baum-pipelines/baum/plugins/kernel"
	"github.com/baum-pipelines/baum/plugins/model"
	"github.com/baum-pipelines/baum/plugins/tiling"
	"github.com/baum-pipelines/baum/stages/hmm/emission"
)

// forward is the forward pass, a row at a time. Its messages are logs, less the sum of each row's scale.
type forward struct {
	*Graph
	table   *table
	row     int
	windows []window
	earlier terms // the ends at the row before

	starts, ends []float64
	lasting      []float64 // like ends, for a stay that may go on
	expected     []float64 // lasting, before the row was seen
	considered   []int32   // the longest stay that ends holds
}

func (g *Graph) newForward() *forward {
	logs := kernel.NewMatrix(4, g.n)
	return &forward{
		Graph: g, table: g.table(), windows: make([]window, g.n), considered: make([]int32, g.n),
		starts: logs.Row(0), ends: logs.Row(1), lasting: logs.Row(2), expected: logs.Row(3),
	}
}

func (f *forward) reset() {
	f.table = f.Graph.table()
	f.row = 0
	for j := range f.windows {
		f.windows[j].keep(0)
	}
}

func (f *forward) clone() *forward {
	c := f.newForward()
	c.table, c.row = f.table, f.row
	copy(c.ends, f.ends)
	for j, w := range f.windows {
		c.windows[j].load(w.chances)
		c.windows[j].offset = w.offset
	}
	return c
}

// open starts a stay in a state, and sees that the table reaches well past the longest.
func (f *forward) open(state int, start float64) *window {
	w := &f.windows[state]
	w.push(start)
	if 2*w.len() > f.table.size && f.table.larger != nil {
		f.table = f.table.larger()
	}
	return w
}

// step takes a row's log b, and returns its scale. It finds lasting only if asked.
func (f *forward) step(logB []float64, lasting bool) float64 {
	f.earlier.set(f.ends)
	for j := range f.windows {
		f.starts[j] = f.logInitial[j]
		if f.row > 0 {
			f.starts[j] = f.earlier.sum(f.into[j])
		}
		w := f.open(j, f.starts[j])
		end := w.sum(f.table.ending[j])
		if lasting {
			f.expected[j] = w.sum(f.table.survival[j])
		}
		f.considered[j] = int32(w.len())
		w.trim(f.table.ending[j], f.table.survival[j], end, f.margin)
		f.ends[j] = end + logB[j]
	}
	scale := largest(f.ends)
	for j := range f.windows {
		f.windows[j].scale(logB[j] - scale)
		f.ends[j] -= scale
		f.lasting[j] = f.expected[j] + logB[j] - scale
	}
	f.row++
	return scale
}

// finish is the log of the sum of lasting over the final states.
func (f *forward) finish() float64 {
	total := never
	for j, log := range f.lasting {
		total = logAdd(total, log+f.logFinal[j])
	}
	return total
}

// eachRow visits the rows from first to end in order, with their log b.
func (g *Graph) eachRow(ctx context.Context, d *model.Data, first, end int, visit func(row int, logB []float64)) error {
	scorer, logB := g.scorers.Get(), make([]float64, g.n)
	defer g.scorers.Put(scorer)
	for ; first < end && ctx.Err() == nil; first += kernel.TileWidth {
		count := min(kernel.TileWidth, end-first)
		_, scores := scorer.Rows(d, first, count)
		for t := range count {
			visit(first+t, column(logB, scores, t))
		}
	}
	return ctx.Err()
}

func column(dst []float64, m kernel.Matrix, t int) []float64 {
	for j := range dst {
		dst[j] = m.At(j, t)
	}
	return dst
}

// A filter follows a sequence as its rows arrive.
type filter struct {
	*forward
	scorer               *emission.Scorer
	logB                 []float64
	total                float64 // the log of the sum of lasting
	predicted, posterior []float64
}

func (g *Graph) newFilter() *filter {
	return &filter{forward: g.newForward(), predicted: make([]float64, g.n), posterior: make([]float64, g.n)}
}

// NewFilter gives a filter of one row at a time.
func (g *Graph) NewFilter() filtering.Filter {
	f := g.newFilter()
	f.scorer, f.logB = g.scorers.Get(), make([]float64, g.n)
	return f
}

func (f *filter) Predicted() []float64 { return f.predicted }
func (f *filter) Posterior() []float64 { return f.posterior }

func (f *filter) Reset() {
	f.reset()
	f.total = 0
}

func (f *filter) Step(d *model.Data, row int) float64 {
	_, scores := f.scorer.Rows(d, row, 1)
	return f.take(column(f.logB, scores, 0))
}

func (f *filter) take(logB []float64) float64 {
	before, scale := f.total, f.step(logB, true)
	normalize(f.predicted, f.expected)
	f.total = normalize(f.posterior, f.lasting)
	return scale + f.total - finiteOrZero(before)
}

// normalize turns logs into shares, and returns the log of their sum.
func normalize(shares, logs []float64) float64 {
	total := floats.LogSumExp(logs)
	for j, log := range logs {
		shares[j] = math.Exp(log - total)
	}
	return total
}

// Filter gives log p(row | earlier rows) by line, or p(state | the rows so far) by row. A sequence's last score also
// holds the chance that it ends in a final state.
func (g *Graph) Filter(ctx context.Context, chunk *model.Chunk, scores []float64, posteriors [][]float64) error {
	f := g.newFilter()
	for _, span := range chunk.Spans {
		f.Reset()
		if err := f.follow(ctx, chunk.Data, span, scores, posteriors); err != nil {
			return err
		}
		scores = scores[min(len(scores), span.Len()):]
	}
	return nil
}

func (f *filter) follow(ctx context.Context, d *model.Data, span tiling.Span, scores []float64, posteriors [][]float64) error {
	return f.eachRow(ctx, d, span.First, span.End, func(row int, logB []float64) {
		score := f.take(logB)
		if row == span.End-1 {
			score += f.finish() - finiteOrZero(f.total)
		}
		if scores != nil {
			scores[row-span.First] = score
		}
		for j := range posteriors {
			posteriors[j][row] = f.posterior[j]
		}
	})
}
