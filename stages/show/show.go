// Package show owns how baum show lays out a fit and its summary, with states, features and symbols by name.
package show

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/baum-pipelines/baum/plugins/describe"
	"github.com/baum-pipelines/baum/plugins/drawing"
	"github.com/baum-pipelines/baum/plugins/model"
	"github.com/baum-pipelines/baum/plugins/trees"
)

// What is printed stays short enough to read.
const mostColumns, mostLines, mostClasses = 12, 100, 30

// Fit gives a sheet for each of a trained model's parameters.
func Fit(results *trees.Reference) ([]drawing.Sheet, error) {
	product, err := results.Load()
	if err != nil {
		return nil, err
	}
	t := product.(*model.Trained)
	var sheets []drawing.Sheet
	for k, member := range t.Members[:min(mostClasses, len(t.Members))] {
		for _, group := range byParameter(describe.Numbers(t, member)) {
			sheet := sheetOf(group)
			if len(t.Members) == len(t.Classes) {
				sheet.Title += " of class " + t.Classes[k]
			}
			sheets = append(sheets, shortened(sheet))
		}
	}
	if len(t.Members) > mostClasses {
		sheets = append(sheets, drawing.Sheet{Title: fmt.Sprintf("There are %d more classes; --json lists them all.", len(t.Members)-mostClasses)})
	}
	return sheets, nil
}

// byParameter groups the numbers that have one name and the same kinds of label.
func byParameter(numbers []describe.Labelled) (groups [][]describe.Labelled) {
	for _, number := range numbers {
		i := slices.IndexFunc(groups, func(group []describe.Labelled) bool {
			return group[0].Parameter == number.Parameter &&
				slices.EqualFunc(group[0].Labels, number.Labels, func(a, b describe.Label) bool { return a.Noun == b.Noun })
		})
		if i < 0 {
			i = len(groups)
			groups = append(groups, nil)
		}
		groups[i] = append(groups[i], number)
	}
	return groups
}

// sheetOf has the last label run across, or else down if it has too many names.
func sheetOf(group []describe.Labelled) drawing.Sheet {
	labels := group[0].Labels
	if len(labels) == 0 {
		return listed(group)
	}
	last := len(labels) - 1
	var across []string
	for _, number := range group {
		if name := number.Labels[last].Name; len(across) <= mostColumns && !slices.Contains(across, name) {
			across = append(across, name)
		}
	}
	switch {
	case len(across) > mostColumns && labels[last].Noun == describe.SymbolNoun:
		return likeliest(group)
	case len(across) > mostColumns:
		return listed(group)
	}
	sheet := drawing.Sheet{Title: group[0].Parameter, Lines: [][]string{slices.Concat(nouns(labels[:last]), across)}, Labels: last}
	for i, number := range group {
		if i == 0 || !slices.Equal(number.Labels[:last], group[i-1].Labels[:last]) {
			sheet.Lines = append(sheet.Lines, append(names(number.Labels[:last]), make([]string, len(across))...))
		}
		sheet.Lines[len(sheet.Lines)-1][last+slices.Index(across, number.Labels[last].Name)] = digits(number.Value)
	}
	return sheet
}

// listed gives each number a line.
func listed(group []describe.Labelled) drawing.Sheet {
	sheet := drawing.Sheet{Title: group[0].Parameter, Lines: [][]string{append(nouns(group[0].Labels), "value")}, Labels: len(group[0].Labels)}
	for _, number := range group {
		sheet.Lines = append(sheet.Lines, append(names(number.Labels), digits(number.Value)))
	}
	return sheet
}

// likeliest keeps each state's likeliest symbols.
func likeliest(group []describe.Labelled) drawing.Sheet {
	const count = 8
	last := len(group[0].Labels) - 1
	sheet := drawing.Sheet{Title: group[0].Parameter, Lines: [][]string{append(nouns(group[0].Labels[:last]), "likeliest symbols")}, Labels: last + count}
	for len(group) > 0 {
		end := slices.IndexFunc(group, func(n describe.Labelled) bool { return !slices.Equal(n.Labels[:last], group[0].Labels[:last]) })
		if end < 0 {
			end = len(group)
		}
		own := group[:end]
		slices.SortStableFunc(own, func(a, b describe.Labelled) int { return cmp.Compare(b.Value, a.Value) })
		line := names(own[0].Labels[:last])
		for _, number := range own[:min(count, len(own))] {
			line = append(line, number.Labels[last].Name+" "+drawing.Digits(number.Value, 3))
		}
		sheet.Lines, group = append(sheet.Lines, line), group[end:]
	}
	return sheet
}

func shortened(sheet drawing.Sheet) drawing.Sheet {
	if len(sheet.Lines) > 1+mostLines {
		sheet.Title += fmt.Sprintf(" (%d of %d lines; --json lists them all)", mostLines, len(sheet.Lines)-1)
		sheet.Lines = sheet.Lines[:1+mostLines]
	}
	return sheet
}

func nouns(labels []describe.Label) (all []string) {
	for _, label := range labels {
		all = append(all, label.Noun)
	}
	return all
}

func names(labels []describe.Label) (all []string) {
	for _, label := range labels {
		all = append(all, label.Name)
	}
	return all
}

func digits(v float64) string { return drawing.Digits(v, 5) }
