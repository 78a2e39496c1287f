package tiling

import (
	"cmp"
	"context"
	"math"
	"math/bits"
	"slices"

	"github.com/baum-pipelines/baum/plugins/kernel"
)

// A sorting divides a chunk's lines by their gaps.
type sorting struct {
	complete []uint64     // a bit for each line
	gapped   []gappedLine // by kind
}

// Lines of one kind lack the same features.
type gappedLine struct{ line, kind int32 }

func (c *Chunk) sortLines() {
	c.complete = make([]uint64, (c.Lines()+63)/64)
	kinds, key := map[string]int32{}, make([]byte, (len(c.Features)+7)/8)
	c.EachLine(func(line, row, _ int) {
		if !slices.ContainsFunc(c.Row(row), math.IsNaN) {
			c.complete[line/64] |= 1 << (line % 64)
			return
		}
		clear(key)
		for d, v := range c.Row(row) {
			if math.IsNaN(v) {
				key[d/8] |= 1 << (d % 8)
			}
		}
		kind, known := kinds[string(key)]
		if !known {
			kind = int32(len(kinds))
			kinds[string(key)] = kind
		}
		c.gapped = append(c.gapped, gappedLine{int32(line), kind})
	})
	slices.SortFunc(c.gapped, func(a, b gappedLine) int { return int(cmp.Or(a.kind-b.kind, a.line-b.line)) })
}

// EachApart is Each for rows whose order does not matter. Those with gaps come last, in tiles of their own, and those
// that lack the same features come together. So they fill the lanes, and the others need no looking at.
func (t *Tiler) EachApart(ctx context.Context, c *Chunk, visit func() error) error {
	if !c.Gaps || !c.PerRow || len(c.Spans) != 1 {
		return t.Each(ctx, c, visit)
	}
	c.sorted.Do(c.sortLines)
	if err := t.eachComplete(ctx, c, visit); err != nil {
		return err
	}
	for some := range slices.Chunk(c.gapped, kernel.TileWidth) {
		t.Rows, t.Lines = t.Rows[:len(some)], t.Lines[:len(some)]
		for i, g := range some {
			t.Rows[i], t.Lines[i] = c.Spans[0].First+int(g.line), int(g.line)
		}
		t.Tile.Load(c.Data, t.Rows)
		t.Tile.kinds = some
		if err := cmp.Or(ctx.Err(), visit()); err != nil {
			return err
		}
	}
	return nil
}

func (t *Tiler) eachComplete(ctx context.Context, c *Chunk, visit func() error) error {
	set := *c.Set
	set.Gaps = false
	d, first := &Data{&set, c.StateOf}, c.Spans[0].First
	rows, lines, filled := t.Rows[:kernel.TileWidth], t.Lines[:kernel.TileWidth], 0
	for w, word := range c.complete {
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

// Alike counts the columns from one on that are known to lack the same features as it does. It is at least 1.
func (t *Tile) Alike(column int) int {
	if column >= len(t.kinds) {
		return 1
	}
	end := column + 1
	for end < len(t.kinds) && t.kinds[end].kind == t.kinds[column].kind {
		end++
	}
	if end == len(t.kinds) { // The padding copies the last row.
		end = t.X.Cols
	}
	return end - column
}
