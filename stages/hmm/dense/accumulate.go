package dense

import (
	"math"

	"github.com/baum-pipelines/baum/plugins/kernel"
)

// weightOf is 0 for a piece that does not count here.
func (t *trellis) weightOf(p *piece) float64 {
	if p.margin || p.inexact {
		return 0
	}
	return t.weight(p.line)
}

// accumulate adds γ_t(j) = predicted_t(j) w_t(j) and ξ_t(i, j) = α_{t−1}(i) A_ij w_t(j), each times its sequence's
// weight. It overwrites predicted, w, and α before the page's last step.
func (t *trellis) accumulate(counts Counts) {
	lightest, plain := math.Inf(1), true
	for i := range t.page.pieces {
		weight := t.weightOf(&t.page.pieces[i])
		plain = plain && weight == 1
		if weight > 0 {
			lightest = min(lightest, weight)
		}
	}
	negligible := lightest * math.Exp(kernel.Negligible)
	clear(t.xi.Data)
	var weights [lanes]float64
	for i, k := range t.blocks {
		by := kernel.Ones
		if !plain {
			by = t.weighColumns(i, &weights)
		}
		gamma, before := k.predicted, k.alpha.Narrow(k.b.Cols)
		kernel.Weigh(gamma, gamma, k.w, by, negligible)
		t.addStarts(k, counts)
		if !plain {
			kernel.Multiply(before, before, kernel.Repeat(by, t.n))
		}
		if t.moves == nil {
			kernel.Gram(t.xi, t.fromBand, before, k.w)
		} else {
			t.addMoves(k, before, negligible, counts)
		}
		t.scorer.Accumulate(k.tile, gamma, counts.Emissions)
	}
	for _, arc := range t.arcs {
		at := t.place(arc)
		counts.Transitions.Data[at] += float64(t.xi.Data[at] * t.from.At(int(arc.from), int(arc.to)))
	}
}

// weighColumns gives the weight of each column in block i. It keeps each lane's present weight up to date.
func (t *trellis) weighColumns(i int, weights *[lanes]float64) []float64 {
	k, by := t.blocks[i], t.line.Row(0)
	for s := range k.steps {
		for _, p := range k.begin {
			if p.step == i*steps+s {
				weights[p.lane] = t.weightOf(p)
			}
		}
		copy(by[s*lanes:], weights[:])
	}
	return by
}

// addStarts adds γ of the rows that start a sequence, and clears their w, since no move leads there.
func (t *trellis) addStarts(k *block, counts Counts) {
	follows := t.starts != nil && len(k.begin) > 0
	if follows {
		t.starts.load(k.tile)
		t.starts.counts.Fill(0)
	}
	for _, p := range k.begin {
		col := column(p.step, p.lane)
		for j := 0; p.opens && j < t.n; j++ {
			counts.Initial[j] += k.predicted.At(j, col)
			k.w.Set(j, col, 0)
			if follows {
				t.starts.counts.Set(j, col, k.predicted.At(j, col))
			}
		}
	}
	if follows {
		t.starts.Accumulate(k.tile, t.starts.chances, t.starts.counts, counts.InitialOn)
	}
}

// addMoves adds ξ where each column has an A of its own.
func (t *trellis) addMoves(k *block, before kernel.Matrix, negligible float64, counts Counts) {
	xi := t.moves.counts.Narrow(k.b.Cols)
	for i := range t.n {
		kernel.Weigh(xi.RowRange(i*t.n, t.n), k.moves.RowRange(i*t.n, t.n), k.w, before.Row(i), negligible)
	}
	kernel.AddRowSums(counts.Transitions.Data, xi)
	t.moves.Accumulate(k.tile, k.moves, xi, counts.TransitionsOn)
}

// report hands out γ of block i, and overwrites predicted. It keeps each lane's present piece up to date.
func (t *trellis) report(i int, present *[lanes]*piece) {
	k := t.blocks[i]
	kernel.Weigh(k.predicted, k.predicted, k.w, kernel.Ones, 1e-150) // What rounding up alone put there is no probability.
	members := t.scorer.Fold(k.predicted)
	write := func(p *piece) {
		first, end := max(p.step, i*steps), min(p.step+p.length, (i+1)*steps)
		for member := 0; first < end && !p.margin && member < len(t.Posteriors); member++ {
			gamma := members.Data[member*members.Stride+column(first, p.lane):]
			out := t.Posteriors[member][p.first+first-p.step:][:end-first]
			for s := range out {
				out[s] = min(1, gamma[s*lanes])
			}
		}
	}
	for _, p := range present {
		if p != nil {
			write(p)
		}
	}
	for _, p := range k.begin {
		present[p.lane] = p
		write(p)
	}
}
