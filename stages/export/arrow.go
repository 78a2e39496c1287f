package export

import (
	"cmp"
	"context"
	"io"
	"strings"
	"time"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/ipc"
	"github.com/apache/arrow/go/v17/arrow/memory"
	"github.com/apache/arrow/go/v17/parquet"
	"github.com/apache/arrow/go/v17/parquet/compress"
	"github.com/apache/arrow/go/v17/parquet/pqarrow"

	"github.com/baum-pipelines/baum/plugins/data"
)

type batchWriter interface {
	Write(arrow.Record) error
	Close() error
}

func writeParquet(ctx context.Context, w io.Writer, columns []*data.Column) error {
	options := []parquet.WriterProperty{parquet.WithCompression(compress.Codecs.Snappy)}
	for _, c := range columns {
		options = append(options, parquet.WithDictionaryFor(c.Name, c.Kind != data.Number))
	}
	return writeBatches(ctx, columns, func(schema *arrow.Schema) (batchWriter, error) {
		return pqarrow.NewFileWriter(schema, struct{ io.Writer }{w}, parquet.NewWriterProperties(options...), pqarrow.DefaultWriterProps())
	})
}

func writeArrow(ctx context.Context, w io.Writer, columns []*data.Column) error {
	return writeBatches(ctx, columns, func(schema *arrow.Schema) (batchWriter, error) {
		return ipc.NewFileWriter(&counter{Writer: w}, ipc.WithSchema(schema))
	})
}

// A counter answers the one seek that Arrow's writer makes, which asks where it is.
type counter struct {
	io.Writer
	written int64
}

func (c *counter) Write(bytes []byte) (int, error) {
	count, err := c.Writer.Write(bytes)
	c.written += int64(count)
	return count, err
}

func (c *counter) Seek(int64, int) (int64, error) { return c.written, nil }

func writeBatches(ctx context.Context, columns []*data.Column, open func(*arrow.Schema) (batchWriter, error)) error {
	const linesEach = 1 << 17
	fields := make([]arrow.Field, len(columns))
	for i, c := range columns {
		fields[i] = arrow.Field{Name: c.Name, Type: typeOf(c.Type), Nullable: true}
	}
	builder := array.NewRecordBuilder(memory.DefaultAllocator, arrow.NewSchema(fields, nil))
	writer, err := open(builder.Schema())
	if err != nil {
		return err
	}
	for first, lines := 0, columns[0].Len(); first < lines; first += linesEach {
		for i, c := range columns {
			fill(builder.Field(i), c, first, min(lines, first+linesEach))
		}
		if err := cmp.Or(ctx.Err(), writer.Write(builder.NewRecord())); err != nil {
			return err
		}
	}
	return writer.Close()
}

func typeOf(t data.Type) arrow.DataType {
	if t.Kind == data.Time {
		units := map[time.Duration]arrow.TimeUnit{time.Second: arrow.Second, time.Millisecond: arrow.Millisecond, time.Microsecond: arrow.Microsecond, time.Nanosecond: arrow.Nanosecond}
		return &arrow.TimestampType{Unit: units[t.Tick], TimeZone: map[bool]string{true: "UTC"}[t.UTC]}
	}
	return map[data.Kind]arrow.DataType{
		data.Number: arrow.PrimitiveTypes.Float64, data.Integer: arrow.PrimitiveTypes.Int64, data.Unsigned: arrow.PrimitiveTypes.Uint64,
		data.Boolean: arrow.FixedWidthTypes.Boolean, data.Text: arrow.BinaryTypes.String, data.Date: arrow.FixedWidthTypes.Date32,
	}[t.Kind]
}

func fill(builder array.Builder, c *data.Column, first, end int) {
	builder.Reserve(end - first)
	for i := first; i < end; i++ {
		if c.IsNull(i) {
			builder.AppendNull()
			continue
		}
		switch b := builder.(type) {
		case *array.Float64Builder:
			b.Append(c.Numbers[i])
		case *array.Int64Builder:
			b.Append(c.Integers[i])
		case *array.Uint64Builder:
			b.Append(uint64(c.Integers[i]))
		case *array.BooleanBuilder:
			b.Append(c.Integers[i] != 0)
		case *array.StringBuilder:
			b.Append(strings.ToValidUTF8(c.Text(i), "\ufffd"))
		case *array.Date32Builder:
			b.Append(arrow.Date32(c.Integers[i]))
		case *array.TimestampBuilder:
			b.Append(arrow.Timestamp(c.Integers[i]))
		}
	}
}
