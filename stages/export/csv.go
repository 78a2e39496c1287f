package export

import (
	"bytes"
	"context"
	"encoding/csv"
	"io"
	"strconv"
	"strings"

	"github.com/baum-pipelines/baum/plugins/data"
	"github.com/baum-pipelines/baum/plugins/parallel"
)

func writeCSV(ctx context.Context, w io.Writer, columns []*data.Column) error {
	return writeCSVLines(ctx, w, columns, true)
}

func writeCSVLines(ctx context.Context, w io.Writer, columns []*data.Column, headed bool) error {
	const header = -1
	start := 0
	if headed {
		start = header
	}
	return writeParts(ctx, w, start, columns[0].Len(), func(first, end int) []byte {
		var text bytes.Buffer
		writer, cells := csv.NewWriter(&text), make([]string, len(columns))
		for line := first; line < end; line++ {
			for i, c := range columns {
				switch {
				case line == header:
					cells[i] = inert(c.Name)
				case c.Kind == data.Text:
					cells[i] = inert(c.Text(line))
				default:
					cells[i] = c.Text(line)
				}
			}
			if len(cells) == 1 && cells[0] == "" {
				cells[0] = "NA" // Readers skip an empty line.
			}
			_ = writer.Write(cells) // A buffer does not fail.
		}
		writer.Flush()
		return text.Bytes()
	})
}

// writeParts spells a range of lines on every core, and writes them in order.
func writeParts(ctx context.Context, w io.Writer, first, end int, spell func(first, end int) []byte) error {
	const linesEach = 1 << 11
	return parallel.Ordered(ctx, (end-first+linesEach-1)/linesEach, func(part int) ([]byte, error) {
		from := first + part*linesEach
		return spell(from, min(end, from+linesEach)), nil
	}, func(text []byte) error {
		_, err := w.Write(text)
		return err
	})
}

// inert keeps a spreadsheet from running text as a formula.
func inert(text string) string {
	start := strings.TrimLeft(text, " ")
	if len(start) < 2 || !strings.ContainsRune("=+-@\t\r", rune(start[0])) {
		return text
	}
	if _, err := strconv.ParseFloat(text, 64); err == nil {
		return text
	}
	return "'" + text
}
