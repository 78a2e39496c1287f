package partition

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/baum-pipelines/baum/plugins/chance"
	"github.com/baum-pipelines/baum/plugins/kernel"
	"github.com/baum-pipelines/baum/plugins/model"
	"github.com/baum-pipelines/baum/plugins/parallel"
	"github.com/baum-pipelines/baum/plugins/survey"
)

// A clustering is k-means on a group's standardized features. Missing values and symbols stand at the mean.
type clustering struct {
	tiles       []kernel.Matrix // features × columns
	weights     []float64       // of each column; 0 for padding
	rows        int
	mean, scale []float64

	nearest  []int // each column's centre
	distance []float64
	scratch  *parallel.Pool[kernel.Matrix]
}

func newClustering(g model.Group) *clustering {
	c := &clustering{rows: len(g.Rows), weights: make([]float64, kernel.Padded(len(g.Rows)))}
	c.scratch = parallel.NewPool(func() kernel.Matrix { return kernel.Matrix{} })
	copy(c.weights, g.Weights())
	c.nearest, c.distance = make([]int, len(c.weights)), make([]float64, len(c.weights))
	c.mean, c.scale = g.Moments(survey.NewSpace(g.Features))
	for d, variance := range c.scale {
		c.scale[d] = 0
		if variance > 0 && len(g.Features[d].Symbols) == 0 {
			c.scale[d] = 1 / math.Sqrt(variance)
		}
	}
	for rows := range slices.Chunk(g.Rows, kernel.TileWidth) {
		tile := kernel.NewMatrix(len(c.mean), kernel.Padded(len(rows)))
		for t, row := range rows {
			for d, v := range g.Row(row) {
				if !math.IsNaN(v) {
					tile.Set(d, t, (v-c.mean[d])*c.scale[d])
				}
			}
		}
		c.tiles = append(c.tiles, tile)
	}
	return c
}

// Centres returns k-means centres for a group, in the features' own units and in a stable order.
func Centres(ctx context.Context, g model.Group, count int, random *rand.Rand) ([][]float64, error) {
	c := newClustering(g)
	centres, err := c.find(ctx, count, KMeans, random)
	for _, centre := range centres {
		for d := range centre {
			if c.scale[d] > 0 {
				centre[d] /= c.scale[d]
			}
			centre[d] += c.mean[d]
		}
	}
	return centres, err
}

// run returns each row's cluster.
func (c *clustering) run(ctx context.Context, count int, method string, random *rand.Rand) ([]int, error) {
	centres, err := c.find(ctx, count, method, random)
	if err == nil {
		_, err = c.assign(ctx, centres)
	}
	return c.nearest[:c.rows], err
}

// find returns centres sorted by their coordinates, so that the same clusters get the same numbers from any seed.
func (c *clustering) find(ctx context.Context, count int, method string, random *rand.Rand) (centres [][]float64, err error) {
	switch method {
	case Random:
		centres, err = c.seed(ctx, count, 0, random)
	case Plain:
		centres, err = c.best(ctx, count, 1, random)
	case Split:
		centres, err = c.split(ctx, count)
	default:
		centres, err = c.best(ctx, count, min(5, max(1, 48/count)), random)
	}
	slices.SortFunc(centres, slices.Compare)
	return centres, err
}

// best keeps the best of a few runs, where runs are cheap.
func (c *clustering) best(ctx context.Context, count, tries int, random *rand.Rand) (best [][]float64, err error) {
	least := math.Inf(1)
	for range tries {
		centres, err := c.seed(ctx, count, 2+int(math.Log(float64(count))), random)
		if err == nil {
			err = c.lloyd(ctx, centres)
		}
		if err != nil || tries == 1 {
			return centres, err
		}
		if cost := c.cost(centres); cost < least-1e-9 || best == nil {
			best, least = centres, cost
		}
	}
	return best, nil
}

