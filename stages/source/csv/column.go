package csv

import (
	"cmp"
	"errors"
	"math"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/baum-pipelines/baum/plugins/data"
	"github.com/baum-pipelines/baum/stages/source/table"
)

// A column is what a file's first rows say of one.
type column struct {
	name string
	style
	point      byte // the decimal mark that needs no second look, or one that text never has
	numeric    bool // Then a cell that is no number is a mistake, not a symbol.
	blank      bool
	long       bool
	padded     bool
	mayBeCodes bool
	coded      atomic.Bool // A cell such as 01 or 1.10 has been read.
}

// study describes the columns. One whose cells do not show a decimal mark takes that of the others, unless commas set
// them apart.
func (r *reader) study(names []string, sample [][]string) {
	r.columns = make([]column, len(names))
	usual := ""
	for i := range r.columns {
		c := &r.columns[i]
		c.name = names[i]
		r.studyColumn(c, cellsOf(sample, i))
		usual = cmp.Or(usual, c.decimal)
	}
	for i := range r.columns {
		c := &r.columns[i]
		if r.Decimal != "" {
			c.decimal, c.given = r.Decimal, true
		} else if r.separator != ',' {
			c.decimal = cmp.Or(c.decimal, usual)
		}
		c.point = cmp.Or(c.decimal, ".")[0]
		if c.point == r.separator || c.decimal == "" && r.separator == ';' {
			c.point = 0xff
		}
	}
}

func cellsOf(sample [][]string, column int) (cells []string) {
	for _, record := range sample {
		if column < len(record) {
			cells = append(cells, record[column])
		}
	}
	return cells
}

func (r *reader) studyColumn(c *column, cells []string) {
	const fewValues, longestCode = 50, 12
	numbers, others := r.countNumbers(cells)
	c.numeric, c.blank = numbers >= others, numbers+others == 0
	if !c.numeric {
		return
	}
	longest := 0
	for _, cell := range cells {
		bare, unit := cutUnit(cell)
		if c.decimal == "" {
			c.decimal = markOf(bare)
		}
		c.unit = cmp.Or(c.unit, unit)
		c.long = c.long || len(cell) > table.MostDigits && !strings.ContainsAny(cell, ".,")
		longest = max(longest, len(cell))
	}
	c.padded = slices.ContainsFunc(cells, isPadded)
	if c.unit == "" && longest <= longestCode {
		distinct := len(slices.Compact(slices.Sorted(slices.Values(cells))))
		c.mayBeCodes = distinct <= fewValues || len(cells) < sampleRows/2 || c.padded || !hasFixedDecimals(cells)
	}
}

// countNumbers counts the cells that are numbers in some style, and the others that are no gaps.
func (r *reader) countNumbers(cells []string) (numbers, others int) {
	for _, cell := range cells {
		bare, _ := cutUnit(cell)
		if number, err := r.number(bare, style{}); err != nil && !errors.Is(err, errAmbiguous) {
			others++
		} else if !math.IsNaN(number) {
			numbers++
		}
	}
	return numbers, others
}

func isPadded(cell string) bool { return len(cell) > 1 && cell[0] == '0' && cell[1]-'0' < 10 }

// hasFixedDecimals reports whether numbers were printed to one count of decimals, which explains any zeros at their ends.
func hasFixedDecimals(cells []string) bool {
	counts := map[int]bool{}
	for _, cell := range cells {
		if !table.IsGap(cell) {
			_, decimals, _ := strings.Cut(strings.Replace(cell, ",", ".", 1), ".")
			counts[len(decimals)] = true
		}
	}
	return len(counts) == 1 && !counts[0]
}

// noteCode looks whether a cell says more than its number does.
func (c *column) noteCode(cell string) {
	if len(cell) < 2 || c.coded.Load() {
		return
	}
	zeroAtEnd := cell[len(cell)-1] == '0' && strings.Contains(cell[:len(cell)-2], ".")
	if zeroAtEnd || isPadded(cell) || cell[0] == '+' || strings.IndexByte(cell, 'E') > 0 {
		c.coded.Store(true)
	}
}

// text gives a cell the form that it has in a plain file.
func (c *column) text(cell string) string {
	if c.numeric && decimalComma.MatchString(cell) && cmp.Or(c.decimal, markOf(cell)) == "," {
		return strings.Replace(cell, ",", ".", 1)
	}
	return clean(cell)
}

func clean(cell string) string { return strings.ReplaceAll(table.UTF8(cell), "\r\n", "\n") }

func (c *column) field(unit string) table.Field {
	if !c.numeric {
		unit = ""
	}
	return table.Field{
		Name: c.name, Type: data.Type{Kind: data.Text}, Loose: true,
		Numeric: c.numeric, Long: c.long || c.padded, Blank: c.blank, Unit: cmp.Or(c.unit, unit),
	}
}
