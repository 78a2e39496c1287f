package figure

import (
	"context"
	"slices"
	"strconv"
	"time"

	"github.com/baum-pipelines/baum/plugins/data"
	"github.com/baum-pipelines/baum/stages/source/dates"
	"github.com/baum-pipelines/baum/stages/transform"
)

// A clock places a set's rows in time, and names its sequences.
type clock struct {
	set     *data.Set
	label   string
	dates   bool
	times   func(row int) float64 // nil if the rows are only counted
	seconds float64               // of a row of sound
	names   *data.Column          // by record
}

// newClock goes by the column that ordered the rows, if that holds numbers or dates.
func newClock(ctx context.Context, s *data.Set) clock {
	c := clock{set: s, label: "position"}
	column := func(role string) *data.Column {
		name, _ := s.Origin.Reading[role].(string)
		if !slices.Contains(s.Origin.Carried, name) {
			return nil
		}
		found, _ := s.Origin.Column(ctx, name) // Without it, positions serve.
		return found
	}
	c.names = column("sequence")
	if samples, rate := transform.RowLength(s); rate > 0 {
		c.label, c.seconds = "seconds", float64(samples)/rate
		return c
	}
	order := column("order")
	if order == nil || s.Origin.Expands {
		return c
	}
	layout, _ := s.Origin.Reading["dates"].(string)
	if of, isDate := timesOf(order, layout); of != nil {
		c.label, c.dates, c.times = order.Name, isDate, func(row int) float64 { return of(s.Record(row)) }
	}
	return c
}

// timesOf reads a column as numbers, or as milliseconds since 1970. It gives nil for other text.
func timesOf(c *data.Column, layout string) (of func(record int) float64, isDate bool) {
	switch c.Kind {
	case data.Date:
		return func(record int) float64 { return float64(c.Integers[record]) * float64(24*time.Hour/time.Millisecond) }, true
	case data.Time:
		return func(record int) float64 {
			return float64(c.Integers[record]) * float64(c.Tick) / float64(time.Millisecond)
		}, true
	case data.Text:
		if !slices.ContainsFunc(c.Symbols, dates.Resembles) || c.Len() == 0 || slices.Contains(c.Integers, data.Null) {
			return nil, false
		}
		moments, _, err := dates.Read(c.Symbols, layout)
		if err != nil {
			return nil, false
		}
		return func(record int) float64 { return float64(moments[c.Integers[record]].UnixMicro()) / 1000 }, true
	default:
		return c.Number, false
	}
}

// at places a row of the stretch that starts at first.
func (c clock) at(row, first int) float64 {
	switch {
	case c.times != nil:
		return c.times(row)
	case c.seconds > 0:
		return (float64(row-first) + 0.5) * c.seconds
	}
	return float64(row - first + 1)
}

// edge lies halfway between a row and the one before it, in a stretch of rows from first to end.
func (c clock) edge(row, first, end int) float64 {
	if end-first < 2 {
		return c.at(first, first) + float64(row-first) - 0.5
	}
	later := max(first+1, min(row, end-1))
	a, b := c.at(later-1, first), c.at(later, first)
	return (a+b)/2 + float64(row-later)*(b-a)
}

func (c clock) name(sequence int) string {
	first, end := c.set.Sequence(sequence)
	switch {
	case first < end && c.names != nil:
		return c.names.Text(c.set.Record(first))
	case first < end && c.set.Origin.Expands:
		return c.set.Origin.Place(c.set.Record(first))
	}
	return "sequence " + strconv.Itoa(sequence+1)
}
