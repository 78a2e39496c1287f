// Package train owns the train block: what the label means, which models there are to fit, and what a fit reports.
package train

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/baum-pipelines/baum/plugins"
	"github.com/baum-pipelines/baum/plugins/blame"
	"github.com/baum-pipelines/baum/plugins/chance"
	"github.com/baum-pipelines/baum/plugins/data"
	"github.com/baum-pipelines/baum/plugins/em"
	"github.com/baum-pipelines/baum/plugins/estimator"
	"github.com/baum-pipelines/baum/plugins/model"
	"github.com/baum-pipelines/baum/plugins/parameter"
	"github.com/baum-pipelines/baum/plugins/spec"
	"github.com/baum-pipelines/baum/plugins/survey"
)

// Declaration is the train block.
var Declaration = plugins.Declare("train", "", "Fits a model to data: by maximum likelihood and EM, with one model for each class if the data has a label.", Run)

// What the label column can mean.
const (
	classes = "classes"
	states  = "states"
	ignore  = "ignore"
)

// Arguments are those of the train block.
type Arguments struct {
	Model  *model.Definition `baum:"model,required" help:"The model to fit."`
	Data   *data.Set         `baum:"data,required" help:"The rows to fit it to."`
	Labels string            `baum:"labels" choices:"classes states ignore" help:"What the label means: one model for each class (the default), each row's state or component, or nothing. A missing label is hidden, and EM infers it."`
	EM     em.Settings       `baum:"em,block" help:"How EM runs."`
	plugins.Seeded
}

// A job is one training, as it is worked out.
type job struct {
	*Arguments
	run      *plugins.Run
	data     *model.Data
	space    *model.Space
	from     *model.Trained
	probe    model.Model // answers questions about the model before any training
	trained  *model.Trained
	memberOf []int // by the origin's classes

	parts []*data.Set // each class's labelled rows
}

// Run trains a model.
func Run(ctx context.Context, run *plugins.Run, a *Arguments) (Result, error) {
	j := &job{Arguments: a, run: run, from: a.Model.Initialization.From}
	if err := j.prepare(ctx); err != nil {
		return Result{}, err
	}
	if err := j.readLabels(); err != nil {
		return Result{}, err
	}
	if err := cmp.Or(j.check(), j.checkStart()); err != nil {
		return Result{}, err
	}
	j.trained.Record(j.data.Set, j.from)
	if _, ok := j.probe.(estimator.Discriminant); ok {
		return j.discriminate(ctx)
	}
	j.divide()
	if err := j.chooseShrinkage(ctx); err != nil {
		return Result{}, err
	}
	fits, err := em.Train(ctx, run.Observer, j.tasks(), a.EM)
	if err != nil {
		return Result{}, err
	}
	r := j.report(fits)
	clarity, err := j.clarity(ctx)
	r.ICL = r.BIC - 2*clarity
	return r, err
}

// prepare brings the data into the form that the model reads.
func (j *job) prepare(ctx context.Context) (err error) {
	set := j.Data
	if set.Origin.Weights != nil {
		set = set.Select(func(row int) bool { return j.Data.Weight(row) > 0 })
	}
	if set.Rows() == 0 {
		return errors.New("there are no rows to train on")
	}
	j.trained = &model.Trained{Definition: j.Model, Reading: set.Origin.Reading, Frozen: j.EM.Freeze}
	if j.from != nil {
		j.trained.Features, j.trained.States = j.from.Features, j.from.States
		set, err = set.Replay(ctx, j.run.Registry, j.from.Lineage)
	} else {
		measured := *set
		measured.Tagged = j.Labels == states
		j.trained.Features, err = j.Model.Measure(&measured)
		j.trained.Features = set.InTheirUnits(j.trained.Features)
	}
	if err != nil {
		return err
	}
	if set, err = set.Conform(ctx, j.trained.Features); err != nil {
		return err
	}
	j.trained.Covariates = set.MeasureCovariates(j.Model.Covariates(set.Features))
	for i, c := range j.trained.Covariates {
		if j.from != nil && c.In(j.from.Covariates) >= 0 { // A factor keeps its levels, and so its base.
			j.trained.Covariates[i] = j.from.Covariates[c.In(j.from.Covariates)]
		}
	}
	if set, err = set.Condition(ctx, j.trained.Covariates); err != nil {
		return err
	}
	t := spec.Training{Data: set, Labels: j.Labels, From: j.from, Warn: j.run.Observer.Warn}
	if j.Model, err = j.Model.Settle(&t); err != nil {
		return err
	}
	j.Labels, j.trained.Definition = t.Labels, j.Model
	j.data, j.trained.Lineage = &model.Data{Set: t.Data}, set.Lineage
	j.space, err = survey.Measure(ctx, t.Data)
	return err
}

func (j *job) readLabels() (err error) {
	present := j.data.Classes()
	if j.Labels == "" && j.data.Origin.Label == "" {
		j.Labels = ignore
	}
	if j.Labels = cmp.Or(j.Labels, classes); j.Labels != ignore && len(present) == 0 {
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

func (j *job) shape(members int) model.Shape {
	return model.Shape{Space: j.space, Size: members, Siblings: members, Frozen: j.EM.Freeze}
}

func (j *job) newModel(members int) (model.Model, error) { return j.Model.NewModel(j.shape(members)) }

// startIsChosen reports whether the start is the user's. So it is if a parameter is to keep a value that only the start
// gives it, since a search would fit that one too.
func (j *job) startIsChosen() bool {
	given := parameterNames(j.Model.Initialization.Parameters)
	return j.from != nil || j.Model.Initialization.Method != "" || j.EM.Relevance > 0 ||
		slices.ContainsFunc(j.EM.Freeze, func(name string) bool { return !slices.Contains(given, name) })
}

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

// tasks gives each class a task of its own, unless the classes share parameters or unlabelled rows.
func (j *job) tasks() []*em.Task {
	if j.Labels != classes {
		return []*em.Task{j.task("the model", j.data, 0, nil)}
	}
	count, parts := len(j.parts), j.parts
	unlabelled := j.data.Rows()
	for _, part := range parts {
		unlabelled -= part.Rows()
	}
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

func (j *job) discriminate(ctx context.Context) (Result, error) {
	if len(j.trained.Classes) < 2 {
		return Result{}, fmt.Errorf("model %q needs a label with at least two classes", j.Model.Type)
	}
	m, err := j.newModel(len(j.trained.Classes))
	if err != nil {
		return Result{}, err
	}
	fit := &em.Fit{FreeParameters: m.FreeParameters(), Agreement: 1}
	labelled := &model.Data{Set: j.data.Select(func(row int) bool { return j.data.Label(row) >= 0 })}
	if fit.LogLikelihood, fit.Iterations, fit.Converged, err = m.(estimator.Discriminant).Fit(ctx, labelled, j.memberOf); err != nil {
		return Result{}, err
	}
	j.data, j.trained.Members, j.trained.Priors = labelled, []map[string]any{m.Parameters(0)}, em.RowShares(labelled, j.memberOf, len(j.trained.Classes))
	r := Result{Outcome: outcomeOf(fit), FreeParameters: fit.FreeParameters}
	r.Parameters, r.History = parameter.Visible(m.Parameters(0)), []float64{fit.LogLikelihood}
	return j.finish(r), nil
}
