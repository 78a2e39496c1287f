package csv

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/baum-pipelines/baum/plugins/data"
	"github.com/baum-pipelines/baum/stages/source/table"
)

// A guess is the start of a file as one separator reads it.
type guess struct {
	dialect
	names      []string
	units      []string
	subheaders [][]string // the rows between the names and the data
	starts     []int      // of the sample's rows, in bytes, and of what follows
	start      int        // of the data, in bytes
	sample     [][]string // the first rows of data
	found      int        // how many of the wanted columns the header has
	named      int        // how many of those are no globs. An earlier header with them all beats a line of text that has the words.
	fitting    float64    // the share of the sample with as many cells as the header
}

const (
	sampleRows = 200
	mostTitles = 50
)

// sniff finds the separator and the header.
func (r *reader) sniff(head string, wanted []string) (guess, error) {
	separators := []byte("\t;|, ") // The rarer ones come first: where one fits, a comma is a decimal mark.
	if r.Separator != "" {
		separators = []byte(r.Separator)
	}
	var guesses []guess
	for _, separator := range separators {
		guesses = append(guesses, r.guess(head, dialect{separator: separator, quotes: r.Quotes}, wanted))
	}
	best := slices.MaxFunc(guesses, func(a, b guess) int {
		merit := func(g guess) float64 { return float64(min(2, filled(g.names)))*0.75 + g.fitting }
		return cmp.Or(cmp.Compare(a.found, b.found), cmp.Compare(b.start*min(1, b.named), a.start*min(1, a.named)), cmp.Compare(merit(a), merit(b)))
	})
	if best.names == nil && r.Columns != nil && len(best.sample) > 0 {
		return best, fmt.Errorf("columns gives %d names, but no line has that many cells", len(r.Columns))
	}
	if best.names == nil {
		return best, errors.New("the file is empty, or opens a quote that it never closes")
	}
	r.dialect = best.dialect
	r.single = len(best.names) == 1
	if r.Columns == nil && r.looksLikeData(best.names, wanted) {
		return best, errors.New("the first line holds numbers, not the columns' names; give those with columns = [...]")
	}
	count := r.countSubheaders(best.sample, len(best.names))
	best.subheaders, best.sample, best.start = best.sample[:count], best.sample[count:], best.starts[count]
	best.names, best.units = underHeader(best.names, best.subheaders)
	nameIndex(best.names, best.sample)
	return best, nil
}

func (r *reader) guess(head string, d dialect, wanted []string) guess {
	g, s := guess{dialect: d}, scanner{dialect: d, text: strings.TrimPrefix(head, "\ufeff"), last: true}
	starts := []int{len(head) - len(s.text)}
	for len(g.sample) < sampleRows && s.next(true) {
		if d.separator == ' ' && len(s.cells) > 1 && s.cells[0] == "#" {
			s.cells = append([]string{"# " + s.cells[1]}, s.cells[2:]...)
		}
		g.sample, starts = append(g.sample, slices.Clone(s.cells)), append(starts, len(head)-len(s.text))
	}
	first := -1 // the first row of data
	if r.Columns != nil {
		first = r.findData(&g)
	} else if len(g.sample) > 0 {
		first = r.findHeader(&g, wanted) + 1
	}
	if first < 0 {
		return g
	}
	g.start, g.starts, g.sample = starts[first], starts[first:], g.sample[first:]
	for _, cells := range g.sample {
		if fits(cells, len(g.names)) {
			g.fitting++
		}
	}
	g.fitting /= float64(max(1, len(g.sample))) // Once, so that two separators that fit every row tie exactly.
	return g
}

// usualWidth is the number of filled cells that the fuller rows of a sample have.
func usualWidth(sample [][]string) int {
	widths := make([]int, len(sample))
	for i, cells := range sample {
		widths[i] = filled(cells)
	}
	slices.Sort(widths)
	return widths[len(widths)*3/4]
}

