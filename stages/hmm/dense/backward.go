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
	for end := k.steps; end > 0; {
		t.finish(k, end)
		first := 0 // of the steps before end in which no sequence ends, but for the last
		for _, p := range k.end {
			if s := p.lastStep() % steps; p.closes && s+1 < end {
				first = max(first, s+1)
			}
		}
		t.stepBack(k, first, end)
		end = first
	}
}

// finish sets β of the step before end, in the lanes whose sequence has ended by then.
func (t *trellis) finish(k *block, end int) {
	for _, p := range k.end {
		past := end - 1 - p.lastStep()%steps
		if !p.closes || past < 0 || past > 0 && end < k.steps {
			continue
		}
		scale, beta := 0.0, k.Beta.Data[end*lanes+p.lane:]
		if past == 0 {
			scale = 1 / t.ending(p)
		}
		for j, allowed := range t.final {
			beta[j*k.Beta.Stride] = allowed * scale
		}
	}
}

func (t *trellis) stepBack(k *block, first, end int) {
	const slightest = 1e-200
	if t.moves == nil {
		k.Backward(&t.from, t.fromBand, first, end, slightest, &t.scratch)
		return
	}
	for s := end - 1; s >= first; s-- {
		byRow := kernel.Matrix{Data: k.moves.Data[s*lanes:], Rows: t.n, Cols: lanes, Stride: t.n * k.moves.Stride}
		kernel.Weigh(t.scratch, step(k.B, s), step(k.Beta, s+1), k.Inverse[s*lanes:], slightest)
		kernel.Blend(step(k.Beta, s), byRow, k.moves.Stride, t.scratch)
	}
}

// check marks the sequences whose two bounds disagree. Their ratio is Σ α·β at a piece's first row, over the states
// whose α was not rounded up there.
func (t *trellis) check() {
	for i := range t.page.pieces {
		p := &t.page.pieces[i]
		floor, ratio := least*t.blocks[p.step/steps].Inverse[p.lane], 0.0
		for at := (1+p.step)*lanes + p.lane; at < len(t.alphas.Data); at += t.alphas.Stride {
			if alpha := t.alphas.Data[at]; alpha > floor {
				ratio += float64(alpha * t.betas.Data[at])
			}
		}
		p.inexact = !p.margin && !(math.Abs(ratio-1) <= agreement)
	}
	t.page.spreadInexact()
}
