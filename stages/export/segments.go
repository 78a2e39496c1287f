package export

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"math"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/baum-pipelines/baum/plugins"
	"github.com/baum-pipelines/baum/plugins/data"
)

// The export blocks for segments.
var (
	TextGrid = declareSegments("textgrid", "Writes segments as a Praat TextGrid, with a tier for each sequence.", writeTextGrid)
	CTM      = declareSegments("ctm", "Writes segments as CTM: the recording, channel 1, the start, the duration and the label.", writeCTM)
	BED      = declareSegments("bed", "Writes segments as BED: the sequence, the start from 0, the end, which is not included, and the label.", writeBED)
)

type segmentArguments struct {
	Data *data.Table `baum:"data,required" help:"A table of segments, from decode \"align\", or from a decoding per segment, word or unit. Times are in seconds on sound, and otherwise in rows."`
	destination
}

// ReadsCarried implements [plugins.CarriedReader].
func (*segmentArguments) ReadsCarried() bool { return true }

// A track is one sequence's segments, in order.
type track struct {
	name     string
	duration float64
	segments []segment
}

type segment struct {
	label      string
	first, end int64 // rows from 0, the end not included
	from, to   float64
}

func declareSegments(name, help string, write func(io.Writer, []track)) *plugins.Declaration {
	return plugins.Declare("export", name, help, func(ctx context.Context, run *plugins.Run, a *segmentArguments) (result, error) {
		tracks, err := tracksOf(ctx, a.Data)
		if err != nil {
			return result{}, err
		}
		return a.write(run, func(w io.Writer) error {
			write(w, tracks) // The writer keeps its first error for the end.
			return nil
		})
	})
}

func tracksOf(ctx context.Context, t *data.Table) ([]track, error) {
	labels, starts, ends := cmp.Or(t.Find("unit"), t.Find("word"), t.Find("state")), t.Find("start"), t.Find("end")
	if labels == nil || starts == nil || ends == nil {
		return nil, plugins.Invalid("data", `has no segments; make it by decode "align", or with per = "segment", "word" or "unit"`)
	}
	nameOf, err := sequenceNames(ctx, t.Set)
	if err != nil {
		return nil, err
	}
	var tracks []track
	from, to, last := t.Find("start_seconds"), t.Find("end_seconds"), -1
	for line := range t.Lines() {
		if labels.IsNull(line) {
			continue
		}
		s := segment{label: labels.Text(line), first: starts.Integers[line] - 1, end: ends.Integers[line]}
		s.from, s.to = float64(s.first), float64(s.end)
		if from != nil {
			s.from, s.to = from.Numbers[line], to.Numbers[line]
		}
		if sequence := t.Set.SequenceOf(t.Row(line)); sequence != last {
			first, end := t.Set.Sequence(sequence)
			tracks = append(tracks, track{name: nameOf(sequence), duration: s.to / float64(s.end) * float64(end-first)})
			last = sequence
		}
		own := &tracks[len(tracks)-1]
		own.segments = append(own.segments, s)
	}
	return tracks, nil
}

// sequenceNames goes by the source's sequence column, a record's id, a file's name without its ending, or else the number.
func sequenceNames(ctx context.Context, s *data.Set) (func(sequence int) string, error) {
	name, _ := s.Origin.Reading["sequence"].(string)
	for _, other := range []string{"id", "file"} {
		if name == "" && s.Origin.Expands && slices.Contains(s.Origin.Carried, other) {
			name = other
		}
	}
	if data.Match(name, s.Origin.Carried) < 0 {
		return func(sequence int) string { return strconv.Itoa(sequence + 1) }, nil
	}
	c, err := s.Origin.Column(ctx, name)
	return func(sequence int) string {
		first, _ := s.Sequence(sequence)
		text := c.Text(s.Record(first))
		if name == "file" {
			return strings.TrimSuffix(text, path.Ext(text))
		}
		return text
	}, err
}

// oneWord keeps a name from being read as several fields.
func oneWord(text string) string { return cmp.Or(strings.Join(strings.Fields(text), "_"), "_") }

// decimal writes a time to the microsecond, without an exponent.
func decimal(time float64) string { return strconv.FormatFloat(math.Round(time*1e6)/1e6, 'f', -1, 64) }

func writeCTM(w io.Writer, tracks []track) {
	for _, t := range tracks {
		for _, s := range t.segments {
			fmt.Fprintln(w, oneWord(t.name), 1, decimal(s.from), decimal(s.to-s.from), oneWord(s.label))
		}
	}
}

func writeBED(w io.Writer, tracks []track) {
	for _, t := range tracks {
		for _, s := range t.segments {
			fmt.Fprintf(w, "%s\t%d\t%d\t%s\n", oneWord(t.name), s.first, s.end, oneWord(s.label))
		}
	}
}
