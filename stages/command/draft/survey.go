package draft

import (
	"context"
	"math"
	"regexp"
	"slices"
	"strconv"

	"github.com/baum-pipelines/baum/plugins/data"
	"github.com/baum-pipelines/baum/stages/source"
	"github.com/baum-pipelines/baum/stages/source/table"
)

var (
	gapMark    = regexp.MustCompile(`(?i)^(\?+|-+|\.|\*|none|missing|unknown)$`)
	numberLike = regexp.MustCompile(`^[^\pL]*\d[^\pL]*([eE][-+]?\d+)?$`)
)

// survey reads and measures the table's columns.
func (d *draft) survey(ctx context.Context) error {
	found, err := source.Columns(ctx, d.Format, d.Path, d.Pattern, d.Columns)
	if err != nil {
		return err
	}
	found = slices.DeleteFunc(found, func(c source.Column) bool { return c.Name == "" })
	if !d.given("missing") {
		d.Missing = gapMarks(found)
	}
	var spelt []string // Only the source knows what number a cell such as 1.200,5 is.
	for _, c := range found {
		if c.Numeric && c.Cells != nil && c.Cells.Kind == data.Text && d.strayText(c.Cells) == "" {
			spelt = append(spelt, c.Name)
		}
	}
	var numbers *data.Set
	if spelt != nil {
		arguments := []argument{{"path", d.Path}, {"pattern", d.Pattern}, {"columns", d.Columns}, {"missing", d.Missing}, {"features", spelt}}
		if numbers, err = d.read(ctx, withValues(arguments)); err != nil {
			return err
		}
	}
	for _, c := range found {
		if slices.Contains(spelt, c.Name) {
			if c.Cells, err = numbers.Column(ctx, c.Name); err != nil {
				return err
			}
		}
		d.columns = append(d.columns, d.measure(c))
	}
	return nil
}

// gapMarks finds what stands for a missing value among numbers: a sign such as ?, or a -999 among positive ones.
func gapMarks(columns []source.Column) []string {
	var marks []string
	for _, c := range columns {
		if !c.Numeric || c.Cells == nil {
			continue
		}
		for _, symbol := range c.Cells.Symbols {
			if gapMark.MatchString(symbol) {
				marks = append(marks, symbol)
			}
		}
		if mark := onlyNegative(c.Cells); mark == -999 || mark == -9999 {
			marks = append(marks, strconv.Itoa(int(mark)))
		}
	}
	slices.Sort(marks)
	return slices.Compact(marks)
}

// onlyNegative returns a column's one negative value, or else 0.
func onlyNegative(c *data.Column) float64 {
	var negative float64
	for row := range c.Len() {
		if value := c.Number(row); value < 0 {
			if negative != 0 && value != negative {
				return 0
			}
			negative = value
		}
	}
	return negative
}

// strayText returns a cell that is neither a number nor a gap, or "".
func (d *draft) strayText(c *data.Column) string {
	for _, symbol := range c.Symbols {
		if !numberLike.MatchString(symbol) && !table.IsGap(symbol) && !slices.Contains(d.Missing, symbol) {
			return symbol
		}
	}
	return ""
}

func (d *draft) measure(found source.Column) *column {
	c := &column{name: found.Name, words: wordsOf(found.Name), cells: found.Cells}
	if c.cells == nil {
		c.distinct = math.MaxInt32
		return c
	}
	c.rows = c.cells.Len()
	_, firsts := c.cells.Groups()
	c.distinct = len(firsts)
	if c.cells.Kind == data.Text {
		c.text = true
		c.whole = true
		if found.Numeric {
			c.stray = d.strayText(c.cells)
		}
		return c
	}
	var marks []float64
	for _, mark := range d.Missing {
		if value, err := strconv.ParseFloat(mark, 64); err == nil {
			marks = append(marks, value)
		}
	}
	c.marks = marks
	for _, row := range firsts {
		if math.IsNaN(c.number(row)) {
			c.distinct--
		}
	}
	c.summarize()
	return c
}
