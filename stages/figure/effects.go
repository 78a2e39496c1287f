package figure

import (
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"

	"github.com/baum-pipelines/baum/plugins/data"
	"github.com/baum-pipelines/baum/plugins/describe"
	"github.com/baum-pipelines/baum/plugins/drawing"
	"github.com/baum-pipelines/baum/plugins/estimator"
	"github.com/baum-pipelines/baum/plugins/law"
	"github.com/baum-pipelines/baum/plugins/model"
	"github.com/baum-pipelines/baum/plugins/survey"
)

// typicalRows makes rows whose covariates are at their means, and whose factors are at their first level.
func (f *fit) typicalRows(count int) *model.Data {
	typical, total := make([]float64, len(f.data.Covariates)), f.data.TotalWeight()
	for row := 0; len(typical) > 0 && row < f.data.Rows(); row++ {
		floats.AddScaled(typical, f.data.Weight(row)/total, f.data.CovariatesOf(row))
	}
	for i, c := range f.data.Covariates {
		if c.Levels != nil {
			typical[i] = 0
		}
	}
	return &model.Data{Set: &data.Set{
		Features: f.data.Features, Values: make([]float64, count*len(f.data.Features)), Origin: data.NewOrigin(count),
		Covariates: f.data.Covariates, CovariateValues: slices.Repeat(typical, count),
	}}
}

// An effect is rows that differ in one covariate, from its least value to its greatest.
type effect struct {
	*fit
	member, covariate int
	rows              *model.Data
	values            []float64
}

// effects draws what follows each covariate: transitions, weights and means.
func (f *fit) effects(member int) (figures []drawing.Figure) {
	const mostFigures = 6
	for i, c := range f.data.Covariates {
		if c.Lag > 0 || len(figures) >= mostFigures || !f.lawful(0) {
			continue
		}
		e := f.newEffect(member, i)
		figures = slices.Concat(figures, e.transitions(), e.weights())
		for feature := range min(mostFeatures, len(f.Features)) {
			figures = append(figures, e.means(feature)...)
		}
	}
	return figures
}

func (f *fit) newEffect(member, covariate int) effect {
	const points = 60
	least, most := math.Inf(1), math.Inf(-1)
	for row := range f.data.Rows() {
		value := f.data.CovariatesOf(row)[covariate]
		least, most = min(least, value), max(most, value)
	}
	values := floats.Span(make([]float64, points), least, most)
	if levels := len(f.data.Covariates[covariate].Levels); levels > 1 {
		values = floats.Span(make([]float64, levels), 0, float64(levels-1))
	}
	e := effect{f, member, covariate, f.typicalRows(len(values)), values}
	for row, value := range values {
		e.rows.CovariatesOf(row)[covariate] = value
	}
	return e
}

// follow draws the numbers that of gives at each row, unless none of them moves.
func (e effect) follow(what, y string, names []string, of func(at describe.At) []float64) []drawing.Figure {
	c := e.data.Covariates[e.covariate]
	figure := drawing.Figure{Title: what + " by " + c.Name + e.of(e.member), X: c.Name, Y: y, Names: c.Levels}
	if len(e.data.Covariates) > 1 {
		figure.Note = "The other covariates are at their means, and factors at their first level."
	}
	for group, name := range names {
		figure.Series = append(figure.Series, drawing.Series{Name: name, Group: group})
		if c.Levels != nil {
			figure.Series[group].Style = drawing.LineAndDots
		}
	}
	moves := false
	for row, x := range e.values {
		for i, value := range of(describe.At{Data: e.rows, Row: row}) {
			figure.Series[i].Add(x, value)
			moves = moves || math.Abs(value-figure.Series[i].Y[0]) > 1e-9*math.Abs(value)
		}
	}
	if !moves {
		return nil
	}
	return []drawing.Figure{figure}
}

// transitions has a line for each move to another state or, among many states, for each chance of staying.
func (e effect) transitions() []drawing.Figure {
	const fewStates = 3
	chain, ok := e.model.(describe.Chain)
	if !ok || chain.Transitions(e.member, describe.At{Data: e.rows}) == nil {
		return nil
	}
	var names []string
	var moves [][2]int
	for i, from := range chain.States() {
		for j, to := range chain.States() {
			if (i != j) == (len(chain.States()) <= fewStates) {
				names, moves = append(names, from+" → "+to), append(moves, [2]int{i, j})
			}
		}
	}
	return e.follow("Transitions", "probability", names, func(at describe.At) (chances []float64) {
		transitions := chain.Transitions(e.member, at)
		for _, move := range moves {
			chances = append(chances, transitions[move[0]][move[1]])
		}
		return chances
	})
}

func (e effect) weights() []drawing.Figure {
	return e.follow("Weights", "probability", estimator.States(e.model), func(at describe.At) []float64 { return weightsOf(e.model, e.member, at) })
}

// means draws each state's mean over the data or, for symbols, one state's chances of them.
func (e effect) means(feature int) []drawing.Figure {
	const fewSymbols = 12
	own, emitters, names := e.Features[feature], e.emitters(e.member), estimator.States(e.model)
	if !e.lawful(feature) || len(own.Symbols)*len(emitters) > fewSymbols {
		return nil
	}
	if len(names) == 0 {
		names = []string{""}
	}
	of := func(measure func(law.Law) []float64) func(describe.At) []float64 {
		return func(at describe.At) (values []float64) {
			for _, one := range emitters {
				l, _ := one.law(feature, at)
				values = append(values, measure(l)...)
			}
			return values
		}
	}
	if own.Symbols != nil {
		var pairs []string
		for _, name := range names {
			for _, symbol := range own.Symbols {
				pairs = append(pairs, strings.TrimPrefix(name+": "+symbol, ": "))
			}
		}
		return e.follow(own.Name, "probability", pairs, of(func(l law.Law) []float64 { return law.Chances(l, len(own.Symbols)) }))
	}
	figures := e.follow("Mean of "+own.Name, own.Name, names, of(func(l law.Law) []float64 { return []float64{law.Centre(l)} }))
	if figures != nil && len(e.Classes) == 0 {
		at := func(row int) (x, y float64) {
			x = e.data.CovariatesOf(row)[e.covariate]
			if figures[0].Names != nil { // A level's rows are spread out, or they would hide each other.
				x += (math.Mod(float64(row)*math.Phi, 1) - 0.5) / 4
			}
			return x, e.data.Row(row)[feature]
		}
		rows := survey.SampleRows(e.data.Rows(), mostPoints, 0)
		figures[0].Series = append(scatter(rows, at, ungrouped, nil), figures[0].Series...)
		figures[0].Note += " " + sampleNote(len(rows), e.data.Rows())
	}
	return figures
}
