package summary

import (
	"gonum.org/v1/gonum/floats"

	"github.com/baum-pipelines/baum/plugins/chance"
	"github.com/baum-pipelines/baum/plugins/model"
)

// longRun gives a chain's share of time in each state and its mean stay there, or nil for what it has not.
func longRun(m model.Model, k int, d *model.Data) (stationary, dwell any) {
	if stayer, ok := m.(model.Stayer); ok {
		if next, stays := stayer.Stays(k); next != nil {
			visits := chance.Stationary(next)
			if visits == nil {
				return nil, stays
			}
			floats.Mul(visits, stays)
			return chance.Normalized(visits), stays
		}
	}
	chain, ok := m.(model.Chain)
	if !ok {
		return nil, nil
	}
	transitions := chain.Transitions(k, model.At{})
	if transitions == nil {
		transitions = meanTransitions(chain, k, d)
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

// meanTransitions averages over the rows those of a chain with covariates.
func meanTransitions(chain model.Chain, k int, d *model.Data) (mean [][]float64) {
	total := d.TotalWeight()
	for row := range d.Rows() {
		transitions := chain.Transitions(k, model.At{Data: d, Row: row})
		if transitions == nil {
			return nil
		}
		for i, own := range transitions {
			if row == 0 {
				mean = append(mean, make([]float64, len(own)))
			}
			floats.AddScaled(mean[i], d.Weight(row)/total, own)
		}
	}
	return mean
}
