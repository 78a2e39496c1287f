package dense

import (
	"context"
	"math"
	"math/bits"

	"github.com/baum-pipelines/baum/plugins/kernel"
	"github.com/baum-pipelines/baum/plugins/memory"
	"github.com/baum-pipelines/baum/plugins/model"
	"github.com/baum-pipelines/baum/plugins/tiling"
)

// exact is forward-backward over one sequence, arc by arc. It is slower than the lanes, and loses nothing.
//
// It holds α_t(j) as exp δ_t(j) times S_t(j), where δ is Viterbi's, so every state has a scale of its own. An arc's
// ratio r_t(i, j) = exp(δ_{t−1}(i) + log A_ij − the most of those over i) is at most 1, and
// S_t(j) = Σ_i S_{t−1}(i) r_t(i, j). The exponentials so wait for no sum, and a stretch of rows takes them all at once.
// Going back needs only shares: ξ_t(i, j) = γ_t(j) S_{t−1}(i) r_t(i, j) / S_t(j), and γ_{t−1}(i) = Σ_j ξ_t(i, j).
type exact struct {
	*worker
	stretch int // rows, few enough that S stays under 2²⁵⁶

	// For each row of a stretch.
	ratios       []float64 // by arc; in the end times S_{t−1}
	deltas, sums []float64 // by state
	peaks        []float64 // what was taken out of δ

	gammas kernel.Matrix // by state and row

	gamma, shares, moved []float64
}

func (w *worker) exactPass() *exact {
	if w.exact == nil {
		w.exact = &exact{worker: w, gamma: make([]float64, w.n), shares: make([]float64, w.n), peaks: make([]float64, kernel.TileWidth)}
		w.exact.gammas = kernel.NewTile(w.n)
		w.exact.deltas, w.exact.sums = make([]float64, kernel.TileWidth*w.n), make([]float64, kernel.TileWidth*w.n)
	}
	const mostRatios = 1 << 22
	e, arcsInto, most := w.exact, make([]int, w.n), 2
	for _, arc := range w.arcs {
		arcsInto[arc.to]++
		most = max(most, arcsInto[arc.to])
	}
	e.stretch = max(1, min(kernel.TileWidth/bits.Len(uint(most-1)), mostRatios/len(w.arcs)))
	if size := kernel.Padded(e.stretch * len(w.arcs)); len(e.ratios) < size {
		e.ratios = make([]float64, size)
	}
	e.moved = append(e.moved[:0], kernel.Zeros(len(w.arcs))...)
	return e
}

// runExact does the job for one sequence. It keeps α between stretches, and finds the rest again on the way back.
func (t *trellis) runExact(ctx context.Context, line int) error {
	e, span := t.exactPass(), t.Spans[line]
	stretches := (span.Len()-1)/e.stretch + 1
	back := !t.filtering && (len(t.Statistics) > 0 || t.Posteriors != nil)
	message, total := make([]float64, t.n), 0.0
	var kept kernel.Matrix
	if back {
		kept = kernel.Dense(memory.Allocate[float64](stretches*t.n), stretches, t.n)
	}
	var tile *model.Tile
	for i := range stretches {
		if err := ctx.Err(); err != nil {
			return err
		}
		if back {
			copy(kept.Row(i), message)
		}
		first, count := e.rowsOf(span, i)
		tile = e.forward(t.Data, first, count, i == 0, message)
		total += e.leave(message, count)
		if t.filtering {
			e.reportFiltered(t.job, line, first, count)
		}
	}
	t.ruleOut(message)
	ending := normalize(message)
	t.LogLikelihoods[line] = total + ending
	if t.scores != nil {
		t.scores[line][span.Len()-1] += ending
	}
	if !back || !(t.LogLikelihoods[line] > math.Inf(-1)) {
		return nil
	}
	for j, log := range message {
		e.gamma[j] = exp(log)
	}
	for i := stretches - 1; i >= 0 && ctx.Err() == nil; i-- {
		first, count := e.rowsOf(span, i)
		if i < stretches-1 {
			tile = e.forward(t.Data, first, count, i == 0, kept.Row(i))
		}
		e.backward(t.job, line, tile, first, count)
	}
	return ctx.Err()
}

func (e *exact) rowsOf(span tiling.Span, stretch int) (first, count int) {
	first = span.First + stretch*e.stretch
	return first, min(e.stretch, span.End-first)
}

// forward fills a stretch, from log α of the row before it.
func (e *exact) forward(d *model.Data, first, count int, opens bool, message []float64) *model.Tile {
	tile, logB := e.load(d, first, count)
	n, arcs, previous := e.n, e.arcs, message
	for s := range count {
		delta, ratios := e.deltas[s*n:][:n], e.ratios[s*len(arcs):][:len(arcs)]
		if s == 0 && opens {
			copy(delta, e.logsAtStart(tile))
			clear(ratios)
		} else {
			bestArcs(delta, ratios, previous, arcs, e.logsInto(s))
		}
		e.peaks[s] = weighRow(delta, logB.Data[s:], logB.Stride)
		previous = delta
	}
	all := e.ratios[:kernel.Padded(count*len(arcs))]
	clear(all[count*len(arcs):])
	kernel.Exp(all, all, -300)
	clear(e.sums[:count*n])
	previous = e.shares
	kernel.Dense(previous, 1, n).Fill(1)
	for s := range count {
		sums, ratios := e.sums[s*n:][:n], e.ratios[s*len(arcs):][:len(arcs)]
		if s == 0 && opens {
			copy(sums, previous)
			clear(ratios)
		}
		for a, arc := range arcs {
			ratios[a] *= previous[arc.from]
			sums[arc.to] += ratios[a]
		}
		previous = sums
	}
	return tile
}

