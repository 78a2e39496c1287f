package cli

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"
	"unicode"

	"github.com/baum-pipelines/baum/plugins/data"
	"github.com/baum-pipelines/baum/plugins/trees"
)

func (v view) values(names []string, values map[string]any) {
	for _, name := range names {
		writeValue(v.out, "", name, values[name])
	}
}

// printable keeps a user's text from steering the terminal.
func printable(text string) string {
	if text == "" || strings.ContainsFunc(text, func(r rune) bool { return !unicode.IsPrint(r) }) {
		return strconv.Quote(text)
	}
	return text
}

func sortedKeys(object map[string]any) []string {
	return slices.SortedFunc(maps.Keys(object), data.CompareText)
}

// inline writes a value that needs no more than a line.
func inline(tree any) (text string, ok bool) {
	switch v := tree.(type) {
	case map[string]any:
		return "{}", len(v) == 0
	case string:
		return strconv.Quote(v), true
	}
	items, isList := trees.Items(tree)
	if !isList {
		return trees.Brief(tree), true
	}
	texts := make([]string, len(items))
	for i, item := range items {
		if _, nested := trees.Items(item); nested {
			return "", false
		}
		if texts[i], ok = inline(item); !ok {
			return "", false
		}
	}
	return "[" + strings.Join(texts, ", ") + "]", true
}

func writeValue(w io.Writer, indent, name string, tree any) {
	if text, ok := inline(tree); ok {
		fmt.Fprintf(w, "%s%s = %s\n", indent, printable(name), text)
		return
	}
	fmt.Fprintf(w, "%s%s:\n", indent, printable(name))
	object, _ := tree.(map[string]any)
	if writeTable(w, indent+"  ", object) {
		return
	}
	for _, key := range sortedKeys(object) {
		writeValue(w, indent+"  ", key, object[key])
	}
	items, _ := trees.Items(tree)
	for i, item := range items {
		writeValue(w, indent+"  ", fmt.Sprintf("[%d]", i), item)
	}
}

// writeTable writes objects of numbers that all have the same keys, such as a confusion matrix, as a table.
func writeTable(w io.Writer, indent string, rows map[string]any) bool {
	var columns []string
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', tabwriter.AlignRight)
	lines := []string{""}
	for _, name := range sortedKeys(rows) {
		cells, isObject := rows[name].(map[string]any)
		if columns == nil {
			columns = sortedKeys(cells)
		}
		if !isObject || len(columns) == 0 || !slices.Equal(columns, sortedKeys(cells)) {
			return false
		}
		lines = append(lines, printable(name)+"\t")
		lines[0] = "\t"
		for _, column := range columns {
			if _, isNumber := cells[column].(float64); !isNumber && cells[column] != nil {
				return false
			}
			lines[0] += printable(column) + "\t"
			lines[len(lines)-1] += trees.Brief(cells[column]) + "\t"
		}
	}
	for i := 0; len(rows) > 0 && i < len(lines); i++ {
		fmt.Fprintln(table, indent[2:]+lines[i])
	}
	return table.Flush() == nil && len(rows) > 0
}
