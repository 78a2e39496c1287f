package figure

import (
	"context"
	"math"
	"slices"

	"github.com/baum-pipelines/baum/plugins"
	"github.com/baum-pipelines/baum/plugins/contract"
	"github.com/baum-pipelines/baum/plugins/data"
	"github.com/baum-pipelines/baum/plugins/drawing"
	"github.com/baum-pipelines/baum/plugins/model"
	"github.com/baum-pipelines/baum/plugins/spec"
	"github.com/baum-pipelines/baum/plugins/survey"
	"github.com/baum-pipelines/baum/plugins/trees"
	"github.com/baum-pipelines/baum/stages/decision"
)

// Regions draws what a rule decides over a plane, with any other features taken as missing. flat says that the rule
// takes the priors as equal.
func Regions(flat bool) contract.Artist {
	return func(ctx context.Context, run *plugins.Run, arguments, _ map[string]any, product trees.Product) ([]drawing.Figure, error) {
		return regions(ctx, run, arguments, product.(*data.Table), flat)
	}
}

func regions(ctx context.Context, run *plugins.Run, arguments map[string]any, table *data.Table, flat bool) ([]drawing.Figure, error) {
	const size = 200
	trained, err := arguments["model"].(spec.Usable).For(table.Set)
	if err != nil {
		return nil, err
	}
	m, err := trained.Model()
	if err != nil || m.Sequential() || table.PerSequence || len(trained.Covariates) > 0 {
		return nil, nil //nolint:nilerr // A model that cannot be built here has no regions to draw.
	}
	p := newPlane(&fit{trained, m, &model.Data{Set: table.Set}})
	if len(p.features) < 2 {
		return nil, nil
	}
	figure, grid := p.figure("Decision regions, with the true classes", p.dots(p.classOf, p.Classes)), &drawing.Grid{Regions: true}
	if len(figure.Series) == 0 {
		return nil, nil
	}
	grid.Left, grid.Right = span(figure.Series, func(s drawing.Series) []float64 { return s.X })
	grid.Bottom, grid.Top = span(figure.Series, func(s drawing.Series) []float64 { return s.Y })
	others := slices.Repeat([]float64{math.NaN()}, len(table.Set.Features))
	if p.normals(p.x) == nil { // Only they are sure to take gaps.
		others, _ = model.Group{Data: p.data, Rows: p.rows}.Moments(survey.NewSpace(p.data.Features))
	}
	mesh := data.Set{Features: table.Set.Features, Lineage: trained.Lineage, Gaps: true}
	for cell := range size * size {
		others[p.x] = grid.Left + (grid.Right-grid.Left)*(float64(cell%size)+0.5)/size
		others[p.y] = grid.Top + (grid.Bottom-grid.Top)*(float64(cell/size)+0.5)/size
		mesh.Values = append(mesh.Values, others...)
	}
	var a struct {
		decision.MAPArguments
		Loss map[string]map[string]float64 `baum:"loss"`
	}
	if err := trees.Bind(arguments, &a); err != nil {
		return nil, err
	}
	a.Data, a.Per.Per = data.NewOrigin(size*size).Adopt(mesh), "row"
	decided, err := a.Decide(ctx, run, decision.Rule{Flat: flat, Priors: a.Priors, Loss: a.Loss})
	if err != nil {
		return nil, err
	}
	for row := range slices.Chunk(decided.Table.Columns[0].Integers, size) {
		grid.Values = append(grid.Values, make([]float64, size))
		for i, class := range row {
			grid.Values[len(grid.Values)-1][i] = float64(max(-1, class))
		}
	}
	figure.Grid = grid
	if len(others) > 2 {
		figure.Note = "The regions are for these two features alone; the rule uses them all. " + figure.Note
	}
	return []drawing.Figure{figure}, nil
}

// span is the range of some values, with a margin.
func span(series []drawing.Series, values func(drawing.Series) []float64) (least, most float64) {
	least, most = math.Inf(1), math.Inf(-1)
	for _, s := range series {
		least, most = min(least, slices.Min(values(s))), max(most, slices.Max(values(s)))
	}
	return least - (most-least)/20, most + (most-least)/20
}
