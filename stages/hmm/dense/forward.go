package dense

import (
	"math"
	"slices"

	"github.com/baum-pipelines/baum/plugins/kernel"
)

// Scaled forward-backward can lose a path whose probability falls below what a float64 holds, and which later turns
// out to matter. So the forward pass rounds every small number up to least, and the backward pass rounds small
// numbers down to 0: one bounds the likelihood from above, and the other from below. Where the two agree both are
// exact. Where they do not, the sequence is done again by the exact pass.
const (
	least     = 1e-250
	logLeast  = -576
	agreement = 1e-9
)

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

// ending is the chance that the last state of a piece is final.
func (t *trellis) ending(p *piece) float64 {
	if t.endsAnywhere {
		return 1
	}
	alpha := step(t.alphas, 1+p.lastStep())
	inside, all := 0.0, 0.0
	for j, allowed := range t.final {
		inside += float64(allowed * alpha.At(j, p.lane))
		all += alpha.At(j, p.lane)
	}
	return inside / all
}

// addLogs sets each piece's log-likelihood, which is Σ log c_t and the log of its ending.
func (t *trellis) addLogs() {
	var totals [lanes]float64
	for _, k := range t.blocks {
		for _, p := range k.begin {
			totals[p.lane] = 0
		}
		for lane, log := range t.sumLogs(k) {
			totals[lane] += log
		}
		for _, p := range k.end {
			p.logLikelihood = totals[p.lane]
			if p.closes && !t.endsAnywhere {
				p.logLikelihood += math.Log(t.ending(p))
			}
		}
	}
}

// sumLogs gives each lane's Σ log c over a block, with the scale of b put back.
func (t *trellis) sumLogs(k *block) []float64 {
	logs := t.terms.Data // those of 1/c by step, and then those of the scales
	if k.steps < steps {
		clear(logs)
	}
	kernel.Log(logs[:k.B.Cols], k.Inverse)
	copy(logs[kernel.TileWidth:], k.logScales)
	for _, p := range k.end {
		for col := (1+p.lastStep()%steps)*lanes + p.lane; col < k.B.Cols; col += lanes {
			logs[col], logs[kernel.TileWidth+col] = 0, 0
		}
	}
	kernel.Product(t.sums, signs, nil, t.terms)
	return t.sums.Data
}

var signs = kernel.Repeat(append(slices.Repeat([]float64{-1}, steps), kernel.Ones[:steps]...), 1)
