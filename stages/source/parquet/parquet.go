// Package parquet owns the reading of Parquet files. It uses Arrow's column readers directly, and closes their faults.
package parquet

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/apache/arrow/go/v17/parquet"
	"github.com/apache/arrow/go/v17/parquet/file"
	"github.com/apache/arrow/go/v17/parquet/metadata"
	"github.com/apache/arrow/go/v17/parquet/schema"

	"github.com/baum-pipelines/baum/plugins/data"
	"github.com/baum-pipelines/baum/stages/source/table"
)

// Describe reads a file's footer.
func Describe(path string) (table.File, error) {
	var footer *metadata.FileMetaData
	if err := withReader(path, nil, func(r *file.Reader) error { footer = r.MetaData(); return nil }); err != nil {
		return table.File{}, err
	}
	described, total := table.File{Columnar: true}, int64(0)
	for i := range footer.Schema.NumColumns() {
		described.Fields = append(described.Fields, fieldOf(footer.Schema.Column(i)))
	}
	for group := range footer.RowGroups {
		rows := footer.RowGroup(group).NumRows()
		total += rows
		described.Parts = append(described.Parts, table.Part{Rows: int(rows), Read: func(requests []table.Request) (columns []*data.Column, err error) {
			err = withReader(path, footer, func(r *file.Reader) error {
				for _, request := range requests {
					field := described.Fields[request.Field]
					column, err := readColumn(r.RowGroup(group), footer.Schema.Column(request.Field), request.Field, field)
					if err != nil {
						return fmt.Errorf("column %q: %w", field.Name, err)
					}
					columns = append(columns, column)
				}
				return nil
			})
			return columns, err
		}})
	}
	// Some writers leave the total at 0.
	if footer.NumRows != total && footer.NumRows != 0 {
		return table.File{}, errors.New("the file is damaged: its row groups do not add up to its rows")
	}
	return described, nil
}

func withReader(path string, footer *metadata.FileMetaData, use func(*file.Reader) error) error {
	f, err := os.Open(path)
	if err != nil {
		return err
	}
	defer f.Close()
	// Unbuffered, the reader would take a damaged footer's word for how much to allocate.
	properties := parquet.NewReaderProperties(nil)
	properties.BufferedStreamEnabled, properties.BufferSize = true, 1<<16
	r, err := file.NewParquetReader(f, file.WithMetadata(footer), file.WithReadProps(properties))
	if err != nil {
		return fmt.Errorf("the file is truncated, or is not Parquet: %w", err)
	}
	return use(r)
}

func fieldOf(c *schema.Column) table.Field {
	f := table.Field{Name: c.Path(), Type: typeOf(c), List: c.MaxRepetitionLevel() > 0}
	if _, ok := c.LogicalType().(schema.IntervalLogicalType); ok {
		f.Unread = "intervals"
	}
	if !f.List {
		return f
	}
	// A list is named by the group around its repeated node.
	path, node := slices.Clone(c.ColumnPath()), c.SchemaNode()
	for node.RepetitionType() != parquet.Repetitions.Repeated {
		path, node = path[:len(path)-1], node.Parent()
	}
	if group, ok := node.(*schema.GroupNode); ok && group.NumFields() > 1 || c.MaxRepetitionLevel() > 1 || f.Kind == data.Text {
		f.Unread = "maps, or lists of anything but numbers"
	}
	f.Name, f.Type = strings.Join(path[:max(1, len(path)-1)], "."), data.Type{}
	return f
}

func typeOf(c *schema.Column) data.Type {
	switch logical := c.LogicalType().(type) {
	case *schema.DecimalLogicalType, schema.Float16LogicalType:
		return data.Type{Kind: data.Number}
	case schema.DateLogicalType:
		return data.Type{Kind: data.Date}
	case *schema.TimestampLogicalType:
		ticks := map[schema.TimeUnitType]time.Duration{schema.TimeUnitMillis: time.Millisecond, schema.TimeUnitMicros: time.Microsecond}
		return data.Type{Kind: data.Time, Tick: max(time.Nanosecond, ticks[logical.TimeUnit()]), UTC: logical.IsAdjustedToUTC()}
	case *schema.IntLogicalType:
		if !logical.IsSigned() && logical.BitWidth() == 64 {
			return data.Type{Kind: data.Unsigned}
		}
	}
	switch c.PhysicalType() {
	case parquet.Types.Float, parquet.Types.Double:
		return data.Type{Kind: data.Number}
	case parquet.Types.Int32, parquet.Types.Int64:
		return data.Type{Kind: data.Integer}
	case parquet.Types.Boolean:
		return data.Type{Kind: data.Boolean}
	case parquet.Types.Int96:
		return data.Type{Kind: data.Time, Tick: time.Microsecond}
	default:
		return data.Type{Kind: data.Text}
	}
}
