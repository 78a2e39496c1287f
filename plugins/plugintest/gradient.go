package plugintest

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/baum-pipelines/baum/plugins/estimator"
)

// slopes holds the gradient of a [estimator.Smooth] model against central differences.
func (s *subject) slopes(ctx context.Context) error {
	const sequences, step = 4, 1e-5
	m, err := s.build(s.parameters)
	if err != nil {
		return err
	}
	vector, err := estimator.Vector(m)
	if errors.Is(err, estimator.ErrNoVector) {
		return nil
	}
	if err != nil {
		return err
	}
	if vector.Len() < m.FreeParameters() {
		return fmt.Errorf("the vector has %d numbers, for %d free parameters", vector.Len(), m.FreeParameters())
	}
	sums, err := s.expect(ctx, m, s.data, 0, sequences, nil)
	if err != nil {
		return err
	}
	centre := vector.Get()
	for i, slope := range vector.Gradient(sums[1:]) {
		difference := 0.0
		for _, side := range []float64{-1, 1} {
			x := slices.Clone(centre)
			x[i] += side * step
			if err := vector.Set(x); err != nil {
				return err
			}
			moved, err := s.expect(ctx, m, s.data, 0, sequences, nil)
			if err != nil {
				return err
			}
			difference += side * (moved[0] + m.LogPrior()) / (2 * step)
		}
		if !(math.Abs(difference-slope) <= 1e-4*(1+math.Abs(slope))) {
			return fmt.Errorf("the slope along free parameter %d of %d is %v, but Gradient gives %v", i+1, len(centre), difference, slope)
		}
	}
	return nil
}
