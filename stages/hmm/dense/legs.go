package dense

import (
	"context"
	"math"
	"slices"

	"github.com/baum-pipelines/baum/plugins/kernel"
	"github.com/baum-pipelines/baum/plugins/parallel"
	"github.com/baum-pipelines/baum/plugins/tiling"
)

// This file lays Viterbi's recursion out over lanes and cores.

const (
	runUpRows   = 4 * kernel.TileWidth
	shortestLeg = 2 * runUpRows
	longestLeg  = 16 * runUpRows
	// A run-up's δ starts far from 0, so that sums are rounded to one grid and paths of the same steps tie exactly.
	legOrigin = -1.25 * (1 << 20)
)

// A leg is a sequence, or some rows of a long one. The best paths into all states soon share their past, so a leg that
// does not open its sequence finds its δ, up to one constant, from a run-up.
type leg struct {
	first, own, end int       // The run-up is the rows from first to own.
	before, after   []float64 // δ at the ends of its own rows
}

func (g *Graph) newLeg(first, own, end int) leg {
	both := slices.Repeat([]float64{legOrigin}, 2*g.n)
	return leg{first, own, end, both[:g.n], both[g.n:]}
}

func (l *leg) opens() bool { return l.first == l.own }

// runSome finds ψ for one or more sequences from the head of a list, and returns a leg for each.
func (d *decoder) runSome(ctx context.Context, spans []tiling.Span) ([]leg, error) {
	if spans[0].Len() >= lanes/2*shortestLeg && !d.onward {
		return d.runInLegs(ctx, spans[0])
	}
	count := d.countAbreast(len(spans), func(i int) int { return spans[i].Len() })
	legs := make([]leg, count)
	for i, span := range spans[:count] {
		legs[i] = d.newLeg(span.First, span.First, span.End)
	}
	return legs, d.run(ctx, legs)
}

// countAbreast says how many legs from the head of a list, which has the longest first, should run at once.
func (d *decoder) countAbreast(legs int, length func(i int) int) int {
	if !d.psi.packed() || d.starts != nil || d.moves != nil {
		return 1
	}
	count, rows := min(lanes, legs), 0
	for i := range count {
		rows += length(i)
	}
	if 3*rows < lanes*length(0) {
		return 1
	}
	return count
}

// runInLegs does a long sequence on all cores. A leg whose run-up fails is run again, from where the one before ends.
func (d *decoder) runInLegs(ctx context.Context, span tiling.Span) ([]leg, error) {
	// An odd count of blocks keeps the lanes' rows out of one set of the cache.
	length := (min(max(span.Len()/lanes, shortestLeg), longestLeg)/steps | 1) * steps
	legs := []leg{d.newLeg(span.First, span.First, span.First+runUpRows+length)}
	for own := legs[0].end; own < span.End; own += length {
		legs = append(legs, d.newLeg(own-runUpRows, own, min(span.End, own+length)))
	}
	var groups [][]leg
	for rest := legs; len(rest) > 0; {
		count := d.countAbreast(len(rest), func(i int) int { return rest[i].end - rest[i].first })
		groups = append(groups, rest[:count])
		rest = rest[count:]
	}
	err := parallel.Each(ctx, len(groups), func(i int) error {
		own := d.newDecoder(d.data, d.psi)
		defer d.workers.Put(own.worker)
		return own.run(ctx, groups[i])
	})
	delta := legs[0].after
	for i := 1; i < len(legs) && err == nil; i++ {
		offset, meets := offsetBetween(delta, legs[i].before)
		if !meets {
			err = d.viterbi(ctx, delta, legs[i].own, legs[i].end, false, true)
			continue
		}
		for j, after := range legs[i].after {
			delta[j] = after + offset
		}
	}
	return legs[:1], err
}

// offsetBetween returns a − b, and whether that is one finite number but for rounding.
func offsetBetween(a, b []float64) (offset float64, constant bool) {
	offset = slices.Max(a) - slices.Max(b)
	if math.IsInf(offset, 0) {
		return 0, false
	}
	tolerance := 1e-6 + 1e-15*math.Abs(offset)
	for j := range a {
		if a[j] != b[j]+offset && !(math.Abs(a[j]-b[j]-offset) <= tolerance) {
			return 0, false
		}
	}
	return offset, true
}

// run finds δ and ψ of one leg a row at a time, or of several in lanes. Both ways give the same bits.
func (d *decoder) run(ctx context.Context, legs []leg) error {
	if len(legs) > 1 {
		return d.runAbreast(ctx, legs)
	}
	l := &legs[0]
	if err := d.viterbi(ctx, l.before, l.first, l.own, false, false); err != nil {
		return err
	}
	copy(l.after, l.before)
	return d.viterbi(ctx, l.after, l.own, l.end, l.opens(), true)
}

func (d *decoder) runAbreast(ctx context.Context, legs []leg) error {
	delta, psi := kernel.NewMatrix(d.n, kernel.TileWidth+lanes), kernel.NewTile(1).Data
	logsInto := make([]float64, d.n*d.n)
	for at := range logsInto {
		logsInto[at] = d.logs.At(at%d.n, at/d.n)
	}
	runs := tiling.NewRuns(legs[0].first)
	for lane, l := range legs {
		runs.Start(lane, l.first, l.end-l.first)
	}
	entry, last := step(delta, 0), step(delta, steps)
	entry.Fill(legOrigin)
	for done := 0; done < legs[0].end-legs[0].first && ctx.Err() == nil; done += steps {
		logB := d.scorer.Steps(d.data, &runs, steps)
		kernel.Viterbi(delta, logB, logsInto, psi)
		if done == 0 {
			d.startAbreast(legs, delta, logB)
			kernel.Viterbi(delta.ColRange(lanes, logB.Cols), logB.ColRange(lanes, logB.Cols-lanes), logsInto, psi[lanes:])
		}
		for lane := range legs {
			d.collect(&legs[lane], legs[lane].first+done, delta.Data[lane:], delta.Stride, psi[lane:])
		}
		entry.CopyFrom(last)
	}
	return ctx.Err()
}

// startAbreast sets δ of the first step from π, in the lanes that open a sequence.
func (d *decoder) startAbreast(legs []leg, delta, logB kernel.Matrix) {
	for lane := range legs {
		for j := 0; legs[lane].opens() && j < d.n; j++ {
			delta.Set(j, lanes+lane, d.logInitial[j]+logB.At(j, lane))
		}
	}
}

// collect takes what a leg needs from its lane of a block, which starts at a row.
func (d *decoder) collect(l *leg, row int, delta []float64, stride int, psi []float64) {
	if row < l.own || row >= l.end {
		return
	}
	path := d.psi.path[row:min(row+steps, l.end)]
	for s := range path {
		path[s] = int64(psi[s*lanes])
	}
	for j := 0; row == l.own && j < d.n; j++ {
		l.before[j] = delta[j*stride]
	}
	for j := 0; row+steps >= l.end && j < d.n; j++ {
		l.after[j] = delta[j*stride+len(path)*lanes]
	}
}
