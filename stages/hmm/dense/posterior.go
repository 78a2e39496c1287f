package dense

import (
	"math"

	"github.com/baum-pipelines/baum/plugins/kernel"
)

// posteriors turns a block's β into γ, and its b into w, both times a weight for each column:
//
//	γ_t(j)    = α_t(j) β_t(j)
//	ξ_t(i, j) = α_{t−1}(i) A_ij w_t(j), where w_t(j) = b_j(t) β_t(j) / c_t
func (k *block) posteriors(by []float64, negligible float64) { k.Posteriors(by, least, negligible) }

// accumulate adds the page's γ and ξ, each times its sequence's weight.
func (t *trellis) accumulate(counts Counts) {
	var by [kernel.TileWidth]float64
	negligible := t.lightest() * math.Exp(kernel.Negligible)
	clear(t.xi.Data)
	for _, k := range t.blocks {
		for _, p := range k.begin {
			weight := t.weightOf(p)
			for s := range steps {
				by[s*lanes+p.lane] = weight
			}
		}
		k.posteriors(by[:], negligible)
		if len(k.opening) > 0 {
			t.addStarts(k, k.gamma, k.B, counts)
		}
		if t.moves == nil {
			kernel.Gram(t.xi, t.fromBand, k.earlier, k.B)
		} else {
			t.addMoves(k, k.B, negligible, counts)
		}
		t.scorer.Accumulate(k.tile, k.gamma, counts.Emissions)
	}
	for _, arc := range t.arcs {
		at := t.place(arc)
		counts.Transitions.Data[at] += float64(t.xi.Data[at] * t.from.At(int(arc.from), int(arc.to)))
	}
}

// weightOf is 0 for a piece that does not count here.
func (t *trellis) weightOf(p *piece) float64 {
	if p.margin || p.inexact {
		return 0
	}
	return t.weight(p.line)
}

// lightest is the least weight on the page that is not 0.
func (t *trellis) lightest() float64 {
	lightest := math.Inf(1)
	for i := range t.page.pieces {
		if weight := t.weightOf(&t.page.pieces[i]); weight > 0 && weight < lightest {
			lightest = weight
		}
	}
	return lightest
}

// addStarts adds γ of the rows that start a sequence, and clears their w, since no move leads there.
func (t *trellis) addStarts(k *block, gamma, w kernel.Matrix, counts Counts) {
	for j := range t.n {
		gammas, ws, sum := gamma.Row(j), w.Row(j), 0.0
		for _, lane := range k.opening {
			sum += gammas[lane]
			ws[lane] = 0
		}
		counts.Initial[j] += sum
	}
	if t.starts == nil {
		return
	}
	t.starts.load(k.tile)
	t.starts.counts.Fill(0)
	for _, lane := range k.opening {
		t.starts.counts.ColRange(lane, 1).CopyFrom(gamma.ColRange(lane, 1))
	}
	t.starts.Accumulate(k.tile, t.starts.chances, t.starts.counts, counts.InitialOn)
}

// addMoves adds ξ where each column has an A of its own.
func (t *trellis) addMoves(k *block, w kernel.Matrix, negligible float64, counts Counts) {
	xi := t.moves.counts.Narrow(w.Cols)
	for i := range t.n {
		kernel.Weigh(xi.RowRange(i*t.n, t.n), k.moves.RowRange(i*t.n, t.n), w, k.Alpha.Row(i), negligible)
	}
	kernel.AddRowSums(counts.Transitions.Data, xi)
	t.moves.Accumulate(k.tile, k.moves, xi, counts.TransitionsOn)
}
