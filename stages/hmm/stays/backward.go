package stays

import (
	"math"

	"github.com/baum-pipelines/baum/plugins/kernel"
	"github.com/baum-pipelines/baum/plugins/tiling"
)

// backward is the backward pass, a row at a time. It finds the chances of the rows from t on, given a stay that starts
// at t, and of those after t, given one that ends there. It takes just the stays that the forward pass considered.
type backward struct {
	*Graph
	table, largest *table
	span           tiling.Span
	weight         float64

	states []past
	starts []float64
	later  terms // the starts at the row after
	gamma  []float64
}

// past is one state's part of the backward pass.
type past struct {
	window
	earliest []int   // the first row at which each stay of the window may start, for the longest first
	last     float64 // the term of the sequence's last stay
	longest  int     // the most rows that this stay may have
	going    float64 // the posterior of being in a stay that takes in both this row and the next

	first, stayed  float64 // Σγ over first rows; the steps within stays
	moves, lengths tally
	cut            []float64 // the last stays, by the rows seen
}

func (g *Graph) newBackward() *backward {
	return &backward{Graph: g, largest: g.table(), states: make([]past, g.n), starts: make([]float64, g.n), gamma: make([]float64, g.n)}
}

// reset starts from a forward pass that has reached a sequence's end. Messages are divided by the likelihood.
func (b *backward) reset(f *forward, span tiling.Span, weight float64) {
	b.table, b.span, b.weight = f.table, span, weight
	if f.table.size > b.largest.size {
		b.largest = f.table
	}
	for j := range b.states {
		s := &b.states[j]
		s.keep(0)
		s.last = b.logFinal[j] - f.finish()
		s.longest = int(f.considered[j])
		s.going = math.Exp(f.lasting[j] + s.last)
		b.starts[j] = never
	}
}

// step returns γ at a row: γ_j(t) = γ_j(t+1) − P(a stay starts at t+1) + P(one ends at t).
func (b *backward) step(t *trellis, row int, logB []float64) []float64 {
	at, total := (row-t.first)*b.n, 0.0
	b.later.set(b.starts)
	for j := range b.states {
		s := &b.states[j]
		end := b.later.sum(b.from[j])
		ended := posterior(t.ends[at+j] + end)
		if ended > 0 && b.weight > 0 {
			s.moves.share(b.weight*ended, &b.later, b.from[j], end)
		}
		b.gamma[j] = s.going + ended
		if logB[j] == never {
			b.gamma[j] = 0
		}
		total += b.gamma[j]
		s.extend(end, logB[j]-t.scales[row-t.first], row, row-int(t.considered[at+j])+1)
	}
	for j := range b.states {
		b.gamma[j] /= total
		b.begin(j, row, t.starts[at+j])
	}
	return b.gamma
}

// posterior leaves out what adds nothing to a count.
func posterior(log float64) float64 {
	if log < -2*negligible {
		return 0
	}
	return expOrZero(log)
}

// extend takes a row into the stays. The one that ends at that row may start no earlier than another.
func (s *past) extend(end, logB float64, row, earliest int) {
	s.push(end)
	s.scale(logB)
	s.last += logB
	s.earliest = append(s.earliest, earliest)
	s.earliest = s.earliest[len(s.earliest)-s.len():]
	for len(s.earliest) > 0 && s.earliest[0] > row {
		s.earliest = s.earliest[1:]
	}
	s.keep(len(s.earliest))
}

// begin finds and counts the stays that start at a row.
func (b *backward) begin(j, row int, forward float64) {
	const rounding = 1e-11
	s, seen, cut := &b.states[j], b.span.End-row, never
	if seen <= s.longest {
		cut = s.last + b.table.survival[j].logs[seen-1]
	}
	b.starts[j] = logAdd(s.sum(b.table.ending[j]), cut)
	started := posterior(forward + b.starts[j])
	s.going = b.gamma[j] - started
	if s.going < rounding*b.gamma[j] {
		s.going = 0
	}
	s.stayed += float64(b.weight * s.going)
	if started == 0 || b.weight == 0 {
		return
	}
	s.lengths.share(b.weight*started, &s.terms, b.table.ending[j], b.starts[j])
	if cut > never {
		s.cut = append(s.cut, make([]float64, max(0, seen-len(s.cut)))...)
		s.cut[seen-1] += float64(b.weight * posterior(forward+cut))
	}
	if row == b.span.First {
		s.first += float64(b.weight * started)
	}
}

// flush adds what the pass has counted to the statistics.
func (b *backward) flush(statistics []float64) {
	moves, lengths := kernel.Dense(statistics[b.n:], b.n, b.n), kernel.NewMatrix(b.n, b.largest.size)
	for j, s := range b.states {
		statistics[j] += s.first
		moves.Row(j)[j] += s.stayed
		s.moves.addTo(moves.Row(j), b.from[j])
		s.lengths.addTo(lengths.Row(j), b.largest.ending[j])
		b.largest.complete(j, lengths.Row(j), s.cut)
	}
	b.lengths.accumulate(lengths, statistics[b.LengthsAt():b.StatisticsSize()])
}
