// Package report owns the HTML report: one page that needs no network and runs no script.
package report

import (
	"context"
	_ "embed"
	"fmt"
	"html/template"
	"io"
	"maps"
	"math"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/baum-pipelines/baum/engine"
	"github.com/baum-pipelines/baum/plugins/contract"
	"github.com/baum-pipelines/baum/plugins/data"
	"github.com/baum-pipelines/baum/plugins/disk"
	"github.com/baum-pipelines/baum/plugins/drawing"
	"github.com/baum-pipelines/baum/plugins/parallel"
	"github.com/baum-pipelines/baum/plugins/trees"
	"github.com/baum-pipelines/baum/schema"
)

//go:embed page.html.tmpl
var pageTemplate string

type page struct {
	*engine.Report
	Title, Version string
	Headlines      []fact
	Graph          template.HTML
	Sections       []*section
}

type fact struct{ Name, Value string }

// A section is one stage, or the sweep over a block's instances.
type section struct {
	Title   string
	Facts   []fact
	Figures []picture
	Problem string

	stage *engine.Stage
	sweep []drawing.Figure
}

type picture struct {
	Title string
	SVG   template.HTML
}

// Write writes the report of a run.
func Write(ctx context.Context, path string, job *engine.Job, r *engine.Report, version string) error {
	const mostDiagnostics = 50
	absolute, _ := filepath.Abs(job.Path)
	shown := *r
	shown.Diagnostics = r.Diagnostics[:min(mostDiagnostics, len(r.Diagnostics))]
	p := page{Report: &shown, Title: filepath.Base(strings.TrimSuffix(absolute, string(filepath.Separator)+"main.hcl")), Version: version}
	for _, name := range r.OutputNames {
		p.Headlines = append(p.Headlines, headlines(name, r.Outputs[name])...)
	}
	blocks := byBlock(r.Stages)
	p.Graph, p.Sections = drawGraph(blocks), sectionsOf(blocks, r.Stages)
	if err := parallel.Each(ctx, len(p.Sections), func(i int) error { p.Sections[i].draw(ctx, job); return nil }); err != nil {
		return err
	}
	p.Sections = slices.DeleteFunc(p.Sections, func(s *section) bool { return s.Figures == nil && s.Problem == "" })
	return disk.Write(path, func(w io.Writer) error { return template.Must(template.New("").Parse(pageTemplate)).Execute(w, p) })
}

// headlines gives an output, or its few parts, if they are short enough to read at a glance.
func headlines(name string, tree any) (facts []fact) {
	const mostParts, longest = 6, 60
	object, isObject := tree.(map[string]any)
	if text := brief(tree); !isObject && len(text) <= longest && len(trees.Leaves[map[string]any](tree)) == 0 {
		return []fact{{name, text}}
	}
	for _, key := range slices.SortedFunc(maps.Keys(object), data.CompareText) {
		facts = append(facts, headlines(name+" · "+key, object[key])...)
	}
	if len(facts) > mostParts {
		return nil
	}
	return facts
}

func brief(tree any) string {
	if number, ok := tree.(float64); ok && number != math.Trunc(number) {
		rounded, _ := strconv.ParseFloat(strconv.FormatFloat(number, 'g', max(4, 1+int(math.Log10(math.Abs(number)))), 64), 64)
		return trees.FormatNumber(rounded)
	}
	if items, ok := trees.Items(tree); ok {
		texts := make([]string, len(items))
		for i, item := range items {
			texts[i] = brief(item)
		}
		return "[" + strings.Join(texts, ", ") + "]"
	}
	if text, ok := tree.(string); ok {
		return text
	}
	return trees.Brief(tree)
}

func byBlock(stages []*engine.Stage) (blocks [][]*engine.Stage) {
	for i, stage := range stages {
		if i == 0 || stage.Block != stages[i-1].Block {
			blocks = append(blocks, nil)
		}
		blocks[len(blocks)-1] = append(blocks[len(blocks)-1], stage)
	}
	return blocks
}

