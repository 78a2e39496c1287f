package export

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"math"

	"github.com/apache/arrow/go/v17/arrow/ipc"
	"github.com/tidwall/gjson"

	"github.com/baum-pipelines/baum/plugins/data"
	"github.com/baum-pipelines/baum/plugins/trees"
)

// A Stream writes tables of the same columns as one.
type Stream struct {
	To     io.Writer
	Format string // csv, json for JSON lines, or arrow for an Arrow stream

	started bool
	arrow   *ipc.Writer
}

// Write adds a table's lines, and holds none of them back.
func (s *Stream) Write(ctx context.Context, columns []*data.Column) error {
	first := !s.started
	s.started = true
	switch s.Format {
	case "csv":
		return writeCSVLines(ctx, s.To, columns, first)
	case "json":
		return writeJSON(ctx, s.To, columns)
	case "arrow":
		columns = withCodesAsText(columns)
		if first {
			s.arrow = ipc.NewWriter(s.To, ipc.WithSchema(schemaOf(columns)))
		}
		return writeBatches(ctx, s.arrow.Write, columns)
	}
	return errors.New("a stream is csv, json or arrow")
}

// Close ends the stream.
func (s *Stream) Close() error {
	if s.arrow == nil {
		return nil
	}
	return s.arrow.Close()
}

func writeJSON(ctx context.Context, w io.Writer, columns []*data.Column) error {
	keys := make([][]byte, len(columns))
	for i, c := range columns {
		keys[i] = append(gjson.AppendJSONString([]byte{','}, c.Name), ':')
	}
	keys[0][0] = '{'
	return writeParts(ctx, w, 0, columns[0].Len(), func(first, end int) (text []byte) {
		for line := first; line < end; line++ {
			for i, c := range columns {
				text = appendJSON(append(text, keys[i]...), c, line)
			}
			text = append(text, "}\n"...)
		}
		return text
	})
}

// appendJSON writes an infinity as text, since JSON has no such number.
func appendJSON(dst []byte, c *data.Column, line int) []byte {
	switch {
	case c.IsNull(line):
		return append(dst, "null"...)
	case c.Kind == data.Boolean:
		return append(dst, data.Plain(c.Text(line))...)
	case c.Kind == data.Text, c.Kind == data.Date, c.Kind == data.Time, math.IsInf(c.Number(line), 0):
		return gjson.AppendJSONString(dst, c.Text(line))
	case c.Kind == data.Number && (c.Spelling == nil || !json.Valid([]byte(c.Text(line)))):
		return trees.AppendNumber(dst, c.Numbers[line])
	}
	return append(dst, c.Text(line)...)
}
