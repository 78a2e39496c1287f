package draft

import (
	"slices"
	"strings"
)

// groupings lists the columns that may divide the rows into series, the likeliest first. nil stands for one series.
func (d *draft) groupings(timed bool) []*column {
	const mostTried = 8
	if by := d.the(sequence); by != nil || d.given("sequence") || !timed {
		return []*column{by}
	}
	named := where(d.free(), func(c *column) bool { return c.called(entityName) && groups(c) })
	others := where(d.free(), func(c *column) bool {
		return !c.called(entityName) && !c.dated() && groups(c) && (c.text || c.runs() == c.distinct && !c.called(dateName) && !c.called(calendarName))
	})
	// An id that comes in stretches divides the rows even if the clock runs on from one to the next.
	all := slices.Concat(where(named, d.namesStretches), []*column{nil}, named, others)
	return all[:min(len(all), mostTried)]
}

// groups reports whether a column could name the sequence of each row.
func groups(c *column) bool { return c.whole && c.repeats() && c.distinct > 1 && c.complete() }

// namesStretches reports whether a column is an id, each of whose values has one long stretch of rows. A table that is
// sorted by class looks the same, so there must be some other sign.
func (d *draft) namesStretches(c *column) bool {
	const shortest = 10
	if c.called(labelName) || !groups(c) || c.runs() != c.distinct || c.rows < shortest*c.distinct {
		return false
	}
	return c.called(entityName) || c.text && (d.Model == "hmm" || c.distinct > 2 && tagged(c.cells.Symbols))
}

// tagged reports whether texts are one word and then a number that is no rank, as on the tags of animals or machines.
// Classes that have numbers, such as type 1 to type 3, have small ones.
func tagged(texts []string) bool {
	stem := strings.TrimRight(texts[0], digits)
	return !slices.ContainsFunc(texts, func(text string) bool {
		return strings.TrimRight(text, digits) != stem || len(text) < len(stem)+2
	})
}

const digits = "0123456789"
