package summary

import (
	"slices"
	"strings"

	"github.com/baum-pipelines/baum/plugins/data"
	"github.com/baum-pipelines/baum/plugins/describe"
)

// An Estimate is one line of a summary's table.
type Estimate struct {
	Class         string  `baum:"class" help:"The class, if the model has classes."`
	Parameter     string  `baum:"parameter" help:"Such as mean."`
	Label         string  `baum:"label" help:"Such as state calm, feature rt."`
	Estimate      float64 `baum:"estimate" help:"The fitted value."`
	StandardError float64 `baum:"standard_error" help:"Its standard error."`
	Lower         float64 `baum:"lower" help:"The lower end of its 95% interval."`
	Upper         float64 `baum:"upper" help:"The upper end."`
	Note          string  `baum:"note" help:"Why it has no standard error: fixed, boundary or undetermined."`
	Path          string  `baum:"path" help:"Its place within parameters."`
}

func newEstimate(place describe.Labelled, estimate float64, u uncertainty) Estimate {
	var labels []string
	for i, label := range place.Labels {
		switch {
		case label.Noun == describe.TermNoun, label.Noun == describe.FeatureNoun, i > 0 && label.Noun == place.Labels[i-1].Noun:
			labels = append(labels, label.Name)
		default:
			labels = append(labels, label.Noun+" "+label.Name)
		}
	}
	return Estimate{
		Parameter: place.Parameter, Label: strings.Join(labels, ", "), Path: place.Path,
		Estimate: estimate, StandardError: u.standardError, Lower: u.lower, Upper: u.upper, Note: u.note,
	}
}

func (r *Result) table() *data.Table {
	t := data.NewPlainTable(len(r.Estimates))
	text := func(name string, of func(Estimate) string) {
		var dictionary data.Dictionary
		c := t.AddText(name, nil)
		for line, e := range r.Estimates {
			c.Integers[line] = data.Null
			if cell := of(e); cell != "" {
				c.Integers[line] = dictionary.Code(cell)
			}
		}
		c.Symbols = dictionary.Symbols
	}
	number := func(name string, of func(Estimate) float64) {
		c := t.Add(name, data.Number)
		for line, e := range r.Estimates {
			c.Numbers[line] = of(e)
		}
	}
	if slices.ContainsFunc(r.Estimates, func(e Estimate) bool { return e.Class != "" }) {
		text("class", func(e Estimate) string { return e.Class })
	}
	text("parameter", func(e Estimate) string { return e.Parameter })
	text("label", func(e Estimate) string { return e.Label })
	number("estimate", func(e Estimate) float64 { return e.Estimate })
	number("standard_error", func(e Estimate) float64 { return e.StandardError })
	number("lower", func(e Estimate) float64 { return e.Lower })
	number("upper", func(e Estimate) float64 { return e.Upper })
	text("note", func(e Estimate) string { return e.Note })
	text("path", func(e Estimate) string { return e.Path })
	return t
}
