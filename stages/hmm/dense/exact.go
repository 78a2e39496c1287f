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
	e, most := w.exact, 2
	for j := range w.n {
		most = max(most, len(w.arcsInto(j)))
	}
	e.stretch = max(1, min(kernel.TileWidth/bits.Len(uint(most-1)), mostRatios/len(w.arcs)))
	if size := kernel.Padded(e.stretch * len(w.arcs)); len(e.ratios) < size {
		e.ratios = make([]float64, size)
	}
	e.moved = append(e.moved[:0], kernel.Zeros(len(w.arcs))...)
	return e
}

// runExact does the pass for one sequence. A filter finds α between stretches, and the way back finds the rest.
func (t *trellis) runExact(ctx context.Context, line int) error {
	if t.causal {
		return t.filterAlone(ctx, t.Pass, line)
	}
	e, span := t.exactPass(), t.Spans[line]
	stretches := (span.Len()-1)/e.stretch + 1
	// Row i holds log α at the end of stretch i, and then that stretch's log-likelihood. The last is not used.
	kept := kernel.Dense(memory.Allocate[float64](stretches*(t.n+1)), stretches, t.n+1)
	f := t.ownFilter()
	var before []float64
	total := 0.0
	for i := range stretches - 1 {
		if err := ctx.Err(); err != nil {
			return err
		}
		first, count := e.rowsOf(span, i)
		kept.Set(i, t.n, kernel.Sum(f.takeRows(t.Data, first, count, nil)))
		total += kept.At(i, t.n)
		if !f.inLogs {
			f.findLogs()
		}
		before = kept.Row(i)[:t.n]
		copy(before, f.logAlpha)
	}
	first, count := e.rowsOf(span, stretches-1)
	tile := e.fill(t.Data, first, count, before)
	total += e.leave(e.gamma, count)
	t.ruleOut(e.gamma)
	ending := normalize(e.gamma)
	t.LogLikelihoods[line] = total + ending
	if len(t.Statistics) == 0 && t.Posteriors == nil || !(total+ending > math.Inf(-1)) {
		return nil
	}
	for j, log := range e.gamma {
		e.gamma[j] = exp(log)
	}
	return e.goBack(ctx, t.Pass, line, tile, kept)
}

func (e *exact) rowsOf(span tiling.Span, stretch int) (first, count int) {
	first = span.First + stretch*e.stretch
	return first, min(e.stretch, span.End-first)
}

// fill loads a stretch and goes forward through it, from log α of the row before. That is nil at a sequence's start.
func (e *exact) fill(d *model.Data, first, count int, before []float64) *model.Tile {
	tile, logB := e.load(d, first, count)
	n, arcs, previous, opens := e.n, e.arcs, before, before == nil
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
		if distances[a] > best[arc.to] {
			best[arc.to] = distances[a]
		}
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
		if !(delta[j] <= peak) && !math.IsNaN(peak) {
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
