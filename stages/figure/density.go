package figure

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"

	"github.com/baum-pipelines/baum/plugins/data"
	"github.com/baum-pipelines/baum/plugins/drawing"
	"github.com/baum-pipelines/baum/plugins/law"
	"github.com/baum-pipelines/baum/plugins/survey"
)

// densities draws the Gaussians on a plane, and the features that best tell the groups apart one by one.
func (f *fit) densities(ctx context.Context) (figures []drawing.Figure, err error) {
	p := newPlane(f)
	features := slices.DeleteFunc(slices.Clone(p.features), func(feature int) bool { return !f.lawful(feature) })
	if len(features) == 0 {
		return nil, nil
	}
	figures = p.ellipses()
	features = features[:min(len(features), mostFeatures-len(figures))]
	shares, err := f.shares(ctx)
	for i := 0; shares != nil && i < len(features); i++ {
		figures = append(figures, f.density(features[i], shares)...)
	}
	return figures, err
}

// density draws each group's density times its share, and their sum, over a histogram. Counts have a chance for each bin.
func (f *fit) density(feature int, shares []share) []drawing.Figure {
	const points = 160
	laws, counts := make([]law.Law, len(shares)), true
	for i, s := range shares {
		var err error
		if laws[i], err = s.law(feature, s.at); err != nil {
			return nil
		}
		for part := range law.Parts(laws[i]) {
			_, isCount := part.(law.Counts)
			_, isPoint := part.(law.Point)
			counts = counts && (isCount || isPoint)
		}
	}
	h := newHistogram(f.data.Set, feature, counts)
	name := f.Features[feature].Name
	figure := drawing.Figure{Title: "Fitted density of " + name, X: name, Y: "density", Series: []drawing.Series{h.bars()}}
	if h.outside > 0 {
		figure.Note = fmt.Sprintf("Beyond this range lie %d of the rows.", h.outside)
	}
	steps, step, style := points, h.width*float64(len(h.heights))/points, drawing.Line
	if counts {
		steps, step, figure.Y = len(h.heights), h.width, "probability"
	}
	if counts && steps <= 25 {
		style = drawing.LineAndDots
	}
	curve := func(name string, group int) drawing.Series {
		s := drawing.Series{Name: name, Group: group, Style: style}
		for i := range steps {
			s.Add(h.left+(float64(i)+0.5)*step, 0)
		}
		return s
	}
	sum, own := curve("model", drawing.Ink), []drawing.Series{}
	for group, name := range f.groups() {
		own = append(own, curve(name, group))
	}
	for j, s := range shares {
		cdf := law.Unwound(laws[j])
		below := cdf(h.left)
		for i := range steps {
			upTo := cdf(h.left + float64(i+1)*step)
			height := s.weight * math.Max(0, upTo-below) / step
			below = upTo
			sum.Y[i] += height
			if len(own) > 0 {
				own[f.groupOf(s.emitter)].Y[i] += height
			}
		}
	}
	figure.Series = append(figure.Series, sum)
	if len(own) > 1 && len(own) <= 30 {
		figure.Series = append(figure.Series, own...)
		figure.Note = strings.TrimSpace("Each curve is weighted by its share of the data. " + figure.Note)
	}
	return []drawing.Figure{figure}
}

// A histogram has the share of a feature's values in each bin, over the bin's width.
type histogram struct {
	left, width float64
	heights     []float64
	outside     int // rows
}

// newHistogram leaves out values so far from the rest that they would squeeze those into a few bins.
func newHistogram(s *data.Set, feature int, counts bool) histogram {
	var sample []float64
	for _, row := range survey.SampleRows(s.Rows(), 20000, 0) {
		if x := s.Row(row)[feature]; !math.IsNaN(x) {
			sample = append(sample, x)
		}
	}
	slices.Sort(sample)
	low, high := sample[len(sample)/100], sample[len(sample)-1-len(sample)/100]
	least, most := sample[0], last(sample)
	if reach := high - low; reach > 0 {
		least, most = max(least, low-reach), min(most, high+reach)
	}
	bins := max(12, min(80, math.Ceil(3*math.Cbrt(float64(len(sample))))))
	h := histogram{left: least, width: (most - least) / bins * (1 + 1e-9)}
	if counts || !slices.ContainsFunc(sample, func(x float64) bool { return x != math.Trunc(x) }) {
		if counts {
			bins = max(bins, 50)
		}
		h.left, h.width = least-0.5, math.Ceil((most-least+1)/bins) // Each bin holds as many whole numbers.
		bins = math.Ceil((most - least + 1) / h.width)
	}
	h.heights = make([]float64, int(bins))
	total := 0.0
	for row := range s.Rows() {
		bin := math.Floor((s.Row(row)[feature] - h.left) / h.width)
		switch {
		case math.IsNaN(bin):
			continue
		case bin < 0 || bin >= bins:
			h.outside++
		default:
			h.heights[int(bin)] += s.Weight(row)
		}
		total += s.Weight(row)
	}
	floats.Scale(1/(total*h.width), h.heights)
	return h
}

func (h histogram) bars() drawing.Series {
	s := drawing.Series{Name: "data", Group: drawing.Grey, Style: drawing.Bars}
	for i, height := range h.heights {
		s.Add(h.left+float64(i)*h.width, height)
		s.Ends = append(s.Ends, h.left+float64(i+1)*h.width)
	}
	return s
}
