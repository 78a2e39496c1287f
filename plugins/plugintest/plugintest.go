// Package plugintest holds a model to what baum assumes of every model. Each built-in passes it too.
package plugintest

import (
	"cmp"
	"context"
	"fmt"
	"testing"

	"github.com/baum-pipelines/baum/plugins/blame"
	"github.com/baum-pipelines/baum/plugins/chance"
	"github.com/baum-pipelines/baum/plugins/contract"
	"github.com/baum-pipelines/baum/plugins/data"
	"github.com/baum-pipelines/baum/plugins/em"
	"github.com/baum-pipelines/baum/plugins/estimator"
	"github.com/baum-pipelines/baum/plugins/model"
	"github.com/baum-pipelines/baum/plugins/survey"
	"github.com/baum-pipelines/baum/plugins/trees"
)

// Model tests a model block with some arguments, which may be nil. It draws data from the model with the given
// parameters, so those should be all of them, and unlike the ones that a new model has. Any covariates are whole
// numbers from 0 to 4, or the levels that the parameters name.
func Model(t *testing.T, d *contract.Declaration, arguments, parameters map[string]any) {
	t.Helper()
	if err := Check(t.Context(), d, arguments, parameters); err != nil {
		t.Fatal(err)
	}
}

// Define runs a model block, to make an argument of another.
func Define(d *contract.Declaration, arguments map[string]any) (*model.Definition, error) {
	if arguments == nil {
		arguments = map[string]any{}
	}
	product, _, err := contract.Registry{d}.Call(context.Background(), contract.Unobserved{}, d.Kind, d.Type, arguments)
	definition, _ := product.(*model.Definition)
	return definition, err
}

// A subject is a model under test, with data from known parameters.
type subject struct {
	definition *model.Definition
	parameters map[string]any
	truth      model.Model
	data       *model.Data
	space      *model.Space
	fit, early *em.Fit
}

const rows, length = 20_000, 50

// Check is [Model] for use outside a test. It returns the first promise that the model breaks.
func Check(ctx context.Context, d *contract.Declaration, arguments, parameters map[string]any) (err error) {
	s := &subject{parameters: trees.Of(parameters).(map[string]any)}
	if s.definition, err = Define(d, arguments); err != nil {
		return fmt.Errorf("the arguments are not valid: %w", err)
	}
	for _, check := range []struct {
		promise string
		run     func(context.Context) error
	}{
		{"the model draws samples", s.draw},
		{"statistics add up over any split", s.addsUp},
		{"the gradient is the objective's slope", s.slopes},
		{"EM never lowers the objective", s.ascends},
		{"sampling and fitting recover the parameters", s.recovers},
		{"members do not disturb each other", s.apart},
		{"parameters survive a round trip", s.survives},
		{"results do not depend on threads", s.repeats},
	} {
		if err := attempt(ctx, check.run); err != nil {
			return fmt.Errorf("%s breaks the promise that %s: %w", d, check.promise, err)
		}
	}
	return nil
}

func attempt(ctx context.Context, run func(context.Context) error) (err error) {
	defer func() {
		if fault := recover(); fault != nil {
			err = blame.Recovered(fault)
		}
	}()
	return run(ctx)
}

func (s *subject) build(parameters map[string]any) (model.Model, error) {
	m, err := s.definition.NewModel(model.Shape{Space: s.space, Size: 1, Siblings: 1})
	if err != nil {
		return nil, err
	}
	return m, m.SetParameters(0, parameters)
}

func (s *subject) draw(ctx context.Context) error {
	given := *s.definition
	given.Initialization.Parameters = s.parameters
	trained, err := given.For(nil)
	if err != nil {
		return err
	}
	if s.truth, err = trained.Model(); err != nil {
		return err
	}
	width, random := len(trained.Features), chance.NewRandom(1)
	set := data.Set{Features: trained.Features, Values: make([]float64, rows*width), Starts: []int32{0}}
	set.Covariates = trained.Covariates
	for i := range rows * len(set.Covariates) {
		levels := len(set.Covariates[i%len(set.Covariates)].Levels)
		set.CovariateValues = append(set.CovariateValues, float64(random.IntN(cmp.Or(levels, 5))))
	}
	for row := 0; row < rows; row += length {
		values := set.Values[row*width:][:length*width]
		covariates := trained.Feed(set.CovariateValues[row*len(set.Covariates):], values)
		if err := estimator.DrawGiven(s.truth, 0, random, covariates, values, make([]int64, length)); err != nil {
			return err
		}
		set.Starts = append(set.Starts, int32(row+length))
	}
	s.data = &model.Data{Set: data.NewOrigin(rows).Adopt(set)}
	s.space, err = survey.Measure(ctx, s.data.Set)
	return err
}
