// Package tiling owns how a data set is cut up: into chunks for threads and machines, and those into tiles for kernels.
package tiling

import (
	"cmp"
	"slices"
	"sync"

	"github.com/baum-pipelines/baum/plugins/data"
	"github.com/baum-pipelines/baum/plugins/kernel"
)

// Data is a data set as a model sees it.
type Data struct {
	*data.Set
	StateOf []int // the state that each of the origin's classes names; nil if every state is hidden
}

// State returns a row's state, or -1 if it is hidden.
func (d *Data) State(row int) int {
	if d.StateOf != nil && d.Label(row) >= 0 {
		return d.StateOf[d.Label(row)]
	}
	return -1
}

// A Span is consecutive rows: a whole sequence, or any rows that are independent.
type Span struct{ First, End, Sequence int }

// Len counts the rows.
func (s Span) Len() int { return s.End - s.First }

// A Chunk is the work that one thread or machine takes at a time. Its lines are its rows, or else its spans.
type Chunk struct {
	*Data
	Spans  []Span
	PerRow bool

	sorted sync.Once
	sorting
}

// Lines counts the lines.
func (c *Chunk) Lines() int {
	if !c.PerRow {
		return len(c.Spans)
	}
	lines := 0
	for _, span := range c.Spans {
		lines += span.Len()
	}
	return lines
}

// EachLine visits the lines, each with its first row and its line in a table of the whole set.
func (c *Chunk) EachLine(visit func(line, row, tableLine int)) {
	line := 0
	for _, span := range c.Spans {
		if !c.PerRow {
			visit(line, span.First, span.Sequence)
			line++
			continue
		}
		for row := span.First; row < span.End; row++ {
			visit(line, row, row)
			line++
		}
	}
}

// Cut divides data into chunks. They depend on nothing but the data, so sums over them have one order on any machine.
// Chunks of whole sequences hold ones of like length, longest first, in numbers that fill the vector lanes.
func (d *Data) Cut(whole, perRow bool) []*Chunk {
	const mostChunks, leastRows, rowsForAllLanes = 128, 4 * kernel.TileWidth, 1 << 16
	size := max(leastRows, (d.Rows()/mostChunks/kernel.TileWidth+1)*kernel.TileWidth)
	if !whole {
		return d.Slices(size)
	}
	var chunks []*Chunk
	spans := make([]Span, d.Sequences())
	for i := range spans {
		first, end := d.Sequence(i)
		spans[i] = Span{first, end, i}
	}
	slices.SortStableFunc(spans, func(a, b Span) int { return cmp.Compare(b.Len(), a.Len()) })
	first, rows := 0, 0
	for i, span := range spans {
		rows += span.Len()
		if count := i + 1 - first; i+1 == len(spans) || rows >= size && (count%kernel.Lanes == 0 || rows >= rowsForAllLanes) {
			chunks, first, rows = append(chunks, &Chunk{Data: d, Spans: spans[first : i+1], PerRow: perRow}), i+1, 0
		}
	}
	return chunks
}

// Slices divides independent rows into chunks of some size.
func (d *Data) Slices(size int) (chunks []*Chunk) {
	for first := 0; first < d.Rows(); first += size {
		chunks = append(chunks, &Chunk{Data: d, Spans: []Span{{First: first, End: min(d.Rows(), first+size)}}, PerRow: true})
	}
	return chunks
}

// Alone returns the chunk as all of a data set, so that its rows count from 0. Each span is a sequence.
func (c *Chunk) Alone() *Chunk {
	view := *c.Set
	view.Index, view.Starts = make([]int32, 0, c.Lines()), []int32{0}
	alone := &Chunk{Data: &Data{Set: &view, StateOf: c.StateOf}, PerRow: c.PerRow}
	for i, span := range c.Spans {
		for row := span.First; row < span.End; row++ {
			view.Index = append(view.Index, int32(c.Stored(row)))
		}
		alone.Spans = append(alone.Spans, Span{First: len(view.Index) - span.Len(), End: len(view.Index), Sequence: i})
		view.Starts = append(view.Starts, int32(len(view.Index)))
	}
	return alone
}
