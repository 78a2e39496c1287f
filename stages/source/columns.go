package source

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/baum-pipelines/baum/plugins"
	"github.com/baum-pipelines/baum/plugins/data"
	"github.com/baum-pipelines/baum/stages/source/arrow"
	"github.com/baum-pipelines/baum/stages/source/csv"
	"github.com/baum-pipelines/baum/stages/source/parquet"
	"github.com/baum-pipelines/baum/stages/source/table"
)

// A Column describes one of a table's, for guessing its role.
type Column struct {
	Name           string
	Numeric, Text  bool
	Discrete       bool // It has no fractions.
	Counts         bool // It numbers the rows, or those of each sequence.
	Rows, Distinct int
}

// Repeats reports whether a typical value occurs several times.
func (c Column) Repeats() bool { return 3*c.Distinct <= c.Rows }

// Columns describes the columns of a table. names are those of a CSV file with no header.
func Columns(ctx context.Context, format, path string, names []string) ([]Column, error) {
	describe := map[string]func(string) (table.File, error){
		"parquet": parquet.Describe, "arrow": arrow.Describe,
		"csv": func(path string) (table.File, error) { return csv.Options{Columns: names}.Describe(path, nil, nil) },
	}[format]
	if describe == nil {
		return nil, fmt.Errorf("%q is not a format of tables", format)
	}
	files, err := plugins.FindFiles(".", path, Extensions[format]...)
	if err != nil {
		return nil, err
	}
	var columns []Column
	err = table.EachColumn(ctx, files, describe, func(field table.Field, cells *data.Column) {
		c := Column{Name: field.Name, Numeric: field.Numeric || field.Kind <= data.Boolean, Distinct: math.MaxInt32}
		c.Text = field.Kind == data.Text && !c.Numeric
		if cells != nil {
			_, firsts := cells.Groups()
			c.Rows, c.Distinct = cells.Len(), len(firsts)
			c.Discrete = c.Text || cells.Kind != data.Text && !slices.ContainsFunc(cells.Numbers, func(v float64) bool { return math.Mod(math.Abs(v), 1) > 0 })
			c.Counts = c.Discrete && !c.Text && counts(cells, c.Distinct)
		}
		columns = append(columns, c)
	})
	return columns, err
}

// counts knows a counter among whole numbers: it nearly always takes one step, or never repeats and only rises, or
// takes each value of its range once.
func counts(c *data.Column, distinct int) bool {
	const fewest, fewestByChance = 5, 30
	rows := c.Len()
	if rows < fewest {
		return false
	}
	first := c.Number(1) - c.Number(0)
	least, most := c.Number(0), c.Number(0)
	even, rising := 0, 0
	for i := 1; i < rows; i++ {
		step := c.Number(i) - c.Number(i-1)
		even += int(table.Bit(step == first && step != 0))
		rising += int(table.Bit(step > 0))
		least, most = min(least, c.Number(i)), max(most, c.Number(i))
	}
	switch span := most - least + 1; {
	case distinct == rows && span == float64(rows), 5*even >= 4*(rows-1):
		return true
	default: // Rows were taken out, unless the values are too far apart: then they are a sorted measurement.
		return rows >= fewestByChance && rising == rows-1 && span <= 10*float64(rows)
	}
}
