package partition

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/baum-pipelines/baum/plugins/chance"
	"github.com/baum-pipelines/baum/plugins/kernel"
)

func (c *clustering) point(i int) []float64 {
	point := make([]float64, len(c.mean))
	for d := range point {
		point[d] = c.tiles[i/kernel.TileWidth].At(d, i%kernel.TileWidth)
	}
	return point
}

// distancesTo returns the squared distances from some rows to all.
func (c *clustering) distancesTo(rows []int) kernel.Matrix {
	dst := kernel.NewMatrix(len(rows), len(c.weights))
	c.measure(dst, rows)
	return dst
}

func (c *clustering) measure(dst kernel.Matrix, rows []int) {
	points := make([][]float64, len(rows))
	for i, row := range rows {
		points[i] = c.point(row)
	}
	centres, none := NewCodebook(points, nil), kernel.Zeros(len(rows))
	for i, tile := range c.tiles {
		out := dst.RowRange(0, len(rows)).ColRange(i*kernel.TileWidth, tile.Cols)
		centres.Closeness(out, tile)
		kernel.Affine(out, out, -1, none)
	}
}

// seed picks distinct rows as centres. With trials, it is greedy k-means++: each centre is the best of that many
// rows, drawn in proportion to their squared distance from the centres so far.
func (c *clustering) seed(ctx context.Context, count, trials int, random *rand.Rand) ([][]float64, error) {
	var centres [][]float64
	chances, candidates := slices.Clone(c.weights), make([]int, max(1, trials))
	distances, closest := kernel.NewMatrix(len(candidates), len(c.weights)), slices.Repeat([]float64{math.Inf(1)}, len(c.weights))
	for len(centres) < count && ctx.Err() == nil {
		picker := chance.NewPicker(kernel.Dense(chances, 1, len(chances)))
		for i := range candidates {
			candidates[i] = picker.Pick(0, random)
		}
		c.measure(distances, candidates)
		best, least := 0, math.Inf(1)
		for i := range candidates {
			row := distances.Row(i)[:len(closest)]
			for t, old := range closest {
				row[t] = math.Float64frombits(min(math.Float64bits(row[t]+0), math.Float64bits(old))) // Neither is negative, and this does not branch.
			}
			spread := c.weigh(row)
			if spread < least*(1-1e-9) {
				best, least = i, spread
			}
		}
		centres = append(centres, c.point(candidates[best]))
		copy(closest, distances.Row(best))
		for t, d := range closest {
			if trials == 0 && d > 0 {
				d = 1
			}
			chances[t] = c.weights[t] * d
		}
	}
	return centres, ctx.Err()
}

// split is the method of Linde, Buzo and Gray: each round cuts the widest clusters across their widest feature.
func (c *clustering) split(ctx context.Context, count int) ([][]float64, error) {
	centres := [][]float64{make([]float64, len(c.mean))}
	for len(centres) < count {
		spreads, totals := kernel.NewMatrix(len(centres), len(c.mean)), make([]float64, len(centres))
		for i, k := range c.nearest[:c.rows] {
			for d, v := range c.point(i) {
				square := c.weights[i] * (v - centres[k][d]) * (v - centres[k][d])
				spreads.Row(k)[d] += square
				totals[k] += square
			}
		}
		for range min(len(centres), count-len(centres)) {
			k := firstLargest(totals)
			twin, d := slices.Clone(centres[k]), firstLargest(spreads.Row(k))
			twin[d] += 1e-3
			centres[k][d] -= 1e-3
			totals[k] = -1 // It is cut once in a round.
			centres = append(centres, twin)
		}
		if err := c.lloyd(ctx, centres); err != nil {
			return nil, err
		}
	}
	return centres, nil
}

// firstLargest ignores differences of rounding, which a change of units could reverse.
func firstLargest(values []float64) int {
	largest := slices.Max(values)
	return slices.IndexFunc(values, func(v float64) bool { return v >= largest*(1-1e-9) })
}
