package forecast

import (
	"context"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/baum-pipelines/baum/plugins/describe"
	"github.com/baum-pipelines/baum/plugins/estimator"
	"github.com/baum-pipelines/baum/plugins/filtering"
	"github.com/baum-pipelines/baum/plugins/law"
	"github.com/baum-pipelines/baum/plugins/model"
)

// A Step is what is known of one future row.
type Step struct {
	Chances []float64 // of the states or components; nil for a model that has none
	Laws    []law.Law // by feature
}

// Ahead forecasts the rows of a span, from where a follower stands. Those rows come from [Future]. Recent holds the last
// rows that were seen, the latest first, as many as the model has lags; a feature that depends on one which is missing
// gets a law that gives NaN.
//
// The follower stays where it is if the model's [describe.Chain] has transitions and it has taken a row. Otherwise, as
// with durations, it moves on over the future rows.
func Ahead(ctx context.Context, from *filtering.Follower, recent [][]float64, future *model.Data, first, end int) ([]Step, error) {
	steps := make([]Step, end-first)
	var chances []float64
	if from.Filter != nil && from.Taken > 0 {
		chances = from.Filter.Posterior()
	}
	for i := range steps {
		at := describe.At{Data: future, Row: first + i}
		if a := transitions(from.Model, at); a != nil && chances != nil {
			chances = times(chances, a)
		} else if from.Filter != nil {
			chances = slices.Clone(from.Step(at))
		}
		steps[i].Chances = chances
		for feature := range future.Features {
			l, err := from.Law(feature, at, chances)
			if err != nil {
				return nil, err
			}
			steps[i].Laws = append(steps[i].Laws, l)
		}
		if mixture, ok := steps[i].Laws[0].(law.Mixture); ok && chances == nil && estimator.States(from.Model) != nil {
			steps[i].Chances = mixture.Weights
		}
		if err := ctx.Err(); err != nil {
			return nil, err
		}
	}
	return steps, regress(ctx, from, recent, describe.At{Data: future, Row: first}, steps)
}

func transitions(m model.Model, at describe.At) [][]float64 {
	if chain, ok := m.(describe.Chain); ok {
		return chain.Transitions(0, at)
	}
	return nil
}

func times(chances []float64, transitions [][]float64) []float64 {
	next := make([]float64, len(chances))
	for i, row := range transitions {
		floats.AddScaled(next, chances[i], row)
	}
	return next
}
