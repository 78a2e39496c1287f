package model

import (
	"slices"

	"github.com/baum-pipelines/baum/plugins/data"
)

// Feed gives the covariates of a sequence whose rows are being drawn into values. The table has a row of covariates
// for each row. Feed fills in its lags, but for those of the first row, which say what came before the sequence.
func (t *Trained) Feed(table, values []float64) Given {
	count, width := len(t.Covariates), len(t.Features)
	if count == 0 {
		return nil
	}
	return func(row int) []float64 {
		own := table[row*count:][:count]
		for i, c := range t.Covariates {
			switch {
			case c.Lag == 0:
			case c.Lag <= row:
				own[i] = values[(row-c.Lag)*width+slices.IndexFunc(t.Features, func(f data.Feature) bool { return f.Name == c.Name })]
			default:
				own[i] = table[slices.IndexFunc(t.Covariates, func(other data.Covariate) bool { return other.Name == c.Name && other.Lag == c.Lag-row })]
			}
		}
		return own
	}
}
