package figure

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/baum-pipelines/baum/plugins"
	"github.com/baum-pipelines/baum/plugins/data"
	"github.com/baum-pipelines/baum/plugins/drawing"
	"github.com/baum-pipelines/baum/plugins/trees"
)

// Forecast draws the end of each sequence, and then the mean and the 95% band of what follows, with the states' chances.
func Forecast(ctx context.Context, _ *plugins.Run, _, _ map[string]any, product trees.Product) ([]drawing.Figure, error) {
	const mostSteps, mostStates = 2000, 12
	table := product.(*data.Table)
	if table.Lines() == 0 {
		return nil, nil
	}
	set, c := table.Set, newClock(ctx, table.Set)
	steps := table.Lines() / set.Sequences()
	features := numeric(set)
	features = features[:min(mostFeatures, len(features))]
	t := &drawing.Timeline{Dates: c.dates}
	for _, feature := range features {
		t.Panels = append(t.Panels, drawing.Panel{Y: set.Features[feature].Name})
	}
	chances := slices.DeleteFunc(slices.Clone(table.Columns), func(column *data.Column) bool { return !strings.HasPrefix(column.Name, "p_") })
	if len(chances) > mostStates {
		chances = nil
	}
	if len(chances) > 0 {
		t.Panels = append(t.Panels, drawing.Panel{Y: "probability", Chances: true})
	}
	figure := drawing.Figure{Title: "Forecast", X: c.label, Timeline: t}
	if c.times != nil {
		figure.Note = "The steps ahead have the mean spacing of the rows drawn."
	}
	shown, past := min(steps, mostSteps), max(150, 3*min(steps, mostSteps))
	tracks := min(set.Sequences(), max(1, mostNumbers/(past+shown*3)/(2+len(t.Panels))))
	if tracks < set.Sequences() || shown < steps {
		figure.Note += fmt.Sprintf(" These are the first %d steps of the first %d sequences; the table has them all.", shown, tracks)
	}
	for sequence := range tracks {
		first, end := set.Sequence(sequence)
		from := max(first, end-past)
		now, spacing := c.at(end-1, first), 1.0
		if end-from > 1 {
			spacing = (now - c.at(from, first)) / float64(end-1-from)
		}
		ahead := func(column string) []float64 { return table.Find(column).Numbers[sequence*steps:][:shown] }
		track := drawing.Track{Name: c.name(sequence)}
		for step := range shown {
			track.X = append(track.X, now+spacing*float64(step+1))
		}
		for panel, feature := range features {
			name := set.Features[feature].Name
			seen := drawing.Series{Name: "data", Panel: panel, Group: drawing.Grey}
			for row := from; row < end; row++ {
				seen.Add(c.at(row, first), set.Row(row)[feature])
			}
			band := drawing.Series{Name: "95% interval", Panel: panel, Group: drawing.Ink, Style: drawing.Band, X: track.X, Y: ahead("lower_" + name), Ends: ahead("upper_" + name)}
			mean := drawing.Series{Name: "mean", Panel: panel, Group: drawing.Ink, Y: ahead("mean_" + name)}
			if shown == 1 { // One point makes no line.
				band.X, band.Y, band.Ends = []float64{now + spacing/2, now + 3*spacing/2}, slices.Repeat(band.Y, 2), slices.Repeat(band.Ends, 2)
				mean.Style = drawing.Dots
			}
			track.Series = append(track.Series, seen, band, mean)
		}
		for group, column := range chances {
			s := drawing.Series{Name: column.Name, Panel: len(features), Group: group, Y: ahead(column.Name)}
			if shown <= 20 {
				s.Style = drawing.LineAndDots
			}
			track.Series = append(track.Series, s)
		}
		t.Tracks = append(t.Tracks, track)
	}
	if t.Panels == nil {
		return nil, nil
	}
	return []drawing.Figure{figure}, nil
}
