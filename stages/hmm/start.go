package hmm

import (
	"context"

	"github.com/baum-pipelines/baum/plugins/chance"
	"github.com/baum-pipelines/baum/plugins/kernel"
	"github.com/baum-pipelines/baum/plugins/model"
	"github.com/baum-pipelines/baum/plugins/partition"
)

func (m *markov) initialize(_ context.Context, g model.Group, parts []model.Group, start model.Start) error {
	switch {
	case start.Method == partition.Exact:
		m.countPath(g)
	case m.Topology == leftToRight:
		m.setTopology(max(0.5, 1-float64(m.n)/meanLength(g)))
	case start.Method != partition.Flat && !parts[0].Arbitrary:
		m.leanTowards(countMoves(parts))
	}
	return nil
}

// meanLength is that of the sequences from which a group's rows come.
func meanLength(g model.Group) float64 {
	sequences := 0.0
	for _, row := range g.Rows {
		first, end := g.Sequence(g.SequenceOf(row))
		sequences += g.Weight(row) / float64(end-first)
	}
	return g.Total() / sequences
}

// countMoves counts the moves between parts that the sample's adjacent rows make.
func countMoves(parts []model.Group) kernel.Matrix {
	g, n, states := parts[0], len(parts), make(map[int]int, len(parts)*len(parts[0].Rows))
	for state, part := range parts {
		for _, row := range part.Rows {
			states[row] = state
		}
	}
	moves := kernel.Dense(make([]float64, n*n), n, n)
	for i, part := range parts {
		for _, row := range part.Rows {
			if j, sampled := states[row+1]; sampled && g.SequenceOf(row) == g.SequenceOf(row+1) {
				moves.Row(i)[j] += g.Weight(row)
			}
		}
	}
	return moves
}

// leanTowards takes A two thirds of the way to some counted moves.
func (m *markov) leanTowards(moves kernel.Matrix) {
	for i := range m.n {
		total := max(1, kernel.Sum(moves.Row(i)))
		for j, p := range m.transitions.Row(i) {
			moves.Row(i)[j] += p * total / 2
		}
		m.transitions.Normalize(i, moves.Row(i))
	}
	m.prepare()
}

// countPath sets π and A to the counts of a path that is known, with only enough added to leave nothing impossible.
func (m *markov) countPath(g model.Group) {
	const pseudoCount = 0.05
	firsts := make([]float64, m.n)
	moves := kernel.Dense(make([]float64, m.n*m.n), m.n, m.n)
	first, end, previousRow, previous := 0, 0, -1, -1
	for _, row := range g.Rows {
		if row < first || row >= end {
			first, end = g.Sequence(g.SequenceOf(row))
		}
		state := g.State(row)
		switch {
		case state < 0:
		case row == first:
			firsts[state] += g.Weight(row)
		case row == previousRow+1 && previous >= 0:
			moves.Row(previous)[state] += g.Weight(row)
		}
		previousRow, previous = row, state
	}
	set := func(table *chance.Table, i int, counts []float64) {
		for j, p := range table.Row(i) {
			counts[j] += pseudoCount
			if p == 0 {
				counts[j] = 0
			}
		}
		table.Normalize(i, counts)
	}
	set(m.initial, 0, firsts)
	for i := range m.n {
		set(m.transitions, i, moves.Row(i))
	}
	m.prepare()
}
