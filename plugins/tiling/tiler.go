package tiling

import (
	"cmp"
	"context"

	"github.com/baum-pipelines/baum/plugins/kernel"
)

// A Tiler walks a chunk's rows, a full tile at a time.
type Tiler struct {
	Tile        *Tile
	Rows, Lines []int // of each column that is not padding
}

// NewTiler allocates a tiler.
func NewTiler(features, memoRows int) *Tiler {
	return &Tiler{NewTile(features, memoRows), make([]int, kernel.TileWidth), make([]int, kernel.TileWidth)}
}

// Each loads every tile of a chunk in turn.
func (t *Tiler) Each(ctx context.Context, c *Chunk, visit func() error) error {
	rows, lines, filled, line := t.Rows[:kernel.TileWidth], t.Lines[:kernel.TileWidth], 0, 0
	for i, span := range c.Spans {
		for row := span.First; row < span.End; {
			count := min(span.End-row, kernel.TileWidth-filled)
			countUp(rows[filled:][:count], row, 1)
			if c.PerRow {
				countUp(lines[filled:][:count], line, 1)
			} else {
				countUp(lines[filled:][:count], i, 0)
			}
			row, line, filled = row+count, line+count, filled+count
			if filled < kernel.TileWidth && i+1 < len(c.Spans) {
				continue
			}
			if err := t.show(ctx, c.Data, filled, visit); err != nil {
				return err
			}
			filled = 0
		}
	}
	return nil
}

// countUp fills dst from a number on. It takes four at a time, since narrow data feels even this loop.
func countUp(dst []int, from, step int) {
	for ; len(dst) >= 4; dst = dst[4:] {
		dst[0], dst[1], dst[2], dst[3] = from, from+step, from+2*step, from+3*step
		from += 4 * step
	}
	for i := range dst {
		dst[i] = from + i*step
	}
}

// show visits the tile of the first rows.
func (t *Tiler) show(ctx context.Context, d *Data, count int, visit func() error) error {
	t.Rows, t.Lines = t.Rows[:count], t.Lines[:count]
	t.Tile.Load(d, t.Rows)
	t.Tile.Prefetch(1)
	return cmp.Or(ctx.Err(), visit())
}

// AddTo adds each column's value, and an offset, to its line.
func (t *Tiler) AddTo(lines, values []float64, offset float64) {
	for col, line := range t.Lines {
		lines[line] += values[col] + offset
	}
}
