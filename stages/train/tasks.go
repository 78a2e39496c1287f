package train

import (
	"context"
	"fmt"
	"slices"

	"github.com/baum-pipelines/baum/plugins/chance"
	"github.com/baum-pipelines/baum/plugins/data"
	"github.com/baum-pipelines/baum/plugins/em"
	"github.com/baum-pipelines/baum/plugins/estimator"
	"github.com/baum-pipelines/baum/plugins/model"
)

// tasks gives each class a task of its own, unless the classes share parameters or unlabelled rows.
func (j *job) tasks() []*em.Task {
	if j.Labels != classes {
		return []*em.Task{j.task("the model", j.data, 0, nil)}
	}
	count, parts := len(j.parts), j.parts
	unlabelled := j.unlabelled()
	if unlabelled > 0 {
		j.run.Warnf("%d of %d rows have no label, so EM infers their classes; filter them out to train without them", unlabelled, j.data.Rows())
	}
	if count == 1 {
		return []*em.Task{j.task("the model", j.data, 0, nil)}
	}
	if unlabelled > 0 || j.Model.Shares() {
		return []*em.Task{j.task("the model", j.data, 0, parts)}
	}
	tasks := make([]*em.Task, count)
	for k, part := range parts {
		tasks[k] = j.task(fmt.Sprintf("class %q", j.trained.Classes[k]), &model.Data{Set: part}, k, nil)
	}
	return tasks
}

// task trains one member or, given each class's labelled rows, all of them together.
func (j *job) task(name string, d *model.Data, first int, together []*data.Set) *em.Task {
	members := max(1, len(together))
	task := &em.Task{
		Name: name, Data: d, Members: members, MemberOf: j.memberOf, Seed: chance.NewRandom(j.Seed, first).Uint64(),
		Definition: j.Model, Shape: j.shapeOf(first, members), Chosen: j.startIsChosen(),
	}
	switch {
	case j.from != nil:
		task.Start = func(_ context.Context, m model.Model, _ model.Group, _ model.Start) error {
			return j.inherit(m, first, members)
		}
	case together != nil:
		task.Start = func(ctx context.Context, m model.Model, _ model.Group, start model.Start) error {
			groups := make([]model.Group, members)
			for k, part := range together {
				groups[k] = estimator.Sample(&model.Data{Set: part}, start.Random.Uint64())
			}
			return j.Model.Initialize(ctx, m, groups, start)
		}
	}
	return task
}

// startIsChosen reports whether the start is the user's. So it is if a parameter is to keep a value that only the start
// gives it, since a search would fit that one too.
func (j *job) startIsChosen() bool {
	given := parameterNames(j.Model.Initialization.Parameters)
	return j.from != nil || j.Model.Initialization.Method != "" || j.EM.Relevance > 0 ||
		slices.ContainsFunc(j.EM.Freeze, func(name string) bool { return !slices.Contains(given, name) })
}
