package dense

import (
	"context"
	"math"
	"slices"

	"github.com/baum-pipelines/baum/plugins/kernel"
	"github.com/baum-pipelines/baum/plugins/parallel"
)

const (
	legRows   = 1 << 16
	runUpRows = 8 * kernel.TileWidth
	// A leg's δ starts far from 0, so that sums are rounded to one grid and paths of the same steps tie exactly.
	legOrigin = -1.25 * (1 << 20)
)

// A leg is δ before and after some rows of a long sequence, up to one constant.
type leg struct{ before, after []float64 }

// runInLegs is run for a whole sequence, on all cores. The best paths into all states soon share their past, so a leg
// finds its δ from a short run-up. One for which that fails is run again, from where the leg before it ends.
func (v *viterbi) runInLegs(ctx context.Context, first, end int, pointers []uint16) error {
	runLeg := func(v *viterbi, i int) error {
		from := first + i*legRows
		return v.run(ctx, from, min(end, from+legRows), i == 0, pointers[i*legRows*v.width:])
	}
	legs := make([]leg, (end-first-1)/legRows+1)
	err := parallel.Each(ctx, len(legs), func(i int) error {
		own, from := v.newViterbi(v.data), first+i*legRows
		defer v.workers.Put(own.worker)
		if i > 0 {
			kernel.Repeat(own.delta, 1).Fill(legOrigin)
			if err := own.run(ctx, from-runUpRows, from, false, make([]uint16, runUpRows*v.width)); err != nil {
				return err
			}
		}
		legs[i] = leg{slices.Clone(own.delta), own.delta}
		return runLeg(own, i)
	})
	copy(v.delta, legs[0].after)
	for i := 1; i < len(legs) && err == nil; i++ {
		offset, meets := offsetBetween(v.delta, legs[i].before)
		if !meets {
			err = runLeg(v, i)
			continue
		}
		for j, after := range legs[i].after {
			v.delta[j] = after + offset
		}
	}
	return err
}

// offsetBetween returns a − b, and whether that is one finite number but for rounding.
func offsetBetween(a, b []float64) (offset float64, constant bool) {
	offset = slices.Max(a) - slices.Max(b)
	if math.IsInf(offset, 0) {
		return 0, false
	}
	tolerance := 1e-6 + 1e-15*math.Abs(offset)
	for j := range a {
		if a[j] != b[j]+offset && !(math.Abs(a[j]-b[j]-offset) <= tolerance) {
			return 0, false
		}
	}
	return offset, true
}