// isTitle reports whether a row is too empty to be a header or data. A header may lack the name of a row index.
func isTitle(cells []string, usual int) bool {
	return filled(cells) < min(usual, max(2, usual/2+1)) && (cells[0] != "" || filled(cells) < usual-1) || strings.HasPrefix(cells[0], "#") && filled(cells) != usual
}

// overhangs reports whether a row has more cells than any after it, the first of which has names.
func overhangs(rows [][]string) bool {
	return len(rows) > 2 && !slices.ContainsFunc(rows[1], isValue) && !slices.ContainsFunc(rows[1:], func(cells []string) bool { return len(cells) >= filled(rows[0]) }) &&
		slices.ContainsFunc(rows[len(rows)-1], isValue)
}

// findHeader picks, among the first rows, the one with most of the wanted columns that is no title.
func (r *reader) findHeader(g *guess, wanted []string) int {
	header, best, usual := 0, -1, usualWidth(g.sample)
	for i, cells := range g.sample[:min(mostTitles, len(g.sample))] {
		if i > 1 && usual > 2 && len(cells) >= usual && namesIndex(cells) {
			continue
		}
		names, found, named := uncommented(cells), 0, 0
		for _, name := range wanted {
			if table.Select(name, names) != nil {
				found, named = found+1, named+int(table.Bit(data.Match(name, names) >= 0))
			}
		}
		if merit := 2*found + int(table.Bit(!isTitle(cells, usual) && !overhangs(g.sample[i:]))); merit > best {
			header, best, g.found, g.named = i, merit, found, named
		}
	}
	g.names = uncommented(g.sample[header])
	numbered := len(g.sample) > header+2 // R writes row numbers, and gives them no name.
	for i, cells := range g.sample[header+1:] {
		numbered = numbered && len(cells) == len(g.names)+1 && cells[0] == strconv.Itoa(i+1) && cells[len(g.names)] != ""
	}
	if numbered {
		g.names = append([]string{""}, g.names...)
	}
	// Spreadsheets pad rows with empty cells, which name no column.
	for len(g.names) > 1 && g.names[len(g.names)-1] == "" && !slices.ContainsFunc(g.sample[header:], func(cells []string) bool {
		return len(cells) >= len(g.names) && cells[len(g.names)-1] != ""
	}) {
		g.names = g.names[:len(g.names)-1]
	}
	return header
}

// uncommented gives a header's names, without the "# " that NumPy puts before them.
func uncommented(cells []string) (names []string) {
	for _, cell := range cells {
		names = append(names, clean(cell))
	}
	names[0] = strings.TrimPrefix(names[0], "# ")
	return names
}

// findData skips the titles of a file that has no header, and a header that only repeats the given names.
func (r *reader) findData(g *guess) int {
	if !slices.ContainsFunc(g.sample, func(cells []string) bool { return fits(cells, len(r.Columns)) }) {
		return -1
	}
	first, usual := 0, usualWidth(g.sample)
	for first < min(mostTitles, len(g.sample)-1) && isTitle(g.sample[first], usual) && !slices.ContainsFunc(g.sample[first], isNumber) {
		first++
	}
	g.names = r.Columns
	if slices.EqualFunc(g.sample[first], r.Columns, strings.EqualFold) {
		first++
	}
	return first
}

func isNumber(cell string) bool {
	_, err := strconv.ParseFloat(strings.Replace(cell, ",", ".", 1), 64)
	return err == nil
}

// looksLikeData reports whether a header is mostly numbers that neither count the columns nor are asked for.
func (r *reader) looksLikeData(names, wanted []string) bool {
	numbers, counting := 0, true
	for i, name := range names {
		if isNumber(name) && !slices.Contains(wanted, name) {
			numbers++
			this, _ := strconv.ParseFloat(name, 64)
			last, err := strconv.ParseFloat(names[max(0, i-1)], 64)
			counting = counting && (i == 0 || err != nil || this > last)
		}
	}
	asked := slices.ContainsFunc(wanted, func(name string) bool { return data.Match(name, names) >= 0 })
	return 2*numbers >= len(names) && !asked && (!counting || numbers < 8 && !slices.Equal(names, data.Numerals(len(names))))
}
