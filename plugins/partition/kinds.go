package partition

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/baum-pipelines/baum/plugins/kernel"
	"github.com/baum-pipelines/baum/plugins/model"
)

// The methods that only the search uses. Each finds groups that the others miss.
const (
	Plain    = "plain"    // one run of k-means
	Whitened = "whitened" // k-means without correlations
	Joint    = "joint"    // whitened k-means on the features and the covariates
	Salient  = "salient"  // k-means on a few features
	Radii    = "radii"    // by the distance from the centre
	Niche    = "niche"    // the rows around a random one, against the rest
	Shares   = "shares"   // at random, so that EM finds the direction in which to part them
	Levels   = "levels"   // k-means on averages along time
	Swings   = "swings"   // k-means on the spread along time
	Uneven   = "uneven"   // stretches of each sequence, in random proportions
)

var searched = []string{Plain, Whitened, Joint, Salient, Radii, Niche, Shares, Levels, Swings, Uneven}

// search divides a group by one of the search's methods.
func search(ctx context.Context, g model.Group, count int, method string, random *rand.Rand) ([]int, error) {
	switch method {
	case Shares:
		return atRandom(len(g.Rows), count, random), nil
	case Uneven:
		return unevenly(g, count, random), nil
	}
	v := newView(g, random)
	switch method {
	case Whitened:
		v = v.whitened()
	case Joint:
		v = v.withCovariates(g).whitened()
	case Salient:
		v = v.salient(random)
	case Radii:
		v = v.whitened().radii(make([]float64, v.Cols))
	case Levels:
		v = v.smoothed(2 << random.IntN(4))
	case Swings:
		v = v.whitened().sizes().smoothed(4 << random.IntN(3))
	case Niche:
		return v.whitened().niches(count, random), nil
	}
	return newClustering(v.group(g.Weights())).run(ctx, count, Plain, random)
}

func atRandom(rows, count int, random *rand.Rand) []int {
	assigned := make([]int, rows)
	for i := range assigned {
		assigned[i] = random.IntN(count)
	}
	return assigned
}

func unevenly(g model.Group, count int, random *rand.Rand) []int {
	ends, total := make([]float64, count), 0.0
	for k := range ends {
		total += 0.1 + random.ExpFloat64()
		ends[k] = total
	}
	assigned := make([]int, len(g.Rows))
	for i, row := range g.Rows {
		first, end := g.Sequence(g.SequenceOf(row))
		assigned[i], _ = slices.BinarySearch(ends, total*float64(row-first)/float64(end-first))
	}
	return assigned
}

// niches gives each part but the first a small neighbourhood: of any row, or of one that lies far out.
func (v view) niches(count int, random *rand.Rand) []int {
	assigned := make([]int, v.Rows)
	for k := 1; k < count; k++ {
		centre := v.Row(random.IntN(v.Rows))
		for range random.IntN(2) * 40 {
			if other := v.Row(random.IntN(v.Rows)); kernel.WeightedSum(other, other) > kernel.WeightedSum(centre, centre) {
				centre = other
			}
		}
		radii := v.radii(centre).Data
		some := slices.Clone(Thin(radii, 256))
		slices.Sort(some)
		reach := some[min(len(some)-1, max(len(some)>>(2+random.IntN(4)), 3*v.Cols*len(some)/v.Rows))]
		for i, radius := range radii {
			if radius <= reach {
				assigned[i] = k
			}
		}
	}
	return assigned
}

// byCentres numbers parts by their means, first feature first, so that the same parts get the same numbers.
func byCentres(g model.Group, assigned []int, count int) {
	means, weights := kernel.NewMatrix(count, len(g.Features)), kernel.NewMatrix(count, len(g.Features))
	for i, row := range g.Rows {
		sums, totals, weight := means.Row(assigned[i]), weights.Row(assigned[i]), g.Weight(row)
		for d, x := range g.Row(row) {
			if !math.IsNaN(x) {
				sums[d] += weight * x
				totals[d] += weight
			}
		}
	}
	for at, weight := range weights.Data {
		means.Data[at] /= cmp.Or(weight, 1)
	}
	order, ranks := Count(count), make([]int, count)
	slices.SortStableFunc(order, func(a, b int) int { return slices.Compare(means.Row(a), means.Row(b)) })
	for rank, k := range order {
		ranks[k] = rank
	}
	for i, k := range assigned {
		assigned[i] = ranks[k]
	}
}
