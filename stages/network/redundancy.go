package network

import (
	"context"
	"math"

	"gonum.org/v1/gonum/stat"

	"github.com/baum-pipelines/baum/plugins/model"
)

// measureRedundancy finds how far an HMM overstates its evidence. It takes the rows in a state to be independent, but
// frames of speech are much like their neighbours, so a grammar must count for more to be heard. Rows whose
// correlation with the next is ρ say as much as one in (1 + ρ) / (1 − ρ) would. For data that an HMM drew, that is 1.
// Past 6, as with smoothed frames, a heavier grammar only drops words.
func (n *Network) measureRedundancy(ctx context.Context, d *model.Data) error {
	const sampled, mostRedundancy = 4096, 6
	aligned, err := n.alignSample(ctx, d, sampled, 0)
	if err != nil {
		return err
	}
	var correlations []float64
	for feature := range d.Features {
		if rho := correlation(d, aligned, feature); d.Features[feature].Symbols == nil && !math.IsNaN(rho) {
			correlations = append(correlations, rho)
		}
	}
	if correlations != nil {
		rho := max(0, stat.Mean(correlations, nil))
		n.redundancy = min((1+rho)/(1-rho), mostRedundancy)
	}
	return nil
}

// correlation is 1 − E(x_t − x_{t−1})² / 2σ² within states, or NaN if the feature does not vary there.
func correlation(d *model.Data, aligned [][]int, feature int) float64 {
	var squares, degrees, jumps, pairs float64
	var values []float64
	for _, rows := range aligned {
		values = values[:0]
		last := -2
		for _, row := range rows {
			x := d.Row(row)[feature]
			if math.IsNaN(x) {
				continue
			}
			if row == last+1 {
				jump := x - values[len(values)-1]
				jumps += jump * jump
				pairs++
			}
			values = append(values, x)
			last = row
		}
		if len(values) > 1 {
			squares += stat.Variance(values, nil) * float64(len(values)-1)
			degrees += float64(len(values) - 1)
		}
	}
	return 1 - (jumps/pairs)/(2*squares/degrees)
}
