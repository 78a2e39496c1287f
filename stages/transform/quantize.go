package transform

import (
	"context"
	"math"
	"slices"

	"github.com/baum-pipelines/baum/plugins"
	"github.com/baum-pipelines/baum/plugins/chance"
	"github.com/baum-pipelines/baum/plugins/data"
	"github.com/baum-pipelines/baum/plugins/estimator"
	"github.com/baum-pipelines/baum/plugins/kernel"
	"github.com/baum-pipelines/baum/plugins/model"
	"github.com/baum-pipelines/baum/plugins/partition"
)

// Quantize is transform "quantize".
var Quantize = data.DeclareTransform("quantize", "Learns a codebook by k-means on standardized features, and replaces each row by its nearest code, "+
	"so that a discrete HMM can model it. The one feature is named code.", learnCodebook)

type quantizeArguments struct {
	data.Input
	Codes int `baum:"codes" default:"64" range:"2 8192" help:"The size of the codebook."`
	plugins.Seeded
}

type codebook struct {
	Standard standard    `baum:",inline"`
	Centres  [][]float64 `baum:"centres,required"`
}

func learnCodebook(ctx context.Context, a *quantizeArguments) (c codebook, _ data.Traits, err error) {
	if a.Codes > a.Data.Rows() {
		return c, learnt, plugins.Invalid("codes", "cannot be more than the %d rows", a.Data.Rows())
	}
	if c.Standard, err = learnStandard(ctx, a.Data); err == nil {
		c.Centres, err = partition.Centres(ctx, estimator.Sample(&model.Data{Set: a.Data}, a.Seed), a.Codes, chance.NewRandom(a.Seed))
	}
	return c, learnt, err
}

// Apply implements [data.Transform].
func (c codebook) Apply(ctx context.Context, s *data.Set) (*data.Set, error) {
	centres, err := table(c.Centres, len(s.Features))
	if err != nil || !c.Standard.fits(s) {
		return nil, errMisfit
	}
	codes := partition.NewCodebook(c.Centres, c.Standard.Deviation)
	next := s.Recast([]data.Feature{{Name: "code", Symbols: data.Numerals(centres.Rows)}})
	return next, eachTile(ctx, s, func() func([]int, kernel.Matrix) {
		closeness, found := kernel.NewTile(centres.Rows), kernel.NewTile(2)
		return func(rows []int, x kernel.Matrix) {
			codes.Nearest(found.Row(1), found.Row(0), closeness.Narrow(x.Cols), x)
			for t, row := range rows {
				next.Values[row] = found.At(1, t)
				if math.IsNaN(closeness.At(0, t)) {
					next.Values[row] = c.nearestWithGaps(s.Row(row))
				}
			}
		}
	})
}

// Reach implements [data.LocalTransform].
func (codebook) Reach() (before, after int) { return 0, 0 }

// nearestWithGaps goes by the features that are there.
func (c codebook) nearestWithGaps(row []float64) float64 {
	if !slices.ContainsFunc(row, func(v float64) bool { return !math.IsNaN(v) }) {
		return math.NaN()
	}
	distances := make([]float64, len(c.Centres))
	for k, centre := range c.Centres {
		for d, v := range row {
			if gap := (v - centre[d]) / c.Standard.Deviation[d]; !math.IsNaN(gap) {
				distances[k] += gap * gap
			}
		}
	}
	return float64(slices.Index(distances, slices.Min(distances)))
}
