package draft

import (
	"math"
	"regexp"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/baum-pipelines/baum/plugins/data"
)

// A guessed label, factor or categorical feature has at most so many values.
const (
	mostLevels = 50 // of text
	mostCodes  = 12 // of whole numbers
)

// The roles of columns, as they are printed.
const (
	feature    = "feature"
	covariate  = "covariate"
	label      = "label"
	sequence   = "sequence"
	order      = "order"
	weight     = "weight"
	transcript = "transcript"
	leftOut    = "left out"
)

// A column is what is known of one of the table's, and what was chosen for it.
type column struct {
	name, words    string
	cells          *data.Column // nil for a list of numbers
	marks          []float64    // numbers that stand for a missing one
	rows, distinct int
	text           bool
	stray          string // a cell of text among numbers
	whole          bool   // It has no fractions.

	// These are of the numbers that are not missing.
	present, zeros           int
	least, most              float64
	mean, variance, skewness float64

	role, why  string
	density    string
	expression string // that derives what is modelled, if that is not the column itself
	suffix     string // of that feature's name, where the column's own would mislead
}

func (c *column) is(role, why string) {
	c.role = role
	c.why = why
}

func (c *column) called(pattern *regexp.Regexp) bool { return pattern.MatchString(c.words) }

// numeric reports whether each cell is one number, and no date.
func (c *column) numeric() bool { return c.cells != nil && c.cells.Kind <= data.Boolean }

// repeats reports whether a typical value occurs several times.
func (c *column) repeats() bool { return c.distinct <= c.rows/3 }

// hasLevels reports whether the column sorts the rows into a few kinds.
func (c *column) hasLevels() bool {
	return c.whole && c.repeats() && c.distinct > 1 && (c.distinct <= mostCodes || c.text && c.distinct <= mostLevels)
}

func (c *column) number(row int) float64 {
	value := c.cells.Number(row)
	if slices.Contains(c.marks, value) {
		return math.NaN()
	}
	return value
}

// complete reports whether no cell is missing.
func (c *column) complete() bool {
	for row := range c.rows {
		if math.IsNaN(c.number(row)) {
			return false
		}
	}
	return c.cells != nil
}

func (c *column) summarize() {
	values := make([]float64, 0, c.rows)
	c.whole = true
	for row := range c.rows {
		value := c.number(row)
		if math.IsNaN(value) {
			continue
		}
		values = append(values, value)
		c.whole = c.whole && value == math.Trunc(value)
		if value == 0 {
			c.zeros++
		}
	}
	c.present = len(values)
	if c.present > 0 {
		c.least, c.most = slices.Min(values), slices.Max(values)
		c.mean, c.variance = stat.MeanVariance(values, nil)
		c.skewness = stat.Skew(values, nil)
	}
}

// correlation is Pearson's, on about a thousand rows that are spread over the table.
func (c *column) correlation(other *column) float64 {
	var x, y []float64
	for row := 0; row < c.rows; row += 1 + c.rows/1000 {
		if !math.IsNaN(c.number(row) + other.number(row)) {
			x = append(x, c.number(row))
			y = append(y, other.number(row))
		}
	}
	return stat.Correlation(x, y, nil)
}

// runs counts the stretches of equal cells.
func (c *column) runs() int {
	runs := 1
	for row := 1; row < c.rows; row++ {
		if c.cells.Key(row) != c.cells.Key(row-1) {
			runs++
		}
	}
	return runs
}

// mirrors reports whether two columns sort the rows into the same groups, and have too many rows to do so by chance.
func (c *column) mirrors(other *column) bool {
	if other == nil || c.rows < fewestByChance || c.cells == nil || other.cells == nil || c.distinct != other.distinct {
		return false
	}
	own, _ := c.cells.Groups()
	others, _ := other.cells.Groups()
	return slices.Equal(own, others)
}

// series lists the rows of each of a column's values, in file order. With no column, all rows are one series.
func series(by *column, rows int) [][]int {
	groups := make([]int32, rows)
	count := 1
	if by != nil && by.cells != nil {
		var firsts []int
		groups, firsts = by.cells.Groups()
		count = len(firsts)
	}
	members := make([][]int, count)
	for row, group := range groups {
		if group >= 0 {
			members[group] = append(members[group], row)
		}
	}
	return members
}

func where(columns []*column, keep func(*column) bool) []*column {
	return slices.DeleteFunc(slices.Clone(columns), func(c *column) bool { return !keep(c) })
}

// first returns the first column that passes a test, or nil.
func first(columns []*column, test func(*column) bool) *column {
	if i := slices.IndexFunc(columns, test); i >= 0 {
		return columns[i]
	}
	return nil
}

func namesOf(columns []*column) []string {
	var names []string
	for _, c := range columns {
		names = append(names, c.name)
	}
	return names
}
