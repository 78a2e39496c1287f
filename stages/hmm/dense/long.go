package dense

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"

	"github.com/baum-pipelines/baum/plugins/kernel"
	"github.com/baum-pipelines/baum/plugins/parallel"
)

const leastMargin = 31 * steps

// errRemembers says that a chain does not forget its start within a page's margin.
var errRemembers = errors.New("the pages' edges differ")

// runLong does a sequence that needs several pages. They run on all cores, each with margins from which it finds its
// edges. If neighbours disagree about those, the margins grow, and in the end the pages take turns. A lane is as long
// as a margin, which keeps a page in the cache.
func (t *trellis) runLong(ctx context.Context, line int) error {
	memory, err := t.measureMemory(ctx, line)
	if err != nil {
		return err
	}
	var pages []*page
	statistics, err := make([]float64, len(t.Statistics)), errRemembers
	for margin := max(leastMargin, 3*memory); errors.Is(err, errRemembers); margin *= 4 {
		length := min(margin, t.mostSteps())
		margins := (margin-1)/length + 1
		if margins > lanes/4 {
			break
		}
		clear(statistics)
		pages = t.paginate(line, length, margins)
		err = t.runTogether(ctx, pages, statistics)
	}
	if errors.Is(err, errRemembers) {
		clear(statistics)
		pages = t.paginate(line, t.mostSteps(), 0)
		err = t.runInTurn(ctx, pages, statistics)
	}
	if err != nil {
		return err
	}
	total := 0.0
	for _, p := range pages {
		for _, piece := range p.pieces {
			if piece.inexact {
				return t.runExact(ctx, line)
			}
			if !piece.margin {
				total += piece.logLikelihood
			}
		}
	}
	t.LogLikelihoods[line] = total
	for i, v := range statistics {
		t.Statistics[i] += v
	}
	return nil
}

// measureMemory finds about how many rows the chain takes to forget its start, from the head of a long sequence.
func (t *trellis) measureMemory(ctx context.Context, line int) (rows int, err error) {
	p, first := &page{steps: min(8*steps, t.mostSteps())}, t.Spans[line].First
	t.lay(p, line, first, first+lanes*p.steps)
	err = t.sweepForward(ctx, p)
	return p.corrected, err
}

// An edge is the messages at the last row before a page's own, or at the last of its own.
type edge struct{ alpha, beta kernel.Matrix }

// edgeAfter copies the messages at the end of a lane.
func (t *trellis) edgeAfter(lane int) *edge {
	return &edge{copyColumn(t.lastBlock().last, lane), copyColumn(t.exit, lane)}
}

func copyColumn(m kernel.Matrix, col int) kernel.Matrix {
	column := kernel.Dense(make([]float64, m.Rows), m.Rows, 1)
	column.CopyFrom(m.ColRange(col, 1))
	return column
}

func (t *trellis) runTogether(ctx context.Context, pages []*page, statistics []float64) error {
	found := make([][2]atomic.Pointer[edge], len(pages)) // after each page: as it has it, and as the next one does
	offer := func(place, side int, e *edge) error {
		found[place][side].Store(e)
		own, next := found[place][0].Load(), found[place][1].Load()
		if own == nil || next == nil {
			return nil
		}
		if t.alphasMeet(&own.alpha, &next.alpha) && (t.causal || betasMeet(&own.alpha, &own.beta, &next.beta)) {
			return nil
		}
		return errRemembers
	}
	return parallel.Sum(ctx, len(pages), statistics, func(i int, partial []float64) error {
		t, p := t.newTrellis(t.Pass), pages[i]
		defer t.release()
		first, end := p.ownLanes()
		err := t.runPage(ctx, p, partial)
		if err == nil && i > 0 {
			err = offer(i-1, 1, t.edgeAfter(first-1))
		}
		if err == nil && i+1 < len(pages) {
			err = offer(i, 0, t.edgeAfter(end-1))
		}
		return err
	})
}

// runInTurn carries α through the pages, and then does them from the last to the first.
func (t *trellis) runInTurn(ctx context.Context, pages []*page, statistics []float64) error {
	for i, p := range pages[:len(pages)-1] {
		if err := t.sweepForward(ctx, p); err != nil {
			return err
		}
		pages[i+1].before = t.edgeAfter(lanes - 1).alpha
	}
	for i, p := range slices.Backward(pages) {
		if err := t.runPage(ctx, p, statistics); err != nil {
			return err
		}
		if i > 0 {
			pages[i-1].after = copyColumn(t.front(), 0)
		}
	}
	return nil
}
