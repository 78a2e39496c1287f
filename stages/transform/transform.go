// Package transform owns the transforms of features. All but filter are kept by trained models, and replayed on new data.
package transform

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/baum-pipelines/baum/plugins/data"
	"github.com/baum-pipelines/baum/plugins/kernel"
	"github.com/baum-pipelines/baum/plugins/model"
	"github.com/baum-pipelines/baum/plugins/parallel"
	"github.com/baum-pipelines/baum/plugins/tiling"
)

var (
	learnt    = data.Traits{Learnt: true}
	errMisfit = errors.New("its parameters do not fit its features")
)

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
