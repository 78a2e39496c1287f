// Package dates owns the reading of a column of dates and times, as people write them.
//
// Package time does the parsing. The libraries that guess a layout do so cell by cell, and misread some in silence,
// such as 12:05 am; here one reading must fit the whole column.
package dates

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"
)

// The orders in which a date's numbers may come.
const (
	DayFirst   = "day_first"
	MonthFirst = "month_first"
	YearFirst  = "year_first"
)

// These layouts are for a date's words, with single blanks between. Each can be read only one way.
var plainLayouts = []string{
	"2006 1 2", "", "2 Jan 2006", "Jan 2 2006", "2006 Jan 2", "2 Jan 06", "Jan 2 06", "20060102",
	"2006 1", "1 2006", "2006 Jan", "Jan 2006", "Jan", "2006 q 1", "q 1 2006",
	"20060102 150405", "20060102 1504", "2006 1 2 15 4 5", "2006 1 2 15 4", "2006 1 2 15",
}

var orderLayouts = map[string][]string{
	DayFirst:   {"2 1 2006", "2 1 06"},
	MonthFirst: {"1 2 2006", "1 2 06"},
	YearFirst:  {"06 1 2"},
}

var dated = regexp.MustCompile(`(?i)^\d+[-/]\d+[-/]\d|^\d+\.\d+\.\d\d|^\d\d?[-/]\d{4}$|^\d\d?/\d\d?$|\d:\d\d|^\d+ ?[ap]m$|^q[1-4]\W*\d\d|^\d{4}\W*q[1-4]$|` +
	`^\d\d?\W+\pL{3,}\W+\d\d|^\pL{3,}\W+\d\d?,? \d{4}`)

// Resembles reports whether a cell looks like a date or a time, so that its order as text would be wrong.
func Resembles(cell string) bool {
	for _, word := range wordsOf(cell) {
		if calendarWords[word] != "" {
			return true
		}
	}
	return dated.MatchString(cell)
}

// Read returns the moment that each cell names, and the order of day and month, if the cells depend on that. Unless
// that order is given, the cells must settle it, or sort alike either way.
func Read(cells []string, order string) (moments []time.Time, settled string, err error) {
	stamps, err := splitAll(cells)
	if err != nil {
		return nil, "", err
	}
	moments, failed := parseAll(stamps, plainLayouts)
	if moments != nil {
		return moments, "", checkCentury(stamps, moments)
	}
	orders := []string{DayFirst, MonthFirst}
	if order != "" {
		orders = []string{order}
	} else if strings.Count(cells[failed], "-") >= 2 {
		orders = append(orders, YearFirst)
	}
	var fitting []string
	var misfits []string
	for _, order := range orders {
		read, failed := parseAll(stamps, slices.Concat(orderLayouts[order], plainLayouts))
		if read == nil {
			misfits = append(misfits, fmt.Sprintf("%q", cells[failed]))
			continue
		}
		if moments != nil && !slices.Equal(Ranks(moments, time.Time.Compare), Ranks(read, time.Time.Compare)) {
			return nil, "", fmt.Errorf("has dates such as %q, which could be read two ways; set dates = %q or %q", stamps[0].cell, fitting[0], order)
		}
		moments, fitting = read, append(fitting, order)
	}
	if moments == nil {
		return nil, "", fmt.Errorf("has dates that no one layout fits, such as %s; write them as 2027-01-31 14:30:00", strings.Join(slices.Compact(misfits), " and "))
	}
	if len(fitting) == 1 {
		settled = fitting[0]
	}
	return moments, settled, checkCentury(stamps, moments)
}

// parseAll reads every stamp by one of the layouts, or else returns the first that fits none.
func parseAll(stamps []stamp, layouts []string) (moments []time.Time, failed int) {
	moments = make([]time.Time, len(stamps))
	layout := layouts[0]
	for i, s := range stamps {
		day, err := time.Parse(layout, s.date)
		for next := 0; err != nil && next < len(layouts); next++ {
			layout = layouts[next]
			day, err = time.Parse(layout, s.date)
		}
		if err != nil {
			return nil, i
		}
		moments[i] = day.Add(s.clock)
	}
	return moments, 0
}

var fullYear = regexp.MustCompile(`\d{4}`)

// checkCentury refuses years of two digits that lie far apart: package time takes 68 for 2068, and 69 for 1969.
func checkCentury(stamps []stamp, moments []time.Time) error {
	years := slices.MaxFunc(moments, time.Time.Compare).Year() - slices.MinFunc(moments, time.Time.Compare).Year()
	if years > 60 && slices.ContainsFunc(stamps, func(s stamp) bool { return !fullYear.MatchString(s.date) }) {
		return errors.New("has dates whose century is unclear; write each year in full")
	}
	return nil
}

// Ranks gives each value its place among the distinct ones.
func Ranks[T any](values []T, compare func(a, b T) int) []int64 {
	sorted := make([]int, len(values))
	for i := range sorted {
		sorted[i] = i
	}
	slices.SortFunc(sorted, func(i, j int) int { return compare(values[i], values[j]) })
	ranks := make([]int64, len(values))
	for k := 1; k < len(sorted); k++ {
		ranks[sorted[k]] = ranks[sorted[k-1]] + int64(compare(values[sorted[k]], values[sorted[k-1]]))
	}
	return ranks
}
