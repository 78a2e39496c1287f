package dense

import "github.com/baum-pipelines/baum/plugins/kernel"

// forward takes α through a block, from the step before it:
//
//	α_1(j) = π_j b_j(1) / c_1
//	α_t(j) = [Σ_i α_{t−1}(i) A_ij] b_j(t) / c_t
//
// where c_t makes α_t sum to 1.
func (t *trellis) forward(k *block) {
	for s := range k.steps {
		opening := s == 0 && len(k.opening) > 0
		if !opening && t.moves == nil { // One call does all the plain steps.
			k.Forward(&t.into, t.intoBand, s, t.floor())
			return
		}
		alpha := step(k.Alpha, s+1)
		if t.moves == nil {
			kernel.Product(alpha, t.into, t.intoBand, step(k.Alpha, s))
		} else {
			kernel.Blend(alpha, step(k.moves, s), t.n*k.moves.Stride, step(k.Alpha, s))
		}
		if opening {
			t.start(alpha, k)
		}
		kernel.Advance(alpha, alpha, step(k.B, s), k.Inverse[s*lanes:], t.floor())
	}
}

// start puts π in the lanes where a sequence starts.
func (t *trellis) start(alpha kernel.Matrix, k *block) {
	if t.starts != nil {
		t.starts.load(k.tile)
	}
	for j, initial := range t.initial {
		row := alpha.Row(j)
		for _, lane := range k.opening {
			if t.starts != nil {
				initial = t.starts.chances.At(j, lane)
			}
			row[lane] = initial
		}
	}
}
