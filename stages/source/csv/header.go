package csv

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/baum-pipelines/baum/stages/source/dates"
	"github.com/baum-pipelines/baum/stages/source/table"
)

// countSubheaders counts the rows under the names that are header too, such as one of units. They stand above columns
// of numbers, and hold no number and no date.
func (r *reader) countSubheaders(sample [][]string, width int) int {
	const most = 4
	count := 0
	for count < min(most, len(sample)-1) && !slices.ContainsFunc(sample[count], isValue) {
		count++
	}
	if count == 0 {
		return 0
	}
	below, numeric := make([][]string, width), make([]bool, width)
	for i := range below {
		below[i] = cellsOf(sample[count:], i)
		numbers, others := r.countNumbers(below[i])
		numeric[i] = numbers > others
	}
	for row, cells := range sample[:count] {
		words := 0
		for i, cell := range cells[:min(width, len(cells))] {
			if table.IsGap(cell) || slices.Contains(r.missing, cell) {
				continue
			}
			isAlike := func(other string) bool { return shapeOf(other) == shapeOf(cell) }
			if slices.ContainsFunc(below[i], isAlike) || numeric[i] && slices.Contains(noReading, strings.ToLower(cell)) { // It is data, or marks a gap.
				return row
			}
			if numeric[i] && strings.ContainsFunc(cell, isUnitLetter) {
				words++
			}
		}
		if words == 0 && (row == 0 || !namesIndex(cells) || !isValue(sample[count][0])) {
			return row
		}
	}
	return count
}

// oddAmount matches what is meant as a number, though it may not be read as one: a sum of money, or a limit such as <5.
var oddAmount = regexp.MustCompile(`^[-+(]?(\p{Sc}|[<>≤≥~])[ (]?[1-9]|^[<>≤≥~] ?0|^0x[[:xdigit:]]+$`)

// noReading lists the words for a failed measurement. No unit has such a name.
var noReading = []string{"missing", "unknown", "error", "err", "fail", "failed", "invalid", "nd", "n.d.", "bdl", "<lod", "<loq", "#div/0!", "#value!", "#ref!", "#num!"}

// shapeOf is what the ids of one column share: P001 and P017 have the same.
func shapeOf(cell string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsDigit(r) {
			return '0'
		}
		return r
	}, cell)
}

func isValue(cell string) bool {
	if strings.EqualFold(cell, "true") || strings.EqualFold(cell, "false") {
		return true
	}
	return isAmount(cell) && !table.IsGap(cell) || oddAmount.MatchString(cell) || strings.ContainsAny(cell, "0123456789") && dates.Resembles(cell)
}

func isUnitLetter(r rune) bool { return unicode.IsLetter(r) || isUnit(r) || r == '°' }

// namesIndex knows the row in which pandas names the first column, under several rows of names.
func namesIndex(cells []string) bool { return cells[0] != "" && filled(cells) == 1 }

// underHeader returns the columns' names and units, given the rows under the names. Those tell apart columns of one name.
func underHeader(header []string, rows [][]string) (names, units []string) {
	names, units = slices.Clone(header), make([]string, len(header))
	if len(rows) == 0 {
		return names, units
	}
	indexed := len(rows) > 1 && namesIndex(rows[len(rows)-1])
	for i, name := range header {
		under := ""
		if i < len(rows[0]) {
			under = clean(rows[0][i])
		}
		if slices.Contains(header[:i], name) || slices.Contains(header[i+1:], name) {
			names[i] = strings.TrimSpace(name + " " + under)
		} else if !indexed {
			units[i] = strings.Trim(under, "()[]")
		}
	}
	if indexed {
		names[0] = clean(rows[len(rows)-1][0])
	}
	return names, units
}

// nameIndex gives a first column with no name the one that pandas would, unless it only counts the rows.
func nameIndex(names []string, sample [][]string) {
	cells := cellsOf(sample, 0)
	for i, cell := range cells {
		first, _ := strconv.Atoi(cells[0])
		if cell != "" && cell != strconv.Itoa(min(first, 1)+i) {
			names[0] = cmp.Or(names[0], "Unnamed: 0")
		}
	}
}
