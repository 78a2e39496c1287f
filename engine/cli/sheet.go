package cli

import (
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"github.com/baum-pipelines/baum/engine"
	"github.com/baum-pipelines/baum/plugins/drawing"
	"github.com/baum-pipelines/baum/plugins/trees"
)

// stage prints a stage's results. One that lays its large results out as sheets has those in their place.
func (v view) stage(stage *engine.Stage) error {
	declaration := stage.Block.Declaration
	reference, hasProduct := stage.Results.(*trees.Reference)
	if declaration.Sheets == nil || !hasProduct {
		writeValue(v.out, "", stage.Address, trees.Plain(stage.Results))
		return nil
	}
	sheets, err := declaration.Sheets(reference)
	if err != nil {
		return err
	}
	fmt.Fprintf(v.out, "%s:\n", printable(stage.Address))
	for _, f := range declaration.Results {
		value := reference.Attributes[f.Name]
		if items, isList := trees.Items(value); value != nil && !f.Large && (!isList || len(items) > 0) {
			writeValue(v.out, "  ", f.Name, trees.Plain(value))
		}
	}
	for _, sheet := range sheets {
		writeSheet(v.out, sheet)
	}
	return nil
}

// writeSheet sets labels to the left and numbers to the right.
func writeSheet(w io.Writer, sheet drawing.Sheet) {
	fmt.Fprintf(w, "\n  %s\n", printable(sheet.Title))
	widths := map[int]int{}
	for _, line := range sheet.Lines {
		for i, cell := range line {
			if cell != "" {
				line[i] = printable(cell)
			}
			widths[i] = max(widths[i], utf8.RuneCountInString(line[i]))
		}
	}
	for _, line := range sheet.Lines {
		text := "  "
		for i, cell := range line {
			width := widths[i]
			if i < sheet.Labels {
				width = -width
			}
			text += fmt.Sprintf("  %*s", width, cell)
		}
		fmt.Fprintln(w, strings.TrimRight(text, " "))
	}
}
