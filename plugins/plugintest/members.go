package plugintest

import (
	"context"
	"fmt"

	"github.com/baum-pipelines/baum/plugins/chance"
	"github.com/baum-pipelines/baum/plugins/kernel"
	"github.com/baum-pipelines/baum/plugins/model"
	"github.com/baum-pipelines/baum/plugins/parameter"
	"github.com/baum-pipelines/baum/plugins/tiling"
	"github.com/baum-pipelines/baum/plugins/trees"
)

// apart holds a model of several members against as many models of one. Each member has its own parameters, and takes
// its own sequences.
func (s *subject) apart(ctx context.Context) error {
	const each = 20
	members := []map[string]any{s.fit.Members[0], s.parameters, s.early.Members[0]}
	all, err := s.definition.NewModel(model.Shape{Space: s.space, Size: len(members), Siblings: 1})
	for k := 0; err == nil && k < len(members); k++ {
		err = all.SetParameters(k, members[k])
	}
	if err != nil {
		return err
	}
	chunk := chunkOf(s.data, 0, each*len(members))
	scores, shares := kernel.NewMatrix(len(members), chunk.Lines()), kernel.NewMatrix(len(members), kernel.Padded(chunk.Lines()))
	for line := range chunk.Lines() {
		shares.Set(line/each, line, 1)
	}
	if err := all.Score(ctx, chunk, scores); err != nil {
		return err
	}
	if err := step(ctx, all, chunk, shares); err != nil {
		return err
	}
	for k, parameters := range members {
		own := &model.Chunk{Data: s.data, Spans: chunk.Spans[k*each:][:each]}
		if err := s.alone(ctx, parameters, own, scores.Row(k)[k*each:], all.Parameters(k)); err != nil {
			return fmt.Errorf("member %d: %w", k, err)
		}
	}
	return nil
}

// alone checks the scores, and the parameters after one step, that a member had among others.
func (s *subject) alone(ctx context.Context, parameters map[string]any, chunk *model.Chunk, scored []float64, stepped map[string]any) error {
	const how, advice = "among other members", "a member must use only its own parameters and statistics"
	m, err := s.build(parameters)
	if err != nil {
		return err
	}
	scores := kernel.NewMatrix(1, chunk.Lines())
	if err := m.Score(ctx, chunk, scores); err != nil {
		return err
	}
	if err := agree("score", scores.Row(0), scored, 1, how, advice); err != nil {
		return err
	}
	if err := step(ctx, m, chunk, kernel.Matrix{}); err != nil {
		return err
	}
	return agree("parameter", numbersOf(m.Parameters(0)), numbersOf(stepped), 1, how, advice)
}

func step(ctx context.Context, m model.Model, chunk *model.Chunk, shares kernel.Matrix) error {
	statistics := make([]float64, m.StatisticsSize())
	if _, err := m.Accumulate(ctx, chunk, shares, statistics); err != nil {
		return err
	}
	return m.Maximize(ctx, statistics, &model.Update{Random: chance.NewRandom(1)})
}

func numbersOf(parameters map[string]any) []float64 {
	visible := parameter.Visible(parameters)
	numbers := trees.Leaves[float64](visible)
	for _, list := range trees.Leaves[[]float64](visible) {
		numbers = append(numbers, list...)
	}
	return numbers
}

// chunkOf holds some sequences.
func chunkOf(d *model.Data, first, end int) *model.Chunk {
	chunk := &model.Chunk{Data: d}
	for i := first; i < end; i++ {
		chunk.Spans = append(chunk.Spans, tiling.Span{First: i * length, End: (i + 1) * length, Sequence: i})
	}
	return chunk
}
