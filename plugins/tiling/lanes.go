package tiling

import "github.com/baum-pipelines/baum/plugins/kernel"

// Runs are consecutive rows, one run for each vector lane. A run that is over repeats its last row.
type Runs struct{ next, last [kernel.Lanes]int }

// NewRuns returns runs that only repeat a row.
func NewRuns(row int) (r Runs) {
	for lane := range kernel.Lanes {
		r.Start(lane, row, 1)
	}
	return r
}

// Start gives a lane a new run.
func (r *Runs) Start(lane, first, count int) { r.next[lane], r.last[lane] = first, first+count-1 }

// LoadSteps fills the tile with the next rows of every run. Column s·Lanes + l holds step s of lane l.
func (t *Tile) LoadSteps(d *Data, r *Runs, steps int) {
	bare := d.Index == nil && !d.Gaps && d.StateOf == nil && len(d.Covariates) == 0
	if bare && len(d.Features) == 1 && len(d.Values) >= steps {
		t.turnRuns(d.Values, r, steps)
	} else {
		var rows [kernel.TileWidth]int
		for s := range steps {
			step := (*[kernel.Lanes]int)(rows[s*kernel.Lanes:])
			for lane := range step {
				step[lane] = min(r.next[lane]+s, r.last[lane])
			}
		}
		t.Load(d, rows[:steps*kernel.Lanes])
		t.Prefetch(kernel.Lanes)
	}
	for lane := range r.next {
		r.next[lane] += steps
	}
}

// turnRuns loads a single feature, of which a run's steps lie side by side as a wider row's features do.
func (t *Tile) turnRuns(values []float64, r *Runs, steps int) {
	t.X.Cols, t.Memo.Cols = steps*kernel.Lanes, steps*kernel.Lanes
	t.Gaps, t.States = t.Gaps[:0], t.States[:0]
	x, offsets := kernel.Dense(t.X.Data, steps, kernel.Lanes), t.offsets[:kernel.Lanes]
	for lane, row := range &r.next {
		offsets[lane] = min(row, len(values)-steps)
	}
	kernel.Gather(x, values, offsets)
	kernel.Prefetch(values[steps:], offsets, 2*steps)
	for lane, row := range &r.next {
		last := r.last[lane]
		for s := 0; row+steps > last+1 && s < steps; s++ {
			x.Data[s*kernel.Lanes+lane] = values[min(row+s, last)]
		}
	}
}
