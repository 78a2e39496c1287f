package em

import (
	"context"
	"math"

	"github.com/baum-pipelines/baum/plugins/chance"
	"github.com/baum-pipelines/baum/plugins/kernel"
	"github.com/baum-pipelines/baum/plugins/model"
	"github.com/baum-pipelines/baum/plugins/trees"
)

// A Step is a task's E-step: (parameters, chunk) → statistics. Those are the log-likelihood, then the weight of each
// class that trains with others, then the model's own.
type Step struct {
	Task   *Task
	Model  model.Model
	Chunks []*model.Chunk

	weight float64
}

// NewStep cuts a task's data into chunks.
func NewStep(task *Task, m model.Model) *Step {
	s := &Step{Task: task, Model: m}
	whole := m.Sequential() || task.Members > 1 && task.Data.Starts != nil
	s.Chunks, s.weight = task.Data.Cut(whole, !whole), task.Data.TotalWeight()
	return s
}

// Size is the length of the statistics.
func (s *Step) Size() int {
	if s.Task.Members > 1 {
		return 1 + s.Task.Members + s.Model.StatisticsSize()
	}
	return 1 + s.Model.StatisticsSize()
}

// Parameters lists the model's, by member.
func (s *Step) Parameters() []map[string]any { return parametersOf(s.Model, s.Task.Members) }

func parametersOf(m model.Model, members int) []map[string]any {
	all := make([]map[string]any, members)
	for k := range all {
		all[k] = m.Parameters(k)
	}
	return all
}

// SetParameters sets a model's, by member.
func SetParameters(m model.Model, members []map[string]any) error {
	for k, parameters := range members {
		if err := m.SetParameters(k, trees.Of(parameters).(map[string]any)); err != nil {
			return err
		}
	}
	return nil
}

// Expect puts one chunk's statistics into zeroed room.
func (s *Step) Expect(ctx context.Context, chunk int, priors, statistics []float64) error {
	c, shares := s.Chunks[chunk], kernel.Matrix{}
	if priors != nil {
		var err error
		if shares, statistics[0], err = s.classify(ctx, c, priors, statistics[1:]); err != nil {
			return err
		}
	}
	logLikelihood, err := s.Model.Accumulate(ctx, c, shares, statistics[1+len(priors):])
	if priors == nil {
		statistics[0] = logLikelihood
	}
	return err
}

// classify shares each line among the classes: by its label or, without one, by its posterior.
func (s *Step) classify(ctx context.Context, c *model.Chunk, priors, counts []float64) (kernel.Matrix, float64, error) {
	shares := kernel.NewMatrix(len(priors), kernel.Padded(c.Lines()))
	if err := s.Model.Score(ctx, c, shares.Narrow(c.Lines())); err != nil {
		return shares, 0, err
	}
	scratch := kernel.NewMatrix(4, shares.Cols)
	logs, peaks, totals, weights := scratch.Row(0), scratch.Row(1), scratch.Row(2), scratch.Row(3)
	c.EachLine(func(line, row, _ int) {
		weights[line] = c.Weight(row)
		for k := 0; c.Label(row) >= 0 && k < len(priors); k++ {
			if k != s.Task.MemberOf[c.Label(row)] {
				shares.Set(k, line, math.Inf(-1))
			}
		}
	})
	kernel.LogSumExp(logs, shares, chance.Logs(priors), peaks, totals, kernel.Negligible)
	kernel.Divide(shares, shares, kernel.Repeat(totals, shares.Rows))
	kernel.Gram(kernel.Dense(counts, 1, len(priors)), nil, kernel.Repeat(weights, 1), shares)
	return shares, kernel.WeightedSum(logs, weights), nil
}

// startingPriors are the classes' shares of the labelled units, for classes that train together.
func (t *Task) startingPriors() []float64 {
	if t.Members == 1 {
		return nil
	}
	return chance.Normalized(t.Data.ClassWeights(t.MemberOf, t.Members))
}
