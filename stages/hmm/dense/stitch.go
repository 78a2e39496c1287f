package dense

import (
	"context"
	"math"
	"slices"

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
	for _, k := range t.blocks {
		if err := ctx.Err(); err != nil {
			return err
		}
		t.emit(k, &runs)
		t.forward(k)
		k.tile.PrefetchMore()
	}
	for p.cut && t.handForward() {
		for _, k := range t.blocks {
			t.former.CopyFrom(k.last)
			t.forward(k)
			p.corrected += k.steps
			if t.alphasMeet(&k.last, &t.former) {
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
	t.lastBeta().CopyFrom(t.exit)
	for _, k := range slices.Backward(t.blocks) {
		t.backwardThrough(k)
	}
	for t.page.cut && t.handBackward() {
		t.lastBeta().CopyFrom(t.exit)
		for i, k := range slices.Backward(t.blocks) {
			t.former.CopyFrom(k.Beta)
			t.backwardThrough(k)
			if i > 0 && betasMeet(&k.Alpha, &k.Beta, &t.former) {
				t.finish(t.blocks[i-1], steps) // The two blocks share that step.
				break
			}
		}
	}
}

// backwardThrough does a block, in runs of steps within which no sequence ends.
func (t *trellis) backwardThrough(k *block) {
	for end := k.steps; end > 0; {
		first := 0
		for _, p := range k.end {
			if after := 1 + p.lastStep()%steps; p.closes && after < end {
				first = max(first, after)
			}
		}
		t.finish(k, end)
		t.backward(k, first, end)
		end = first
	}
}

// handForward passes α from each lane's end to the next lane, and reports whether that changed any.
func (t *trellis) handForward() (changed bool) {
	entry, last, wanted := t.entry(), t.lastBlock().last, t.former
	wanted.CopyFrom(entry)
	for j := range t.n {
		to, from := wanted.Row(j), last.Row(j)
		for _, lane := range t.continuing {
			to[lane] = from[lane-1]
		}
	}
	if t.alphasMeet(&entry, &wanted) {
		return false
	}
	entry.CopyFrom(wanted)
	return true
}

// handBackward passes β from each lane's start to the lane before, and reports whether that changed any.
func (t *trellis) handBackward() (changed bool) {
	last, wanted, scales := t.lastBlock().last, t.former, t.sums.Data
	wanted.CopyFrom(t.exit)
	for j := range t.n {
		to, from := wanted.Row(j), t.front().Row(j)
		for _, lane := range t.continuing {
			to[lane-1] = from[lane]
		}
	}
	kernel.Advance(t.scratch, last, wanted, scales, least) // for 1 / Σ α·β
	kernel.Multiply(wanted, wanted, kernel.Repeat(scales, t.n))
	if betasMeet(&last, &t.exit, &wanted) {
		return false
	}
	t.exit.CopyFrom(wanted)
	return true
}

// alphasMeet compares even the least entries, since later rows may make them the largest.
func (pass *Pass) alphasMeet(a, b *kernel.Matrix) bool {
	tolerance := pass.tolerance()
	for j := range a.Rows {
		other := b.Row(j)
		for lane, v := range a.Row(j) {
			if math.Abs(v-other[lane]) > tolerance*v {
				return false
			}
		}
	}
	return true
}

// betasMeet compares the γ that two backward messages give, over the columns of b. A difference in γ never
// grows towards the start.
func betasMeet(alpha, a, b *kernel.Matrix) bool {
	for j := range a.Rows {
		weights, other := alpha.Row(j), a.Row(j)
		for lane, v := range b.Row(j) {
			if weights[lane]*math.Abs(v-other[lane]) > meeting {
				return false
			}
		}
	}
	return true
}
