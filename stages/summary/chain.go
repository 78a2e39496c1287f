package summary

import (
	"gonum.org/v1/gonum/floats"

	"github.com/baum-pipelines/baum/plugins/chance"
	"github.com/baum-pipelines/baum/plugins/describe"
	"github.com/baum-pipelines/baum/plugins/filtering"
	"github.com/baum-pipelines/baum/plugins/model"
)

// longRun gives a chain's share of time in each state and its mean stay there, or nil for what it has not.
func longRun(m model.Model, k int, d *model.Data) (stationary, dwell any) {
	if stayer, ok := m.(describe.Stayer); ok {
		if next, stays := stayer.Stays(k); next != nil {
			visits := chance.Stationary(next)
			if visits == nil {
				return nil, stays
			}
			floats.Mul(visits, stays)
			return chance.Normalized(visits), stays
		}
	}
	chain, ok := m.(describe.Chain)
	if !ok {
		return nil, nil
	}
	transitions := chain.Transitions(k, describe.At{})
	if transitions == nil {
		transitions = meanTransitions(m, chain, k, d)
	}
	if transitions == nil {
		return nil, nil
	}
	stays := make([]float64, len(transitions))
	for i, row := range transitions {
		stays[i] = 1 / (floats.Sum(row[:i]) + floats.Sum(row[i+1:]))
	}
	if shares := chance.Stationary(transitions); shares != nil {
		return shares, stays
	}
	return nil, stays
}

// meanTransitions averages those of a chain with covariates over the rows. A state's own count as much as the chain was
// in it at the row before.
func meanTransitions(m model.Model, chain describe.Chain, k int, d *model.Data) [][]float64 {
	filter, moves := filtering.NewFilter(m, k), make([][]float64, len(chain.States()))
	if filter == nil {
		return nil
	}
	for i := range moves {
		moves[i] = make([]float64, len(moves))
	}
	for sequence := range d.Sequences() {
		first, end := d.Sequence(sequence)
		filter.Reset()
		for row := first + 1; row < end; row++ {
			transitions := chain.Transitions(k, describe.At{Data: d, Row: row})
			if transitions == nil {
				return nil
			}
			filter.Step(d, row-1)
			for i, share := range filter.Posterior() {
				floats.AddScaled(moves[i], share*d.Weight(row), transitions[i])
			}
		}
	}
	for i, row := range moves {
		if !(floats.Sum(row) > 0) {
			return nil
		}
		moves[i] = chance.Normalized(row)
	}
	return moves
}
