package train

import (
	"fmt"
	"maps"
	"slices"

	"github.com/baum-pipelines/baum/plugins"
	"github.com/baum-pipelines/baum/plugins/blame"
	"github.com/baum-pipelines/baum/plugins/data"
	"github.com/baum-pipelines/baum/plugins/parameter"
)

// check refuses what would give a wrong answer without a word.
func (j *job) check() error {
	const mostClasses = 1 << 16
	known := parameterNames(parameter.Visible(j.probe.Parameters(0)))
	for _, name := range j.EM.Freeze {
		if !slices.Contains(known, name) {
			return plugins.Invalid("em.freeze", "names %q, which is not a parameter of the model.%s", name, blame.Suggest(name, known))
		}
	}
	if j.EM.Relevance > 0 && j.from == nil && len(j.Model.Initialization.Parameters) == 0 {
		return plugins.Invalid("em.relevance", "adapts a model, so the model block needs initialization { from = train.name }")
	}
	if len(j.trained.Classes) > mostClasses {
		return fmt.Errorf("the label has %d classes, and the limit is %d", len(j.trained.Classes), mostClasses)
	}
	sequences := j.data.Set
	if j.probe.Sequential() {
		if err := j.data.InOrder(); err != nil {
			return err
		}
		sequences = sequences.AsSequences()
		if row := data.Varies(sequences, sequences.Weight); row >= 0 {
			return fmt.Errorf("%s: the weight changes within a sequence, but a sequence has one weight", j.data.Place(row))
		}
	}
	if j.Labels != classes {
		return nil
	}
	if row := data.Varies(sequences, sequences.Label); row >= 0 {
		return fmt.Errorf(`%s: the label changes within a sequence, so it is not the sequence's class; `+
			`set labels = "states" or "ignore", or name the right sequence column in the source`, j.data.Place(row))
	}
	return nil
}

func parameterNames(parameters map[string]any) []string {
	names := slices.Sorted(maps.Keys(parameters))
	for _, name := range slices.Clone(names) {
		names = append(names, parameterNames(parameter.First(parameters[name]))...)
	}
	return names
}
