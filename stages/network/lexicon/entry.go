package lexicon

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// An entry is one way to say a word.
type entry struct {
	word  string
	units []string
}

// entriesOf reads the lines, less what other programs keep beside the units: comments after ";;;" or, behind a unit,
// after "#"; the probabilities that follow the word; and HTK's [output].
func entriesOf(lines []string) (entries []entry, err error) {
	for i, line := range lines {
		fields := strings.Fields(line)
		if len(fields) == 0 || strings.HasPrefix(line, ";;;") {
			continue
		}
		if len(fields) == 1 {
			return nil, fmt.Errorf("line %d has the word %q, but no units", i+1, fields[0])
		}
		e := entry{fields[0], fields[1:]}
		if comment := slices.Index(e.units, "#"); comment > 0 {
			e.units = e.units[:comment]
		}
		if len(e.units) > 1 && (e.units[0] == "[]" || strings.EqualFold(e.units[0], "["+e.word+"]")) {
			e.units = e.units[1:]
		}
		entries = append(entries, e)
	}
	if len(entries) == 0 {
		return nil, errors.New("there is no word; give a word and its units on each line")
	}
	if slices.ContainsFunc(entries, hasProbability) {
		for i := range entries {
			entries[i].dropNumbers()
		}
	}
	return entries, nil
}

var (
	number      = regexp.MustCompile(`^\d+(\.\d+)?([eE]-\d+)?$`)
	probability = regexp.MustCompile(`^(0\.\d+|1\.0+)$`)
)

// hasProbability does not take units that are numbered for one.
func hasProbability(e entry) bool {
	return probability.MatchString(e.units[0]) && !number.MatchString(e.units[len(e.units)-1])
}

func (e *entry) dropNumbers() {
	for len(e.units) > 1 && number.MatchString(e.units[0]) {
		e.units = e.units[1:]
	}
}
