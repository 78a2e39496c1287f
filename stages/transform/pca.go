package transform

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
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
	const largest = 4096
	width := len(a.Data.Features)
	complete := a.Data.Select(func(row int) bool { return !a.Data.Gaps || !slices.ContainsFunc(a.Data.Row(row), math.IsNaN) })
	switch {
	case a.Components > width:
		return projection{}, learnt, plugins.Invalid("components", "cannot be more than the %d features", width)
	case min(width, complete.Rows()) > largest:
		return projection{}, learnt, fmt.Errorf("pca takes at most %d features, or else that many rows; the data has %d rows of %d", largest, complete.Rows(), width)
	case complete.TotalWeight() == 0:
		return projection{}, learnt, errNoSpread
	}
	space, err := survey.Measure(ctx, complete)
	if err != nil {
		return projection{}, learnt, err
	}
	variances, axisOf, err := decompose(ctx, complete, space.Mean)
	if err != nil {
		return projection{}, learnt, err
	}
	p := projection{Mean: space.Mean}
	for i := range a.keeps(variances) {
		axis := make([]float64, width) // It stays 0 for a component in which the data does not vary.
		if i < len(variances) {
			axis = axisOf(i)
			scale := math.Copysign(1, slices.Max(axis)+slices.Min(axis)) // The largest loading is positive.
			if a.Whiten {
				scale /= math.Sqrt(variances[i])
			}
			floats.Scale(scale, axis)
		}
		p.Axes = append(p.Axes, axis)
	}
	return p, learnt, nil
}

// keeps counts the components to keep.
func (a *pcaArguments) keeps(variances []float64) int {
	if a.Variance == 0 {
		return cmp.Or(a.Components, len(variances))
	}
	count, wanted := 0, a.Variance*kernel.Sum(variances)
	for kept := 0.0; count < len(variances) && kept < wanted; count++ {
		kept += variances[count]
	}
	return count
}

var errNoSpread = errors.New("pca needs complete rows that are not all the same")

// decompose returns the variances above 0, largest first, and their axes. With X the centred and weighted rows, those
// are the eigenvalues and eigenvectors of XᵀX. For fewer rows than features XXᵀ is smaller: it has the same
// eigenvalues, and its eigenvector u gives the axis Xᵀu / √variance.
func decompose(ctx context.Context, s *data.Set, mean []float64) (variances []float64, axisOf func(i int) []float64, err error) {
	var x *mat.Dense
	products := new(mat.SymDense)
	if s.Rows() < len(mean) {
		x = weightedRows(s, mean)
		products.SymOuterK(1, x)
	} else if products, err = scatter(ctx, s, mean); err != nil {
		return nil, nil, err
	}
	var eigen mat.EigenSym
	if !eigen.Factorize(products, true) || slices.Max(eigen.RawValues()) <= 0 {
		return nil, nil, errNoSpread
	}
	variances = eigen.Values(nil)
	slices.Reverse(variances)
	least := 1e-14 * variances[0]
	variances = slices.DeleteFunc(variances, func(variance float64) bool { return variance <= least })
	return variances, func(i int) []float64 {
		vector := mat.Col(nil, products.SymmetricDim()-1-i, eigen.RawQ())
		if x == nil {
			return vector
		}
		axis := make([]float64, len(mean))
		for row, u := range vector {
			floats.AddScaled(axis, u/math.Sqrt(variances[i]), x.RawRowView(row))
		}
		return axis
	}, nil
}

func weightedRows(s *data.Set, mean []float64) *mat.Dense {
	x, total := mat.NewDense(s.Rows(), len(mean), nil), s.TotalWeight()
	for row := range s.Rows() {
		floats.Scale(math.Sqrt(s.Weight(row)/total), floats.SubTo(x.RawRowView(row), s.Row(row), mean))
	}
	return x
}

// scatter returns the weighted covariance of complete rows.
func scatter(ctx context.Context, s *data.Set, mean []float64) (*mat.SymDense, error) {
	width, total := len(mean), s.TotalWeight()
	chunks, sums := (&model.Data{Set: s}).Cut(false, true), make([]float64, width*width)
	err := parallel.Sum(ctx, len(chunks), sums, func(i int, sums []float64) error {
		tiler, weighted, weights := tiling.NewTiler(width, 0), kernel.NewTile(width), make([]float64, kernel.TileWidth)
		return tiler.Each(ctx, chunks[i], func() error {
			x := centred(tiler.Tile.X, mean)
			clear(weights)
			for t, row := range tiler.Rows {
				weights[t] = s.Weight(row) / total
			}
			kernel.Multiply(weighted.Narrow(x.Cols), x, kernel.Repeat(weights, width))
			kernel.Gram(kernel.Dense(sums, width, width), nil, weighted.Narrow(x.Cols), x)
			return nil
		})
	})
	return mat.NewSymDense(width, sums), err
}

func centred(x kernel.Matrix, mean []float64) kernel.Matrix {
	kernel.Affine(x, x, -1, mean)
	kernel.Affine(x, x, -1, kernel.Zeros(x.Rows))
	return x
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
