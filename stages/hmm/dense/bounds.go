package dense

import "math"

// Scaled forward-backward can lose a path whose probability falls below what a float64 holds, and which later turns
// out to matter. So the forward pass rounds every small number up to least, and the backward pass rounds those under
// slightest down to 0: one bounds the likelihood from above, and the other from below. Where the two agree both are
// exact. Where they do not, the sequence is done again by the exact pass.
const (
	least     = 1e-250
	logLeast  = -576
	slightest = 1e-200
	agreement = 1e-9
)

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
