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

	"github.com/baum-pipelines/baum/plugins/data"
)

const linesInBatch = 1 << 17

// A counter answers the one seek that Arrow's writer makes, which asks where it is.
type counter struct {
	io.Writer
	written int64
	err     error // the first
}

func (c *counter) Write(bytes []byte) (int, error) {
	count, err := c.Writer.Write(bytes)
	c.written += int64(count)
	c.err = cmp.Or(c.err, err)
	return count, err
}

func (c *counter) Seek(int64, int) (int64, error) { return c.written, nil }

func writeArrow(ctx context.Context, w io.Writer, columns []*data.Column) error {
	columns = withCodesAsText(columns)
	writer, err := ipc.NewFileWriter(&counter{Writer: w}, ipc.WithSchema(schemaOf(columns)))
	if err != nil {
		return err
	}
	return cmp.Or(writeBatches(ctx, writer.Write, columns), writer.Close())
}

func schemaOf(columns []*data.Column) *arrow.Schema {
	fields := make([]arrow.Field, len(columns))
	for i, c := range columns {
		fields[i] = arrow.Field{Name: c.Name, Type: typeOf(c.Type), Nullable: true}
	}
	return arrow.NewSchema(fields, nil)
}

func writeBatches(ctx context.Context, write func(arrow.Record) error, columns []*data.Column) error {
	builder := array.NewRecordBuilder(memory.DefaultAllocator, schemaOf(columns))
	for first, lines := 0, columns[0].Len(); first < lines; first += linesInBatch {
		for i, c := range columns {
			fill(builder.Field(i), c, first, min(lines, first+linesInBatch))
		}
		if err := cmp.Or(ctx.Err(), write(builder.NewRecord())); err != nil {
			return err
		}
	}
	return nil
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
			b.Append(validText(c, i))
		case *array.Date32Builder:
			b.Append(arrow.Date32(c.Integers[i]))
		case *array.TimestampBuilder:
			b.Append(arrow.Timestamp(c.Integers[i]))
		}
	}
}

func validText(c *data.Column, i int) string { return strings.ToValidUTF8(c.Text(i), "\ufffd") }