// sectionsOf shows a sweep as a whole and, of its instances, those that a single stage went on with; or else the first.
func sectionsOf(blocks [][]*engine.Stage, stages []*engine.Stage) (sections []*section) {
	const mostInstances, mostSections = 3, 40
	chosen := map[string]bool{}
	for _, stage := range stages {
		for _, argument := range stage.Arguments {
			if r, ok := argument.(*trees.Reference); ok && stage.Address == stage.Block.Address {
				chosen[r.Address] = true
			}
		}
	}
	for _, instances := range blocks {
		instances = slices.DeleteFunc(slices.Clone(instances), func(s *engine.Stage) bool { return !trees.Known(s.Results) })
		slices.SortStableFunc(instances, func(a, b *engine.Stage) int { return data.CompareText(a.Address, b.Address) })
		if len(instances) > 2 {
			sections = append(sections, &section{Title: instances[0].Block.Address, sweep: sweep(instances)})
		}
		shown := slices.DeleteFunc(slices.Clone(instances), func(s *engine.Stage) bool { return !chosen[s.Address] })
		if len(instances) <= mostInstances {
			shown = instances
		} else if len(shown) == 0 {
			shown = instances[:1]
		}
		for _, stage := range shown[:min(mostInstances, len(shown))] {
			if stage.Block.Declaration.Figures != nil {
				sections = append(sections, &section{Title: stage.Address, stage: stage})
			}
		}
	}
	return sections[:min(mostSections, len(sections))]
}

func resultsOf(stage *engine.Stage) (results map[string]any, r *trees.Reference) {
	if r, ok := stage.Results.(*trees.Reference); ok {
		return r.Attributes, r
	}
	results, _ = stage.Results.(map[string]any)
	return results, nil
}

// sweep plots the first measure of merit that the instances have.
func sweep(instances []*engine.Stage) []drawing.Figure {
	for _, measure := range []string{"accuracy", "bic", "log_likelihood", "adjusted_rand"} {
		figure, s := drawing.Figure{Title: measure + " over the sweep", X: "key", Y: measure}, drawing.Series{Style: drawing.LineAndDots}
		for i := 0; i < len(instances); i += 1 + len(instances)/1000 {
			results, _ := resultsOf(instances[i])
			if value, ok := results[measure].(float64); ok {
				key, _ := strconv.Unquote(strings.TrimSuffix(instances[i].Address[len(instances[i].Block.Address)+1:], "]"))
				if _, err := strconv.ParseFloat(key, 64); err != nil {
					s.Style = drawing.Dots // Nothing lies between two names.
				}
				s.X, s.Y, figure.Names = append(s.X, float64(len(s.X))), append(s.Y, value), append(figure.Names, key)
			}
		}
		figure.Series = []drawing.Series{s}
		if len(s.X) > 1 {
			return []drawing.Figure{figure}
		}
	}
	return nil
}

// draw keeps a figure that cannot be drawn from costing the whole report.
func (s *section) draw(ctx context.Context, job *engine.Job) {
	defer func() {
		if fault := recover(); fault != nil {
			s.Problem = fmt.Sprint(fault)
		}
	}()
	figures, err := s.sweep, error(nil)
	if s.stage != nil {
		figures, err = s.figures(ctx, job)
	}
	if err != nil {
		s.Problem = err.Error()
	}
	for _, figure := range figures {
		s.Figures = append(s.Figures, picture{figure.Title, render(figure)})
	}
}

func (s *section) figures(ctx context.Context, job *engine.Job) ([]drawing.Figure, error) {
	results, reference := resultsOf(s.stage)
	schema.Flatten(s.stage.Block.Declaration.Results, "", func(name string, _ trees.Field) {
		switch value := results[name]; value.(type) {
		case float64, string:
			s.Facts = append(s.Facts, fact{name, brief(value)})
		}
	})
	arguments, err := trees.Products(s.stage.Arguments)
	var product trees.Product
	if err == nil && reference != nil {
		product, err = reference.Load()
	}
	if err != nil {
		return nil, err
	}
	run := &contract.Run{Dir: job.Pipeline.Dir, Registry: job.Registry, Observer: contract.Unobserved{}}
	return s.stage.Block.Declaration.Figures(ctx, run, arguments, results, product)
}
