package dense

import (
	"context"
	"math"

	"github.com/baum-pipelines/baum/plugins/kernel"
	"github.com/baum-pipelines/baum/plugins/model"
)

// Filter gives each row's log p(row | earlier rows) by line, or p(state | the rows so far) by row. The score of a
// sequence's last row includes the chance that its state is final, so that the scores sum to the log-likelihood.
//
// The bits are a stream's. In a mixing chain the lanes do just the arithmetic of its filter, and two courses that
// have met to rounding soon meet to the bit. So there the lanes may take the rows in any layout.
func (g *Graph) Filter(ctx context.Context, chunk *model.Chunk, scores []float64, posteriors [][]float64) error {
	pass := &Pass{Chunk: chunk, LogLikelihoods: make([]float64, len(chunk.Spans)), Posteriors: posteriors, causal: true, scores: scores}
	rows := 0
	for _, span := range chunk.Spans {
		pass.shifts = append(pass.shifts, rows-span.First)
		rows += span.Len()
	}
	fillsLanes := len(chunk.Spans) >= lanes/2 || rows >= kernel.TileWidth*min(g.n, 64)
	if fillsLanes && g.mixing && g.pool.Of == nil && (g.endsAnywhere || scores == nil) {
		return g.run(ctx, pass)
	}
	w := g.workers.Get()
	defer g.workers.Put(w)
	for line := range chunk.Spans {
		if err := w.filterAlone(ctx, pass, line); err != nil {
			return err
		}
	}
	return nil
}

// filterAlone does one sequence, a row at a time.
func (w *worker) filterAlone(ctx context.Context, pass *Pass, line int) error {
	f, span, shift := w.ownFilter(), pass.Spans[line], pass.shifts[line]
	for first := span.First; first < span.End; first += kernel.TileWidth {
		if err := ctx.Err(); err != nil {
			return err
		}
		scores := f.takeRows(pass.Data, first, min(kernel.TileWidth, span.End-first), pass.Posteriors)
		if pass.scores != nil {
			copy(pass.scores[first+shift:], scores)
		}
	}
	if pass.scores != nil && !w.endsAnywhere {
		pass.scores[span.End-1+shift] += f.logEnding((span.Len() - 1) % kernel.TileWidth)
	}
	return nil
}

// reportCausal hands out a page's α or log c. It marks the page as inexact if a filter might have gone to logs.
func (t *trellis) reportCausal() {
	for _, k := range t.blocks {
		if !(kernel.Sum(k.Inverse[:k.B.Cols]) < 0.1/leastC) {
			for i := range t.page.pieces {
				t.page.pieces[i].inexact = true
			}
			return
		}
	}
	if t.Posteriors != nil {
		t.handOut(t.Posteriors, nil, 1, func(k *block) kernel.Matrix {
			return k.Alpha.ColRange(lanes, k.B.Cols)
		})
	}
	if t.scores != nil {
		t.handOut([][]float64{t.scores}, t.shifts, math.Inf(1), func(k *block) kernel.Matrix {
			return kernel.Repeat(rowScores(k.Inverse[:k.B.Cols], k.logScales), 1)
		})
	}
}

// rowScores turns 1/c into log c, with the scale of b put back. The first slice needs room for whole lanes.
func rowScores(inverses, logScales []float64) []float64 {
	kernel.Log(padded(inverses), padded(inverses))
	for i, log := range inverses {
		inverses[i] = logScales[i] - log
	}
	return inverses
}
