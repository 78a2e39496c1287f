package dense

import (
	"math"

	"github.com/baum-pipelines/baum/plugins/kernel"
)

// backward finds the page's w. Every β is scaled so that Σ α·β = 1, and is 0 past a lane's pieces.
func (t *trellis) backward() {
	t.exit.Fill(0)
	for _, p := range t.blocks[len(t.blocks)-1].end {
		if !p.closes {
			t.exit.ColRange(p.lane, 1).Fill(1)
		}
	}
	if t.page.after.Rows > 0 {
		t.exit.ColRange(lanes-1, 1).CopyFrom(t.page.after)
	}
	t.beta.CopyFrom(t.exit)
	for i := len(t.blocks) - 1; i >= 0; i-- {
		t.retreat(i)
	}
	for t.page.cut && t.handBackward() {
		t.beta.CopyFrom(t.exit)
		for i := len(t.blocks) - 1; i >= 0; i-- {
			k := t.blocks[i]
			t.former.CopyFrom(step(k.w, 0))
			t.retreat(i)
			if betasMeet(step(k.predicted, 0), step(k.w, 0), t.former) {
				break
			}
		}
	}
}

// retreat takes β back through block i, by β_{t−1}(i) = Σ_j A_ij w_t(j), with w_t(j) = b_j(t) β_t(j) / c_t.
func (t *trellis) retreat(i int) {
	k := t.blocks[i]
	for end := k.steps; end > 0; {
		first := 0 // of the steps before end in which no sequence ends, but for the last
		for _, p := range k.end {
			if s := p.lastStep() % steps; p.closes && s == end-1 {
				t.close(p)
			} else if p.closes && s < end {
				first = max(first, s+1)
			}
		}
		t.retreatThrough(k, first, end)
		end = first
	}
	if i == 0 {
		t.front.CopyFrom(t.beta)
	}
}

func (t *trellis) retreatThrough(k *block, first, end int) {
	const slightest = 1e-200
	if t.moves == nil {
		col, cols := first*lanes, (end-first)*lanes
		kernel.Backward(t.beta, k.w.ColRange(col, cols), k.b.ColRange(col, cols), t.from, t.fromBand, k.inverse[col:], slightest)
		return
	}
	for s := end - 1; s >= first; s-- {
		byRow := kernel.Matrix{Data: k.moves.Data[s*lanes:], Rows: t.n, Cols: lanes, Stride: t.n * k.moves.Stride}
		kernel.Weigh(step(k.w, s), step(k.b, s), t.beta, k.inverse[s*lanes:], slightest)
		kernel.Blend(t.beta, byRow, k.moves.Stride, step(k.w, s))
	}
}

// close sets β at a sequence's last row.
func (t *trellis) close(p *piece) {
	scale := 1 / t.ending(p)
	for j, allowed := range t.final {
		t.beta.Set(j, p.lane, allowed*scale)
	}
}

// handBackward passes β from each lane's start to the lane before, and reports whether that changed any.
func (t *trellis) handBackward() (changed bool) {
	last, wanted, scales := t.lastAlpha(len(t.blocks)-1), t.former, t.line.Row(0)[:lanes]
	wanted.CopyFrom(t.exit)
	for j := range t.n {
		to, from := wanted.Row(j), t.front.Row(j)
		for _, lane := range t.continuing {
			to[lane-1] = from[lane]
		}
	}
	kernel.Advance(t.beta, last, wanted, scales, least) // for 1 / Σ α·β
	kernel.Multiply(wanted, wanted, kernel.Repeat(scales, t.n))
	if betasMeet(last, t.exit, wanted) {
		return false
	}
	t.exit.CopyFrom(wanted)
	return true
}

// betasMeet compares the γ that two backward messages give. A difference in γ never grows towards the start.
func betasMeet(forward, a, b kernel.Matrix) bool {
	for j := range a.Rows {
		weights, other := forward.Row(j), b.Row(j)
		for lane, v := range a.Row(j) {
			if weights[lane]*math.Abs(v-other[lane]) > meeting {
				return false
			}
		}
	}
	return true
}

// check marks the sequences whose two bounds disagree. Σγ at a piece's first row is their ratio.
func (t *trellis) check() {
	for i := range t.page.pieces {
		p := &t.page.pieces[i]
		k, col, ratio := t.blocks[p.step/steps], column(p.step, p.lane), 0.0
		for j := range t.n {
			ratio += float64(k.predicted.At(j, col) * k.w.At(j, col))
		}
		p.inexact = !p.margin && !(math.Abs(ratio-1) <= agreement)
	}
	t.page.spreadInexact()
}

// spreadInexact marks all of a sequence's pieces if it finds one marked.
func (p *page) spreadInexact() {
	for _, piece := range p.pieces {
		for i := 0; piece.inexact && i < len(p.pieces); i++ {
			if p.pieces[i].line == piece.line {
				p.pieces[i].inexact = true
			}
		}
	}
}
