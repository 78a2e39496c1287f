package report

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/baum-pipelines/baum/engine"
	"github.com/baum-pipelines/baum/plugins/drawing"
	"github.com/baum-pipelines/baum/plugins/trees"
)

// A setting is an argument that varies along a sweep, with its value in each instance.
type setting struct {
	name   string
	values []string
}

// settings looks into the instances of other sweeps that these refer to, such as their models.
func (s *sweep) settings() (settings []setting) {
	const mostSettings = 8
	byName := map[string][]string{}
	for i, stage := range s.instances {
		s.visitArguments(stage, map[*engine.Stage]bool{}, func(name, value string) {
			if byName[name] == nil {
				byName[name] = make([]string, len(s.instances))
			}
			byName[name][i] = value
		})
	}
	short := map[string]int{}
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		if values := byName[name]; len(slices.Compact(slices.Clone(values))) > 1 && len(settings) < mostSettings {
			settings = append(settings, setting{name, values})
			short[lastWord(name)]++
		}
	}
	for i, one := range settings {
		if short[lastWord(one.name)] == 1 {
			settings[i].name = lastWord(one.name)
		}
	}
	return settings
}

func lastWord(text string) string { return text[strings.LastIndexByte(text, ' ')+1:] }

func (s *sweep) visitArguments(stage *engine.Stage, seen map[*engine.Stage]bool, visit func(name, value string)) {
	const longest = 200
	seen[stage] = true
	var walk func(name string, tree any)
	walk = func(name string, tree any) {
		switch v := tree.(type) {
		case nil, trees.Unknown:
		case map[string]any:
			for key, value := range v {
				walk(name+"."+key, value)
			}
		case *trees.Reference:
			if earlier := s.byAddress[v.Address]; earlier == nil || earlier.Address == earlier.Block.Address {
				visit(name, v.Address)
			} else if !seen[earlier] {
				s.visitArguments(earlier, seen, visit)
			}
		case float64:
			visit(name, drawing.Digits(v, 10))
		default:
			if references := trees.Leaves[*trees.Reference](tree); len(references) > 0 {
				walk(name, references[0]) // Pooled folds share their settings.
			} else if text := brief(trees.Plain(tree)); len(text) <= longest {
				visit(name, text)
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(stage.Arguments)) {
		if name != "seed" { // Each instance gets its own.
			walk(stage.Block.Address+" "+name, stage.Arguments[name])
		}
	}
}

// figures plots the first measure, and lists every instance.
func (s *sweep) figures() []drawing.Figure {
	settings := s.settings()
	sheet := s.sheet(settings)
	return []drawing.Figure{s.plot(settings), {Sheet: &sheet}}
}

func (s *sweep) sheet(settings []setting) drawing.Sheet {
	columns := append([]setting{{"key", slices.Clone(s.keys)}}, settings...)
	labels := len(columns)
	notes := make([]string, len(s.keys))
	for i, key := range s.keys {
		if why := s.winners[key]; why != nil {
			columns[0].values[i], notes[i] = "★ "+key, strings.Join(why, "; ")
		}
		results, _ := resultsOf(s.instances[i])
		degenerate, _ := results["degenerate"].(float64)
		if !succeeded(s.instances[i]) {
			notes[i] = s.instances[i].Status
		} else if degenerate > 0 {
			notes[i] = strings.TrimSpace(notes[i] + " (degenerate)")
		}
	}
	for _, m := range s.measures {
		column := setting{m.name, make([]string, len(s.keys))}
		for i, value := range s.values(m.name) {
			if isFinite(value) {
				column.values[i] = drawing.Digits(value, 6)
			}
		}
		columns = append(columns, column)
	}
	columns = append(columns, setting{"", notes})
	sheet := drawing.Sheet{Title: "Every instance", Lines: make([][]string, 1+len(s.keys)), Labels: labels}
	for _, column := range columns {
		for i, cell := range append([]string{column.name}, column.values...) {
			sheet.Lines[i] = append(sheet.Lines[i], cell)
		}
	}
	return sheet
}

// plot has a line along the setting that is a size, for each choice of the others. Without one, it has a dot for each key.
func (s *sweep) plot(settings []setting) drawing.Figure {
	const mostRows, mostLines = 40, 24
	name := s.measures[0].name
	values := s.values(name)
	figure := drawing.Figure{Title: name + " by key", X: "line of the table", Y: name, Note: "The " + s.measures[0].best + " is the best."}
	if s.best == nil {
		figure.Note = "This does not rank the instances, since their data may differ."
	}
	if s.measures[0].sameData && slices.ContainsFunc(settings, func(one setting) bool { return one.name == "model" }) {
		figure.Note += " It compares only models of the same thing: a logistic model is of the labels alone."
	}
	size, sizes := sizeAmong(settings)
	lines := linesOf(settings, size, sizes)
	at := func(i int) (x, y float64) { return float64(i + 1), values[i] }
	switch {
	case lines != nil && len(lines) <= mostLines:
		figure.Title, figure.X = name+" by "+settings[size].name, settings[size].name
		at = func(i int) (x, y float64) { return sizes[i], values[i] }
	case len(s.keys) <= mostRows:
		figure.X, figure.Y, figure.Rows, lines = name, "", s.keys, nil
		at = func(i int) (x, y float64) { return values[i], float64(i) }
	default:
		lines = nil
	}
	add := func(series *drawing.Series, i int) {
		series.Add(at(i))
		series.Labels = append(series.Labels, s.keys[i]+": "+drawing.Digits(values[i], 6))
	}
	for group, label := range slices.Sorted(maps.Keys(lines)) {
		line := drawing.Series{Name: label, Group: group, Style: drawing.LineAndDots}
		for _, i := range lines[label] {
			add(&line, i)
		}
		figure.Series = append(figure.Series, line)
	}
	dots, stars := drawing.Series{Style: drawing.Dots}, drawing.Series{Style: drawing.Marks, Group: drawing.Ink}
	for i, key := range s.keys {
		if lines == nil {
			add(&dots, i)
		}
		if s.winners[key] != nil {
			add(&stars, i)
		}
	}
	figure.Series = append(figure.Series, dots, stars)
	return figure
}

// sizeAmong finds the setting that takes the most different numbers. It gives -1 if none is a number.
func sizeAmong(settings []setting) (size int, sizes []float64) {
	size, most := -1, 0
	for i, one := range settings {
		var numbers []float64
		for _, text := range one.values {
			if number, err := strconv.ParseFloat(text, 64); err == nil {
				numbers = append(numbers, number)
			}
		}
		distinct := len(slices.Compact(slices.Sorted(slices.Values(numbers))))
		if len(numbers) == len(one.values) && distinct > most {
			size, sizes, most = i, numbers, distinct
		}
	}
	return size, sizes
}

// linesOf groups the instances by their other settings, in order of size. It gives nil if two would share a point.
func linesOf(settings []setting, size int, sizes []float64) map[string][]int {
	if size < 0 {
		return nil
	}
	lines := map[string][]int{}
	for i := range sizes {
		var others []string
		for j, one := range settings {
			if _, err := strconv.ParseFloat(one.values[i], 64); j != size && err == nil {
				others = append(others, one.name+" "+one.values[i])
			} else if j != size {
				others = append(others, one.values[i])
			}
		}
		label := strings.Join(others, ", ")
		place, taken := slices.BinarySearchFunc(lines[label], sizes[i], func(other int, own float64) int { return cmp.Compare(sizes[other], own) })
		if taken {
			return nil
		}
		lines[label] = slices.Insert(lines[label], place, i)
	}
	return lines
}
