package mixture

import (
	"github.com/baum-pipelines/baum/plugins/chance"
	"github.com/baum-pipelines/baum/plugins/data"
	"github.com/baum-pipelines/baum/plugins/design"
	"github.com/baum-pipelines/baum/plugins/kernel"
	"github.com/baum-pipelines/baum/plugins/model"
	"github.com/baum-pipelines/baum/plugins/trees"
)

// Covariates implements [spec.Conditioner].
func (a *Arguments) Covariates(features []data.Feature) []data.Covariate {
	return append(data.Named(a.WeightsOn...), a.Component.Covariates(features)...)
}

// Covariates implements [spec.Conditioner].
func (a *gmmArguments) Covariates(features []data.Feature) []data.Covariate {
	return a.mixture().Covariates(features)
}

// newWeights returns a row of weights for each mixture.
func (c Count) newWeights(shape model.Shape, count int) (chance.Rows, error) {
	if len(c.WeightsOn) == 0 {
		return chance.NewTable(shape.Size, count, 0, shape.IsFrozen("weights")), nil
	}
	d, err := shape.Design("weights_on", data.Named(c.WeightsOn...))
	if err != nil {
		return nil, err
	}
	return chance.NewSoftmax(d, chance.Odds{Rows: shape.Size, Outcomes: count, Frozen: shape.IsFrozen("weights")})
}

// varying is the worker of mixtures whose weights follow covariates. The end of the memo holds each column's weights.
type varying struct {
	*worker
	odds chance.Worker
	logs []float64
}

func (w varying) chances(tile *model.Tile) kernel.Matrix {
	return tile.Memo.RowRange(w.MemoRows()-w.innerShape.Size, w.innerShape.Size)
}

// join sets the shares to log w_k(z) + log p_k(x).
func (w varying) join(tile *model.Tile) (shares, totals kernel.Matrix) {
	shares, totals = w.open(tile, 0, w.Size)
	w.components.Score(&w.view, shares)
	chances := w.chances(tile)
	w.odds.Probabilities(tile, chances)
	for k := range shares.Rows {
		row := shares.Row(k)
		kernel.Log(w.logs[:len(row)], chances.Row(k))
		for t := range row {
			row[t] += w.logs[t]
		}
	}
	return shares, totals
}

func (w varying) Score(tile *model.Tile, dst kernel.Matrix) {
	shares, totals := w.join(tile)
	w.mix(tile, 0, shares, totals, dst)
}

func (w varying) Accumulate(tile *model.Tile, weights kernel.Matrix, statistics []float64) {
	shares, totals := w.open(tile, 0, w.Size)
	w.divide(0, shares, totals, weights, statistics)
	w.odds.Accumulate(tile, w.chances(tile), shares, statistics[w.weightsAt():])
	w.components.Accumulate(&w.view, shares, statistics[w.innerShape.Size:])
}

// Joint implements [estimator.Mixer].
func (w varying) Joint(tile *model.Tile, dst kernel.Matrix) {
	shares, _ := w.join(tile)
	dst.CopyFrom(shares)
}

// byTerm turns a list of the components' coefficients into an object with a list for each term. It leaves a list of
// anything else as it is.
func byTerm(components []any) any {
	first, _ := components[0].(map[string]any)
	if first[design.Intercept] == nil {
		return trees.List(components)
	}
	terms := map[string]any{}
	for term := range first {
		list := make([]any, len(components))
		for k, component := range components {
			list[k] = component.(map[string]any)[term]
		}
		terms[term] = list
	}
	return terms
}

// byComponent is the inverse of byTerm. It reports whether the parameter has either form.
func byComponent(parameter any) ([]any, bool) {
	terms, regressed := parameter.(map[string]any)
	if !regressed {
		return trees.Items(parameter)
	}
	var components []any
	for term, list := range terms {
		entries, _ := trees.Items(list)
		for k, entry := range entries {
			if k == len(components) {
				components = append(components, map[string]any{})
			}
			components[k].(map[string]any)[term] = entry
		}
	}
	return components, true
}
