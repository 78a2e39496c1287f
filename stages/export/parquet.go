package export

import (
	"cmp"
	"context"
	"io"
	"time"

	"github.com/apache/arrow/go/v17/parquet"
	"github.com/apache/arrow/go/v17/parquet/compress"
	"github.com/apache/arrow/go/v17/parquet/file"
	"github.com/apache/arrow/go/v17/parquet/schema"

	"github.com/baum-pipelines/baum/plugins/data"
)

// writeParquet uses the column writers, since package pqarrow would link Arrow's whole compute library.
func writeParquet(ctx context.Context, w io.Writer, columns []*data.Column) error {
	columns = withCodesAsText(columns)
	options := []parquet.WriterProperty{parquet.WithCompression(compress.Codecs.Snappy)}
	nodes := make(schema.FieldList, len(columns))
	for i, c := range columns {
		logical, physical := parquetType(c.Type)
		nodes[i] = schema.Must(schema.NewPrimitiveNodeLogical(c.Name, parquet.Repetitions.Optional, logical, physical, -1, -1))
		options = append(options, parquet.WithDictionaryFor(c.Name, c.Kind != data.Number))
	}
	root := schema.MustGroup(schema.NewGroupNode("schema", parquet.Repetitions.Required, nodes, -1))
	out := &counter{Writer: w}
	writer := file.NewParquetWriter(lenient{out}, root, file.WithWriterProps(parquet.NewWriterProperties(options...)))
	for first, lines := 0, columns[0].Len(); first < lines; first += linesInBatch {
		err := writeGroup(writer.AppendRowGroup(), columns, first, min(lines, first+linesInBatch))
		if err := cmp.Or(out.err, err, ctx.Err()); err != nil {
			return err
		}
	}
	return cmp.Or(writer.Close(), out.err)
}

// lenient hides a failed write from Arrow's writer, which would panic at some and overlook others.
type lenient struct{ *counter }

func (l lenient) Write(bytes []byte) (int, error) {
	_, _ = l.counter.Write(bytes) // The counter keeps the error.
	return len(bytes), nil
}

func parquetType(t data.Type) (schema.LogicalType, parquet.Type) {
	switch t.Kind {
	case data.Number:
		return schema.NoLogicalType{}, parquet.Types.Double
	case data.Boolean:
		return schema.NoLogicalType{}, parquet.Types.Boolean
	case data.Text:
		return schema.StringLogicalType{}, parquet.Types.ByteArray
	case data.Date:
		return schema.DateLogicalType{}, parquet.Types.Int32
	case data.Time:
		units := map[time.Duration]schema.TimeUnitType{time.Microsecond: schema.TimeUnitMicros, time.Nanosecond: schema.TimeUnitNanos}
		return schema.NewTimestampLogicalType(t.UTC, cmp.Or(units[t.Tick], schema.TimeUnitMillis)), parquet.Types.Int64
	default:
		return schema.NewIntLogicalType(64, t.Kind != data.Unsigned), parquet.Types.Int64
	}
}

func writeGroup(group file.SerialRowGroupWriter, columns []*data.Column, first, end int) error {
	for _, c := range columns {
		writer, err := group.NextColumn()
		if err != nil {
			return err
		}
		if err := writeChunk(writer, c, first, end); err != nil {
			return err
		}
	}
	return group.Close()
}

func writeChunk(writer file.ColumnChunkWriter, c *data.Column, first, end int) error {
	switch w := writer.(type) {
	case *file.Float64ColumnChunkWriter:
		return writeCells(w.WriteBatch, c, first, end, c.Number)
	case *file.BooleanColumnChunkWriter:
		return writeCells(w.WriteBatch, c, first, end, func(i int) bool { return c.Integers[i] != 0 })
	case *file.ByteArrayColumnChunkWriter:
		return writeCells(w.WriteBatch, c, first, end, func(i int) parquet.ByteArray { return []byte(validText(c, i)) })
	case *file.Int32ColumnChunkWriter:
		return writeCells(w.WriteBatch, c, first, end, func(i int) int32 { return int32(c.Integers[i]) })
	}
	scale := int64(1)
	if c.Kind == data.Time && c.Tick == time.Second { // Parquet's coarsest unit is the millisecond.
		scale = 1000
	}
	return writeCells(writer.(*file.Int64ColumnChunkWriter).WriteBatch, c, first, end, func(i int) int64 { return c.Integers[i] * scale })
}

func writeCells[T any](write func(values []T, definitions, repetitions []int16) (int64, error), c *data.Column, first, end int, cell func(i int) T) error {
	values := make([]T, 0, end-first)
	definitions := make([]int16, end-first)
	for i := first; i < end; i++ {
		if !c.IsNull(i) {
			values = append(values, cell(i))
			definitions[i-first] = 1
		}
	}
	_, err := write(values, definitions, nil)
	return err
}
