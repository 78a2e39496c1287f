package partition

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/baum-pipelines/baum/plugins/kernel"
	"github.com/baum-pipelines/baum/plugins/model"
	"github.com/baum-pipelines/baum/plugins/parallel"
)

// A clustering is k-means on a group's standardized features.
type clustering struct {
	standard
	tiles   []kernel.Matrix // features × columns
	weights []float64       // of each column; 0 for padding
	rows    int

	nearest  []int // each column's centre
	distance []float64
	scratch  *parallel.Pool[kernel.Matrix]
}

func newClustering(g model.Group) *clustering {
	c := &clustering{standard: standardOf(g), rows: len(g.Rows), weights: make([]float64, kernel.Padded(len(g.Rows)))}
	c.scratch = parallel.NewPool(func() kernel.Matrix { return kernel.Matrix{} })
	copy(c.weights, g.Weights())
	c.nearest, c.distance = make([]int, len(c.weights)), make([]float64, len(c.weights))
	for rows := range slices.Chunk(g.Rows, kernel.TileWidth) {
		tile := kernel.NewMatrix(len(c.mean), kernel.Padded(len(rows)))
		for t, row := range rows {
			for d, v := range g.Row(row) {
				tile.Set(d, t, c.apply(d, v))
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
		c.undo(centre)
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
				c.nearest[at+t], c.distance[at+t] = k, -scores.At(k, t)
				offsets[t] = k * (width + 1)
			}
			kernel.Multiply(weighted.RowRange(0, width), tile, kernel.Repeat(weights, width))
			copy(weighted.Row(width), weights)
			kernel.Scatter(sums, offsets, weighted)
		}
		return nil
	})
}
