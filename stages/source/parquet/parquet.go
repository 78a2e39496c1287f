// Package parquet owns the reading of Parquet files. It uses Arrow's column readers directly, and closes their faults.
package parquet

import (
	"errors"
	"fmt"
	"os"
	"runtime"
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
		field.Type = footer.timed(field.Name, field.Type)
		if footer.newer[i] {
			field.Unread = "a newer type, such as a geometry or a variant"
		}
		described.Fields = append(described.Fields, field)
	}
	for group := range footer.RowGroups {
		rows := int(footer.RowGroups[group].NumRows)
		total += int64(rows)
		count := partsIn(rows, len(footer.RowGroups), described.Fields)
		for i := range count {
			s := span{path, footer, group, i * rows / count, (i + 1) * rows / count}
			described.Parts = append(described.Parts, table.Part{Rows: s.end - s.first, Read: s.read})
		}
	}
	// Some writers leave the total at 0.
	if footer.NumRows != total && footer.NumRows != 0 {
		return table.File{}, errors.New("the file is damaged: its row groups do not add up to its rows")
	}
	return described, nil
}

// partsIn says into how many parts a row group is cut, so that each core has rows of its own to fill. Where a list's
// rows start shows only once it is read.
func partsIn(rows, groups int, fields []table.Field) int {
	const fewestRows = 1 << 16
	if slices.ContainsFunc(fields, func(f table.Field) bool { return f.List }) {
		return 1
	}
	return max(1, min(rows/fewestRows, (runtime.GOMAXPROCS(0)+groups-1)/groups))
}

// A span is consecutive rows of a row group.
type span struct {
	path              string
	footer            *footer
	group, first, end int
}

const blockRows = 2048

// read reads the columns in step, so that a block of each is all that it holds.
func (s span) read(requests []table.Request, take func(int, []*data.Column) error) error {
	f, err := os.Open(s.path)
	if err != nil {
		return err
	}
	defer f.Close()
	chunks, columns := make([]*chunk, len(requests)), make([]*data.Column, len(requests))
	left, step := s.end-s.first, blockRows
	for i, request := range requests {
		c, err := openChunk(f, s.footer, s.group, request.Field)
		if err != nil {
			return err
		}
		defer c.pages.release()
		c.digits = isLongDecimal(c.Column) && !request.Numbers
		if err := c.skip(s.first); err != nil {
			return fmt.Errorf("column %q: %w", c.Path(), err)
		}
		if c.MaxRepetitionLevel() > 0 {
			step = left
		}
		chunks[i] = c
	}
	for ; left > 0 && err == nil; left -= step {
		for i, c := range chunks {
			if columns[i], err = c.read(min(left, step)); err != nil {
				return fmt.Errorf("column %q: %w", c.Path(), err)
			}
			columns[i].Type = s.footer.timed(c.Path(), columns[i].Type)
		}
		err = take(min(left, step), columns)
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
