// Package train owns the train block: what the label means, which models there are to fit, and what a fit reports.
package train

import (
	"cmp"
	"context"
	"errors"

	"github.com/baum-pipelines/baum/plugins"
	"github.com/baum-pipelines/baum/plugins/data"
	"github.com/baum-pipelines/baum/plugins/em"
	"github.com/baum-pipelines/baum/plugins/estimator"
	"github.com/baum-pipelines/baum/plugins/model"
	"github.com/baum-pipelines/baum/plugins/spec"
)

// Declaration is the train block.
var Declaration = plugins.Declare("train", "", "Fits a model to data: by maximum likelihood and EM, with one model for each class if the data has a label.", Run)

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
	j.Labels = t.Labels
	j.data = &model.Data{Set: t.Data}
	j.trained.Definition, j.trained.Lineage = j.Model, set.Lineage
	j.space, err = measure(ctx, t.Data)
	return err
}

func (j *job) shape(members int) model.Shape {
	return model.Shape{Space: j.space, Size: members, Siblings: members, Frozen: j.EM.Freeze}
}

// shapeOf is the shape of some consecutive classes, with their shrinkage.
func (j *job) shapeOf(first, members int) model.Shape {
	shape := j.shape(members)
	shape.Space = j.space.ForClasses(first, members)
	return shape
}

func (j *job) newModel(members int) (model.Model, error) { return j.Model.NewModel(j.shape(members)) }
