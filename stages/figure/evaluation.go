package figure

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/baum-pipelines/baum/plugins"
	"github.com/baum-pipelines/baum/plugins/data"
	"github.com/baum-pipelines/baum/plugins/drawing"
	"github.com/baum-pipelines/baum/plugins/survey"
	"github.com/baum-pipelines/baum/plugins/trees"
	"github.com/baum-pipelines/baum/stages/evaluate"
)

// Evaluation draws the confusion matrix, and the ROC and calibration curves where they apply.
func Evaluation(_ context.Context, _ *plugins.Run, _, results map[string]any, _ trees.Product) (figures []drawing.Figure, err error) {
	var r struct {
		Confusion   map[string]map[string]float64 `baum:"confusion"`
		ROC         *evaluate.Curve               `baum:"roc"`
		Calibration []evaluate.Bin                `baum:"calibration"`
		Rest        map[string]any                `baum:",rest"`
	}
	if err := trees.Bind(results, &r); err != nil {
		return nil, err
	}
	figures = slices.Concat(confusionMatrix(r.Confusion), commonestConfusions(r.Confusion))
	if r.ROC != nil {
		figures = append(figures, drawing.Figure{Title: "ROC curve", X: "false alarm rate", Y: "hit rate", Square: true, Series: []drawing.Series{{X: r.ROC.FalseAlarms, Y: r.ROC.Hits}}})
	}
	const fewLines = 10
	calibration, note := drawing.Series{Style: drawing.LineAndDots}, ""
	for _, bin := range r.Calibration {
		if bin.Count < fewLines { // A line through such bins would only zigzag.
			calibration.Style, note = drawing.Dots, "Some bins hold only a few lines, and so say little."
		}
		calibration.Add(bin.Confidence, bin.Accuracy)
		calibration.Labels = append(calibration.Labels, drawing.Digits(bin.Count, 4)+" lines")
	}
	if calibration.X != nil {
		figures = append(figures, drawing.Figure{Title: "Calibration", X: "confidence", Y: "accuracy", Note: note, Square: true, Series: []drawing.Series{calibration}})
	}
	return figures, nil
}

func confusionMatrix(counts map[string]map[string]float64) []drawing.Figure {
	if len(counts) == 0 || len(counts) > evaluate.MostWhole {
		return nil
	}
	grid := &drawing.Grid{Rows: slices.SortedFunc(maps.Keys(counts), data.CompareText)}
	for _, predicted := range counts {
		grid.Columns = slices.AppendSeq(grid.Columns, maps.Keys(predicted))
	}
	slices.SortFunc(grid.Columns, data.CompareText)
	grid.Columns = slices.Compact(grid.Columns)
	for _, truth := range grid.Rows {
		row := make([]float64, len(grid.Columns))
		for j, predicted := range grid.Columns {
			row[j] = counts[truth][predicted]
		}
		grid.Values = append(grid.Values, row)
	}
	return []drawing.Figure{{Title: "Confusion matrix", X: "predicted", Y: "truth", Grid: grid}}
}

// commonestConfusions lists the largest counts off the diagonal, where there are too many classes to see them at once.
func commonestConfusions(counts map[string]map[string]float64) []drawing.Figure {
	const fewClasses, mostListed = 4, 12
	type confusion struct {
		truth, predicted string
		count, share     float64
	}
	var all []confusion
	for truth, row := range counts {
		total := floats.Sum(slices.Sorted(maps.Values(row)))
		for predicted, count := range row {
			if predicted != truth && count > 0 {
				all = append(all, confusion{truth, predicted, count, count / total})
			}
		}
	}
	if len(counts) <= fewClasses || all == nil {
		return nil
	}
	slices.SortFunc(all, func(a, b confusion) int {
		return cmp.Or(cmp.Compare(b.count, a.count), data.CompareText(a.truth, b.truth), data.CompareText(a.predicted, b.predicted))
	})
	sheet := &drawing.Sheet{Title: "Commonest confusions", Lines: [][]string{{"truth", "predicted", "count", "share of truth"}}, Labels: 2}
	for _, c := range all[:min(mostListed, len(all))] {
		sheet.Lines = append(sheet.Lines, []string{c.truth, c.predicted, drawing.Digits(c.count, 4), drawing.Digits(c.share, 2)})
	}
	figure := drawing.Figure{Sheet: sheet}
	if len(all) > mostListed {
		figure.Note = fmt.Sprintf("These are %d of %d kinds of error.", mostListed, len(all))
	}
	return []drawing.Figure{figure}
}

// Scores draws a threshold's scores in order, with the lowest of each stretch, so that no alarm is thinned away.
func Scores(ctx context.Context, _ *plugins.Run, _, results map[string]any, product trees.Product) ([]drawing.Figure, error) {
	table := product.(*data.Table)
	scores, verdicts := table.Find("score").Numbers, table.Find("prediction")
	lines, each := survey.SampleRows(len(scores), mostPoints, 0), len(scores)/mostPoints
	for first := 0; each > 0 && table.Find("claim") == nil && first < len(scores); first += 4 * each {
		stretch := scores[first:min(len(scores), first+4*each)]
		lines = append(lines, first+slices.Index(stretch, slices.Min(stretch)))
	}
	c, at := newClock(ctx, table.Set), func(line int) float64 { return float64(line + 1) }
	timed := c.times != nil && !table.PerSequence && table.Set.Sequences() == 1 && table.Rows == nil && len(scores) > 0
	if timed {
		at = c.times
	}
	series := scatter(lines, func(line int) (x, y float64) { return at(line), scores[line] },
		func(line int) int { return 1 - int(verdicts.Integers[line]) }, []string{verdicts.Symbols[1], verdicts.Symbols[0]})
	threshold, _ := results["threshold"].(float64)
	series = append(series, drawing.Series{Name: "threshold", Group: -1, X: []float64{at(0), at(len(scores) - 1)}, Y: []float64{threshold, threshold}})
	figure := drawing.Figure{Title: "Scores", X: "line", Y: "score", Series: series}
	if timed {
		timeline := &drawing.Timeline{Dates: c.dates, Panels: []drawing.Panel{{Y: "score"}}, Tracks: []drawing.Track{{Series: series}}}
		figure = drawing.Figure{Title: "Scores", X: c.label, Timeline: timeline}
	}
	if len(scores) > mostPoints {
		figure.Note = fmt.Sprintf("The dots are a sample of the %d lines.", len(scores))
	}
	if len(lines) > mostPoints {
		figure.Note += " It has the lowest score of each stretch."
	}
	return []drawing.Figure{figure}, nil
}
