package dense

import (
	"math"

	"github.com/baum-pipelines/baum/plugins/kernel"
)

// backward takes β through a block, from its last step to the step before it:
//
//	β_T(i)     = 1 if i is final, over the chance of ending so
//	β_{t−1}(i) = Σ_j A_ij b_j(t) β_t(j) / c_t
//
// so that Σ_i α_t(i) β_t(i) = 1. Past a sequence's end β is 0.
func (t *trellis) backward(k *block) {
	for _, p := range k.end {
		if p.closes && p.lastStep()%steps < k.steps-1 {
			step(k.beta, k.steps).ColRange(p.lane, 1).Fill(0)
		}
	}
	for end := k.steps; end > 0; {
		first := 0 // of the steps before end in which no sequence ends, but for the last
		for _, p := range k.end {
			if s := p.lastStep() % steps; p.closes && s == end-1 {
				t.finish(step(k.beta, end), p)
			} else if p.closes && s < end {
				first = max(first, s+1)
			}
		}
		t.stepBack(k, first, end)
		end = first
	}
}

// finish sets β at a sequence's last row.
func (t *trellis) finish(beta kernel.Matrix, p *piece) {
	scale := 1 / t.ending(p)
	for j, allowed := range t.final {
		beta.Set(j, p.lane, allowed*scale)
	}
}

func (t *trellis) stepBack(k *block, first, end int) {
	const slightest = 1e-200
	if t.moves == nil {
		b := k.b.ColRange(first*lanes, (end-first)*lanes)
		kernel.Backward(from(k.beta, first), b, t.from, t.fromBand, k.inverse[first*lanes:], slightest, t.scratch)
		return
	}
	for s := end - 1; s >= first; s-- {
		byRow := kernel.Matrix{Data: k.moves.Data[s*lanes:], Rows: t.n, Cols: lanes, Stride: t.n * k.moves.Stride}
		kernel.Weigh(t.scratch, step(k.b, s), step(k.beta, s+1), k.inverse[s*lanes:], slightest)
		kernel.Blend(step(k.beta, s), byRow, k.moves.Stride, t.scratch)
	}
}

// check marks the sequences whose two bounds disagree. Their ratio is Σ α·β at a piece's first row, over the states
// whose α was not rounded up there.
func (t *trellis) check() {
	for i := range t.page.pieces {
		p := &t.page.pieces[i]
		k, ratio := t.blocks[p.step/steps], 0.0
		for j := range t.n {
			if alpha := k.alpha.At(j, lanes+p.lane); alpha > least*k.inverse[p.lane] {
				ratio += float64(alpha * k.beta.At(j, lanes+p.lane))
			}
		}
		p.inexact = !p.margin && !(math.Abs(ratio-1) <= agreement)
	}
	t.page.spreadInexact()
}
