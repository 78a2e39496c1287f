package train

import (
	"cmp"
	"fmt"

	"github.com/baum-pipelines/baum/plugins"
	"github.com/baum-pipelines/baum/plugins/blame"
	"github.com/baum-pipelines/baum/plugins/estimator"
)

// What the label column can mean.
const (
	classes = "classes"
	states  = "states"
	ignore  = "ignore"
)

// readLabels settles what the label means, and which member or state each of its values names.
func (j *job) readLabels() (err error) {
	present := j.data.Classes()
	if j.Labels == "" && j.data.Origin.Label == "" {
		j.Labels = ignore
	}
	j.Labels = cmp.Or(j.Labels, classes)
	if j.Labels != ignore && len(present) == 0 {
		return fmt.Errorf(`no row has a label to take for its %s; name a label column in the source, or set labels = "ignore"`, j.Labels)
	}
	names := j.data.ClassNames(present)
	if j.Labels == states && j.trained.States == nil {
		j.trained.States = names
	}
	j.space.States = j.trained.States
	if j.probe, err = j.newModel(1); err != nil || j.Labels == ignore {
		return err
	}
	targets := names
	j.trained.LabelType = j.data.Origin.LabelType
	j.memberOf = make([]int, len(j.data.Origin.Classes))
	if j.Labels == states {
		targets, j.data.StateOf = estimator.States(j.probe), j.memberOf
	} else {
		j.trained.Classes = names
	}
	if targets == nil {
		return plugins.Invalid("labels", `cannot be "states", since model %q has none`, j.Model.Type)
	}
	places := map[string]int{}
	for k, name := range targets {
		places[name] = k + 1
	}
	for i, class := range present {
		if j.memberOf[class] = places[names[i]] - 1; j.memberOf[class] < 0 {
			return fmt.Errorf("the label %q is not one of the model's %d states.%s", names[i], len(targets), blame.Suggest(names[i], targets))
		}
	}
	return nil
}

// divide parts the labelled rows by class.
func (j *job) divide() {
	if j.Labels != classes {
		return
	}
	j.parts = j.data.Divide(len(j.trained.Classes), func(row int) int {
		if label := j.data.Label(row); label >= 0 {
			return j.memberOf[label]
		}
		return -1
	})
}

// unlabelled counts the rows that are in no class.
func (j *job) unlabelled() int {
	count := j.data.Rows()
	for _, part := range j.parts {
		count -= part.Rows()
	}
	return count
}
