package figure

import (
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mathext"

	"github.com/baum-pipelines/baum/plugins"
	"github.com/baum-pipelines/baum/plugins/data"
	"github.com/baum-pipelines/baum/plugins/drawing"
	"github.com/baum-pipelines/baum/plugins/trees"
)

// Residuals draws each feature's QQ plot and autocorrelation.
func Residuals(_ context.Context, _ *plugins.Run, _, _ map[string]any, product trees.Product) (figures []drawing.Figure, err error) {
	table := product.(*data.Table)
	for _, c := range table.Columns[:min(2*mostFeatures, len(table.Columns))] {
		finite := slices.DeleteFunc(slices.Clone(c.Numbers), func(z float64) bool { return math.IsNaN(z) || math.IsInf(z, 0) })
		if len(finite) < 3 {
			continue
		}
		qq := quantiles(c.Name, finite)
		if lost := len(c.Numbers) - len(finite); lost > 0 {
			qq.Note += fmt.Sprintf(" Missing or infinite, and so not drawn: %d.", lost)
		}
		figures = append(figures, qq)
		if !table.Set.Scrambled {
			figures = append(figures, autocorrelation(c, table.Set, finite))
		}
	}
	return figures, nil
}

// quantiles keeps the tails whole, and thins the middle.
func quantiles(name string, values []float64) drawing.Figure {
	slices.Sort(values)
	n, dots := len(values), drawing.Series{Style: drawing.Dots}
	for i := 0; i < n; i += 1 + min(i, n-1-i, n/4)/(mostPoints/8) {
		dots.Add(mathext.NormalQuantile((float64(i)+0.5)/float64(n)), values[i])
	}
	ends := []float64{dots.X[0], last(dots.X)}
	return drawing.Figure{
		Title: "QQ plot of " + name, X: "normal quantile", Y: name, Note: "Under the right model the dots follow the line.",
		Series: []drawing.Series{{Group: drawing.Grey, X: ends, Y: ends}, dots},
	}
}

// autocorrelation is Σ(zₜ − z̄)(zₜ₊ₖ − z̄) / Σ(zₜ − z̄)², over the pairs that lie within one sequence.
func autocorrelation(c *data.Column, s *data.Set, finite []float64) drawing.Figure {
	n := float64(len(finite))
	mean, sums := floats.Sum(finite)/n, make([]float64, 1+min(len(finite)-1, 40, int(10*math.Log10(n))))
	centred := make([]float64, len(c.Numbers))
	for row, z := range c.Numbers {
		if !math.IsNaN(z) && !math.IsInf(z, 0) {
			centred[row] = z - mean
		}
	}
	for sequence := range s.Sequences() {
		first, end := s.Sequence(sequence)
		for lag := range min(len(sums), end-first) {
			sums[lag] += floats.Dot(centred[first:end-lag], centred[first+lag:end])
		}
	}
	bound, reach := 1.96/math.Sqrt(n), []float64{0.5, float64(len(sums)) - 0.5}
	band := drawing.Series{Name: "95% of independent values", Group: drawing.Grey, Style: drawing.Band, X: reach, Y: []float64{-bound, -bound}, Ends: []float64{bound, bound}}
	stems, heads := drawing.Series{}, drawing.Series{Style: drawing.Dots}
	for lag := 1; lag < len(sums); lag++ {
		r := sums[lag] / sums[0]
		for _, y := range []float64{0, r, math.NaN()} {
			stems.Add(float64(lag), y)
		}
		heads.Add(float64(lag), r)
		heads.Labels = append(heads.Labels, fmt.Sprintf("lag %d: %s", lag, drawing.Digits(r, 3)))
	}
	return drawing.Figure{Title: "Autocorrelation of " + c.Name, X: "lag", Y: "correlation", Series: []drawing.Series{band, stems, heads}}
}
