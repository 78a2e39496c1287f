package describe

import (
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/baum-pipelines/baum/plugins/data"
	"github.com/baum-pipelines/baum/plugins/parameter"
	"github.com/baum-pipelines/baum/plugins/spec"
	"github.com/baum-pipelines/baum/plugins/survey"
	"github.com/baum-pipelines/baum/plugins/trees"
)

// A Labeller is the arguments of a model block that say what its parameters' lists run along. Most need not: a list as
// long as the features is taken to run along them, or else along the symbols, and any other is numbered.
type Labeller interface {
	// Layout lists some parameters, in the order in which to read them.
	Layout(space *survey.Space) []Layout
}

// A Layout names the entries of a parameter's nested lists, outermost first. Lists past the last axis get the default.
// An object of coefficients, with an intercept, has these axes under each key.
type Layout struct {
	Parameter string
	Axes      []Axis
}

// An Axis is what a list runs along.
type Axis struct {
	Noun  string   // such as "state"
	Names []string // nil if the entries need no label
	// Entry is for a list of other models' parameters. It says whose those are, and over which features.
	Entry func(i int) (*spec.Definition, *survey.Space)
}

// Along is a layout.
func Along(parameter string, axes ...Axis) Layout { return Layout{parameter, axes} }

// Of says that each entry holds the parameters of one model.
func (a Axis) Of(d *spec.Definition, space *survey.Space) Axis {
	a.Entry = func(int) (*spec.Definition, *survey.Space) { return d, space.Range(0, space.Width()) }
	return a
}

// The nouns of the labels that no [Labeller] need give.
const (
	FeatureNoun = "feature"
	SymbolNoun  = "symbol"
	TermNoun    = "term" // the intercept, a covariate, or a level of a factor
	entryNoun   = "entry"
	ClassNoun   = "class" // An axis with this noun gets the classes' names.
)

// A Label is one coordinate of a number, such as state "calm".
type Label struct{ Noun, Name string }

// A Labelled is one number among a member's parameters.
type Labelled struct {
	Path      string // as a pipeline writes it: emissions[0].mean[1]
	Parameter string // the innermost name in that path: mean
	Labels    []Label
	Value     float64 // NaN for null
}

// Numbers lists the numbers in a member's parameters, or in any tree of their shape. It builds no model, so it also serves
// one that belongs to a plugin.
func Numbers(t *spec.Trained, parameters map[string]any) []Labelled {
	space := survey.NewSpace(t.Features)
	space.States = t.States
	l := labeller{classes: t.Classes}
	l.member(Labelled{}, parameter.Visible(parameters), t.Definition, space)
	return l.found
}

type labeller struct {
	classes []string
	found   []Labelled
}

func (l *labeller) member(at Labelled, parameters map[string]any, d *spec.Definition, space *survey.Space) {
	var layouts []Layout
	if own, ok := d.Arguments.(Labeller); ok {
		layouts = own.Layout(space)
	}
	for _, name := range keysFrom("mean", parameters) {
		if !slices.ContainsFunc(layouts, func(known Layout) bool { return known.Parameter == name }) {
			layouts = append(layouts, Along(name))
		}
	}
	if at.Path != "" {
		at.Path += "."
	}
	for _, layout := range layouts {
		if tree, found := parameters[layout.Parameter]; found {
			l.walk(Labelled{Path: at.Path + layout.Parameter, Parameter: layout.Parameter, Labels: at.Labels}, tree, layout.Axes, space)
		}
	}
}

func (l *labeller) walk(at Labelled, tree any, axes []Axis, space *survey.Space) {
	switch v := tree.(type) {
	case nil:
		at.Value = math.NaN()
		l.found = append(l.found, at)
	case float64:
		at.Value = v
		l.found = append(l.found, at)
	case map[string]any:
		if _, regressed := v["intercept"]; !regressed {
			l.member(at, v, &spec.Definition{}, space)
			return
		}
		for _, term := range keysFrom("intercept", v) {
			l.walk(at.within(fmt.Sprintf("[%q]", term), Label{TermNoun, term}), v[term], axes, space)
		}
	default:
		items, _ := trees.Items(tree)
		l.list(at, items, axes, space)
	}
}

func (l *labeller) list(at Labelled, items []any, axes []Axis, space *survey.Space) {
	if len(axes) == 0 {
		axes = []Axis{guessAxis(len(items), space)}
	}
	axis := axes[0]
	if axis.Noun == ClassNoun {
		axis.Names = l.classes
	}
	for i, item := range items {
		inner := at.within(fmt.Sprintf("[%d]", i))
		if i < len(axis.Names) {
			inner.Labels = append(inner.Labels, Label{axis.Noun, axis.Names[i]})
		}
		if parameters, isObject := item.(map[string]any); isObject && axis.Entry != nil {
			d, own := axis.Entry(i)
			l.member(inner, parameters, d, own)
		} else {
			l.walk(inner, item, axes[1:], space)
		}
	}
}

func (at Labelled) within(step string, labels ...Label) Labelled {
	at.Path += step
	at.Labels = append(slices.Clip(at.Labels), labels...)
	return at
}

func guessAxis(length int, space *survey.Space) Axis {
	switch symbols := space.Features[0].Symbols; {
	case space.Width() == 1 && length == len(symbols):
		return Axis{Noun: SymbolNoun, Names: symbols}
	case length == space.Width():
		return Axis{Noun: FeatureNoun, Names: data.FeatureNames(space.Features)}
	}
	return Axis{Noun: entryNoun, Names: data.Numerals(length)}
}

// keysFrom sorts an object's keys, but for one that comes first.
func keysFrom(first string, object map[string]any) []string {
	keys := slices.Sorted(maps.Keys(object))
	if i := slices.Index(keys, first); i > 0 {
		keys = slices.Insert(slices.Delete(keys, i, i+1), 0, first)
	}
	return keys
}
