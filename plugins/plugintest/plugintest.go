// Package plugintest holds a model to what baum assumes of every model. Each built-in passes it too.
package plugintest

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"math"
	"runtime"
	"testing"

	"github.com/baum-pipelines/baum/plugins/blame"
	"github.com/baum-pipelines/baum/plugins/chance"
	"github.com/baum-pipelines/baum/plugins/contract"
	"github.com/baum-pipelines/baum/plugins/data"
	"github.com/baum-pipelines/baum/plugins/em"
	"github.com/baum-pipelines/baum/plugins/estimator"
	"github.com/baum-pipelines/baum/plugins/kernel"
	"github.com/baum-pipelines/baum/plugins/model"
	"github.com/baum-pipelines/baum/plugins/parameter"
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

// expect returns a model's log-likelihood of some sequences, and then its statistics.
func (s *subject) expect(ctx context.Context, m model.Model, d *model.Data, first, end int, sums []float64) ([]float64, error) {
	own := make([]float64, 1+m.StatisticsSize())
	var err error
	own[0], err = m.Accumulate(ctx, chunkOf(d, first, end), kernel.Matrix{}, own[1:])
	for i, v := range sums {
		own[i] += v
	}
	return own, err
}

func (s *subject) addsUp(ctx context.Context) error {
	const sequences = 60
	m, err := s.build(s.parameters)
	if err != nil {
		return err
	}
	whole, err := s.expect(ctx, m, s.data, 0, sequences, nil)
	for cut := 1; cut < sequences && err == nil; cut += 9 {
		var parts []float64
		if parts, err = s.expect(ctx, m, s.data, cut, sequences, nil); err == nil {
			parts, err = s.expect(ctx, m, s.data, 0, cut, parts)
		}
		if err == nil {
			err = agree("sum", whole, parts, 1, "in two parts", "Accumulate must only add to the statistics, and keep nothing between calls")
		}
	}
	if err != nil {
		return err
	}
	heavy := *s.data.Set
	heavy.Origin = &data.Origin{Weights: make([]float64, rows)}
	kernel.Dense(heavy.Origin.Weights, 1, rows).Fill(3)
	tripled, err := s.expect(ctx, m, &model.Data{Set: &heavy}, 0, sequences, nil)
	if err != nil {
		return err
	}
	return agree("sum", whole, tripled, 3, "with every weight tripled, and divided by 3", "Accumulate must multiply each term by the weight")
}

func agree(noun string, whole, other []float64, scale float64, how, advice string) error {
	for i, want := range whole {
		if got := other[i] / scale; !(math.Abs(got-want) <= 1e-8*(1+math.Abs(want))) {
			return fmt.Errorf("%s %d of %d is %v, but %v %s; %s", noun, i, len(whole), want, got, how, advice)
		}
	}
	return nil
}

// train fits from the model's own start or, if given, from some parameters.
func (s *subject) train(ctx context.Context, settings em.Settings, from map[string]any) (*em.Fit, error) {
	fits, err := em.Train(ctx, contract.Unobserved{}, []*em.Task{{
		Name: "training", Data: s.data, Members: 1,
		Definition: s.definition, Shape: model.Shape{Space: s.space, Size: 1, Siblings: 1}, Chosen: from != nil,
		Start: func(ctx context.Context, m model.Model, sample model.Group, start model.Start) error {
			if from != nil {
				return m.SetParameters(0, from)
			}
			return s.definition.Initialize(ctx, m, []model.Group{sample}, start)
		},
	}}, settings)
	if err != nil {
		return nil, err
	}
	return fits[0], nil
}

func (s *subject) ascends(ctx context.Context) (err error) {
	fromTruth, err := s.train(ctx, em.Settings{MaxIterations: new(3), Tolerance: new(0.0)}, s.parameters)
	if err != nil {
		return err
	}
	truth, err := s.expect(ctx, s.truth, s.data, 0, rows/length, nil)
	if err == nil && fromTruth.LogLikelihood < truth[0]-1e-4*rows {
		return fmt.Errorf("started at the true parameters, the log-likelihood fell from %v to %v; Maximize must maximize what LogDensity gives", truth[0], fromTruth.LogLikelihood)
	}
	if s.early, err = s.train(ctx, em.Settings{MaxIterations: new(1), Restarts: new(1)}, nil); err != nil {
		return err
	}
	s.fit, err = s.train(ctx, em.Settings{Restarts: new(3)}, nil)
	return err
}

// recovers judges by likelihood, which does not depend on how states are numbered or parameters are scaled. Twice
// the fit's gain over the truth is χ², with a degree of freedom for each free parameter.
func (s *subject) recovers(ctx context.Context) error {
	truth, err := s.expect(ctx, s.truth, s.data, 0, rows/length, nil)
	if err != nil {
		return err
	}
	free, fitted := float64(s.fit.FreeParameters), parameter.Visible(s.fit.Members[0])
	switch gain := s.fit.LogLikelihood - truth[0]; {
	case gain < -5:
		return fmt.Errorf("the fit %v is %.1f less likely than the truth %v; check Initialize and Maximize", fitted, -gain, s.parameters)
	case 2*gain > free+8*math.Sqrt(2*free)+10:
		return fmt.Errorf("the fit %v is %.1f more likely than the truth %v, which chance cannot explain; Draw and LogDensity must be of one distribution", fitted, gain, s.parameters)
	}
	return nil
}

func (s *subject) survives(ctx context.Context) error {
	text, err := json.Marshal(s.fit.Members[0])
	var read map[string]any
	if err == nil {
		err = json.Unmarshal(text, &read)
	}
	if err != nil {
		return err
	}
	m, err := s.build(trees.Of(read).(map[string]any))
	if err != nil {
		return err
	}
	step := em.NewStep(&em.Task{Data: s.data, Members: 1}, m)
	sums := make([]float64, step.Size())
	if err := (em.Threads{}).Expect(ctx, step, nil, sums); err != nil {
		return err
	}
	if sums[0] != s.fit.LogLikelihood || trees.Digest(trees.Of(m.Parameters(0))) != trees.Digest(trees.Of(read)) {
		return fmt.Errorf("the log-likelihood is %v after training, but %v once %s is read back; every parameter needs a baum tag, and Prepare must derive the rest",
			s.fit.LogLikelihood, sums[0], text)
	}
	return nil
}

func (s *subject) repeats(ctx context.Context) error {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	digests := map[string]bool{}
	for _, threads := range []int{1, 4, 7} {
		runtime.GOMAXPROCS(threads)
		fit, err := s.train(ctx, em.Settings{MaxIterations: new(5), Restarts: new(2)}, nil)
		if err != nil {
			return err
		}
		digests[trees.Digest(trees.Of(fit))] = true
	}
	if len(digests) > 1 {
		return fmt.Errorf("the same training gave %d results; draw only from the random source that is passed in, and write to nothing shared in LogDensity or Accumulate", len(digests))
	}
	return nil
}
