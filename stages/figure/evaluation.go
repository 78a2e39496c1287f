package figure

import (
	"context"
	"maps"
	"slices"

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
	grid := &drawing.Grid{Rows: slices.SortedFunc(maps.Keys(r.Confusion), data.CompareText)}
	if len(grid.Rows) > evaluate.MostWhole { // Its cells would be too small to see.
		grid.Rows = nil
	}
	for _, truth := range grid.Rows {
		for predicted := range r.Confusion[truth] {
			grid.Columns = append(grid.Columns, predicted)
		}
	}
	slices.SortFunc(grid.Columns, data.CompareText)
	grid.Columns = slices.Compact(grid.Columns)
	for _, truth := range grid.Rows {
		row := make([]float64, len(grid.Columns))
		for j, predicted := range grid.Columns {
			row[j] = r.Confusion[truth][predicted]
		}
		grid.Values = append(grid.Values, row)
	}
	if len(grid.Rows) > 0 {
		figures = append(figures, drawing.Figure{Title: "Confusion matrix", X: "predicted", Y: "truth", Grid: grid})
	}
	if r.ROC != nil {
		figures = append(figures, drawing.Figure{Title: "ROC curve", X: "false alarm rate", Y: "hit rate", Square: true, Series: []drawing.Series{{X: r.ROC.FalseAlarms, Y: r.ROC.Hits}}})
	}
	calibration := drawing.Series{Style: drawing.LineAndDots}
	for _, bin := range r.Calibration {
		calibration.X, calibration.Y = append(calibration.X, bin.Confidence), append(calibration.Y, bin.Accuracy)
	}
	if calibration.X != nil {
		figures = append(figures, drawing.Figure{Title: "Calibration", X: "confidence", Y: "accuracy", Square: true, Series: []drawing.Series{calibration}})
	}
	return figures, nil
}

// Scores draws a threshold's scores in order, with the lowest of each stretch, so that no alarm is thinned away.
func Scores(_ context.Context, _ *plugins.Run, _, results map[string]any, product trees.Product) ([]drawing.Figure, error) {
	table := product.(*data.Table)
	scores, verdicts := table.Find("score").Numbers, table.Find("prediction")
	lines, each := survey.SampleRows(len(scores), mostPoints, 0), len(scores)/mostPoints
	for first := 0; each > 0 && table.Find("claim") == nil && first < len(scores); first += 4 * each {
		stretch := scores[first:min(len(scores), first+4*each)]
		lines = append(lines, first+slices.Index(stretch, slices.Min(stretch)))
	}
	series := scatter(lines, func(line int) (x, y float64) { return float64(line + 1), scores[line] },
		func(line int) int { return 1 - int(verdicts.Integers[line]) }, []string{verdicts.Symbols[1], verdicts.Symbols[0]})
	threshold, _ := results["threshold"].(float64)
	series = append(series, drawing.Series{Name: "threshold", Group: -1, X: []float64{1, float64(len(scores))}, Y: []float64{threshold, threshold}})
	return []drawing.Figure{{Title: "Scores", X: "line", Y: "score", Series: series}}, nil
}
