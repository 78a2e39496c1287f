package dates

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// These judge what only a whole column can tell from names and numbers.

var (
	periodical = regexp.MustCompile(`(?i)^[1-4]q\W?\d\d|^[qh][1-4]\W*fy|\d ?[ap]\.?m\.?$|^\d\d?\.\d\d?\.$|^\d{8}t\d{4}|` +
		`\b(spring|summer|autumn|fall|winter)\b.*\d\d|\d\d.*\b(spring|summer|autumn|fall|winter)\b`)
	// The group is what comes before the year.
	yearLast = regexp.MustCompile(`^(.*\D)(?:19|20)\d\d$`)
)

// Dated reports whether a column holds dates or times, so that its order as text would be wrong. So it is in any
// language, where each cell ends in a year and what comes before that varies.
func Dated(cells []string) bool {
	if slices.ContainsFunc(cells, Resembles) || !slices.ContainsFunc(cells, func(cell string) bool { return !periodical.MatchString(cell) }) {
		return len(cells) > 0
	}
	starts := map[string]bool{}
	for _, cell := range cells {
		groups := yearLast.FindStringSubmatch(cell)
		if groups == nil {
			return false
		}
		starts[groups[1]] = true
	}
	return len(starts) > 1
}

// These pass for numbers. The groups are the date's parts; a date that was kept as a number has lost its first zero.
var (
	packedDay   = regexp.MustCompile(`^([0-2]?[1-9]|[1-3]0|31)([0-2][1-9]|[1-3]0|31)((?:19|20)\d\d)$`)
	packedMonth = regexp.MustCompile(`^(0[1-9]|1[0-2])\.((?:19|20)\d\d)$`)
)

// IsPacked reports whether a cell may be a date with its year last and no marks, such as 31012027. None with its
// year first is, since no month is 19 or 20.
func IsPacked(cell string) bool {
	groups := packedDay.FindStringSubmatch(cell)
	if groups == nil {
		return false
	}
	first, _ := strconv.Atoi(groups[1])
	second, _ := strconv.Atoi(groups[2])
	return min(first, second) <= 12
}

// Unpack sets apart the parts of dates such as 31012027 or 01.2027. It gives nil unless all cells are such.
func Unpack(cells []string) (unpacked []string) {
	for _, cell := range cells {
		switch {
		case IsPacked(cell):
			unpacked = append(unpacked, packedDay.ReplaceAllString(cell, "$1/$2/$3"))
		case packedMonth.MatchString(cell):
			unpacked = append(unpacked, strings.Replace(cell, ".", "/", 1))
		default:
			return nil
		}
	}
	return unpacked
}

var shortUnits = strings.NewReplacer(" ", "", "hours", "h", "hour", "h", "hrs", "h", "hr", "h", "minutes", "m", "minute", "m", "mins", "m", "min", "m",
	"seconds", "s", "second", "s", "secs", "s", "sec", "s")

// Spans reads lengths of time, such as 500ms, 1h30m and 90 min. It gives nil unless all cells are such.
func Spans(cells []string) (spans []time.Duration) {
	for _, cell := range cells {
		span, err := time.ParseDuration(shortUnits.Replace(cell))
		if err != nil {
			return nil
		}
		spans = append(spans, span)
	}
	return spans
}
