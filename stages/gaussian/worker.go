package gaussian

import (
	"slices"

	"github.com/baum-pipelines/baum/plugins/kernel"
	"github.com/baum-pipelines/baum/plugins/model"
)

type worker struct {
	*bank
	tile     *model.Tile
	x        kernel.Matrix // the tile's terms, if there are any, and its features
	joint    kernel.Matrix // room for those, after a row of ones
	powers   kernel.Matrix // 1, x−c and, unless dense, (x−c)²
	weighted kernel.Matrix
	line     kernel.Matrix // one row
	columns  []int
	gaps     gaps
	patterns *patterns

	firsts, ones []float64 // for tied members
}

func (b *bank) NewWorker() model.Worker { return b.newWorker() }

func (b *bank) newWorker() *worker {
	w := &worker{bank: b, line: kernel.NewTile(1), columns: make([]int, kernel.TileWidth)}
	w.ones = slices.Repeat([]float64{1}, b.family)
	if b.dense {
		w.powers, w.weighted = kernel.NewTile(b.span+1), kernel.NewTile(b.span+1)
	} else {
		w.powers = kernel.NewTile(2*b.span + 1)
	}
	if b.span > b.width {
		w.joint = kernel.NewTile(b.span + 1)
	}
	copy(w.powers.Row(0), kernel.Ones)
	return w
}

func (w *worker) open(tile *model.Tile) {
	w.tile = tile
	w.x = tile.X
	if terms := w.span - w.width; terms > 0 {
		joint := w.regression.Load(w.joint, tile)
		joint.RowRange(1+terms, w.width).CopyFrom(tile.X)
		w.x = joint.RowRange(1, w.span)
	}
}

// pick copies some columns of x into dst, and returns it at their padded width.
func (w *worker) pick(dst kernel.Matrix, columns []int) kernel.Matrix {
	if w.span == w.width {
		return w.tile.Pick(dst, columns)
	}
	dst.Cols = kernel.Padded(len(columns))
	for d := range w.span {
		from, to := w.x.Row(d), dst.Row(d)
		for i := range to {
			to[i] = from[columns[min(i, len(columns)-1)]]
		}
	}
	return dst
}

// residuals are the powers x−c.
func (w *worker) residuals(cols int) kernel.Matrix { return w.powers.RowRange(1, w.span).Narrow(cols) }

// movesCentre reports whether member k needs other powers than were set for the members from first on.
func (w *worker) movesCentre(first, k int) bool {
	return k == first || !w.members[k].shared || !w.members[k-1].shared
}

// expand sets the powers about member k's centre. In a diagonal model, those of the tile's gaps are 0.
func (w *worker) expand(x kernel.Matrix, k int) {
	residuals := w.residuals(x.Cols)
	kernel.Affine(residuals, x, 1, w.members[k].shift)
	if !w.dense {
		for _, c := range w.gaps.cells {
			clear(c.in(residuals.Row(c.feature)))
		}
		kernel.Multiply(w.powers.RowRange(1+w.span, w.span).Narrow(x.Cols), residuals, residuals)
	}
}
