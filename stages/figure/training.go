// Package figure owns what the report shows of each built-in stage.
package figure

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/baum-pipelines/baum/plugins"
	"github.com/baum-pipelines/baum/plugins/data"
	"github.com/baum-pipelines/baum/plugins/drawing"
	"github.com/baum-pipelines/baum/plugins/model"
	"github.com/baum-pipelines/baum/plugins/trees"
)

// Figures stay small however large the data is.
const (
	mostPoints  = 900
	mostCurves  = 100
	mostMembers = 2 // whose matrices are drawn
	mostCells   = 100
)

// Training draws EM's curves, the Gaussians over the data, and an HMM's states.
func Training(ctx context.Context, run *plugins.Run, arguments, results map[string]any, product trees.Product) ([]drawing.Figure, error) {
	trained := product.(*model.Trained)
	figures := curves(trained, results)
	if d, err := trained.Prepare(ctx, run.Registry, arguments["data"].(*data.Set)); err == nil {
		if p := newPlane(trained, d); p != nil && len(p.gaussians) > 0 {
			figures = append(figures, p.ellipses())
		}
	} else if !errors.Is(err, model.ErrForeign) {
		return figures, err
	}
	var states []string
	_ = trees.Bind(results["states"], &states) // A model without states draws none.
	for k, member := range trained.Members[:min(mostMembers, len(trained.Members))] {
		of := ""
		if len(trained.Classes) > 0 {
			of = " of class " + trained.Classes[k]
		}
		figures = append(figures, chain(member, states, trained.Features[0].Symbols, of)...)
	}
	return figures, nil
}

func curves(trained *model.Trained, results map[string]any) []drawing.Figure {
	figure := drawing.Figure{Title: "EM's objective", X: "iteration", Y: "log-likelihood and log prior"}
	outcomes := []any{results}
	if restarts, _ := trees.Items(results["restarts"]); len(restarts) == 0 {
		classes, _ := results["classes"].(map[string]any)
		outcomes, figure.Title, figure.Y = nil, "EM's objective, for each class", "gain over the first M-step"
		for _, class := range trained.Classes {
			outcomes = append(outcomes, classes[class])
		}
	}
	longest := 0
	for k, outcome := range outcomes {
		object, _ := outcome.(map[string]any)
		var restarts [][]float64
		_ = trees.Bind(object["restarts"], &restarts)
		best, _ := object["history"].([]float64)
		for _, history := range restarts {
			s := drawing.Series{Group: k, Style: drawing.Faint}
			if slices.Equal(history, best) {
				s.Style, best = drawing.Line, nil
				if len(outcomes) > 1 {
					s.Name = trained.Classes[k]
				}
			}
			first := min(1, len(history)/4) // The start is often so far below that it would flatten the rest.
			for i := first; i < len(history); i += 1 + len(history)/200 {
				s.X, s.Y = append(s.X, float64(i)), append(s.Y, history[i])
				if len(outcomes) > 1 {
					s.Y[len(s.Y)-1] -= history[min(1, len(history)-1)]
				}
			}
			longest = max(longest, len(history))
			if len(figure.Series) < mostCurves {
				figure.Series = append(figure.Series, s)
			}
		}
	}
	if longest <= 3 { // The estimate has a closed form.
		return nil
	}
	return []drawing.Figure{figure}
}

// chain draws an HMM's transitions, and its emissions if they are discrete.
func chain(member map[string]any, states, symbols []string, of string) (figures []drawing.Figure) {
	const mostNodes, mostSymbols = 10, 30
	var transitions, emissions [][]float64
	if trees.Bind(member["transitions"], &transitions) != nil || len(states) < 2 || len(states) > mostCells {
		return nil
	}
	if len(states) <= mostNodes {
		figures = append(figures, drawing.Figure{Title: "States" + of, Diagram: &drawing.Diagram{Names: states, Weights: transitions}})
	}
	figures = append(figures, drawing.Figure{Title: "Transitions" + of, X: "to", Y: "from", Grid: &drawing.Grid{Values: transitions, Rows: states, Columns: states}})
	if trees.Bind(member["emissions"], &emissions) != nil {
		return figures
	}
	peak := func(symbol int) (most float64) {
		for _, row := range emissions {
			most = max(most, row[symbol])
		}
		return most
	}
	order, grid := make([]int, len(symbols)), &drawing.Grid{Rows: states, Values: make([][]float64, len(states))}
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(peak(b), peak(a)) })
	for _, symbol := range slices.Sorted(slices.Values(order[:min(mostSymbols, len(order))])) {
		grid.Columns = append(grid.Columns, symbols[symbol])
		for state, row := range emissions {
			grid.Values[state] = append(grid.Values[state], row[symbol])
		}
	}
	x := "symbol"
	if len(symbols) > mostSymbols {
		x = fmt.Sprintf("the likeliest %d of %d symbols", mostSymbols, len(symbols))
	}
	return append(figures, drawing.Figure{Title: "Emissions" + of, X: x, Y: "state", Grid: grid})
}

// Decoding draws the start of the longest sequence, coloured by state; or a mixture's rows, coloured by component.
func Decoding(_ context.Context, _ *plugins.Run, arguments, _ map[string]any, product trees.Product) ([]drawing.Figure, error) {
	table := product.(*data.Table)
	set, states := table.Set, table.Find("state")
	trained, err := arguments["model"].(model.Usable).For(set)
	if err != nil {
		return nil, err
	}
	stateOf := func(row int) int {
		line := row
		if table.Rows != nil {
			line, _ = slices.BinarySearch(table.Rows, int32(row+1))
			line--
		}
		return int(max(-1, states.Integers[line]))
	}
	p := newPlane(trained, &model.Data{Set: set})
	if trained.Members[0]["transitions"] == nil && p != nil {
		return []drawing.Figure{p.figure("Components", p.dots(stateOf, states.Symbols))}, nil
	}
	first, end, feature := 0, 0, 0
	for i := range set.Sequences() {
		if from, to := set.Sequence(i); to-from > end-first {
			first, end = from, to
		}
	}
	if p != nil {
		feature = p.x
	}
	figure := drawing.Figure{Title: "Decoded states", X: "position in the longest sequence", Y: set.Features[feature].Name}
	if len(set.Features[feature].Symbols) > 0 {
		figure.Y = "state"
	}
	var rows []int
	for row := first; row < end; row += 1 + (end-first)/mostPoints {
		rows = append(rows, row)
	}
	at := func(row int) (x, y float64) {
		if figure.Y == "state" {
			return float64(row - first + 1), float64(stateOf(row))
		}
		return float64(row - first + 1), set.Row(row)[feature]
	}
	trace := scatter(rows, at, func(int) int { return -1 }, nil)
	for i := range trace {
		trace[i].Style = drawing.Faint
	}
	figure.Series = append(trace, scatter(rows, at, stateOf, states.Symbols)...)
	return []drawing.Figure{figure}, nil
}

// scatter makes a series of dots for each group of rows. Group -1 has no name.
func scatter(rows []int, at func(row int) (x, y float64), groupOf func(row int) int, names []string) []drawing.Series {
	series := make([]drawing.Series, len(names)+1)
	for _, row := range rows {
		if x, y := at(row); !math.IsNaN(x+y) && !math.IsInf(y, 0) {
			group := groupOf(row)
			s := &series[group+1]
			s.Group, s.Style, s.X, s.Y = group, drawing.Dots, append(s.X, x), append(s.Y, y)
			if group >= 0 {
				s.Name = names[group]
			}
		}
	}
	return slices.DeleteFunc(series, func(s drawing.Series) bool { return s.X == nil })
}
