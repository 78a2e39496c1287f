package dates

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"
)

// A stamp is a cell taken apart.
type stamp struct {
	cell  string
	date  string        // its words in lower case, between single blanks
	clock time.Duration // since midnight, less the zone's offset
	form  string        // what two stamps must share to be compared, in words
}

// The groups are hours, minutes, seconds, a or p, the offset's sign, hours and minutes, and the zone's name.
var clockPattern = regexp.MustCompile(`(?:^|[ t_:])(\d+)(?::(\d\d?(?:\.\d+)?)(?::(\d\d?(?:[.,]\d+)?))?)? ?(?:([ap])\.?m\b\.?)?` +
	`(?: ?(?:utc|gmt)?([-+])(\d\d?):?(\d\d)?)?(?: ?\(?([a-z]{1,5})\b\)?)?(?: \d{4})?$`)

const (
	withOffset = "with a zone"
	withNoZone = "with no zone"
)

func splitAll(cells []string) ([]stamp, error) {
	stamps := make([]stamp, len(cells))
	for i, cell := range cells {
		var ok bool
		if stamps[i], ok = split(cell); !ok {
			return nil, fmt.Errorf("has %q, which is no time of day", cell)
		}
		if s, first := stamps[i], stamps[0]; s.form != first.form {
			return nil, fmt.Errorf("has times %s, such as %q, and times %s, such as %q; write them all one way, with offsets such as +01:00 for zones",
				first.form, first.cell, s.form, s.cell)
		}
	}
	return stamps, nil
}

func split(cell string) (s stamp, ok bool) {
	moment, err := time.Parse(time.RFC3339, cell) // Most large files have these.
	if err != nil {
		moment, err = time.Parse("20060102T150405Z0700", cell)
	}
	if err == nil {
		_, offset := moment.Zone()
		hours, minutes, seconds := moment.Clock()
		clock := time.Duration(3600*hours+60*minutes+seconds-offset)*time.Second + time.Duration(moment.Nanosecond())
		return stamp{cell, moment.Format("2006 01 02"), clock, withOffset}, true
	}
	text := strings.Join(strings.Fields(strings.ToLower(cell)), " ")
	groups := clockPattern.FindStringSubmatch(text)
	if groups == nil || groups[2] == "" && groups[4] == "" {
		return stamp{cell, dateOf(text), 0, withNoZone}, true
	}
	s = stamp{cell: cell, date: text[:len(text)-len(groups[0])]}
	if year := text[strings.LastIndexByte(text, ' ')+1:]; len(year) == 4 && strings.Trim(year, "0123456789") == "" { // as in C's asctime
		s.date += " " + year
	}
	s.date = dateOf(s.date)
	s.clock, ok = clockOf(groups[1], groups[2], groups[3], groups[4])
	offset, _ := time.ParseDuration(groups[5] + cmp.Or(groups[6], "0") + "h" + cmp.Or(groups[7], "0") + "m")
	ok = ok && (s.date == "" || s.clock <= 24*time.Hour)
	s.clock -= offset
	switch zone := groups[8]; {
	case groups[5] != "", zone == "z", zone == "utc", zone == "gmt":
		s.form = withOffset
	case zone != "": // Such names mean different offsets in different countries.
		s.form = "in " + strings.ToUpper(zone)
	case s.date != "":
		s.form = withNoZone
	case groups[3] == "" && groups[4] == "": // 59:59 may come before 1:00:00.
		s.form = "of two parts"
	default:
		s.form = "with no date"
	}
	return s, ok
}

func clockOf(hours, minutes, seconds, half string) (time.Duration, bool) {
	clock, err := time.ParseDuration(hours + "h" + cmp.Or(minutes, "0") + "m" + strings.Replace(cmp.Or(seconds, "0"), ",", ".", 1) + "s")
	if half == "" {
		return clock, err == nil
	}
	hour, _ := strconv.Atoi(hours)
	clock %= 12 * time.Hour
	if half == "p" {
		clock += 12 * time.Hour
	}
	return clock, err == nil && hour <= 12
}

const weekday = "weekday"

// calendarWords maps each name of a month to the one that layouts take, and marks the names of weekdays.
var calendarWords = func() map[string]string {
	words := map[string]string{"sept": "sep", "tues": weekday, "thur": weekday, "thurs": weekday}
	for month := time.January; month <= time.December; month++ {
		name := strings.ToLower(month.String())
		words[name], words[name[:3]] = name[:3], name[:3]
	}
	for day := time.Sunday; day <= time.Saturday; day++ {
		name := strings.ToLower(day.String())
		words[name], words[name[:3]] = weekday, weekday
	}
	return words
}()

var fillers = []string{"t", "at", "of", "st", "nd", "rd", "th", "年", "月", "日"}

// dateOf keeps the words that a layout reads.
func dateOf(text string) string {
	words := wordsOf(text)
	var kept []string
	for _, word := range words {
		word = cmp.Or(calendarWords[word], word)
		if len(words) == 1 || word != weekday && !slices.Contains(fillers, word) {
			kept = append(kept, word)
		}
	}
	return strings.Join(kept, " ")
}

// wordsOf lists a text's runs of digits and of letters, in lower case.
func wordsOf(text string) (words []string) {
	for word := range strings.FieldsFuncSeq(strings.ToLower(text), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
		for word != "" {
			digits := isDigit(rune(word[0]))
			end := strings.IndexFunc(word, func(r rune) bool { return isDigit(r) != digits })
			if end < 0 {
				end = len(word)
			}
			words, word = append(words, word[:end]), word[end:]
		}
	}
	return words
}

func isDigit(r rune) bool { return '0' <= r && r <= '9' }
