package tiling

import "github.com/baum-pipelines/baum/plugins/kernel"

// upcoming is the numbers that the next tile will probably load: as many after each of some offsets.
type upcoming struct {
	values      []float64
	offsets     []int
	asked, want int
}

// Prefetch expects the next tile to go on from this one's last columns. The tile interleaves some streams, which are
// runs of consecutive rows.
func (t *Tile) Prefetch(streams int) {
	cols := t.X.Cols
	*t.next = upcoming{values: t.values, offsets: t.offsets[cols-streams : cols], want: (cols/streams + 1) * t.X.Rows}
	t.PrefetchMore()
}

// PrefetchMore asks for another part of the next tile. A processor drops all but the first few kilobytes that it is
// asked for at once, so a worker calls this between its kernels.
func (t *Tile) PrefetchMore() {
	const atOnce = 512
	if n := t.next; n != nil && n.asked < min(n.want, len(n.values)) {
		count := min(n.want-n.asked, atOnce/len(n.offsets))
		kernel.Prefetch(n.values[n.asked:], n.offsets, count)
		n.asked += count
	}
}
