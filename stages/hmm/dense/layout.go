package dense

import "context"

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
