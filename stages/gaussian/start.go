package gaussian

import (
	"context"
	"slices"

	"github.com/baum-pipelines/baum/plugins/kernel"
	"github.com/baum-pipelines/baum/plugins/model"
	"github.com/baum-pipelines/baum/plugins/tiling"
)

// A starter is the room in which a bank sums groups of rows. A search starts a bank many times.
type starter struct {
	*worker
	tile    *model.Tile
	weights kernel.Matrix
}

// Initialize fits each member to its group. What a member shares with one that has no group stays as it is.
func (b *bank) Initialize(ctx context.Context, groups []model.Group, _ model.Start) error {
	if b.Shrinkage != nil && b.Shrinkage.Pilots != nil {
		b.groups = groups
		return nil
	}
	return b.maximize(ctx, b.sumGroups(groups), &model.Update{}, starting)
}

func (b *bank) sumGroups(groups []model.Group) []float64 {
	if b.starter == nil {
		b.starter = &starter{b.newWorker(), tiling.NewTile(b.width, 0), kernel.NewTile(1)}
	}
	b.approach(groups)
	statistics := make([]float64, b.StatisticsSize())
	for k, g := range groups {
		b.starter.sum(k, g, statistics)
	}
	return statistics
}

// approach forgets the members' past, and puts each near its group, so that sums about it stay small. Missing values
// are expected from that place, so with them it takes the whole group's moments.
func (b *bank) approach(groups []model.Group) {
	const few = 8
	b.version++
	for k, g := range groups {
		if len(g.Rows) == 0 {
			continue
		}
		first, end := b.familyOf(k)
		whole := !slices.ContainsFunc(groups[first:end], func(g model.Group) bool { return len(g.Rows) == 0 })
		if !whole && b.regression != nil {
			continue
		}
		if !g.Gaps && b.regression == nil {
			g.Rows = g.Rows[:min(few, len(g.Rows))]
		}
		mean, variance := g.Moments(b.Space)
		if b.regression != nil && b.regression.sharesMean {
			mean = b.Mean
		}
		b.setMean(k, mean)
		if whole && (g.Gaps || b.regression != nil) {
			b.setSpread(k, b.diagonalSpread(b.floor.positive(variance)))
		}
		b.prepare(k)
	}
	for k, g := range groups {
		if len(g.Rows) > 0 {
			m := &b.members[k]
			m.shared = false
			m.shift = m.negated
			m.offsets = kernel.Zeros(b.width)
		}
	}
}

// sum adds a group's rows to member k's statistics.
func (s *starter) sum(k int, g model.Group, statistics []float64) {
	for rows := range slices.Chunk(g.Rows, kernel.TileWidth) {
		s.tile.Load(g.Data, rows)
		weights := s.weights.Narrow(s.tile.X.Cols)
		for t, row := range rows {
			weights.Data[t] = g.Weight(row)
		}
		clear(weights.Row(0)[len(rows):])
		s.AccumulateSome(s.tile, k, weights, statistics)
	}
}
