// Package figure owns what the report shows of each built-in stage. It learns a model's shape only by asking the model.
package figure

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"

	"github.com/baum-pipelines/baum/plugins"
	"github.com/baum-pipelines/baum/plugins/contract"
	"github.com/baum-pipelines/baum/plugins/data"
	"github.com/baum-pipelines/baum/plugins/drawing"
	"github.com/baum-pipelines/baum/plugins/model"
	"github.com/baum-pipelines/baum/plugins/trees"
	"github.com/baum-pipelines/baum/stages/show"
	"github.com/baum-pipelines/baum/stages/summary"
)

// Figures stay small however large the data is.
const (
	mostPoints   = 900
	mostFeatures = 3 // that each get a figure
	mostMembers  = 2 // whose matrices are drawn
)

// A fit is a model with some data, as it reads that.
type fit struct {
	*model.Trained
	model model.Model
	data  *model.Data
}

// Training draws the densities over the data, an HMM's states, the effects of covariates, the search and the estimates.
func Training(ctx context.Context, run *plugins.Run, arguments, results map[string]any, product trees.Product) ([]drawing.Figure, error) {
	trained, set := product.(*model.Trained), arguments["data"].(*data.Set)
	search := slices.Concat(curves(trained, results), starts(results))
	d, err := trained.Prepare(ctx, run.Registry, set)
	if errors.Is(err, model.ErrForeign) {
		return search, nil
	}
	if err != nil {
		return search, err
	}
	m, _ := trained.Model() // Prepare has built it.
	f := &fit{trained, m, d}
	figures, err := f.densities(ctx)
	for k := range min(mostMembers, len(trained.Members)) {
		figures = slices.Concat(figures, f.chain(k), f.effects(k))
	}
	free, _ := results["free_parameters"].(float64)
	return slices.Concat(figures, f.symbols(), search, f.intervals(ctx, run, set, free)), err
}

// of ends a title with a member's class.
func (f *fit) of(member int) string {
	if len(f.Classes) == 0 {
		return ""
	}
	return " of class " + f.Classes[member]
}

// warnings gathers what a summary has to say.
type warnings struct {
	contract.Unobserved
	sync.Mutex
	said []string
}

func (w *warnings) Warn(message string) {
	w.Lock()
	defer w.Unlock()
	w.said = append(w.said, "Warning: "+message+".")
}

// intervals lists the estimates of a model that is small enough, since they cost a pass for each free parameter.
func (f *fit) intervals(ctx context.Context, run *plugins.Run, set *data.Set, free float64) (figures []drawing.Figure) {
	const mostFree, mostWork, mostEstimates = 200, 3e7, 400
	if _, penalized := f.model.(model.Discriminant); penalized || free == 0 {
		return nil
	}
	none := func(why string) []drawing.Figure {
		return []drawing.Figure{{Sheet: &drawing.Sheet{Title: "No intervals"}, Note: why}}
	}
	if free > mostFree || free*float64(f.data.Rows()) > mostWork {
		return none("They would take long for this model and data. A summary block computes them.")
	}
	heard, own := new(warnings), *run
	own.Observer = heard
	r, err := summary.Run(ctx, &own, &model.On{Model: f.Trained, Data: set})
	if err != nil {
		return none(err.Error())
	}
	if len(r.Estimates) > mostEstimates {
		return none("There are too many to list here. A summary block has them.")
	}
	sheets, _ := show.Summary(trees.Of(r).(*trees.Reference))
	for i := range sheets {
		figures = append(figures, drawing.Figure{Sheet: &sheets[i]})
	}
	if figures != nil {
		figures[0].Note = strings.Join(heard.said, " ")
	}
	return figures
}

func historiesOf(outcome any) (histories [][]float64) {
	object, _ := outcome.(map[string]any)
	_ = trees.Bind(object["restarts"], &histories) // A model that EM did not train has none.
	return slices.DeleteFunc(histories, func(history []float64) bool { return len(history) == 0 })
}

func last(values []float64) float64 { return values[len(values)-1] }

// curves draws the objective along each start, and the best one boldly.
func curves(trained *model.Trained, results map[string]any) []drawing.Figure {
	const mostCurves, mostSteps = 100, 200
	figure := drawing.Figure{Title: "EM's objective, from each start", X: "iteration", Y: "log-likelihood and log prior"}
	outcomes := []any{results}
	if len(historiesOf(results)) == 0 {
		figure.Title = "EM's objective, for each class"
		figure.Y = "gain over the first M-step"
		outcomes = nil
		classes, _ := results["classes"].(map[string]any)
		for _, class := range trained.Classes {
			outcomes = append(outcomes, classes[class])
		}
	}
	if count := len(historiesOf(results)); count > 1 {
		figure.Note = fmt.Sprintf("%v of %d starts reached the best fit. On large data, they run on a sample.", results["agreement"], count)
	}
	longest := 0
	for k, outcome := range outcomes[:min(mostCurves, len(outcomes))] {
		histories := historiesOf(outcome)
		slices.SortStableFunc(histories, func(a, b []float64) int { return cmp.Compare(last(b), last(a)) })
		for i, history := range histories[:min(len(histories), max(1, mostCurves/len(outcomes)))] {
			s, base := drawing.Series{Group: k, Style: drawing.Faint}, 0.0
			if i == 0 {
				s.Style = drawing.Line
			}
			if len(outcomes) > 1 {
				base = histories[0][min(1, len(histories[0])-1)]
			}
			if i == 0 && len(outcomes) > 1 {
				s.Name = trained.Classes[k]
			}
			// The start is often so far below that it would flatten the rest.
			for step := min(1, len(history)/4); step < len(history)-1; step += 1 + len(history)/mostSteps {
				s.Add(float64(step), history[step]-base)
			}
			s.Add(float64(len(history)-1), last(history)-base)
			figure.Series = append(figure.Series, s)
			longest = max(longest, len(history))
		}
	}
	if longest <= 3 { // The estimate has a closed form.
		return nil
	}
	return []drawing.Figure{figure}
}

// starts shows where each independent start ended, unless all agree.
func starts(results map[string]any) []drawing.Figure {
	var ends []float64
	for _, history := range historiesOf(results) {
		if !math.IsNaN(last(history)) {
			ends = append(ends, last(history))
		}
	}
	if agreement, _ := results["agreement"].(float64); len(ends) < 2 || int(agreement) >= len(ends) {
		return nil
	}
	best := slices.Max(ends)
	dots := drawing.Series{Style: drawing.Dots}
	for i, end := range ends {
		dots.Add(float64(i+1), math.Round(100*(end-best))/100)
		dots.Labels = append(dots.Labels, drawing.Digits(end, 7))
	}
	return []drawing.Figure{{Title: "Where each start ended", X: "start", Y: "objective, less the highest", Series: []drawing.Series{dots}}}
}
