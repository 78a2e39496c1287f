// Package figure owns what the report shows of each built-in stage. It learns a model's shape only by asking the model.
package figure

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"

	"github.com/baum-pipelines/baum/plugins"
	"github.com/baum-pipelines/baum/plugins/contract"
	"github.com/baum-pipelines/baum/plugins/data"
	"github.com/baum-pipelines/baum/plugins/drawing"
	"github.com/baum-pipelines/baum/plugins/estimator"
	"github.com/baum-pipelines/baum/plugins/model"
	"github.com/baum-pipelines/baum/plugins/spec"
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
	if errors.Is(err, spec.ErrForeign) {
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
	if _, penalized := f.model.(estimator.Discriminant); penalized || free == 0 {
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
	if len(f.Classes) > 1 {
		sheets = []drawing.Sheet{byClass(sheets[:len(f.Classes)], f.Classes)}
	}
	for i := range sheets {
		figures = append(figures, drawing.Figure{Sheet: &sheets[i]})
	}
	if figures != nil {
		figures[0].Note = strings.Join(heard.said, " ")
	}
	return figures
}

// byClass makes one sheet of the classes' own.
func byClass(sheets []drawing.Sheet, classes []string) drawing.Sheet {
	all := drawing.Sheet{Title: "estimates", Lines: [][]string{append([]string{"class"}, sheets[0].Lines[0]...)}, Labels: 1 + sheets[0].Labels}
	for k, sheet := range sheets {
		for _, line := range sheet.Lines[1:] {
			all.Lines = append(all.Lines, append([]string{classes[k]}, line...))
		}
	}
	return all
}
