package dense

import "github.com/baum-pipelines/baum/plugins/kernel"

// backward takes β through some steps of a block, from the last to the one before the first:
//
//	β_{t−1}(i) = Σ_j A_ij b_j(t) β_t(j) / c_t
//
// With the c_t of the forward pass, Σ_i α_t(i) β_t(i) = 1.
func (t *trellis) backward(k *block, first, end int) {
	if t.moves == nil { // One call does all the steps.
		k.Backward(&t.from, t.fromBand, first, end, slightest, &t.scratch)
		return
	}
	for s := end - 1; s >= first; s-- {
		byRow := kernel.Matrix{Data: k.moves.Data[s*lanes:], Rows: t.n, Cols: lanes, Stride: t.n * k.moves.Stride}
		kernel.Weigh(t.scratch, step(k.B, s), step(k.Beta, s+1), k.Inverse[s*lanes:], slightest)
		kernel.Blend(step(k.Beta, s), byRow, k.moves.Stride, t.scratch)
	}
}

// finish sets β of the step before end, in the lanes whose sequence has ended by then:
//
//	β_T(i) = 1 if i is final and 0 if not, over the chance of ending in a final state
//	β_t(i) = 0 past T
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
