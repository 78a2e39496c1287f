package hmm

import (
	"cmp"
	"slices"
	"strings"

	"github.com/baum-pipelines/baum/plugins"
	"github.com/baum-pipelines/baum/plugins/blame"
	"github.com/baum-pipelines/baum/plugins/data"
	"github.com/baum-pipelines/baum/plugins/estimator"
	"github.com/baum-pipelines/baum/plugins/model"
	"github.com/baum-pipelines/baum/plugins/parameter"
	"github.com/baum-pipelines/baum/stages/categorical"
)

// Declaration is model "hmm".
var Declaration = model.Declare[Arguments]("hmm", "A hidden Markov model, trained by Baum-Welch. Its parameters are initial, transitions and emissions: a row of probabilities for each state or, with emission, a list of that density's parameters.")

const (
	leftToRight = "left_to_right"
	mostStates  = 2048
)

// Arguments are those of an HMM.
type Arguments struct {
	States   any                   `baum:"states" noun:"whole number or list(string)" help:"A count, or the states' names. With labels = \"states\" it may be left out."`
	Topology string                `baum:"topology" default:"ergodic" choices:"ergodic left_to_right" help:"Whether any state may follow any other, or the chain starts in the first and only stays or moves to the next."`
	Final    any                   `baum:"final" noun:"string or list" help:"The states in which a sequence may end, by name or by number from 0, or \"last\". The default is any."`
	Emission *model.Definition     `baum:"emission" help:"The density of a row in each state. Without it the HMM is discrete."`
	Discrete categorical.Arguments `baum:",inline"`
	Memory

	Stationary    bool     `baum:"stationary" help:"Whether initial is the stationary distribution of transitions, and no parameter of its own."`
	InitialOn     []string `baum:"initial_on" help:"Covariates of a sequence's first row on which initial depends, as log-odds against the first state."`
	TransitionsOn []string `baum:"transitions_on" help:"Covariates on which transitions depends, as log-odds against staying. The step into a row uses that row's."`
}

// Validate implements [plugins.Validator].
func (a *Arguments) Validate() error {
	states, err := categorical.Names(a.States, "states", mostStates)
	if err != nil {
		return err
	}
	if err := cmp.Or(a.validateFinal(states), a.validateStationary(), a.validateCovariates(), a.validateMemory()); err != nil {
		return err
	}
	if a.Emission == nil {
		return a.Discrete.Validate()
	}
	if a.Discrete.Alphabet != nil {
		return plugins.Invalid("alphabet", "is for a discrete HMM; leave out either it or emission")
	}
	return a.Emission.AsPart("emission")
}

func (a *Arguments) emission() *model.Definition {
	if a.Emission != nil {
		return a.Emission
	}
	return &model.Definition{Type: "categorical", Arguments: &a.Discrete}
}

// Part implements [spec.Compound].
func (a *Arguments) Part() *model.Definition {
	if a.Topology == leftToRight || a.Final != nil {
		return nil
	}
	return a.emission()
}

// Measure implements [spec.Measurer].
func (a *Arguments) Measure(s *data.Set) ([]data.Feature, error) { return a.emission().Measure(s) }

// Width implements [spec.Sizer].
func (a *Arguments) Width(parameters map[string]any) int {
	return a.emission().Width(parameter.First(parameters["emissions"]))
}

// stateNames joins the declared states with those that labels name.
func (a *Arguments) stateNames(labelled []string) ([]string, error) {
	declared, err := categorical.Names(a.States, "states", mostStates)
	_, counted := a.States.(float64)
	switch {
	case err != nil:
		return nil, err
	case declared == nil && len(labelled) == 0:
		return nil, plugins.Invalid("states", `is needed: give the HMM a count or names, or train it with labels = "states"`)
	case len(labelled) > mostStates:
		return nil, plugins.Invalid("labels", "name %d states, and the limit is %d", len(labelled), mostStates)
	case a.Topology == leftToRight && (counted || declared == nil) && slices.ContainsFunc(labelled, isWord):
		return nil, plugins.Invalid("states", "must list the labels %s in the order in which a left_to_right chain visits them", blame.Some(labelled))
	case declared == nil:
		return labelled, nil
	case counted && len(labelled) <= len(declared) && slices.ContainsFunc(labelled, func(name string) bool { return !slices.Contains(declared, name) }):
		return estimator.NameStates(labelled, len(declared)), nil
	}
	return declared, nil
}

func isWord(label string) bool { return !strings.ContainsAny(label, "0123456789") }
