package draft

import (
	"fmt"
	"strings"
)

// fewestByChance is how many rows a pattern needs, not to be taken for an accident.
const fewestByChance = 30

// useless says why a column measures nothing, or gives "".
func useless(c *column) string {
	unique := c.whole && c.distinct == c.rows
	switch {
	case c.cells == nil:
		return ""
	case c.distinct == 0:
		return "it is empty"
	case c.distinct == 1:
		return "it is constant"
	case c.whole && c.called(checksumName):
		return "a checksum, by its name"
	case c.whole && c.called(identifierName),
		unique && c.called(serialName),
		unique && strings.HasSuffix(c.name, "ID") && len(c.name) > len("ACID"):
		return "an id, by its name"
	case c.dated(), c.called(dateName), c.whole && c.called(calendarName) && !c.text:
		return "a date or a time, which is no measurement"
	case c.numeric() && c.whole && counts(c):
		return "it counts the rows"
	case unique && fillsAWord(c):
		return "a checksum: it never repeats, and fills 32 bits"
	case c.stray != "":
		return fmt.Sprintf("it has %q among its numbers (--missing makes that a gap)", c.stray)
	}
	return ""
}

// counts knows a counter among whole numbers: it nearly always takes one step, or never repeats and only rises, or
// takes each value of its range once.
func counts(c *column) bool {
	const fewest = 5
	if c.rows < fewest {
		return false
	}
	first := c.number(1) - c.number(0)
	even, rising := 0, 0
	for row := 1; row < c.rows; row++ {
		step := c.number(row) - c.number(row-1)
		if step == first && step != 0 {
			even++
		}
		if step > 0 {
			rising++
		}
	}
	span := c.most - c.least + 1
	if c.distinct == c.rows && span == float64(c.rows) || 5*even >= 4*(c.rows-1) {
		return true
	}
	// Rows were taken out, unless the values are too far apart: then they are a sorted measurement.
	return c.rows >= fewestByChance && rising == c.rows-1 && span <= 10*float64(c.rows)
}

// fillsAWord reports whether numbers are spread evenly over all that 32 bits hold.
func fillsAWord(c *column) bool {
	const word = 1 << 32
	span := c.most - c.least
	return span > 0.9*word && span < word && c.variance > span*span/16 // An even spread has span²/12.
}
