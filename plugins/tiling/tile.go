package tiling

import (
	"math"

	"github.com/baum-pipelines/baum/plugins/kernel"
)

// A Tile is a few rows of data, turned so that each is a column. Its width is padded to whole lanes with copies of
// the last row, which get no weight.
type Tile struct {
	X      kernel.Matrix // features × columns
	Memo   kernel.Matrix
	Gaps   []int // the columns that may hold NaN
	States []int // each column's known state or -1; empty if all are hidden

	Covariates kernel.Matrix // covariates × columns

	values  []float64 // the rows as they are stored
	offsets []int
	picked  []int
	sums    kernel.Matrix
	kinds   []gappedLine // of the columns, if they are sorted by their gaps
	next    *upcoming    // shared with the views
}

// NewTile allocates a tile.
func NewTile(features, memoRows int) *Tile {
	return &Tile{
		X: kernel.NewTile(features), Memo: kernel.NewTile(memoRows),
		offsets: make([]int, kernel.TileWidth), picked: make([]int, kernel.TileWidth), sums: kernel.NewTile(1),
		next: &upcoming{},
	}
}

// Load fills the tile with at most [kernel.TileWidth] rows.
func (t *Tile) Load(d *Data, rows []int) {
	cols, width := kernel.Padded(len(rows)), len(d.Features)
	t.X.Cols, t.Memo.Cols, t.sums.Cols = cols, cols, cols
	offsets := t.offsets[:cols]
	if d.Index == nil {
		offsets := offsets[:len(rows)]
		for i, row := range rows {
			offsets[i] = row * width
		}
	} else {
		for i, row := range rows {
			offsets[i] = int(d.Index[row]) * width
		}
	}
	for i := len(rows); i < cols; i++ {
		offsets[i] = offsets[i-1]
	}
	t.values = d.Values
	if width > 1 {
		kernel.Gather(t.X, t.values, offsets)
	} else { // There is nothing to turn.
		x, values := t.X.Row(0)[:len(offsets)], t.values
		for i, offset := range offsets {
			x[i] = values[offset]
		}
	}

	if len(d.Covariates) > 0 {
		t.loadCovariates(d, rows)
	}

	t.Gaps, t.States, t.kinds = t.Gaps[:0], t.States[:0], nil
	if d.Gaps {
		kernel.Product(t.sums, kernel.Dense(kernel.Zeros(width), 1, width), nil, t.X) // 0·NaN is NaN.
		for col, sum := range t.sums.Row(0) {
			if math.IsNaN(sum) {
				t.Gaps = append(t.Gaps, col)
			}
		}
	}
	if d.StateOf != nil {
		for i := range cols {
			t.States = append(t.States, d.State(rows[min(i, len(rows)-1)]))
		}
	}
}

func (t *Tile) loadCovariates(d *Data, rows []int) {
	width := len(d.Covariates)
	if t.Covariates.Rows != width {
		t.Covariates = kernel.NewTile(width)
	}
	t.Covariates.Cols = t.X.Cols
	for i := range t.X.Cols {
		t.picked[i] = d.Stored(rows[min(i, len(rows)-1)]) * width
	}
	kernel.Gather(t.Covariates, d.CovariateValues, t.picked)
}

// View returns some of the tile's features and a part of its memo, for an inner bank. That bank sees no states.
func (t *Tile) View(first, count int, memo kernel.Matrix) Tile {
	return Tile{
		X: t.X.RowRange(first, count), Memo: memo, Gaps: t.Gaps, Covariates: t.Covariates,
		values: t.values[first:], offsets: t.offsets, picked: t.picked, kinds: t.kinds, next: t.next,
	}
}

// Pick copies some columns into dst, and returns it at their padded width.
func (t *Tile) Pick(dst kernel.Matrix, columns []int) kernel.Matrix {
	dst.Cols = kernel.Padded(len(columns))
	if t.X.Rows == 1 { // Its offsets may not be set.
		for i := range dst.Cols {
			dst.Data[i] = t.X.Data[columns[min(i, len(columns)-1)]]
		}
		return dst
	}
	for i := range dst.Cols {
		t.picked[i] = t.offsets[columns[min(i, len(columns)-1)]]
	}
	kernel.Gather(dst, t.values, t.picked)
	return dst
}

// Constrain rules out, in scores of states × columns, all but each column's known state.
func (t *Tile) Constrain(scores kernel.Matrix) {
	for col, known := range t.States {
		for state := 0; known >= 0 && state < scores.Rows; state++ {
			if state != known {
				scores.Set(state, col, math.Inf(-1))
			}
		}
	}
}
