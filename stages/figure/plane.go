package figure

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/baum-pipelines/baum/plugins/describe"
	"github.com/baum-pipelines/baum/plugins/drawing"
	"github.com/baum-pipelines/baum/plugins/law"
	"github.com/baum-pipelines/baum/plugins/model"
	"github.com/baum-pipelines/baum/plugins/survey"
)

// A plane is the two features that best tell a model's Gaussians apart.
type plane struct {
	*fit
	rows     []int
	features []int // those that are numbers and vary, the most telling first
	x, y     int
}

// A normal is one feature of one of a model's Gaussians.
type normal struct {
	law.Normal
	group  int
	weight float64 // within its emitter
}

// normals gives nil unless the feature is Gaussian throughout.
func (f *fit) normals(feature int) (all []normal) {
	if !f.lawful(feature) {
		return nil
	}
	for _, e := range f.allEmitters() {
		l, _ := e.law(feature, describe.At{Data: f.data})
		for part, weight := range law.Parts(l) {
			n, ok := part.(law.Normal)
			if !ok {
				return nil
			}
			all = append(all, normal{n, f.groupOf(e), weight})
		}
	}
	return all
}

func (n normal) variance() float64 { return n.At(n.Feature, n.Feature) }

func newPlane(f *fit) *plane {
	const mostWeighed = 200
	p := &plane{fit: f, rows: survey.SampleRows(f.data.Rows(), mostPoints, 0)}
	_, overall := model.Group{Data: f.data, Rows: p.rows}.Moments(survey.NewSpace(f.data.Features))
	unexplained := make([]float64, len(overall))
	for i, feature := range f.data.Features {
		if len(feature.Symbols) > 0 || !(overall[i] > 0) || len(p.features) == mostWeighed {
			continue
		}
		p.features = append(p.features, i)
		for _, n := range f.normals(i) {
			unexplained[i] += n.weight * n.variance() / overall[i]
		}
	}
	slices.SortStableFunc(p.features, func(a, b int) int { return cmp.Compare(unexplained[a], unexplained[b]) })
	if len(p.features) > 1 {
		p.x, p.y = slices.Min(p.features[:2]), slices.Max(p.features[:2])
	}
	return p
}

func (p *plane) figure(title string, series []drawing.Series) drawing.Figure {
	return drawing.Figure{Title: title, X: p.data.Features[p.x].Name, Y: p.data.Features[p.y].Name, Series: series, Note: sampleNote(len(p.rows), p.data.Rows())}
}

func sampleNote(shown, rows int) string {
	if shown == rows {
		return ""
	}
	return fmt.Sprintf("The dots are a sample of %d of the %d rows.", shown, rows)
}

func (p *plane) dots(groupOf func(row int) int, names []string) []drawing.Series {
	return scatter(p.rows, func(row int) (x, y float64) { return p.data.Row(row)[p.x], p.data.Row(row)[p.y] }, groupOf, names)
}

// ellipses draws each Gaussian's marginal at two standard deviations.
func (p *plane) ellipses() []drawing.Figure {
	const points, crowd, mostEllipses = 48, 24, 200
	if len(p.features) < 2 || len(p.Covariates) > 0 {
		return nil
	}
	xs, ys := p.normals(p.x), p.normals(p.y)
	if len(xs) == 0 || len(xs) != len(ys) {
		return nil
	}
	figure := p.figure("Gaussians over the data", p.dots(p.classOf, p.Classes))
	figure.Note = "Each ellipse lies at two standard deviations. " + figure.Note
	for i, x := range xs[:min(mostEllipses, len(xs))] {
		y, deviation, slope := ys[i], math.Sqrt(x.variance()), 0.0
		if x.Feature != y.Feature && &x.Covariance[0] == &y.Covariance[0] {
			slope = x.At(x.Feature, y.Feature) / deviation
		} else if x.weight < 1 || y.weight < 1 {
			return nil // The components of independent mixtures do not come in pairs.
		}
		s := drawing.Series{Group: x.group}
		if len(xs) > crowd {
			s.Style = drawing.Faint
		} else if groups := p.groups(); len(groups) > 1 {
			s.Name = groups[x.group]
		}
		for step := range points + 1 {
			sin, cos := math.Sincos(2 * math.Pi * float64(step) / points)
			s.Add(x.Centre+2*deviation*cos, y.Centre+2*(slope*cos+math.Sqrt(max(0, y.variance()-slope*slope))*sin))
		}
		figure.Series = append(figure.Series, s)
	}
	if len(xs) > mostEllipses {
		figure.Note += fmt.Sprintf(" These are the first %d of %d Gaussians.", mostEllipses, len(xs))
	}
	return []drawing.Figure{figure}
}

// scatter makes a series of dots for each group of rows. Group -1 has no name.
func scatter(rows []int, at func(row int) (x, y float64), groupOf func(row int) int, names []string) []drawing.Series {
	series := make([]drawing.Series, len(names)+1)
	for _, row := range rows {
		if x, y := at(row); !math.IsNaN(x+y) && !math.IsInf(y, 0) {
			group := groupOf(row)
			s := &series[group+1]
			s.Group, s.Style = group, drawing.Dots
			s.Add(x, y)
			if group >= 0 {
				s.Name = names[group]
			}
		}
	}
	return slices.DeleteFunc(series, func(s drawing.Series) bool { return s.X == nil })
}

func ungrouped(int) int { return drawing.Grey }
