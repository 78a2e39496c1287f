package figure

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/baum-pipelines/baum/plugins/describe"
	"github.com/baum-pipelines/baum/plugins/drawing"
	"github.com/baum-pipelines/baum/plugins/estimator"
	"github.com/baum-pipelines/baum/plugins/law"
)

// chain draws an HMM's transitions.
func (f *fit) chain(member int) (figures []drawing.Figure) {
	const mostNodes, mostStates = 8, 100
	chain, ok := f.model.(describe.Chain)
	if !ok || len(chain.States()) < 2 || len(chain.States()) > mostStates {
		return nil
	}
	states, transitions, note := chain.States(), chain.Transitions(member, describe.At{}), ""
	if transitions == nil && len(f.Covariates) > 0 {
		transitions, note = chain.Transitions(member, describe.At{Data: f.typicalRows(1)}), "Covariates are at their means, and factors at their first level."
	}
	if stayer, ok := f.model.(describe.Stayer); ok && transitions == nil {
		transitions, _ = stayer.Stays(member)
		note = "These are the chances at the end of a stay."
	}
	if transitions == nil {
		return nil
	}
	if len(states) <= mostNodes {
		diagram := drawing.Figure{Title: "States" + f.of(member), Note: note, Diagram: &drawing.Diagram{Names: states, Weights: transitions}}
		if len(states) > 4 {
			diagram.Note = strings.TrimSpace(note + " Chances under 0.01 have no arrow.")
		}
		figures = append(figures, diagram)
	}
	if len(f.Members) > mostMembers {
		note = strings.TrimSpace(fmt.Sprintf("%s Only %d of the %d classes are drawn.", note, mostMembers, len(f.Members)))
	}
	grid := &drawing.Grid{Values: transitions, Rows: states, Columns: states}
	return append(figures, drawing.Figure{Title: "Transitions" + f.of(member), X: "to", Y: "from", Note: note, Grid: grid})
}

// symbols draws the chances of a discrete feature's symbols: in each state, or else in each class.
func (f *fit) symbols() (figures []drawing.Figure) {
	const mostRows = 100
	for feature, own := range f.Features {
		if own.Symbols == nil || !f.lawful(feature) || len(figures) >= mostFeatures {
			continue
		}
		states := estimator.States(f.model)
		if len(states) == 0 && len(f.Classes) > 0 && len(f.Classes) <= mostRows {
			figures = append(figures, f.symbolGrid(feature, f.allEmitters(), f.Classes, "class", ""))
		}
		for k := 0; len(states) > 0 && len(states) <= mostRows && k < min(mostMembers, len(f.Members)); k++ {
			figures = append(figures, f.symbolGrid(feature, f.emitters(k), states, "state", f.of(k)))
		}
	}
	return figures
}

func (f *fit) symbolGrid(feature int, emitters []emitter, names []string, noun, of string) drawing.Figure {
	const mostSymbols = 24
	symbols, at := f.Features[feature].Symbols, describe.At{Data: f.typicalRows(1)}
	chances, peaks, order := make([][]float64, len(emitters)), make([]float64, len(symbols)), make([]int, len(symbols))
	for i, e := range emitters {
		l, _ := e.law(feature, at) // The feature is lawful.
		chances[i] = law.Chances(l, len(symbols))
		for symbol, chance := range chances[i] {
			peaks[symbol], order[symbol] = max(peaks[symbol], chance), symbol
		}
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(peaks[b], peaks[a]) })
	grid := &drawing.Grid{Rows: names, Values: make([][]float64, len(names))}
	for _, symbol := range slices.Sorted(slices.Values(order[:min(mostSymbols, len(order))])) {
		grid.Columns = append(grid.Columns, symbols[symbol])
		for i, own := range chances {
			grid.Values[i] = append(grid.Values[i], own[symbol])
		}
	}
	figure := drawing.Figure{Title: "Emissions" + of, X: f.Features[feature].Name, Y: noun, Grid: grid}
	if len(symbols) > mostSymbols {
		figure.Note = fmt.Sprintf("These are the likeliest %d of %d symbols.", mostSymbols, len(symbols))
	}
	return figure
}
