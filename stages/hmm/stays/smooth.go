package stays

import (
	"context"
	"math"
	"slices"

	"github.com/baum-pipelines/baum/plugins/kernel"
	"github.com/baum-pipelines/baum/plugins/tiling"
	"github.com/baum-pipelines/baum/stages/hmm/dense"
)

// A trellis holds the forward messages of a block of rows, each by row and then by state.
type trellis struct {
	first        int // the row at which it starts
	starts, ends []float64
	considered   []int32
	scales       []float64 // by row
	gamma        kernel.Matrix
}

func (t *trellis) reset(first, rows, states int) {
	t.first = first
	t.starts = slices.Grow(t.starts[:0], rows*states)
	t.ends = slices.Grow(t.ends[:0], rows*states)
	t.considered = slices.Grow(t.considered[:0], rows*states)
	t.scales = slices.Grow(t.scales[:0], rows)
}

// A smoother is forward-backward on one chunk.
type smoother struct {
	*Graph
	dense.Pass
	trellis *trellis
	forward *forward
	back    *backward
}

// Smooth is forward-backward.
func (g *Graph) Smooth(ctx context.Context, p dense.Pass) error {
	s := &smoother{g, p, g.trellises.Get(), g.newForward(), g.newBackward()}
	defer g.trellises.Put(s.trellis)
	if s.trellis.gamma.Rows == 0 {
		s.trellis.gamma = kernel.NewTile(g.n)
	}
	for line, span := range p.Spans {
		if err := s.sequence(ctx, line, span); err != nil {
			return err
		}
	}
	if p.Statistics != nil {
		s.back.flush(p.Statistics)
	}
	return nil
}

// sequence keeps only the state of the forward pass at each block's start, and goes through that block again on the way back.
func (s *smoother) sequence(ctx context.Context, line int, span tiling.Span) error {
	var marks []*forward
	s.forward.reset()
	total := 0.0
	for first := span.First; first < span.End; first += s.block {
		if first+s.block < span.End {
			marks = append(marks, s.forward.clone())
		}
		if err := s.fill(ctx, s.forward, span); err != nil {
			return err
		}
		total += kernel.Sum(s.trellis.scales)
	}
	s.LogLikelihoods[line] = total + s.forward.finish()
	weight := 0.0
	if s.Statistics != nil {
		weight = s.Weights[line]
	}
	if s.LogLikelihoods[line] == never {
		for _, posteriors := range s.Posteriors {
			kernel.Repeat(posteriors[span.First:span.End], 1).Fill(math.NaN())
		}
		return nil
	}
	if weight == 0 && s.Posteriors == nil {
		return nil
	}
	s.back.reset(s.forward, span, weight)
	s.drain()
	for _, mark := range slices.Backward(marks) {
		if err := s.fill(ctx, mark, span); err != nil {
			return err
		}
		s.drain()
	}
	return nil
}

// fill takes a forward pass through its next block.
func (s *smoother) fill(ctx context.Context, f *forward, span tiling.Span) error {
	t, first := s.trellis, span.First+f.row
	end := min(span.End, first+s.block)
	t.reset(first, end-first, s.n)
	return s.eachRow(ctx, s.Data, first, end, func(row int, logB []float64) {
		t.scales = append(t.scales, f.step(logB, row == span.End-1))
		t.starts = append(t.starts, f.starts...)
		t.ends = append(t.ends, f.ends...)
		t.considered = append(t.considered, f.considered...)
	})
}

// drain takes the backward pass through the trellis's block, a tile at a time.
func (s *smoother) drain() {
	t, scorer, logB := s.trellis, s.scorers.Get(), make([]float64, s.n)
	defer s.scorers.Put(scorer)
	for end := t.first + len(t.scales); end > t.first; end -= kernel.TileWidth {
		first := max(t.first, end-kernel.TileWidth)
		tile, scores := scorer.Rows(s.Data, first, end-first)
		gamma := t.gamma.Narrow(scores.Cols)
		gamma.Fill(0)
		for row := end - 1; row >= first; row-- {
			for j, share := range s.back.step(t, row, column(logB, scores, row-first)) {
				gamma.Set(j, row-first, s.back.weight*share)
				if s.Posteriors != nil {
					s.Posteriors[j][row] = share
				}
			}
		}
		if s.Statistics != nil {
			scorer.Accumulate(tile, gamma, s.Statistics[s.StatisticsSize():])
		}
	}
}
