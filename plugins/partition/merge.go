package partition

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/baum-pipelines/baum/plugins/kernel"
	"github.com/baum-pipelines/baum/plugins/model"
	"github.com/baum-pipelines/baum/plugins/tiling"
)

// Parts builds a model whose members are each the density of one state.
type Parts func(members int) (model.Model, error)

// A merger joins the two states that lose least by it, again and again.
type merger struct {
	*Path
	groups []model.Group // by state; empty once it has been merged away
	pairs  []pair
	trio   model.Model // two states, and their union
	random *rand.Rand
}

// A pair is two states that lie near each other, and the log-likelihood that merging them would lose.
type pair struct {
	a, b int
	loss float64 // NaN until it is needed
}

// Merge merges states until there are count, by the densities that their rows give them.
func (p *Path) Merge(ctx context.Context, count int, parts Parts, random *rand.Rand) (err error) {
	m := &merger{Path: p, groups: p.groups(), random: random}
	if m.trio, err = parts(3); err != nil {
		return err
	}
	if err := m.findPairs(ctx, parts); err != nil {
		return err
	}
	left := 0
	for _, g := range m.groups {
		left += min(1, len(g.Rows))
	}
	for ; left > count && len(m.pairs) > 0; left-- {
		for i, p := range m.pairs {
			if math.IsNaN(p.loss) {
				if m.pairs[i].loss, err = m.loss(ctx, p.a, p.b); err != nil {
					return err
				}
			}
		}
		m.join(slices.MinFunc(m.pairs, func(a, b pair) int { return cmp.Compare(a.loss, b.loss) }))
	}
	to, next := make([]int, p.Count), 0
	for state, g := range m.groups {
		to[state] = min(next, count-1)
		next += min(1, len(g.Rows))
	}
	p.renumber(count, func(state int) int { return to[state] })
	return nil
}

// findPairs pairs each state with the two others that explain a few of its rows best.
func (m *merger) findPairs(ctx context.Context, parts Parts) error {
	const fitted = 512
	scored := max(16, Scored/m.Count)
	all, err := parts(m.Count)
	if err != nil {
		return err
	}
	thinned, rows := make([]model.Group, m.Count), []int{}
	for state, g := range m.groups {
		thinned[state] = model.Group{Data: g.Data, Rows: Thin(g.Rows, fitted)}
		rows = append(rows, Thin(g.Rows, scored)...)
	}
	scores, err := m.fit(ctx, all, thinned, rows)
	if err != nil {
		return err
	}
	at := 0
	for a, g := range m.groups {
		own, fits, others := min(scored, len(g.Rows)), make([]float64, m.Count), []int{}
		for b, other := range m.groups {
			if b != a && own > 0 && len(other.Rows) > 0 {
				others, fits[b] = append(others, b), kernel.Sum(scores.Row(b)[at:][:own])/float64(own)+math.Log(float64(len(other.Rows)))
			}
		}
		slices.SortStableFunc(others, func(x, y int) int { return cmp.Compare(fits[y], fits[x]) })
		for _, b := range others[:min(Partners, len(others))] {
			m.addPair(a, b)
		}
		at += own
	}
	return nil
}

var Partners, Scored = 2, 256

// Thin picks at most some rows, evenly.
func Thin(rows []int, most int) []int {
	if len(rows) <= most {
		return rows
	}
	some := make([]int, most)
	for i := range some {
		some[i] = rows[i*len(rows)/most]
	}
	return some
}

func (m *merger) addPair(a, b int) {
	a, b = min(a, b), max(a, b)
	if a != b && !slices.ContainsFunc(m.pairs, func(p pair) bool { return p.a == a && p.b == b }) {
		m.pairs = append(m.pairs, pair{a, b, math.NaN()})
	}
}

// join gives b's rows and partners to a.
func (m *merger) join(joined pair) {
	for _, row := range m.groups[joined.b].Rows {
		m.States[row] = joined.a
	}
	m.groups[joined.a].Rows, m.groups[joined.b].Rows = m.union(joined.a, joined.b), nil
	old := m.pairs
	m.pairs = nil
	for _, p := range old {
		switch {
		case p.a == joined.a || p.a == joined.b:
			if p.b != joined.b {
				m.addPair(joined.a, p.b)
			}
		case p.b == joined.a || p.b == joined.b:
			m.addPair(p.a, joined.a)
		default:
			m.pairs = append(m.pairs, p)
		}
	}
}

// union lists two states' rows in order.
func (m *merger) union(a, b int) []int {
	x, y := m.groups[a].Rows, m.groups[b].Rows
	rows := make([]int, 0, len(x)+len(y))
	for len(x) > 0 && len(y) > 0 {
		if y[0] < x[0] {
			x, y = y, x
		}
		rows, x = append(rows, x[0]), x[1:]
	}
	return append(append(rows, x...), y...)
}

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
