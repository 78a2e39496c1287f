package dense

import (
	"context"
	"math"
	"slices"

	"github.com/baum-pipelines/baum/plugins/kernel"
	"github.com/baum-pipelines/baum/plugins/model"
)

// goBack takes γ from a sequence's last row to its first, and hands out what the pass asks for. The last stretch is
// still filled, from the tile.
func (e *exact) goBack(ctx context.Context, pass *Pass, line int, tile *model.Tile, kept kernel.Matrix) error {
	for i := kept.Rows - 1; i >= 0 && ctx.Err() == nil; i-- {
		first, count := e.rowsOf(pass.Spans[line], i)
		if i < kept.Rows-1 {
			var before []float64
			if i > 0 {
				before = kept.Row(i - 1)[:e.n]
			}
			if i > 0 && e.stay(pass, line, first, count, before, kept.Row(i)) {
				continue
			}
			tile = e.fill(pass.Data, first, count, before)
		}
		gammas := e.gammas.Narrow(tile.X.Cols)
		gammas.Fill(0)
		e.backward(gammas, count)
		if pass.Posteriors != nil {
			members := e.scorer.Fold(gammas)
			for member, out := range pass.Posteriors {
				copy(out[first:][:count], members.Row(member))
			}
		}
		if len(pass.Statistics) > 0 {
			kernel.Affine(gammas, gammas, pass.weight(line), kernel.Zeros(e.n))
			e.accumulate(e.Counts(pass.Statistics), tile, gammas, count, i == 0, pass.weight(line))
		}
	}
	return ctx.Err()
}

// backward takes γ from a filled stretch's last row to the row before it. It leaves ξ among the ratios.
func (e *exact) backward(gammas kernel.Matrix, count int) {
	const leastShare = 1e-90
	arcs := e.arcs
	for s := count - 1; s >= 0; s-- {
		for state, gamma := range e.gamma {
			e.shares[state], e.gamma[state] = 0, 0
			if gamma > leastShare {
				gammas.Set(state, s, min(1, gamma))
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
}

// stay does a stretch at once if it lies within one stay, as most of a long left-to-right sequence does. That is so
// when one state has all of γ, and staying there accounts for all of its α.
func (e *exact) stay(pass *Pass, line, first, count int, before, after []float64) bool {
	state := slices.IndexFunc(e.gamma, func(gamma float64) bool { return gamma > 1-meeting })
	loop := slices.Index(e.arcs, arc{int32(state), int32(state)})
	if loop < 0 || e.moves != nil {
		return false
	}
	tile := e.scorer.Load(pass.Data, first, count)
	staying := before[state] + float64(float64(count)*e.logArcs[loop]) + kernel.Sum(e.scorer.LogsOf(tile, state)[:count])
	if !(math.Abs(after[state]+after[e.n]-staying) <= agreement) {
		return false
	}
	clear(e.gamma)
	e.gamma[state] = 1
	for member, out := range pass.Posteriors {
		clear(out[first:][:count])
		if member == e.pool.Member(state) {
			copy(out[first:][:count], kernel.Ones)
		}
	}
	if len(pass.Statistics) > 0 {
		counts, weight := e.Counts(pass.Statistics), pass.weight(line)
		counts.Transitions.Data[e.place(e.arcs[loop])] += float64(weight * float64(count))
		e.scorer.AccumulateTo(tile, state, count, weight, counts.Emissions)
	}
	return true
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
