package dates

import (
	"slices"
	"strings"
	"time"
)

// Dates such as 301226, 30.1 and 12-30 pass for numbers or names. No one cell tells them apart, but a column can: its
// values follow the calendar, and step from a month's last days to the next one's first.

// A disguise is a layout for such dates.
type disguise struct {
	layout  string
	year    string // that they are taken to be in, if they have none
	october bool   // As a number, 30.10 has become 30.1.
}

var disguises = func() []disguise {
	all := []disguise{{layout: "020106"}, {layout: "010206"}}
	for _, year := range []string{"2001", "2004"} {
		for _, layout := range []string{"0201", "0102", "2.1", "2-1", "1-2"} {
			all = append(all, disguise{layout: layout, year: year})
		}
		all = append(all, disguise{layout: "2.1", year: year, october: true})
	}
	return all
}()

// read gives a cell's day, counted from any one.
func (d disguise) read(cell string) (day int, ok bool) {
	if d.layout[0] == '0' && len(cell) == len(d.layout)-1 {
		cell = "0" + cell
	}
	if d.october && strings.HasSuffix(cell, ".1") {
		cell += "0"
	}
	layout := d.layout
	if d.year != "" {
		layout, cell = layout+" 2006", cell+" "+d.year
	}
	moment, err := time.Parse(layout, cell)
	return int(moment.Unix() / (24 * 60 * 60)), err == nil
}

// MayBeDisguised reports whether a cell could be such a date.
func MayBeDisguised(cell string) bool {
	return slices.ContainsFunc(disguises, func(d disguise) bool {
		_, ok := d.read(cell)
		return ok
	})
}

// Missorted takes distinct cells, sorted as numbers or names. If they follow the calendar in another order, it returns
// two that are the wrong way round.
func Missorted(cells []string) (earlier, later string, found bool) {
	const fewest = 8 // Fewer may follow it by chance.
	for i := 0; len(cells) >= fewest && i < len(disguises); i++ {
		if s, found := fallIn(disguises[i].steps(cells)); found {
			return cells[s.from], cells[s.to], true
		}
	}
	return "", "", false
}

// A step goes from one cell to the next in the calendar.
type step struct{ from, to, days int }

// steps gives nil unless every cell is a date. Without a year, the dates start after their longest pause.
func (d disguise) steps(cells []string) (steps []step) {
	days, order := make([]int, len(cells)), make([]int, len(cells))
	for i, cell := range cells {
		day, ok := d.read(cell)
		if !ok {
			return nil
		}
		days[i], order[i] = day, i
	}
	slices.SortStableFunc(order, func(i, j int) int { return days[i] - days[j] })
	for k, to := range order[1:] {
		steps = append(steps, step{order[k], to, days[to] - days[order[k]]})
	}
	first, last := order[0], order[len(order)-1]
	newYear := step{last, first, max(1, 365+days[first]-days[last])}
	longest := slices.MaxFunc(steps, func(a, b step) int { return a.days - b.days })
	if d.year != "" && longest.days > max(week, newYear.days) {
		steps[slices.Index(steps, longest)] = newYear
	}
	return steps
}

const week = 7

// fallIn returns a step that goes down the sorted cells, if the steps are a calendar's: nearly all are within a week,
// and most of those that go down are no longer than others. A grid of numbers, such as 1.1 to 28.3, has longer ones.
func fallIn(steps []step) (fall step, found bool) {
	var falls []step
	usual, long := 0, 0
	for _, s := range steps {
		if s.to < s.from {
			falls = append(falls, s)
		} else if s.days <= week {
			usual = max(usual, s.days)
		}
		if s.days > week || s.days == 0 {
			long++
		}
	}
	count := len(falls)
	falls = slices.DeleteFunc(falls, func(s step) bool { return s.days == 0 || s.days > usual })
	if 10*long > len(steps) || 2*len(falls) <= count {
		return step{}, false
	}
	return falls[0], true
}
