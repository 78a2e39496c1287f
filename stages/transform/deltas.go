package transform

import (
	"context"

	"github.com/baum-pipelines/baum/plugins/data"
	"github.com/baum-pipelines/baum/plugins/parallel"
)

// Deltas is transform "deltas".
var Deltas = data.DeclareTransform("deltas", "Appends each feature's slope over neighbouring rows, as d_<feature>, and that slope's own, as dd_<feature>. "+
	"A sequence's first and last rows stand in for those beyond its edges.",
	func(_ context.Context, a *deltasArguments) (slopes, data.Traits, error) {
		return a.Slopes, data.Traits{LooksAhead: !a.Slopes.Causal}, nil
	})

type deltasArguments struct {
	data.Input
	Slopes slopes `baum:",inline"`
}

type slopes struct {
	Order  int  `baum:"order" default:"2" range:"1 3" help:"1 for slopes, 2 for their slopes too."`
	Window int  `baum:"window" default:"2" range:"1 1000" help:"The slope is fitted over this many rows on each side."`
	Causal bool `baum:"causal" help:"Fits over the row and the 2·window before it, so that no later row is used."`
}

// Apply implements [data.Transform]: d_t = Σ n·(x_{t+n} − x_{t−n}) / (2 Σ n²), for n from 1 to the window.
func (t slopes) Apply(ctx context.Context, s *data.Set) (*data.Set, error) {
	if err := s.InOrder(); err != nil {
		return nil, err
	}
	width, prefix := len(s.Features), ""
	features := append([]data.Feature{}, s.Features...)
	for range t.Order {
		prefix += "d"
		for _, f := range s.Features {
			features = append(features, data.Feature{Name: prefix + "_" + f.Name})
		}
	}
	next := s.Recast(features)
	for order := 0; order <= t.Order; order++ {
		err := parallel.Ranges(ctx, s.Rows(), 1<<12, func(row, end int) error {
			for sequence := s.SequenceOf(row); row < end; sequence++ {
				for first, stop := s.Sequence(sequence); row < min(end, stop); row++ {
					if order == 0 {
						copy(next.Row(row), s.Row(row))
					} else {
						t.slope(next, row, first, stop-1, (order-1)*width, width)
					}
				}
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	return next, nil
}

// Reach implements [data.LocalTransform].
func (t slopes) Reach() (before, after int) {
	if t.Causal {
		return 2 * t.Order * t.Window, 0
	}
	return t.Order * t.Window, t.Order * t.Window
}

// slope sets a row's features after from+width to the slopes of those from there on.
func (t slopes) slope(s *data.Set, row, first, last, from, width int) {
	out, middle := s.Row(row)[from+width:][:width], row
	if t.Causal {
		middle -= t.Window
	}
	norm := float64(t.Window*(t.Window+1)*(2*t.Window+1)) / 3
	for n := 1; n <= t.Window; n++ {
		later, earlier := s.Row(max(first, min(last, middle+n)))[from:][:width], s.Row(max(first, middle-n))[from:][:width]
		for d := range out {
			out[d] += float64(n) / norm * (later[d] - earlier[d])
		}
	}
}
