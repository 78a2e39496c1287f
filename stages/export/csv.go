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
	const linesEach = 1 << 12
	lines := 1 + columns[0].Len()
	return parallel.Ordered(ctx, (lines+linesEach-1)/linesEach, func(part int) ([]byte, error) {
		var text bytes.Buffer
		writer, cells := csv.NewWriter(&text), make([]string, len(columns))
		for line := part * linesEach; line < min(lines, (part+1)*linesEach); line++ {
			for i, c := range columns {
				switch {
				case line == 0:
					cells[i] = inert(c.Name)
				case c.Kind == data.Text:
					cells[i] = inert(c.Text(line - 1))
				default:
					cells[i] = c.Text(line - 1)
				}
			}
			if len(cells) == 1 && cells[0] == "" {
				cells[0] = "NA" // Readers skip an empty line.
			}
			_ = writer.Write(cells) // A buffer does not fail.
		}
		writer.Flush()
		return text.Bytes(), nil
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
