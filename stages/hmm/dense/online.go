package dense

import (
	"context"

	"github.com/baum-pipelines/baum/plugins/filtering"
	"github.com/baum-pipelines/baum/plugins/kernel"
	"github.com/baum-pipelines/baum/plugins/model"
)

// online is the forward pass, a row at a time. Each half of a step uses plain numbers if those lose nothing, and logs
// if they would. Its slices have room for whole lanes.
type online struct {
	*bench
	started            bool
	alpha, prior       []float64 // after and before the last row
	logAlpha, logPrior []float64
	// Whether the logs are the exact form. If not, they are stale.
	alphaInLogs, priorInLogs bool
	faithful                 bool      // Plain α is exact too: it has lost no state.
	predicted, posterior     []float64 // by member
}

// A bench holds a tile of rows, for the filters that share it.
type bench struct {
	*worker
	tile      *model.Tile
	b, logB   kernel.Matrix // Each has no columns until a step needs it.
	logScales []float64
	distances []float64 // by arc
	sums      []float64
}

// NewFilter returns a filter at a sequence's start.
func (g *Graph) NewFilter() filtering.Filter { return g.newWorker().newBench().newOnline() }

func (w *worker) newBench() *bench {
	return &bench{worker: w, b: kernel.NewTile(w.n), logB: kernel.NewTile(w.n), sums: make([]float64, kernel.Padded(w.n))}
}

func (b *bench) newOnline() *online {
	messages, members := kernel.NewMatrix(4, kernel.Padded(b.n)).Narrow(b.n), b.pool.Shape.Size
	return &online{
		bench: b, alpha: messages.Row(0), prior: messages.Row(1), logAlpha: messages.Row(2), logPrior: messages.Row(3),
		predicted: make([]float64, members), posterior: make([]float64, members),
	}
}

// Filter gives each row's log p(row | earlier rows) by line, or p(state | the rows so far) by row. The score of a
// sequence's last row includes the chance that its state is final, so that the scores sum to the log-likelihood.
func (g *Graph) Filter(ctx context.Context, chunk *model.Chunk, scores []float64, posteriors [][]float64) error {
	w := g.workers.Get()
	defer g.workers.Put(w)
	f, line := w.newBench().newOnline(), 0
	visit := func(row int, logC float64) {
		if scores != nil {
			scores[line] = logC
			line++
		}
		for member := range posteriors {
			posteriors[member][row] = f.posterior[member]
		}
	}
	for _, span := range chunk.Spans {
		f.Reset()
		for first := span.First; first < span.End; first += kernel.TileWidth {
			if err := ctx.Err(); err != nil {
				return err
			}
			f.Steps(chunk.Data, first, min(span.End, first+kernel.TileWidth), visit)
		}
		if scores != nil && !g.endsAnywhere {
			scores[line-1] += f.logEnding((span.Len() - 1) % kernel.TileWidth)
		}
	}
	return nil
}

func (f *online) Fork() filtering.Filter { return f.newOnline() }
func (f *online) Reset()                 { f.started = false }
func (f *online) Posterior() []float64   { return f.posterior }

func (f *online) Predicted() []float64 {
	if f.priorInLogs {
		kernel.Exp(padded(f.prior), padded(f.logPrior), logLeast)
	}
	f.fold(f.predicted, f.prior)
	return f.predicted
}

func (f *online) Step(d *model.Data, row int) float64 {
	f.open(d, row, 1)
	return f.take(0)
}

func (f *online) Steps(d *model.Data, first, end int, visit func(row int, logC float64)) {
	for ; first < end; first += kernel.TileWidth {
		count := min(kernel.TileWidth, end-first)
		f.open(d, first, count)
		for col := range count {
			visit(first+col, f.take(col))
		}
	}
}

func (b *bench) open(d *model.Data, first, count int) {
	b.tile = b.scorer.Load(d, first, count)
	b.b.Cols, b.logB.Cols = 0, 0
	b.loadMoves(b.tile)
}

func padded(values []float64) []float64 { return values[:kernel.Padded(len(values))] }

func (g *Graph) fold(members, states []float64) {
	clear(members)
	for j, p := range states {
		members[g.pool.Member(j)] += p
	}
}
