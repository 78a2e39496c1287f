package dense

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/baum-pipelines/baum/plugins/kernel"
	"github.com/baum-pipelines/baum/plugins/model"
	"github.com/baum-pipelines/baum/plugins/parallel"
	"github.com/baum-pipelines/baum/plugins/tiling"
)

// A Pass is forward-backward over a chunk, with what it is to find.
type Pass struct {
	*model.Chunk
	Weights        []float64   // of each sequence; nil for 1
	LogLikelihoods []float64   // of each sequence
	Statistics     []float64   // to add to, unless nil
	Posteriors     [][]float64 // by member and row, unless nil
}

// A piece is a whole sequence, or a stretch of a long one with the messages at its edges.
type piece struct {
	first, length int
	line          int
	closes        bool // It ends its sequence.
	weight        float64
	before        []float64 // log p(state of the row before | the rows up to it); nil at a sequence's start
	after         []float64 // log β of the last row, up to a constant; nil at a sequence's end
}

func (p *piece) isWhole() bool { return p.before == nil && p.after == nil }

// Smooth runs forward-backward with a piece in each vector lane, so that many short sequences and one long one both
// fill the lanes and the cores.
func (g *Graph) Smooth(ctx context.Context, p Pass) error {
	pieces, long := g.cut(p)
	if err := g.link(ctx, p, long); err != nil {
		return err
	}
	for _, stretches := range long {
		if total := p.LogLikelihoods[stretches[0].line]; total > math.Inf(-1) && (p.Statistics != nil || p.Posteriors != nil) {
			pieces = append(pieces, stretches...)
		}
	}
	groups := fillLanes(pieces)
	run := func(group int, statistics []float64) error {
		t := g.trellises.Get()
		defer g.trellises.Put(t)
		return t.smooth(ctx, p, groups[group], statistics)
	}
	if len(long) > 0 && len(groups) > 1 {
		if err := parallel.Sum(ctx, len(groups), p.Statistics, run); err != nil {
			return err
		}
		groups = nil
	}
	for group := range groups {
		if err := run(group, p.Statistics); err != nil {
			return err
		}
	}
	for line, span := range p.Spans {
		for state := 0; math.IsInf(p.LogLikelihoods[line], -1) && state < len(p.Posteriors); state++ {
			kernel.Dense(p.Posteriors[state][span.First:], 1, span.Len()).Fill(math.NaN())
		}
	}
	return nil
}

func fillLanes(pieces []*piece) [][]*piece {
	slices.SortStableFunc(pieces, func(a, b *piece) int { return cmp.Compare(b.length, a.length) })
	return slices.Collect(slices.Chunk(pieces, kernel.Lanes))
}

// sizes returns the length of the longest sequence that stays whole, and that of the others' stretches.
func (g *Graph) sizes(spans []tiling.Span) (longest, size int) {
	// The odd tile keeps the lanes' rows from falling into one set of the processor's cache.
	longest, size = 2048, min(1024, 256*g.n)+steps
	rows, long := 0, 0
	for _, span := range spans {
		rows += span.Len()
		if span.Len() > longest {
			long++
		}
	}
	switch {
	case g.mixing && len(spans) < lanes/4:
		size = min(size, max(32, (rows/(lanes-2*len(spans))/steps+1)*steps))
		longest = 4 * size
	case !g.mixing && long >= lanes/8: // Linking in log space would cost more than the idle lanes do.
		const trellisBytes = 128 << 20
		longest = max(longest, trellisBytes/(8*lanes*(3*g.n+g.pool.Shape.Width()+g.pool.Bank.MemoRows())))
	}
	return longest, size
}

// cut returns the sequences that stay whole, and the stretches of each that does not. A long sequence's first
// stretch has at most a tile's steps, and the others have whole tiles.
func (g *Graph) cut(p Pass) (whole []*piece, long [][]*piece) {
	longest, size := g.sizes(p.Spans)
	room := make([]piece, len(p.Spans))
	for line, span := range p.Spans {
		head := &room[line]
		*head = (piece{first: span.First, length: span.Len(), line: line, weight: 1, closes: span.Len() <= longest})
		if p.Weights != nil {
			head.weight = p.Weights[line]
		}
		if head.weight == 0 {
			continue
		}
		if head.length <= longest {
			whole = append(whole, head)
			continue
		}
		head.length = (head.length-1)%steps + 1
		stretches := []*piece{head}
		for first := head.first + head.length; first < span.End; first += size {
			stretches = append(stretches, &piece{first: first, length: min(size, span.End-first), line: line, weight: head.weight, closes: first+size >= span.End})
		}
		long = append(long, stretches)
	}
	return whole, long
}
