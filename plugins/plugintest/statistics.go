package plugintest

import (
	"context"
	"fmt"
	"math"

	"github.com/baum-pipelines/baum/plugins/data"
	"github.com/baum-pipelines/baum/plugins/kernel"
	"github.com/baum-pipelines/baum/plugins/model"
)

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
