package partition

import (
	"context"
	"math"
	"slices"

	"github.com/baum-pipelines/baum/plugins/kernel"
	"github.com/baum-pipelines/baum/plugins/model"
	"github.com/baum-pipelines/baum/plugins/tiling"
)

// fit fits a member to each group, and scores some rows under them all.
func (m *merger) fit(ctx context.Context, members model.Model, groups []model.Group, rows []int) (kernel.Matrix, error) {
	scores := kernel.NewMatrix(len(groups), kernel.Padded(len(rows)))
	if err := members.Initialize(ctx, groups, model.Start{Random: m.random}); err != nil {
		return scores, err
	}
	view := *m.Set
	view.Starts, view.Index = nil, make([]int32, len(rows))
	for i, row := range rows {
		view.Index[i] = int32(row)
	}
	return scores, members.Score(ctx, &model.Chunk{Data: &model.Data{Set: &view}, Spans: []tiling.Span{{End: len(rows)}}, PerRow: true}, scores.Narrow(len(rows)))
}

// loss compares the likelihood of two states' rows, summed over which is which, with that under their union.
func (m *merger) loss(ctx context.Context, a, b int) (float64, error) {
	rows := m.union(a, b)
	scores, err := m.fit(ctx, m.trio, []model.Group{m.groups[a], m.groups[b], {Data: m.Data, Rows: rows}}, rows)
	if err != nil {
		return 0, err
	}
	weights, lines := make([]float64, scores.Cols), kernel.NewMatrix(3, scores.Cols)
	for i, row := range rows {
		weights[i] = m.Weight(row)
	}
	together, apart, logs := kernel.WeightedSum(scores.Row(2), weights), scores.RowRange(0, 2), lines.Row(0)
	if m.Sequential {
		kernel.Softmax(apart, kernel.Zeros(2), logs, lines.Row(1), kernel.Negligible)
		together -= m.chain(rows, a, b, apart, weights)
	} else {
		share := m.groups[a].Total() / kernel.Sum(weights)
		kernel.LogSumExp(logs, apart, []float64{math.Log(share), math.Log(1 - share)}, lines.Row(1), lines.Row(2), kernel.Negligible)
	}
	loss := kernel.WeightedSum(logs, weights) - together
	if math.IsNaN(loss) {
		return math.Inf(1), nil
	}
	return loss, nil
}

// chain is the forward pass over two states' rows, with the rest of the path held fixed. densities are theirs, up to a
// factor for each row. The moves' chances are relative to those of the union.
func (m *merger) chain(rows []int, a, b int, densities kernel.Matrix, weights []float64) (total float64) {
	const pseudoCount = 0.1
	edge, states := m.Count, [2]int{a, b}
	from, to := make([][2]float64, edge+1), make([][2]float64, edge+1) // counts of moves, by the other state
	neighbours := make([][2]int32, len(rows))
	var sizes [2]float64
	first, end := 0, 0
	for i, row := range rows {
		if row >= end {
			first, end = m.Sequence(m.SequenceOf(row))
		}
		before, after, side := edge, edge, 0
		if row > first {
			before = m.States[row-1]
		}
		if row+1 < end {
			after = m.States[row+1]
		}
		if m.States[row] == b {
			side = 1
		}
		neighbours[i] = [2]int32{int32(before), int32(after)}
		from[before][side] += weights[i]
		to[after][side] += weights[i]
		sizes[side] += weights[i]
	}
	// leave is P(next | side) / P(next | union), and enter is P(side | earlier, one of the two).
	leave := func(side int, counts [2]float64) float64 {
		overall := (counts[0] + counts[1] + pseudoCount) / (sizes[0] + sizes[1])
		return (counts[side] + overall) / (sizes[side] + 1) / overall
	}
	enter := func(side int, counts [2]float64) float64 {
		return (counts[side] + pseudoCount) / (counts[0] + counts[1] + 2*pseudoCount)
	}
	var within [2][2]float64
	for i, state := range states {
		for j := range states {
			within[i][j] = leave(i, [2]float64{to[a][0] + to[b][0], to[a][1] + to[b][1]}) * enter(j, from[state])
		}
	}
	var alpha [2]float64
	sums := slices.Repeat([]float64{1}, len(weights))
	for i, near := range neighbours {
		before, after, old := int(near[0]), int(near[1]), alpha
		for side := range alpha {
			if before == a || before == b {
				alpha[side] = old[0]*within[0][side] + old[1]*within[1][side]
			} else {
				alpha[side] = enter(side, from[before])
			}
			alpha[side] *= densities.At(side, i)
			if after != a && after != b {
				alpha[side] *= leave(side, to[after])
			}
		}
		sums[i] = alpha[0] + alpha[1] + 1e-300
		alpha[0] /= sums[i]
		alpha[1] /= sums[i]
	}
	kernel.Log(sums, sums)
	return kernel.WeightedSum(sums, weights)
}
