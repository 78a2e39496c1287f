package network

import (
	"maps"
	"slices"

	"github.com/baum-pipelines/baum/plugins"
	"github.com/baum-pipelines/baum/plugins/model"
	"github.com/baum-pipelines/baum/plugins/survey"
	"github.com/baum-pipelines/baum/plugins/trees"
	"github.com/baum-pipelines/baum/stages/categorical"
	"github.com/baum-pipelines/baum/stages/hmm"
)

// A pattern is the hmm that a network makes copies of.
type pattern struct {
	*hmm.Arguments
	n       int // states
	density *model.Definition
	given   map[string]any // parameters from which every copy starts
}

// checkPattern refuses all but a plain hmm. A stand-in passes.
func checkPattern(d *model.Definition, argument string) error {
	if d == nil || d.Arguments == nil {
		return nil
	}
	arguments, isHMM := d.Arguments.(*hmm.Arguments)
	switch {
	case !isHMM:
		return plugins.Invalid(argument, "must be an hmm, which model %q is not; wrap it in one with states = 1", d.Type)
	case arguments.States == nil:
		return plugins.Invalid(argument, "must be an hmm that is given its states")
	case d.Initialization.From != nil:
		return plugins.Invalid(argument, "starts from a trained model, which only the outermost model can; give its parameters instead")
	}
	var plain hmm.Arguments
	if err := trees.Bind(map[string]any{}, &plain); err != nil {
		return err
	}
	given, defaults := trees.Of(arguments).(map[string]any), trees.Of(plain).(map[string]any)
	for _, name := range slices.Sorted(maps.Keys(given)) {
		copied := slices.Contains([]string{"states", "topology", "emission", "alphabet", "smoothing"}, name) || name == "final" && given[name] == "last"
		if !copied && trees.Digest(given[name]) != trees.Digest(defaults[name]) {
			return plugins.Invalid(argument, "has %s, but a network joins only plain HMMs, each left from its last state", name)
		}
	}
	return nil
}

func newPattern(d *model.Definition) (pattern, error) {
	p := pattern{Arguments: d.Arguments.(*hmm.Arguments), given: d.Initialization.Parameters}
	p.density = p.Emission
	if p.density == nil {
		p.density = &model.Definition{Type: "categorical", Arguments: &p.Discrete}
	}
	states, err := categorical.Names(p.States, "states", 1<<16)
	p.n = len(states)
	return p, err
}

func (p pattern) leftToRight() bool { return p.Topology == "left_to_right" }

// shortest is the fewest rows that a copy takes.
func shortest(d *model.Definition, space *survey.Space) (int, error) {
	n := new(Network)
	units, err := n.addCopies(d, "units", 1, model.Shape{Space: space})
	if err != nil {
		return 0, err
	}
	if err := units.keepGivenMoves(0); err != nil {
		return 0, err
	}
	n.prepare()
	return units.shortest(0), nil
}