// cost takes the clusters for Gaussians: Σ_k π_k (½ log |Σ_k| − log π_k). The tightest clusters often cut a long one in
// two, and this sees that. With many features it is too dear and too noisy, and tightness has to do.
func (c *clustering) cost(centres [][]float64) float64 {
	const mostFeatures = 16
	width, total := len(c.mean), kernel.Sum(c.weights)
	if width > mostFeatures {
		return math.Log(c.weigh(c.distance))
	}
	scatters, sizes, residual := kernel.NewMatrix(len(centres), width*width), make([]float64, len(centres)), make([]float64, width)
	for i, k := range c.nearest[:c.rows] {
		sizes[k] += c.weights[i]
		tile, scatter := c.tiles[i/kernel.TileWidth], scatters.Row(k)
		for d, centre := range centres[k] {
			residual[d] = tile.At(d, i%kernel.TileWidth) - centre
			weighted := c.weights[i] * residual[d]
			for e, other := range residual[:d+1] {
				scatter[e*width+d] += weighted * other
			}
		}
	}
	cost := 0.0
	for k, size := range sizes {
		covariance := mat.NewSymDense(width, scatters.Row(k))
		for d := range width { // A cluster that is small or flat must not win by that.
			covariance.SetSym(d, d, covariance.At(d, d)+size/100+total/1000)
		}
		var factor mat.Cholesky
		if size > 0 && factor.Factorize(covariance) {
			cost += size / total * ((factor.LogDet()-float64(width)*math.Log(size))/2 - math.Log(size/total))
		}
	}
	return cost
}

// weigh sums a value of each row, times the row's weight.
func (c *clustering) weigh(values []float64) float64 { return kernel.Dot(c.weights, values) }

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
			twin[d], centres[k][d], totals[k] = twin[d]+1e-3, twin[d]-1e-3, -1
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

// lloyd moves the centres to their clusters' means, until the clusters all but stop tightening.
func (c *clustering) lloyd(ctx context.Context, centres [][]float64) error {
	const rounds, leastGain = 50, 1e-3
	width, last := len(c.mean), math.Inf(1)
	for range rounds {
		sums, err := c.assign(ctx, centres)
		if err != nil {
			return err
		}
		for k, centre := range centres {
			if sum := sums[k*(width+1):][:width+1]; sum[width] > 0 {
				for d := range centre {
					centre[d] = sum[d] / sum[width]
				}
			}
		}
		spread := c.weigh(c.distance)
		if spread >= last*(1-leastGain) {
			break
		}
		last = spread
	}
	return nil
}

// assign finds each row's nearest centre, and returns each cluster's weighted sum of rows, then its weight.
func (c *clustering) assign(ctx context.Context, centres [][]float64) ([]float64, error) {
	const tilesEach = 16
	width, codebook := len(c.mean), NewCodebook(centres, nil)
	sums := make([]float64, len(centres)*(width+1))
	return sums, parallel.Sum(ctx, (len(c.tiles)+tilesEach-1)/tilesEach, sums, func(part int, sums []float64) error {
		room := c.scratch.Get()
		if room.Rows < len(centres)+width+1 {
			room = kernel.NewTile(len(centres) + width + 1)
		}
		defer c.scratch.Put(room)
		scores, weighted, offsets := room.RowRange(0, len(centres)), room.RowRange(len(centres), width+1), make([]int, kernel.TileWidth)
		for i := part * tilesEach; i < min(len(c.tiles), (part+1)*tilesEach); i++ {
			tile, at := c.tiles[i], i*kernel.TileWidth
			scores.Cols, weighted.Cols = tile.Cols, tile.Cols
			which, weights := weighted.Row(width), c.weights[at:][:tile.Cols]
			codebook.Nearest(which, c.distance[at:], scores, tile)
			for t, v := range which {
				k := int(v)
				c.nearest[at+t], c.distance[at+t], offsets[t] = k, -scores.At(k, t), k*(width+1)
			}
			kernel.Multiply(weighted.RowRange(0, width), tile, kernel.Repeat(weights, width))
			copy(weighted.Row(width), weights)
			kernel.Scatter(sums, offsets, weighted)
		}
		return nil
	})
}
