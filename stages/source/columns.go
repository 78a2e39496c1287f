package source

import (
	"context"
	"fmt"

	"github.com/baum-pipelines/baum/plugins"
	"github.com/baum-pipelines/baum/plugins/data"
	"github.com/baum-pipelines/baum/stages/source/arrow"
	"github.com/baum-pipelines/baum/stages/source/csv"
	"github.com/baum-pipelines/baum/stages/source/parquet"
	"github.com/baum-pipelines/baum/stages/source/table"
)

// A Column is one of a table's, as it is before it has a role.
type Column struct {
	Name    string
	Numeric bool         // As a feature it would be numbers, though its cells may be text such as 5%.
	Cells   *data.Column // nil for lists of numbers
}

// Columns reads the columns of a table, with those that a pattern makes. names are those of a CSV file with no header.
func Columns(ctx context.Context, format, path, pattern string, names []string) ([]Column, error) {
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
	named, err := table.NewPattern("pattern", pattern)
	if err != nil {
		return nil, err
	}
	var columns []Column
	err = table.EachColumn(ctx, files, named, describe, func(field table.Field, cells *data.Column) {
		columns = append(columns, Column{Name: field.Name, Numeric: field.Numeric || field.Kind <= data.Boolean, Cells: cells})
	})
	return columns, err
}
