package train

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/baum-pipelines/baum/plugins/blame"
	"github.com/baum-pipelines/baum/plugins/data"
	"github.com/baum-pipelines/baum/plugins/estimator"
	"github.com/baum-pipelines/baum/plugins/model"
)

// checkStart refuses a start from a trained model whose parameters would change their meaning.
func (j *job) checkStart() error {
	if j.from == nil {
		return nil
	}
	earlier, err := j.from.Model()
	if err != nil {
		return err
	}
	if _, ok := j.probe.(estimator.Discriminant); ok {
		return fmt.Errorf("model %q has one best fit, and cannot start from another model", j.Model.Type)
	}
	named := func(names []string) bool { return !slices.Equal(names, data.Numerals(len(names))) }
	if before, now := estimator.States(earlier), estimator.States(j.probe); named(before) && named(now) && !slices.Equal(before, now) {
		return fmt.Errorf("the model in from has the states %s, and this one has %s; list the same ones in the same order", blame.Some(before), blame.Some(now))
	}
	declared, _ := j.Model.Measure(&data.Set{Features: j.from.Features, Origin: &data.Origin{}}) // Any mistake shows when the model is built.
	for d, f := range declared[:min(len(declared), len(j.from.Features))] {
		if !f.Open && !slices.Equal(f.Symbols, j.from.Features[d].Symbols) {
			return fmt.Errorf("the model in from reads %q by another alphabet than this one does", f.Name)
		}
	}
	if len(j.from.Classes) > 1 && j.Model.Shares() && !j.from.Definition.Shares() {
		return errors.New("the classes of this model share parameters, but those of the model in from do not")
	}
	for _, class := range j.from.Classes {
		if j.Labels == classes && !slices.Contains(j.trained.Classes, class) {
			j.run.Warnf("no row has the label %q, so the new model lacks that class of the model in from", class)
		}
	}
	return nil
}

// inherit starts each member from the same class of the trained model, or from its only member.
func (j *job) inherit(m model.Model, first, members int) error {
	for k := range members {
		class := ""
		if len(j.from.Classes) > 0 && j.Labels == classes {
			class = j.trained.Classes[first+k]
		}
		start, err := j.from.Class(class)
		if err == nil {
			err = cmp.Or(m.SetParameters(k, start.Members[0]), m.SetParameters(k, j.Model.Initialization.Parameters))
		}
		if err != nil {
			return fmt.Errorf("the model in from does not fit this one: %s", err.Error())
		}
	}
	return nil
}
