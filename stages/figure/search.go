package figure

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/baum-pipelines/baum/plugins/drawing"
	"github.com/baum-pipelines/baum/plugins/model"
	"github.com/baum-pipelines/baum/plugins/trees"
)

func historiesOf(outcome any) (histories [][]float64) {
	object, _ := outcome.(map[string]any)
	_ = trees.Bind(object["restarts"], &histories) // A model that EM did not train has none.
	return slices.DeleteFunc(histories, func(history []float64) bool { return len(history) == 0 })
}

func last(values []float64) float64 { return values[len(values)-1] }

// agreementOf says how many starts agree, and whether their objective is far smaller than that of all the data.
func agreementOf(results map[string]any) string {
	histories := historiesOf(results)
	if len(histories) < 2 {
		return ""
	}
	note := fmt.Sprintf("%v of %d starts reached the best fit.", results["agreement"], len(histories))
	if whole, _ := results["history"].([]float64); len(whole) > 0 && math.Abs(last(histories[0])/last(whole)) < 0.5 {
		note += " The objective of a start may be that of a sample."
	}
	return note
}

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
	figure.Note = agreementOf(results)
	climbs := false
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
			climbs = climbs || len(history) > 3 && last(history)-history[1] > 0.01
		}
	}
	if !climbs { // The estimate has a closed form, or nearly.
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
