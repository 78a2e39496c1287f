package report

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/baum-pipelines/baum/engine"
	"github.com/baum-pipelines/baum/plugins/contract"
	"github.com/baum-pipelines/baum/plugins/drawing"
	"github.com/baum-pipelines/baum/plugins/trees"
	"github.com/baum-pipelines/baum/schema"
)

// A section is one stage, or the sweep over a block's instances.
type section struct {
	Title, Why string
	Facts      []fact
	Pictures   []*picture
	Parameters []*picture // the stage's sheets
	Folded     bool       // They are long, or a figure has said it all.
	Problem    string

	stage *engine.Stage
}

// sectionsOf shows a sweep as a whole, and then its winners.
func sectionsOf(blocks [][]*engine.Stage, r *engine.Report) (sections []*section) {
	for _, s := range sweepsOf(blocks, r) {
		if len(s.instances) > 1 && len(s.measures) > 0 {
			whole := &section{Title: s.block.Address, Why: fmt.Sprintf("%d instances", len(s.instances))}
			whole.add(s.figures())
			sections = append(sections, whole)
		}
		if declaration := s.block.Declaration; declaration.Figures != nil || declaration.Sheets != nil {
			sections = append(sections, s.drawn()...)
		}
	}
	return sections
}

func resultsOf(stage *engine.Stage) (results map[string]any, r *trees.Reference) {
	if r, ok := stage.Results.(*trees.Reference); ok {
		return r.Attributes, r
	}
	results, _ = stage.Results.(map[string]any)
	return results, nil
}

func (s *section) isEmpty() bool {
	return s.Pictures == nil && s.Parameters == nil && s.Problem == "" && len(s.Facts) <= 1
}

// Width is the section's class in the page. Those with one or two small figures stand side by side.
func (s *section) Width() string {
	switch {
	case len(s.Pictures) > 2 || s.Parameters != nil || slices.ContainsFunc(s.Pictures, func(p *picture) bool { return p.Wide }):
		return "full"
	case len(s.Pictures) == 2:
		return "double"
	}
	return "single"
}

func (s *section) add(figures []drawing.Figure) {
	for _, figure := range figures {
		s.Pictures = append(s.Pictures, newPicture(figure))
	}
}

// draw keeps a figure that cannot be drawn from costing the whole report.
func (s *section) draw(ctx context.Context, job *engine.Job, r *engine.Report) {
	if s.stage == nil {
		return
	}
	defer func() {
		if fault := recover(); fault != nil {
			s.Problem = fmt.Sprint(fault)
		}
	}()
	s.addFacts()
	err := s.addSheets()
	if err == nil {
		run := &contract.Run{Dir: job.Pipeline.Dir, Registry: job.Registry, Observer: contract.Unobserved{}}
		run.Sources = func() []*trees.Reference { return sourcesOf(r) }
		err = s.addFigures(ctx, run)
	}
	if err != nil {
		s.Problem = err.Error()
	}
}

func sourcesOf(r *engine.Report) (sources []*trees.Reference) {
	for _, stage := range r.Stages {
		if _, reference := resultsOf(stage); stage.Block.Kind == "source" && reference != nil && succeeded(stage) {
			sources = append(sources, reference)
		}
	}
	return sources
}

func succeeded(stage *engine.Stage) bool {
	return stage.Status == engine.Ran || stage.Status == engine.Cached
}

func (s *section) addFacts() {
	results, _ := resultsOf(s.stage)
	schema.Flatten(s.stage.Block.Declaration.Results, "", func(name string, field trees.Field) {
		switch value := results[name].(type) {
		case string:
			s.Facts = append(s.Facts, fact{name, value})
		case float64:
			if !math.IsNaN(value) {
				s.Facts = append(s.Facts, fact{name, brief(value)})
			}
		case []float64:
			if !field.Large && len(value) == 2 {
				s.Facts = append(s.Facts, fact{name, brief(value)})
			}
		}
	})
}

func (s *section) addSheets() error {
	const fewLines = 40
	_, reference := resultsOf(s.stage)
	declaration := s.stage.Block.Declaration
	if declaration.Sheets == nil || reference == nil {
		return nil
	}
	sheets, err := declaration.Sheets(reference)
	lines := 0
	for _, sheet := range sheets {
		s.Parameters = append(s.Parameters, newPicture(drawing.Figure{Sheet: &sheet}))
		lines += len(sheet.Lines)
	}
	s.Folded = lines > fewLines && declaration.Figures != nil
	return err
}

func (s *section) addFigures(ctx context.Context, run *contract.Run) error {
	artist := s.stage.Block.Declaration.Figures
	if artist == nil {
		return nil
	}
	results, reference := resultsOf(s.stage)
	arguments, err := trees.Products(s.stage.Arguments)
	var product trees.Product
	if err == nil && reference != nil {
		product, err = reference.Load()
	}
	if err != nil {
		return err
	}
	figures, err := artist(ctx, run, arguments, results, product)
	s.add(figures)
	s.Folded = s.Folded || slices.ContainsFunc(figures, func(f drawing.Figure) bool { return f.Sheet != nil && f.Sheet.Lines != nil })
	return err
}
