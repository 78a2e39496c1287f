package plugintest

import (
	"context"
	"encoding/json"
	"fmt"
	"math"
	"runtime"

	"github.com/baum-pipelines/baum/plugins/contract"
	"github.com/baum-pipelines/baum/plugins/em"
	"github.com/baum-pipelines/baum/plugins/model"
	"github.com/baum-pipelines/baum/plugins/parameter"
	"github.com/baum-pipelines/baum/plugins/trees"
)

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
