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
	"github.com/apache/arrow/go/v17/parquet/schema"

	"github.com/baum-pipelines/baum/plugins/data"
	"github.com/baum-pipelines/baum/stages/source/table"
)

// Describe reads a file's footer.
func Describe(path string) (table.File, error) {
	f, err := os.Open(path)
	if err != nil {
		return table.File{}, err
	}
	defer f.Close()
	footer, err := readFooter(f)
	if err != nil {
		return table.File{}, fmt.Errorf("the file is truncated, or is not Parquet: %w", err)
	}
	described, total := table.File{Columnar: true}, int64(0)
	for i := range footer.Schema.NumColumns() {
		field := fieldOf(footer.Schema.Column(i))
		if footer.newer[i] {
			field.Unread = "a newer type, such as a geometry or a variant"
		}
		described.Fields = append(described.Fields, field)
	}
	for group := range footer.RowGroups {
		rows := footer.RowGroups[group].NumRows
		total += rows
		described.Parts = append(described.Parts, table.Part{Rows: int(rows), Read: func(requests []table.Request, take func(int, []*data.Column) error) error {
			return readGroup(path, footer, group, requests, take)
		}})
	}
	// Some writers leave the total at 0.
	if footer.NumRows != total && footer.NumRows != 0 {
		return table.File{}, errors.New("the file is damaged: its row groups do not add up to its rows")
	}
	return described, nil
}

// readGroup reads a row group's columns in step, so that a block of each is all that it holds.
func readGroup(path string, footer *footer, group int, requests []table.Request, take func(int, []*data.Column) error) error {
	f, err := os.Open(path)
	if err != nil {
		return err
	}
	defer f.Close()
	chunks, columns := make([]*chunk, len(requests)), make([]*data.Column, len(requests))
	left, blockRows := int(footer.RowGroups[group].NumRows), 4096
	for i, request := range requests {
		if chunks[i], err = openChunk(f, footer, group, request.Field); err != nil {
			return err
		}
		defer chunks[i].pages.release()
		chunks[i].digits = isLongDecimal(chunks[i].Column) && !request.Numbers
		if chunks[i].MaxRepetitionLevel() > 0 { // Where a list's rows end shows only once it is read.
			blockRows = left
		}
	}
	for ; left > 0 && err == nil; left -= blockRows {
		for i, c := range chunks {
			if columns[i], err = c.read(min(left, blockRows)); err != nil {
				return fmt.Errorf("column %q: %w", c.Path(), err)
			}
		}
		err = take(min(left, blockRows), columns)
	}
	return err
}

func fieldOf(c *schema.Column) table.Field {
	f := table.Field{Name: c.Path(), Type: typeOf(c), List: c.MaxRepetitionLevel() > 0}
	switch c.LogicalType().(type) {
	case schema.IntervalLogicalType:
		f.Unread = "intervals"
	case schema.NullLogicalType:
		f.Blank = true
	}
	if isLongDecimal(c) {
		return table.LongDecimals(f.Name)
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

func isLongDecimal(c *schema.Column) bool {
	decimal, ok := c.LogicalType().(*schema.DecimalLogicalType)
	return ok && decimal.Precision() > table.MostDigits && c.MaxRepetitionLevel() == 0
}

var ticks = map[schema.TimeUnitType]time.Duration{
	schema.TimeUnitMillis: time.Millisecond, schema.TimeUnitMicros: time.Microsecond, schema.TimeUnitNanos: time.Nanosecond,
}

func typeOf(c *schema.Column) data.Type {
	switch logical := c.LogicalType().(type) {
	case *schema.DecimalLogicalType, schema.Float16LogicalType:
		return data.Type{Kind: data.Number}
	case schema.DateLogicalType:
		return data.Type{Kind: data.Date}
	case *schema.TimestampLogicalType:
		return data.Type{Kind: data.Time, Tick: ticks[logical.TimeUnit()], UTC: logical.IsAdjustedToUTC()}
	case *schema.TimeLogicalType:
		return data.Type{Kind: data.Integer, Tick: ticks[logical.TimeUnit()]}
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
