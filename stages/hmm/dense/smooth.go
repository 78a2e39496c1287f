package dense

import (
	"context"
	"math"

	"github.com/baum-pipelines/baum/plugins/kernel"
	"github.com/baum-pipelines/baum/plugins/model"
)

// A Pass is forward-backward over a chunk, with what it is to find: statistics or posteriors, but not both.
type Pass struct {
	*model.Chunk
	Weights        []float64   // of each sequence; nil for 1
	LogLikelihoods []float64   // of each sequence
	Statistics     []float64   // to add to, unless nil
	Posteriors     [][]float64 // by member and row, unless nil

	causal bool      // It only goes forward, for [Graph.Filter].
	scores []float64 // of each row, unless nil
	shifts []int     // of each sequence, from its rows to its scores
}

// keepsApart reports whether a sequence's layout must ignore its neighbours, lest they change its bits.
func (pass *Pass) keepsApart() bool { return len(pass.Statistics) == 0 && !pass.causal }

// floor is what the forward pass rounds small numbers up to.
func (pass *Pass) floor() float64 {
	if pass.causal {
		return 0
	}
	return least
}

// tolerance is how near two courses of α must come.
func (pass *Pass) tolerance() float64 {
	if pass.causal {
		return 0
	}
	return meeting
}

func (pass *Pass) weight(line int) float64 {
	if pass.Weights == nil {
		return 1
	}
	return pass.Weights[line]
}

// Smooth runs forward-backward.
func (g *Graph) Smooth(ctx context.Context, p Pass) error {
	if err := g.run(ctx, &p); err != nil {
		return err
	}
	for line, span := range p.Spans {
		for member := 0; math.IsInf(p.LogLikelihoods[line], -1) && member < len(p.Posteriors); member++ {
			kernel.Dense(p.Posteriors[member][span.First:], 1, span.Len()).Fill(math.NaN())
		}
	}
	return nil
}

// run hands each sequence to the layout that suits it. The choice rests on nothing but the chunk and the graph.
func (g *Graph) run(ctx context.Context, pass *Pass) error {
	t := g.newTrellis(pass)
	defer t.release()
	lines := make([]int, 0, len(pass.Spans))
	for line := range pass.Spans {
		if pass.weight(line) != 0 {
			lines = append(lines, line)
		}
	}
	for len(lines) > 0 {
		count, err := t.runSome(ctx, lines)
		if err != nil {
			return err
		}
		lines = lines[count:]
	}
	return nil
}

// runSome does one or more sequences from the head of a list, and says how many.
func (t *trellis) runSome(ctx context.Context, lines []int) (int, error) {
	mayCut := !t.onward && t.lanesPay(lanes, 1)
	if count := t.countWhole(lines, mayCut); count > 0 {
		return count, t.runWhole(ctx, t.sideBySide(lines[:count]))
	}
	if !mayCut {
		return 1, t.runExact(ctx, lines[0])
	}
	if t.keepsApart() {
		lines = lines[:1]
	}
	const usualSteps = 640
	count, rows, capacity := 0, 0, lanes*min(usualSteps, t.mostSteps())
	for ; count < len(lines) && rows+t.Spans[lines[count]].Len() <= capacity; count++ {
		rows += wholeBlocks(t.Spans[lines[count]].Len())
	}
	if count == 0 {
		return 1, t.runLong(ctx, lines[0])
	}
	return count, t.runWhole(ctx, t.endToEnd(lines[:count], rows))
}

// countWhole says how many sequences from the head of a list should have a lane each. The longest come first, so the
// lanes of all a data set's pages stand idle for at most as many steps as one page has.
func (t *trellis) countWhole(lines []int, mayCut bool) int {
	const longestWhole = 2048
	lines = lines[:min(lanes, len(lines))]
	if t.keepsApart() {
		most, count := min(longestWhole, t.mostSteps()), 0
		for count < len(lines) && t.Spans[lines[count]].Len() <= most && t.lanesPay(lanes, 1) {
			count++
		}
		return count
	}
	rows, longest := 0, 0
	for _, line := range lines {
		rows += t.Spans[line].Len()
		longest = max(longest, t.Spans[line].Len())
	}
	wellFilled := 4*rows >= 3*lanes*longest
	if longest <= t.mostSteps() && t.lanesPay(rows, longest) && (wellFilled || !mayCut) {
		return len(lines)
	}
	return 0
}

// lanesPay reports whether some rows take less time in some steps of the lanes than one at a time. The costs are
// rough counts of a processor's cycles.
func (g *Graph) lanesPay(rows, steps int) bool {
	exactRow := 16*len(g.arcs) + 16*g.n
	step := lanes*(10+6*g.n) + 6*g.fromBand.Area(g.n, g.n)
	return rows*exactRow >= steps*step
}

// runWhole does a page that holds whole sequences, and does again those for which the lanes were not exact.
func (t *trellis) runWhole(ctx context.Context, p *page) error {
	if err := t.runPage(ctx, p, t.Statistics); err != nil {
		return err
	}
	for _, piece := range p.pieces {
		if piece.opens {
			t.LogLikelihoods[piece.line] = 0
		}
		t.LogLikelihoods[piece.line] += piece.logLikelihood
		if piece.closes && piece.inexact {
			if err := t.runExact(ctx, piece.line); err != nil {
				return err
			}
		}
	}
	return nil
}

// runPage does the pass for a page's pieces, except those that it marks as inexact.
func (t *trellis) runPage(ctx context.Context, p *page, statistics []float64) error {
	if err := t.sweepForward(ctx, p); err != nil {
		return err
	}
	if t.causal {
		t.reportCausal()
		return nil
	}
	t.addLogs()
	t.sweepBackward()
	t.check()
	if len(statistics) > 0 {
		t.accumulate(t.Counts(statistics))
	}
	if t.Posteriors != nil {
		t.report()
	}
	return ctx.Err()
}
