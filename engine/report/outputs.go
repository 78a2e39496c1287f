package report

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/baum-pipelines/baum/engine"
	"github.com/baum-pipelines/baum/plugins/data"
	"github.com/baum-pipelines/baum/plugins/drawing"
	"github.com/baum-pipelines/baum/plugins/trees"
)

type fact struct{ Name, Value string }

// addOutputs makes a headline of each output that can be read at a glance, and a table of any other.
func (p *page) addOutputs(r *engine.Report) {
	const mostParts, longest, mostLines = 4, 40, 5000
	room := mostLines
	for _, name := range r.OutputNames {
		tree := trees.Plain(r.Outputs[name])
		parts := flatten(name, tree)
		keys, _ := entries(tree)
		isMatrix := len(keys) > 1 && len(parts) > len(keys)
		if len(parts) <= mostParts && !isMatrix && !slices.ContainsFunc(parts, func(f fact) bool { return len(f.Value) > longest }) {
			p.Headlines = append(p.Headlines, parts...)
			continue
		}
		sheet := outputSheet(name, tree)
		if lines, kept := len(sheet.Lines)-1, max(20, min(room, 2000)); lines > kept {
			sheet.Title += fmt.Sprintf(" (%d of %d lines; baum output has them all)", kept, lines)
			sheet.Lines = sheet.Lines[:1+kept]
		}
		room -= len(sheet.Lines)
		p.Outputs = append(p.Outputs, newTable(sheet))
	}
}

// entries opens an object, or a list that is long or holds more than scalars. It gives nil for anything else.
func entries(tree any) (keys []string, values []any) {
	const mostInLine = 12
	if object, ok := tree.(map[string]any); ok {
		keys = slices.SortedFunc(maps.Keys(object), data.CompareText)
		for _, key := range keys {
			values = append(values, object[key])
		}
		return keys, values
	}
	items, _ := trees.Items(tree)
	nested := slices.ContainsFunc(items, func(item any) bool {
		_, isList := trees.Items(item)
		_, isObject := item.(map[string]any)
		return isList || isObject
	})
	if nested || len(items) > mostInLine {
		return data.Numerals(len(items)), items
	}
	return nil, nil
}

func flatten(name string, tree any) (facts []fact) {
	keys, values := entries(tree)
	if len(keys) == 0 {
		return []fact{{name, brief(tree)}}
	}
	for i, key := range keys {
		facts = append(facts, flatten(strings.TrimPrefix(name+" · "+key, " · "), values[i])...)
	}
	return facts
}

// outputSheet has a line for each entry if all have the same few parts, and else one for each part.
func outputSheet(name string, tree any) drawing.Sheet {
	const mostColumns = 12
	keys, values := entries(tree)
	sheet := drawing.Sheet{Title: name, Labels: 1}
	for i, key := range keys {
		heading, line := []string{""}, []string{key}
		for _, part := range flatten("", values[i]) {
			heading, line = append(heading, part.Name), append(line, part.Value)
		}
		if i == 0 {
			sheet.Lines = [][]string{heading}
		}
		if len(heading) > mostColumns || !slices.Equal(heading, sheet.Lines[0]) {
			sheet.Lines = nil
			break
		}
		sheet.Lines = append(sheet.Lines, line)
	}
	if sheet.Lines == nil {
		sheet.Lines = [][]string{{"", ""}}
		for _, part := range flatten("", tree) {
			sheet.Lines = append(sheet.Lines, []string{part.Name, part.Value})
		}
	}
	return sheet
}

func brief(tree any) string {
	const longest = 2000
	switch v := tree.(type) {
	case float64:
		return drawing.Digits(v, 5)
	case string:
		if len(v) > longest {
			return fmt.Sprintf("%.*s… (%d bytes)", longest, v, len(v))
		}
		return v
	}
	items, isList := trees.Items(tree)
	if !isList {
		return trees.Brief(tree)
	}
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = brief(item)
	}
	return "[" + strings.Join(texts, ", ") + "]"
}
