package dense

import (
	"context"
	"math"

	"github.com/baum-pipelines/baum/plugins/kernel"
	"github.com/baum-pipelines/baum/plugins/tiling"
)

// A lane that goes on from the one before starts from a guess. Then it takes that lane's last message and goes again,
// but only until it meets its former course. A chain soon forgets its start, so that is a few steps, once or twice.
const meeting = 1e-12

// sweepForward opens a page, and finds its α.
func (t *trellis) sweepForward(ctx context.Context, p *page) error {
	t.open(p)
	t.entry().Fill(1 / float64(t.n))
	if p.before.Rows > 0 {
		t.entry().Narrow(1).CopyFrom(p.before)
	}
	runs := tiling.NewRuns(p.pieces[0].first)
	for i, k := range t.blocks {
		if err := ctx.Err(); err != nil {
			return err
		}
		t.emit(k, &runs)
		t.forwardThrough(i)
	}
	for p.cut && t.handForward() {
		for i, k := range t.blocks {
			t.former.CopyFrom(k.lastAlpha())
			t.forwardThrough(i)
			p.corrected += k.steps
			if alphasMeet(k.lastAlpha(), t.former) {
				break
			}
		}
	}
	return nil
}

// sweepBackward finds the page's β.
func (t *trellis) sweepBackward() {
	t.exit.Fill(0)
	for _, p := range t.lastBlock().end {
		if !p.closes {
			t.exit.ColRange(p.lane, 1).Fill(1)
		}
	}
	if t.page.after.Rows > 0 {
		t.exit.ColRange(lanes-1, 1).CopyFrom(t.page.after)
	}
	for i := len(t.blocks) - 1; i >= 0; i-- {
		t.backwardThrough(i)
	}
	for t.page.cut && t.handBackward() {
		for i := len(t.blocks) - 1; i >= 0; i-- {
			k := t.blocks[i]
			t.former.CopyFrom(step(k.beta, 0))
			t.backwardThrough(i)
			if betasMeet(step(k.alpha, 0), step(k.beta, 0), t.former) {
				break
			}
		}
	}
}

func (t *trellis) forwardThrough(i int) {
	if i > 0 {
		step(t.blocks[i].alpha, 0).CopyFrom(t.blocks[i-1].lastAlpha())
	}
	t.forward(t.blocks[i])
}

func (t *trellis) backwardThrough(i int) {
	k, later := t.blocks[i], t.exit
	if i+1 < len(t.blocks) {
		later = step(t.blocks[i+1].beta, 0)
	}
	step(k.beta, k.steps).CopyFrom(later)
	t.backward(k)
}

// handForward passes α from each lane's end to the next lane, and reports whether that changed any.
func (t *trellis) handForward() (changed bool) {
	entry, last, wanted := t.entry(), t.lastBlock().lastAlpha(), t.former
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

// handBackward passes β from each lane's start to the lane before, and reports whether that changed any.
func (t *trellis) handBackward() (changed bool) {
	last, wanted, scales := t.lastBlock().lastAlpha(), t.former, t.sums[:]
	wanted.CopyFrom(t.exit)
	for j := range t.n {
		to, from := wanted.Row(j), t.front().Row(j)
		for _, lane := range t.continuing {
			to[lane-1] = from[lane]
		}
	}
	kernel.Advance(t.scratch, last, wanted, scales, least) // for 1 / Σ α·β
	kernel.Multiply(wanted, wanted, kernel.Repeat(scales, t.n))
	if betasMeet(last, t.exit, wanted) {
		return false
	}
	t.exit.CopyFrom(wanted)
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

// betasMeet compares the γ that two backward messages give. A difference in γ never grows towards the start.
func betasMeet(alpha, a, b kernel.Matrix) bool {
	for j := range a.Rows {
		weights, other := alpha.Row(j), b.Row(j)
		for lane, v := range a.Row(j) {
			if weights[lane]*math.Abs(v-other[lane]) > meeting {
				return false
			}
		}
	}
	return true
}
