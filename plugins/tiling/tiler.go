package tiling

import (
	"cmp"
	"context"
	"math"
	"math/bits"
	"slices"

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

// EachApart is Each for rows whose order does not matter. Those with gaps come last, in tiles of their own, so that
// they fill the lanes and the others need no looking at.
func (t *Tiler) EachApart(ctx context.Context, c *Chunk, visit func() error) error {
	if !c.Gaps || !c.PerRow || len(c.Spans) != 1 {
		return t.Each(ctx, c, visit)
	}
	c.marking.Do(c.markGaps)
	complete := *c.Set
	complete.Gaps = false
	if err := t.eachMarked(ctx, &Data{&complete, c.StateOf}, c.Spans[0].First, c.complete, visit); err != nil {
		return err
	}
	return t.eachMarked(ctx, c.Data, c.Spans[0].First, c.gapped, visit)
}

// marks hold a bit for each line of a chunk.
type marks []uint64

func (c *Chunk) markGaps() {
	words := (c.Lines() + 63) / 64
	c.complete, c.gapped = make(marks, words), make(marks, words)
	c.EachLine(func(line, row, _ int) {
		kind := c.complete
		if slices.ContainsFunc(c.Row(row), math.IsNaN) {
			kind = c.gapped
		}
		kind[line/64] |= 1 << (line % 64)
	})
}

func (t *Tiler) eachMarked(ctx context.Context, d *Data, first int, marked marks, visit func() error) error {
	rows, lines, filled := (*[kernel.TileWidth]int)(t.Rows[:kernel.TileWidth]), (*[kernel.TileWidth]int)(t.Lines[:kernel.TileWidth]), 0
	for w, word := range marked {
		for ; word != 0; word &= word - 1 {
			line := 64*w + bits.TrailingZeros64(word)
			rows[filled], lines[filled] = first+line, line
			filled++
			if filled < kernel.TileWidth {
				continue
			}
			if err := t.show(ctx, d, filled, visit); err != nil {
				return err
			}
			filled = 0
		}
	}
	if filled == 0 {
		return nil
	}
	return t.show(ctx, d, filled, visit)
}

// AddTo adds each column's value, and an offset, to its line.
func (t *Tiler) AddTo(lines, values []float64, offset float64) {
	for col, line := range t.Lines {
		lines[line] += values[col] + offset
	}
}
