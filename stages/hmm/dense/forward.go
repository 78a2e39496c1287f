package dense

import (
	"context"
	"math"

	"github.com/baum-pipelines/baum/plugins/kernel"
)

// Scaled forward-backward can lose a path whose probability falls below what a float64 holds, and which later turns
// out to matter. So the forward pass rounds every small number up to least, and the backward pass rounds small
// numbers down to 0: one bounds the likelihood from above, and the other from below. Where the two agree both are
// exact. Where they do not, the sequence is done again by the exact pass.
//
// A lane that goes on from the one before starts from a guess. Then it takes that lane's last message and goes again,
// but only until it meets its former course. A chain soon forgets its start, so that is a few steps, once or twice.
const (
	least     = 1e-250
	logLeast  = -576
	agreement = 1e-9
	meeting   = 1e-12
)

// forward opens a page, and finds its α.
func (t *trellis) forward(ctx context.Context, p *page) error {
	t.open(p)
	t.entry().Fill(1 / float64(t.n))
	if p.before.Rows > 0 {
		t.entry().Narrow(1).CopyFrom(p.before)
	}
	var at cursors
	for lane := range at.lasts {
		at.offsets[lane], at.lasts[lane] = p.pieces[0].first, p.pieces[0].first
	}
	for i := range t.blocks {
		if err := ctx.Err(); err != nil {
			return err
		}
		t.emit(i, &at)
		t.advance(i)
	}
	t.settleForward()
	return nil
}

// entry is α of the row before each lane's first.
func (t *trellis) entry() kernel.Matrix { return step(t.blocks[0].alpha, 0) }

// lastAlpha is α of block i's last step.
func (t *trellis) lastAlpha(i int) kernel.Matrix { return step(t.blocks[i].alpha, t.blocks[i].steps) }

// advance sets α_t(j) = b_j(t) Σ_i α_{t−1}(i) A_ij / c_t through block i, with π_j for the sum at a sequence's start.
func (t *trellis) advance(i int) {
	k := t.blocks[i]
	if i > 0 {
		step(k.alpha, 0).CopyFrom(t.lastAlpha(i - 1))
	}
	if t.starts != nil && len(k.begin) > 0 {
		t.starts.load(k.tile)
	}
	for s := 0; s < k.steps; {
		count := k.stepsBeforeOpening(s)
		if count == 0 || t.moves != nil {
			t.advanceOnce(k, s)
			s++
			continue
		}
		col := s * lanes
		kernel.Forward(k.alpha.ColRange(col, (count+1)*lanes), k.predicted.ColRange(col, count*lanes), k.b.ColRange(col, count*lanes), t.into, t.intoBand, k.inverse[col:], least)
		s += count
	}
}

// advanceOnce takes a step at which sequences start, or whose A follows covariates.
func (t *trellis) advanceOnce(k *block, s int) {
	predicted := step(k.predicted, s)
	if t.moves == nil {
		kernel.Product(predicted, t.into, t.intoBand, step(k.alpha, s))
	} else {
		kernel.Blend(predicted, step(k.moves, s), t.n*k.moves.Stride, step(k.alpha, s))
	}
	for _, p := range k.begin {
		if p.opens && p.step%steps == s {
			t.start(k, column(p.step, p.lane))
		}
	}
	kernel.Advance(step(k.alpha, s+1), predicted, step(k.b, s), k.inverse[s*lanes:], least)
}

// stepsBeforeOpening counts the block's steps from s on until a sequence starts.
func (k *block) stepsBeforeOpening(s int) int {
	end := k.steps
	for _, p := range k.begin {
		if p.opens && p.step%steps >= s {
			end = min(end, p.step%steps)
		}
	}
	return end - s
}

// start predicts one column of a block by π.
func (t *trellis) start(k *block, col int) {
	for j, p := range t.initial {
		if t.starts != nil {
			p = t.starts.chances.At(j, col)
		}
		k.predicted.Set(j, col, p)
	}
}

// settleForward goes on until every lane starts from the α in which the one before it ends.
func (t *trellis) settleForward() {
	for t.page.cut && t.handForward() {
		for i := range t.blocks {
			t.former.CopyFrom(t.lastAlpha(i))
			t.advance(i)
			t.page.corrected += t.blocks[i].steps
			if alphasMeet(t.lastAlpha(i), t.former) {
				break
			}
		}
	}
}

// handForward passes α from each lane's end to the next lane, and reports whether that changed any.
func (t *trellis) handForward() (changed bool) {
	entry, last, wanted := t.entry(), t.lastAlpha(len(t.blocks)-1), t.former
	wanted.CopyFrom(entry)
	for j := range t.n {
		to, from := wanted.Row(j), last.Row(j)
		for _, lane := range t.continuing {
			to[lane] = from[lane-1]
		}
	}
	if alphasMeet(entry, wanted) {
		return false
	}
	entry.CopyFrom(wanted)
	return true
}

// alphasMeet compares even the least entries, since later rows may make them the largest.
func alphasMeet(a, b kernel.Matrix) bool {
	for j := range a.Rows {
		other := b.Row(j)
		for lane, v := range a.Row(j) {
			if math.Abs(v-other[lane]) > meeting*v {
				return false
			}
		}
	}
	return true
}

// logC gives each column's log c in block k, with the scale of b put back.
func (t *trellis) logC(k *block) []float64 {
	logs := t.line.Row(0)[:k.b.Cols]
	kernel.Log(logs, k.inverse)
	for col, scale := range k.logScales[:len(logs)] {
		logs[col] = scale - logs[col]
	}
	return logs
}

// ending is the chance that the last state of a piece is final.
func (t *trellis) ending(p *piece) float64 {
	if t.endsAnywhere {
		return 1
	}
	alpha, col := t.blocks[p.lastStep()/steps].alpha, lanes+column(p.lastStep(), p.lane)
	inside, all := 0.0, 0.0
	for j, allowed := range t.final {
		inside += float64(allowed * alpha.At(j, col))
		all += alpha.At(j, col)
	}
	return inside / all
}

// addLogs sets each piece's log-likelihood, which is Σ log c_t and the log of its ending.
func (t *trellis) addLogs() {
	var totals [lanes]float64
	for i, k := range t.blocks {
		logs := t.logC(k)
		for s := range k.steps {
			for _, p := range k.begin {
				if p.step == i*steps+s {
					totals[p.lane] = 0
				}
			}
			for lane, log := range (*[lanes]float64)(logs[s*lanes:]) {
				totals[lane] += log
			}
			for _, p := range k.end {
				if p.lastStep() == i*steps+s {
					p.logLikelihood = totals[p.lane]
				}
			}
		}
	}
	for i := range t.page.pieces {
		if p := &t.page.pieces[i]; p.closes && !t.endsAnywhere {
			p.logLikelihood += math.Log(t.ending(p))
		}
	}
}
