package figure

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/baum-pipelines/baum/plugins"
	"github.com/baum-pipelines/baum/plugins/contract"
	"github.com/baum-pipelines/baum/plugins/data"
	"github.com/baum-pipelines/baum/plugins/drawing"
	"github.com/baum-pipelines/baum/plugins/model"
	"github.com/baum-pipelines/baum/plugins/survey"
	"github.com/baum-pipelines/baum/plugins/trees"
	"github.com/baum-pipelines/baum/stages/decision"
)

// A plane is the two features that best tell a model's Gaussians apart. With one feature, y is -1.
type plane struct {
	trained   *model.Trained
	data      *model.Data
	rows      []int
	gaussians []normal
	x, y      int
}

type normal struct {
	mean       []float64
	covariance any
	member     int
	weight     float64
}

func (n normal) at(i, j int) float64 {
	switch c := n.covariance.(type) {
	case []any:
		return c[i].([]float64)[j]
	case []float64:
		if i == j {
			return c[i]
		}
	case float64:
		if i == j {
			return c
		}
	}
	return 0
}

// normals finds the Gaussians in a member's parameters, at any depth.
func (p *plane) normals(parameters map[string]any, member int, weight float64) {
	weights, _ := parameters["weights"].([]float64)
	if mean, ok := parameters["mean"].([]float64); ok && parameters["covariance"] != nil && len(mean) == len(p.data.Features) {
		p.gaussians = append(p.gaussians, normal{mean, parameters["covariance"], member, weight})
	}
	means, _ := parameters["means"].([]any)
	for k, mean := range means {
		covariance := parameters["covariances"]
		if each, _ := trees.Items(covariance); !isTied(p.trained.Definition) {
			covariance = each[k]
		}
		p.normals(map[string]any{"mean": mean, "covariance": covariance}, member, weight*weights[k])
	}
	for _, name := range []string{"emissions", "components"} {
		inner, _ := parameters[name].([]any)
		for k, one := range inner {
			own, _ := one.(map[string]any)
			if share := 1 / float64(len(inner)); weights == nil {
				p.normals(own, member, weight*share)
			} else {
				p.normals(own, member, weight*weights[k])
			}
		}
	}
}

func isTied(d *model.Definition) bool {
	arguments, _ := trees.Of(d.Arguments).(map[string]any)
	return arguments["covariance"] == "tied" || slices.ContainsFunc(trees.Leaves[*model.Definition](arguments), isTied)
}

// newPlane gives nil for a model of symbols.
func newPlane(trained *model.Trained, d *model.Data) *plane {
	p := &plane{trained: trained, data: d, rows: survey.SampleRows(d.Rows(), mostPoints, 0), y: -1}
	for k, member := range trained.Members {
		prior := 1.0
		if k < len(trained.Priors) {
			prior = trained.Priors[k]
		}
		p.normals(member, k, prior)
	}
	_, overall := model.Group{Data: d, Rows: p.rows}.Moments(survey.NewSpace(d.Features))
	unexplained, order := make([]float64, len(d.Features)), []int(nil)
	for i, f := range d.Features {
		for _, n := range p.gaussians {
			unexplained[i] += n.weight * n.at(i, i) / overall[i]
		}
		if len(f.Symbols) == 0 && overall[i] > 0 {
			order = append(order, i)
		}
	}
	if order == nil {
		return nil
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(unexplained[a], unexplained[b]) })
	p.x = order[0]
	if len(order) > 1 {
		p.x, p.y = min(order[0], order[1]), max(order[0], order[1])
	}
	return p
}

func (p *plane) figure(title string, series []drawing.Series) drawing.Figure {
	figure := drawing.Figure{Title: title, X: p.data.Features[p.x].Name, Y: "density", Series: series}
	if p.y >= 0 {
		figure.Y = p.data.Features[p.y].Name
	}
	return figure
}

// dots plots the sampled rows. With one feature, they lie along the axis.
func (p *plane) dots(groupOf func(row int) int, names []string) []drawing.Series {
	return scatter(p.rows, func(row int) (x, y float64) {
		if p.y < 0 {
			return p.data.Row(row)[p.x], 0
		}
		return p.data.Row(row)[p.x], p.data.Row(row)[p.y]
	}, groupOf, names)
}

func (p *plane) dotsByClass() []drawing.Series {
	return p.dots(func(row int) int {
		if label := p.data.Label(row); label >= 0 {
			return slices.Index(p.trained.Classes, p.data.Origin.Classes[label])
		}
		return -1
	}, p.trained.Classes)
}

// ellipses draws each Gaussian's marginal at two standard deviations or, with one feature, its density.
func (p *plane) ellipses() drawing.Figure {
	const points, crowd, mostEllipses = 48, 24, 200
	series := p.dotsByClass()
	for i, n := range p.gaussians[:min(mostEllipses, len(p.gaussians))] {
		s, deviation := drawing.Series{Group: i}, math.Sqrt(n.at(p.x, p.x))
		if len(p.trained.Classes) > 0 {
			s.Group = n.member
		}
		if len(p.gaussians) > crowd {
			s.Style = drawing.Faint
		}
		for step := range points + 1 {
			if z := 7 * (float64(step)/points - 0.5); p.y < 0 {
				s.X, s.Y = append(s.X, n.mean[p.x]+z*deviation), append(s.Y, n.weight*math.Exp(-z*z/2)/deviation/math.Sqrt(2*math.Pi))
				continue
			}
			sin, cos := math.Sincos(2 * math.Pi * float64(step) / points)
			slope := n.at(p.y, p.x) / deviation
			s.X = append(s.X, n.mean[p.x]+2*deviation*cos)
			s.Y = append(s.Y, n.mean[p.y]+2*(slope*cos+math.Sqrt(max(0, n.at(p.y, p.y)-slope*slope))*sin))
		}
		series = append(series, s)
	}
	if p.y < 0 {
		return p.figure("Gaussians over the data", series)
	}
	return p.figure("Gaussians over the data, at two standard deviations", series)
}

// Regions draws what a rule decides over a plane, with any other features taken as missing. flat says that the rule
// takes the priors as equal.
func Regions(flat bool) contract.Artist {
	return func(ctx context.Context, run *plugins.Run, arguments, _ map[string]any, product trees.Product) ([]drawing.Figure, error) {
		return regions(ctx, run, arguments, product.(*data.Table), flat)
	}
}

func regions(ctx context.Context, run *plugins.Run, arguments map[string]any, table *data.Table, flat bool) ([]drawing.Figure, error) {
	const size = 200
	trained, err := arguments["model"].(model.Usable).For(table.Set)
	if err != nil {
		return nil, err
	}
	p := newPlane(trained, &model.Data{Set: table.Set})
	if m, err := trained.Model(); err != nil || m.Sequential() || table.PerSequence || p == nil || p.y < 0 {
		return nil, nil //nolint:nilerr // A model that cannot be built here has no regions to draw.
	}
	figure, grid := p.figure("Decision regions, with the true classes", p.dotsByClass()), &drawing.Grid{Regions: true}
	if len(figure.Series) == 0 {
		return nil, nil
	}
	grid.Left, grid.Right = span(figure.Series, func(s drawing.Series) []float64 { return s.X })
	grid.Bottom, grid.Top = span(figure.Series, func(s drawing.Series) []float64 { return s.Y })
	others := slices.Repeat([]float64{math.NaN()}, len(table.Set.Features))
	if len(p.gaussians) == 0 { // Only they are sure to take gaps.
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
		figure.Title = "Decision regions on two features alone, with the true classes"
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
