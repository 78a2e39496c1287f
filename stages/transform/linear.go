// Package transform owns the transforms of features. All but filter are kept by trained models, and replayed on new data.
package transform

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/baum-pipelines/baum/plugins"
	"github.com/baum-pipelines/baum/plugins/data"
	"github.com/baum-pipelines/baum/plugins/kernel"
	"github.com/baum-pipelines/baum/plugins/model"
	"github.com/baum-pipelines/baum/plugins/parallel"
	"github.com/baum-pipelines/baum/plugins/survey"
	"github.com/baum-pipelines/baum/plugins/tiling"
)

// PCA is transform "pca".
var PCA = data.DeclareTransform("pca", "Projects the features on their principal components, named pc_1, pc_2 and so on. A row with a missing value has none.", learnPCA)

var (
	learnt    = data.Traits{Learnt: true}
	errMisfit = errors.New("its parameters do not fit its features")
)

type pcaArguments struct {
	data.Input
	Components int     `baum:"components" range:"0 65536" help:"How many components to keep."`
	Variance   float64 `baum:"variance" range:"0 1" help:"Keeps the fewest components that hold this share of the variance, in place of components. With neither, all that have any are kept."`
	Whiten     bool    `baum:"whiten" help:"Scales each component to variance 1."`
}

// Validate implements [plugins.Validator].
func (a *pcaArguments) Validate() error {
	if a.Components > 0 && a.Variance > 0 {
		return plugins.Invalid("variance", "and components both say how many to keep; leave one out")
	}
	return nil
}

type projection struct {
	Mean []float64   `baum:"mean,required"`
	Axes [][]float64 `baum:"axes,required"`
}

func learnPCA(ctx context.Context, a *pcaArguments) (projection, data.Traits, error) {
	const widest = 4096
	width := len(a.Data.Features)
	if a.Components > width || width > widest {
		return projection{}, learnt, fmt.Errorf("pca keeps no more components than there are features, and takes at most %d; the data has %d", widest, width)
	}
	complete := a.Data.Select(func(row int) bool { return !a.Data.Gaps || !slices.ContainsFunc(a.Data.Row(row), math.IsNaN) })
	mean, covariance, err := scatter(ctx, complete)
	if err != nil {
		return projection{}, learnt, err
	}
	var eigen mat.EigenSym
	var vectors mat.Dense
	if complete.TotalWeight() == 0 || !eigen.Factorize(covariance, true) || eigen.RawValues()[width-1] <= 0 {
		return projection{}, learnt, errors.New("pca needs complete rows that are not all the same")
	}
	eigen.VectorsTo(&vectors)
	p, variances, kept := projection{Mean: mean}, eigen.RawValues(), 0.0
	for i := width - 1; i >= 0; i-- {
		variance, null := variances[i], variances[i] <= 1e-14*variances[width-1]
		if a.Components > 0 && len(p.Axes) == a.Components || a.Components == 0 && (null || a.Variance > 0 && kept >= a.Variance*kernel.Sum(variances)) {
			break
		}
		axis := mat.Col(nil, i, &vectors)
		scale := math.Copysign(1, slices.Max(axis)+slices.Min(axis)) // The largest loading is positive.
		if a.Whiten && !null {
			scale /= math.Sqrt(variance)
		}
		for d := range axis {
			axis[d] *= scale
		}
		p.Axes, kept = append(p.Axes, axis), kept+variance
	}
	return p, learnt, nil
}

// scatter returns the weighted mean and covariance of complete rows.
func scatter(ctx context.Context, s *data.Set) ([]float64, *mat.SymDense, error) {
	space, err := survey.Measure(ctx, s)
	if err != nil {
		return nil, nil, err
	}
	width, total := space.Width(), s.TotalWeight()
	chunks, sums := (&model.Data{Set: s}).Cut(false, true), make([]float64, width*width)
	err = parallel.Sum(ctx, len(chunks), sums, func(i int, sums []float64) error {
		tiler, weighted, weights := tiling.NewTiler(width, 0), kernel.NewTile(width), make([]float64, kernel.TileWidth)
		return tiler.Each(ctx, chunks[i], func() error {
			x := centred(tiler.Tile.X, space.Mean)
			clear(weights)
			for t, row := range tiler.Rows {
				weights[t] = s.Weight(row) / total
			}
			kernel.Multiply(weighted.Narrow(x.Cols), x, kernel.Repeat(weights, width))
			kernel.Gram(kernel.Dense(sums, width, width), nil, weighted.Narrow(x.Cols), x)
			return nil
		})
	})
	return space.Mean, mat.NewSymDense(width, sums), err
}

func centred(x kernel.Matrix, mean []float64) kernel.Matrix {
	kernel.Affine(x, x, -1, mean)
	kernel.Affine(x, x, -1, kernel.Zeros(x.Rows))
	return x
}

// numbered makes the features prefix_first, prefix_first+1 and so on.
func numbered(prefix string, first, count int) []data.Feature {
	features := make([]data.Feature, count)
	for i := range features {
		features[i].Name = fmt.Sprintf("%s_%d", prefix, first+i)
	}
	return features
}

// eachTile visits every tile of a set, on all cores. prepare makes a visitor with scratch space of its own.
func eachTile(ctx context.Context, s *data.Set, prepare func() func(rows []int, x kernel.Matrix)) error {
	chunks := (&model.Data{Set: s}).Cut(false, true)
	visitors := parallel.NewPool(func() func(*model.Chunk) error {
		tiler, visit := tiling.NewTiler(len(s.Features), 0), prepare()
		return func(c *model.Chunk) error {
			return tiler.Each(ctx, c, func() error {
				visit(tiler.Rows, tiler.Tile.X)
				return nil
			})
		}
	})
	return parallel.Each(ctx, len(chunks), func(i int) error {
		visit := visitors.Get()
		defer visitors.Put(visit)
		return visit(chunks[i])
	})
}

// store fills consecutive rows from a tile's first columns.
func store(rows []float64, tile kernel.Matrix) {
	for d := range tile.Rows {
		for t, v := range tile.Row(d)[:len(rows)/tile.Rows] {
			rows[t*tile.Rows+d] = v
		}
	}
}

// table checks that rows have a width, and lays them out for the kernels.
func table(rows [][]float64, width int) (kernel.Matrix, error) {
	if len(rows) == 0 || slices.ContainsFunc(rows, func(row []float64) bool { return len(row) != width }) {
		return kernel.Matrix{}, errMisfit
	}
	return kernel.Dense(slices.Concat(rows...), len(rows), width), nil
}

// AppendRow implements [data.RowTransform].
func (p projection) AppendRow(dst, row []float64) []float64 {
	for _, axis := range p.Axes {
		sum := 0.0
		for d, v := range row {
			sum = math.FMA(axis[d], v-p.Mean[d], sum)
		}
		dst = append(dst, sum)
	}
	return dst
}

// Apply implements [data.Transform].
func (p projection) Apply(ctx context.Context, s *data.Set) (*data.Set, error) {
	axes, err := table(p.Axes, len(s.Features))
	if err != nil || len(p.Mean) != axes.Cols {
		return nil, errMisfit
	}
	next := s.Recast(numbered("pc", 1, axes.Rows))
	return next, eachTile(ctx, s, func() func([]int, kernel.Matrix) {
		projected := kernel.NewTile(axes.Rows)
		return func(rows []int, x kernel.Matrix) {
			kernel.Product(projected.Narrow(x.Cols), axes, nil, centred(x, p.Mean))
			store(next.Values[rows[0]*axes.Rows:][:len(rows)*axes.Rows], projected)
		}
	})
}
