package draft

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/baum-pipelines/baum/plugins/data"
	"github.com/baum-pipelines/baum/stages/source/dates"
)

// A clock is a column that may tell the time.
type clock struct {
	*column
	times   []float64 // of each row
	reading string    // of day and month, if only the file's order settles it
}

// dated reports whether a column holds dates or times of day.
func (c *column) dated() bool {
	if c.text {
		some := c.cells.Symbols[:min(len(c.cells.Symbols), 20)]
		return !slices.ContainsFunc(some, func(cell string) bool { return !dates.Resembles(cell) })
	}
	return c.cells != nil && (c.cells.Kind == data.Date || c.cells.Kind == data.Time)
}

// clocks lists the ways in which a column can be read as times.
func (c *column) clocks() []clock {
	if !c.text {
		return []clock{{c, c.times(c.number), ""}}
	}
	var clocks []clock
	for _, reading := range []string{"", dates.DayFirst, dates.MonthFirst} {
		moments, _, err := dates.Read(c.cells.Symbols, reading)
		if err != nil {
			continue
		}
		seconds := func(row int) float64 {
			moment := moments[c.cells.Integers[row]]
			return float64(moment.Unix()-moments[0].Unix()) + float64(moment.Nanosecond())/1e9
		}
		clocks = append(clocks, clock{c, c.times(seconds), reading})
		if reading == "" {
			break
		}
	}
	return clocks
}

func (c *column) times(of func(row int) float64) []float64 {
	times := make([]float64, c.rows)
	for row := range times {
		times[row] = of(row)
	}
	return times
}

// A pace counts the steps between the times of neighbouring rows.
type pace struct {
	steps, up, down int // in file order
	ties, usual     int // in order of time; the usual step is about the median
}

func (k clock) pace(series [][]int) pace {
	var p pace
	var gaps []float64
	for _, rows := range series {
		times := make([]float64, len(rows))
		for i, row := range rows {
			times[i] = k.times[row]
		}
		for i := 1; i < len(times); i++ {
			switch cmp.Compare(times[i], times[i-1]) {
			case 1:
				p.up++
			case -1:
				p.down++
			}
		}
		slices.Sort(times)
		for i := 1; i < len(times); i++ {
			gaps = append(gaps, times[i]-times[i-1])
		}
	}
	slices.Sort(gaps)
	p.steps = len(gaps)
	for _, gap := range gaps {
		median := gaps[len(gaps)/2]
		if gap == 0 {
			p.ties++
		} else if math.Abs(gap-median) <= median/8 { // Months differ by a tenth.
			p.usual++
		}
	}
	return p
}

// tells says why a clock gives each row of each series a time of its own, or gives "".
func (k clock) tells(series [][]int) string {
	p := k.pace(series)
	calendar := k.dated() || k.called(dateName)
	switch {
	case p.steps < 2*len(series) || 20*p.ties > p.steps:
		return ""
	case p.down == 0 && (calendar || p.ties == 0 && k.called(clockName)):
		return "a time that only rises"
	case p.up == 0 && calendar:
		return "a time, with the latest first"
	case k.reading != "":
		return ""
	case 10*p.usual >= 7*p.steps && (calendar || p.ties == 0):
		return "a time in even steps"
	case k.called(dateName):
		return "a time, by its name"
	}
	return ""
}

// coarse reports whether a clock dates a sorted file only roughly, as a year does beside a month.
func (k clock) coarse(series [][]int) bool {
	const fewestTimes, mostRowsEach = 8, 400
	return (k.dated() || k.called(dateName)) && k.distinct >= fewestTimes && k.rows <= mostRowsEach*k.distinct && k.pace(series).down == 0
}

// findTime looks for the columns that order and group the rows. They are found together, since the times of several
// series repeat, and make sense only within each.
func (d *draft) findTime() {
	if !d.given("sequence") {
		if c := first(d.free(), func(c *column) bool { return c.called(sequenceName) && groups(c) && !counts(c) }); c != nil {
			c.is(sequence, "it groups the rows, by its name")
		}
	}
	var clocks []clock
	for _, c := range d.clockColumns() {
		clocks = append(clocks, c.clocks()...)
	}
	for _, by := range d.groupings(len(clocks) > 0) {
		rows := series(by, d.rows())
		for _, k := range clocks {
			if k.column == by {
				continue
			}
			if why := k.tells(rows); why != "" {
				d.keepTime(k, by, why)
				return
			}
		}
	}
	if !d.given("sequence") && d.the(sequence) == nil {
		if c := first(d.free(), d.namesStretches); c != nil {
			c.is(sequence, fmt.Sprintf("an id whose %d values each have a stretch of rows", c.distinct))
		}
	}
	rows := series(d.the(sequence), d.rows())
	if i := slices.IndexFunc(clocks, func(k clock) bool { return k.role != sequence && k.coarse(rows) }); i >= 0 {
		d.keepTime(clocks[i], nil, "a time that never falls; rows that share one stay in file order")
	}
}

func (d *draft) keepTime(k clock, by *column, why string) {
	d.Dates = k.reading
	if k.role == "" {
		k.is(order, why)
	}
	if by != nil && by.role == "" {
		by.is(sequence, fmt.Sprintf("%q runs through each of its %d values", k.name, by.distinct))
	}
}

// clockColumns lists the columns that may tell the time, dates first.
func (d *draft) clockColumns() []*column {
	candidates := where(d.free(), func(c *column) bool { return c.dated() && !c.called(birthName) })
	candidates = append(candidates, where(d.free(), func(c *column) bool { return c.numeric() && (c.called(dateName) || c.called(clockName)) })...)
	if d.given("order") {
		candidates = d.with(order)
	}
	return where(candidates, (*column).complete)
}
