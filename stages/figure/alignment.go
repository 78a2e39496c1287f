package figure

import (
	"context"
	"fmt"
	"math"
	"math/cmplx"
	"slices"

	"gonum.org/v1/gonum/dsp/fourier"
	"gonum.org/v1/gonum/dsp/window"
	"gonum.org/v1/gonum/floats"

	"github.com/baum-pipelines/baum/plugins"
	"github.com/baum-pipelines/baum/plugins/data"
	"github.com/baum-pipelines/baum/plugins/drawing"
	"github.com/baum-pipelines/baum/plugins/trees"
	"github.com/baum-pipelines/baum/stages/transform"
)

// Alignment draws when each word or unit was said, under the recording's spectrogram.
func Alignment(ctx context.Context, run *plugins.Run, _, _ map[string]any, product trees.Product) ([]drawing.Figure, error) {
	const mostRecordings, mostWords = 24, 5000
	table := product.(*data.Table)
	if table.Find("start") == nil || table.Lines() == 0 {
		return nil, nil
	}
	set, c := table.Set, newClock(ctx, table.Set)
	sound, tiers := soundOf(run, set), []string{"word"}
	if table.Find("unit") != nil {
		tiers = []string{"unit"}
	}
	t := &drawing.Timeline{Panels: []drawing.Panel{{Rows: tiers}}}
	figure, most := drawing.Figure{Title: "Alignment", X: "position", Timeline: t}, mostTracks
	if sound != nil {
		t.Panels, most = slices.Insert(t.Panels, 0, drawing.Panel{Y: "hertz"}), mostRecordings
	}
	scale, offset := 1.0, 0.5
	if c.seconds > 0 {
		figure.X, scale, offset = c.label, c.seconds, 0
	}
	previous := -1
	for line := range table.Lines() {
		sequence := set.SequenceOf(table.Row(line))
		if sequence != previous && (len(t.Tracks) == most || line > mostWords) {
			figure.Note = fmt.Sprintf("These are the first %d of %d sequences.", len(t.Tracks), set.Sequences())
			break
		}
		if sequence != previous {
			track := drawing.Track{Name: c.name(sequence), Series: []drawing.Series{{Panel: len(t.Panels) - 1, Style: drawing.Spans}}}
			if sound != nil {
				track.Shades = spectrogram(sound, set.Record(table.Row(line)))
			}
			t.Tracks, previous = append(t.Tracks, track), sequence
		}
		s := &t.Tracks[len(t.Tracks)-1].Series[0]
		s.Add((table.Find("start").Number(line)-1)*scale+offset, 0)
		s.Ends = append(s.Ends, table.Find("end").Number(line)*scale+offset)
		s.Labels = append(s.Labels, table.Find(tiers[0]).Text(line))
	}
	return []drawing.Figure{figure}, nil
}

// soundOf finds the recordings from which a set derives, or nil.
func soundOf(run *plugins.Run, s *data.Set) *data.Set {
	if _, rate := transform.RowLength(s); rate == 0 || run.Sources == nil {
		return nil
	}
	for _, source := range run.Sources() {
		product, _ := source.Load() // Without it, the words stand alone.
		if sound, ok := product.(*data.Set); ok && sound.Rate > 0 && sound.Origin.Digest() == s.Origin.Digest() {
			return sound
		}
	}
	return nil
}

// spectrogram shades the loudest 60 decibels of a recording, up to 8 kHz, from Hann windows of 16 ms.
func spectrogram(sound *data.Set, record int) *drawing.Grid {
	const decibels, highest, mostFrames = 60, 8000, 900
	first, end := sound.Sequence(record)
	size := 2 * max(8, int(0.008*sound.Rate))
	frames, bins := max(1, min(mostFrames, 3*(end-first)/size)), min(size/2, int(highest*float64(size)/sound.Rate))
	grid := &drawing.Grid{Values: make([][]float64, bins), Right: float64(end-first) / sound.Rate, Top: float64(bins) * sound.Rate / float64(size)}
	fft, samples, loudest := fourier.NewFFT(size), make([]float64, size), math.Inf(-1)
	for frame := range frames {
		start := first + (2*frame+1)*(end-first)/(2*frames) - size/2
		clear(samples)
		for row := max(first, start); row < min(end, start+size); row++ {
			samples[row-start] = sound.Row(row)[0]
		}
		for bin, z := range fft.Coefficients(nil, window.Hann(samples))[:bins] {
			level := 20 * math.Log10(cmplx.Abs(z)+1e-30)
			grid.Values[bins-1-bin] = append(grid.Values[bins-1-bin], level)
			loudest = max(loudest, level)
		}
	}
	for _, row := range grid.Values {
		floats.AddConst(decibels-loudest, row)
		floats.Scale(1.0/decibels, row)
	}
	return grid
}