// bestArcs sets best_j = max_i (previous_i + log A_ij), and each arc's distance below that.
func bestArcs(best, distances, previous []float64, arcs []arc, logs []float64) {
	for j := range best {
		best[j] = -math.MaxFloat64 // No distance from it is NaN.
	}
	logs, distances = logs[:len(arcs)], distances[:len(arcs)]
	for a, arc := range arcs {
		distances[a] = previous[arc.from] + logs[a]
		best[arc.to] = max(best[arc.to], distances[a])
	}
	for a, arc := range arcs {
		distances[a] -= best[arc.to]
	}
}

// weighRow adds a column of log b to δ, and takes the largest out.
func weighRow(delta, logB []float64, stride int) (peak float64) {
	peak = -math.MaxFloat64
	for j := range delta {
		delta[j] += logB[j*stride]
		if delta[j] > peak {
			peak = delta[j]
		}
	}
	for j := range delta {
		delta[j] -= peak
	}
	return peak
}

// leave sets log α of a stretch's last row, and returns the stretch's log-likelihood.
func (e *exact) leave(message []float64, count int) float64 {
	last := (count - 1) * e.n
	for j := range message {
		message[j] = e.deltas[last+j] + math.Log(e.sums[last+j])
	}
	return kernel.Sum(e.peaks[:count]) + normalize(message)
}

// reportFiltered hands out a stretch's log c and α.
func (e *exact) reportFiltered(j *job, line, first, count int) {
	alphas := e.deltas[:kernel.Padded(count*e.n)]
	clear(alphas[count*e.n:])
	kernel.Exp(alphas, alphas, logLeast)
	before := 1.0
	for s := range count {
		alpha, total := alphas[s*e.n:][:e.n], 0.0
		for state, sum := range e.sums[s*e.n:][:e.n] {
			alpha[state] *= sum
			total += alpha[state]
		}
		if j.scores != nil {
			j.scores[line][first+s-j.Spans[line].First] = e.peaks[s] + math.Log(total/max(before, 1))
		}
		for _, out := range j.Posteriors {
			out[first+s] = 0
		}
		for state := 0; j.Posteriors != nil && state < e.n; state++ {
			j.Posteriors[e.pool.Member(state)][first+s] += alpha[state] / total
		}
		before = total
	}
}

// backward takes γ from a stretch's last row to the row before it, and hands out what the job asks for.
func (e *exact) backward(j *job, line int, tile *model.Tile, first, count int) {
	const slightest = 1e-90
	weight, arcs := j.weight(line), e.arcs
	gammas := e.gammas.Narrow(tile.X.Cols)
	gammas.Fill(0)
	for s := count - 1; s >= 0; s-- {
		for state, gamma := range e.gamma {
			e.shares[state], e.gamma[state] = 0, 0
			if gamma > slightest {
				gammas.Set(state, s, gamma)
				e.shares[state] = gamma / e.sums[s*e.n+state]
			}
		}
		xi := e.ratios[s*len(arcs):][:len(arcs)]
		for a, arc := range arcs {
			xi[a] *= e.shares[arc.to]
			e.gamma[arc.from] += xi[a]
			e.moved[a] += xi[a]
		}
	}
	if j.Posteriors != nil {
		members := e.scorer.Fold(gammas)
		for member, out := range j.Posteriors {
			for s, gamma := range members.Row(member)[:count] {
				out[first+s] = min(1, gamma)
			}
		}
	}
	if len(j.Statistics) > 0 {
		kernel.Affine(gammas, gammas, weight, kernel.Zeros(e.n))
		e.accumulate(e.Counts(j.Statistics), tile, gammas, count, first == j.Spans[line].First, weight)
	}
}

// accumulate adds a stretch's weighted γ, and the ξ that backward left among the ratios.
func (e *exact) accumulate(counts Counts, tile *model.Tile, gammas kernel.Matrix, count int, opens bool, weight float64) {
	for a, arc := range e.arcs {
		counts.Transitions.Data[e.place(arc)] += float64(weight * e.moved[a])
	}
	clear(e.moved)
	if e.moves != nil {
		e.moves.counts.Fill(0)
		for at, xi := range e.ratios[:count*len(e.arcs)] {
			e.moves.counts.Set(e.place(e.arcs[at%len(e.arcs)]), at/len(e.arcs), weight*xi)
		}
		e.moves.Accumulate(tile, e.moves.chances, e.moves.counts, counts.TransitionsOn)
	}
	for state := 0; opens && state < e.n; state++ {
		counts.Initial[state] += gammas.At(state, 0)
	}
	if opens && e.starts != nil {
		e.starts.counts.Fill(0)
		e.starts.counts.Narrow(1).CopyFrom(gammas)
		e.starts.Accumulate(tile, e.starts.chances, e.starts.counts, counts.InitialOn)
	}
	e.scorer.Accumulate(tile, gammas, counts.Emissions)
}
