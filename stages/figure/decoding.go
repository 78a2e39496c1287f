package figure

import (
	"context"
	"fmt"
	"slices"

	"github.com/baum-pipelines/baum/plugins"
	"github.com/baum-pipelines/baum/plugins/data"
	"github.com/baum-pipelines/baum/plugins/drawing"
	"github.com/baum-pipelines/baum/plugins/model"
	"github.com/baum-pipelines/baum/plugins/spec"
	"github.com/baum-pipelines/baum/plugins/trees"
)

// Decoding draws every sequence in time, with its states and their posteriors; or a mixture's rows, by component.
func Decoding(ctx context.Context, _ *plugins.Run, arguments, _ map[string]any, product trees.Product) ([]drawing.Figure, error) {
	table := product.(*data.Table)
	trained, err := arguments["model"].(spec.Usable).For(table.Set)
	if err != nil || table.Lines() == 0 {
		return nil, err
	}
	p := newPath(table)
	m, err := trained.Model()
	if err != nil { // It belongs to a plugin's process.
		return p.timeline(ctx, numeric(table.Set)), nil //nolint:nilerr // The table says enough.
	}
	plane := newPlane(&fit{trained, m, &model.Data{Set: table.Set}})
	switch {
	case m.Sequential():
		return p.timeline(ctx, plane.features), nil
	case len(plane.features) > 1:
		return []drawing.Figure{plane.figure("Components", plane.dots(p.state, p.names))}, nil
	case len(plane.features) == 1:
		x := plane.features[0]
		at := func(row int) (float64, float64) { return table.Set.Row(row)[x], float64(p.state(row)) }
		return []drawing.Figure{{
			Title: "Components", X: table.Set.Features[x].Name, Rows: p.names,
			Series: scatter(plane.rows, at, p.state, p.names), Note: sampleNote(len(plane.rows), table.Set.Rows()),
		}}, nil
	}
	return nil, nil
}

func numeric(s *data.Set) (features []int) {
	for i, f := range s.Features {
		if f.Symbols == nil {
			features = append(features, i)
		}
	}
	return features
}

// A path is the state of each row of a set, and perhaps its posteriors.
type path struct {
	set        *data.Set
	names      []string
	states     []int64
	posteriors [][]float64

	clock           clock
	features        []int
	thinned, joined bool
}

func newPath(table *data.Table) *path {
	column := table.Find("state")
	p := &path{set: table.Set, names: column.Symbols, states: column.Integers}
	if table.Rows != nil { // Its lines are segments.
		p.states = make([]int64, 0, p.set.Rows())
		for line, state := range column.Integers {
			end := p.set.Rows()
			if line+1 < table.Lines() {
				end = table.Row(line + 1)
			}
			p.states = append(p.states, slices.Repeat([]int64{state}, end-len(p.states))...)
		}
	}
	for _, name := range p.names {
		if c := table.Find("p_" + name); c != nil && len(p.names) <= 12 {
			p.posteriors = append(p.posteriors, c.Numbers)
		}
	}
	return p
}

func (p *path) state(row int) int { return int(max(-1, p.states[row])) }

// A timeline holds about so many tracks, numbers and spans.
const mostTracks, mostNumbers, mostSpans = 200, 60_000, 6000

func (p *path) timeline(ctx context.Context, features []int) []drawing.Figure {
	p.clock, p.features = newClock(ctx, p.set), features[:min(2, len(features))]
	t := &drawing.Timeline{}
	if len(p.features)+len(p.posteriors) > 0 {
		t.Groups = p.names
	}
	for _, feature := range p.features {
		t.Panels = append(t.Panels, drawing.Panel{Y: p.set.Features[feature].Name})
	}
	t.Panels = append(t.Panels, drawing.Panel{Rows: p.names})
	if p.posteriors != nil {
		t.Panels = append(t.Panels, drawing.Panel{Y: "posterior", Chances: true})
	}
	figure := drawing.Figure{Title: "Decoded states", Timeline: t}
	sequences := p.set.Sequences()
	each := 1 + (sequences-1)/(2*mostTracks)
	if each > 1 {
		each = 1 + (sequences-1)/mostTracks
		p.clock.label, p.clock.dates, p.clock.times, p.clock.seconds = "position", false, nil, 0
		figure.Note = fmt.Sprintf("The sequences are laid end to end, %d at a time.", each)
	}
	for i := 0; i < sequences; i += each {
		final := min(i+each, sequences) - 1
		first, _ := p.set.Sequence(i)
		_, end := p.set.Sequence(final)
		if first == end {
			continue
		}
		track := p.track(first, end)
		track.Name = p.clock.name(i)
		if final > i {
			track.Name += " to " + p.clock.name(final)
		}
		t.Tracks = append(t.Tracks, track)
	}
	figure.X, t.Dates = p.clock.label, p.clock.dates
	if p.thinned {
		figure.Note += " The curves keep the highest and lowest value of each short stretch."
	}
	if p.joined {
		figure.Note += " Segments of a state that lie close together are joined; a paler bar is less full."
	}
	return []drawing.Figure{figure}
}

func (p *path) track(first, end int) (track drawing.Track) {
	var curves []func(row int) float64
	for _, feature := range p.features {
		curves = append(curves, func(row int) float64 { return p.set.Row(row)[feature] })
	}
	for _, own := range p.posteriors {
		curves = append(curves, func(row int) float64 { return own[row] })
	}
	// A stretch keeps up to two rows for each curve, and each row takes a number in every curve, a time and a state.
	stretch := 1
	if numbers := p.set.Rows() * (len(curves) + 2); numbers > mostNumbers {
		stretch = 1 + numbers*(1+len(p.features)+len(curves)/2)/mostNumbers
		p.thinned = len(curves) > 0
	}
	rows := extremes(first, end, stretch, curves)
	for _, row := range rows {
		track.X = append(track.X, p.clock.at(row, first))
	}
	for i, curve := range curves {
		s := drawing.Series{Panel: len(p.features) + 1, Group: i - len(p.features)}
		if i < len(p.features) {
			s.Panel, s.Group = i, drawing.Grey
		}
		for _, row := range rows {
			s.Y = append(s.Y, curve(row))
			if i < len(p.features) {
				s.Groups = append(s.Groups, p.state(row))
			}
		}
		track.Series = append(track.Series, s)
	}
	track.Series = append(track.Series, p.lanes(first, end)...)
	return track
}
