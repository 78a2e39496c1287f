package partition

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/baum-pipelines/baum/plugins/data"
	"github.com/baum-pipelines/baum/plugins/kernel"
	"github.com/baum-pipelines/baum/plugins/model"
)

// A view is a group's rows as points, in which k-means finds one kind of structure. No view depends on a feature's
// unit or origin.
type view struct{ kernel.Matrix }

// newView standardizes the numbers, with gaps at the mean, and gives each symbol a random place.
func newView(g model.Group, random *rand.Rand) view {
	const mostPlaces = 6
	widths, total := make([]int, len(g.Features)), 0
	for d, f := range g.Features {
		widths[d] = max(1, min(len(f.Symbols)-1, mostPlaces))
		total += widths[d]
	}
	v, at := view{kernel.Dense(make([]float64, len(g.Rows)*total), len(g.Rows), total)}, 0
	for d, f := range g.Features {
		places := make([]float64, min(len(f.Symbols), 1<<12)*widths[d])
		for i := range places {
			places[i] = random.NormFloat64()
		}
		for i, row := range g.Rows {
			value := g.Row(row)[d]
			if len(places) == 0 || math.IsNaN(value) {
				v.RowRange(i, 1).ColRange(at, widths[d]).Fill(value)
			} else {
				copy(v.Row(i)[at:][:widths[d]], places[int(value)*widths[d]%len(places):])
			}
		}
		at += widths[d]
	}
	return v.standardized()
}

// standardized gives each row the same weight.
func (v view) standardized() view {
	s := standardOf(v.group(nil))
	for i := range v.Rows {
		row := v.Row(i)
		for d, x := range row {
			row[d] = s.apply(d, x)
		}
	}
	return v
}

// remade has other columns, which fill works out for each row.
func (v view) remade(cols int, fill func(dst, row []float64)) view {
	next := view{kernel.Dense(make([]float64, v.Rows*cols), v.Rows, cols)}
	for i := range v.Rows {
		fill(next.Row(i), v.Row(i))
	}
	return next
}

// withCovariates appends those, so that groups may differ in their slopes.
func (v view) withCovariates(g model.Group) view {
	rows := g.Rows
	return v.remade(v.Cols+len(g.CovariatesOf(rows[0])), func(dst, row []float64) {
		copy(dst[copy(dst, row):], g.CovariatesOf(rows[0]))
		rows = rows[1:]
	}).standardized()
}

// whitened takes the correlations out, so that long, slanted groups are no longer cut across.
func (v view) whitened() view {
	const mostColumns = 48
	if v.Cols == 1 || v.Cols > mostColumns || v.Rows <= v.Cols {
		return v
	}
	var covariance mat.SymDense
	covariance.SymOuterK(1/float64(v.Rows), mat.NewDense(v.Rows, v.Cols, v.Data).T())
	for d := range v.Cols {
		covariance.SetSym(d, d, covariance.At(d, d)+1e-6)
	}
	var factor mat.Cholesky
	if !factor.Factorize(&covariance) {
		return v
	}
	upper := factor.RawU()
	return v.remade(v.Cols, func(dst, row []float64) {
		for d, x := range row {
			for e := range d {
				x -= upper.At(e, d) * dst[e]
			}
			dst[d] = x / upper.At(d, d)
		}
	})
}

// salient keeps the few columns that look least like one normal density, and so leaves out noise.
func (v view) salient(random *rand.Rand) view {
	oddness, order := make([]float64, v.Cols), Count(v.Cols)
	for d := range v.Cols {
		var third, fourth float64
		for i := range v.Rows {
			x := v.At(i, d)
			third += x * x * x
			fourth += x * x * x * x
		}
		skew, excess := third/float64(v.Rows), fourth/float64(v.Rows)-3
		if fourth > 0 {
			oddness[d] = (skew*skew + excess*excess/4) * (0.2 + random.Float64()) // as in the test of Jarque and Bera
		}
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(oddness[b], oddness[a]) })
	order = order[:1+random.IntN(min(3, v.Cols))]
	return v.remade(len(order), func(dst, row []float64) {
		for i, d := range order {
			dst[i] = row[d]
		}
	})
}

// radii are the distances from a point, which tell apart groups that differ only in their spread.
func (v view) radii(centre []float64) view {
	return v.remade(1, func(dst, row []float64) {
		for d, x := range row {
			dst[0] += (x - centre[d]) * (x - centre[d])
		}
		dst[0] = math.Sqrt(dst[0])
	})
}

// sizes are the magnitudes of the columns.
func (v view) sizes() view {
	return v.remade(v.Cols, func(dst, row []float64) {
		for d, x := range row {
			dst[d] = math.Abs(x)
		}
	})
}

// smoothed averages each row with those near it in time, which shows states that last.
func (v view) smoothed(reach int) view {
	next, sums := view{kernel.Dense(make([]float64, len(v.Data)), v.Rows, v.Cols)}, make([]float64, v.Cols)
	for i := -reach; i < v.Rows; i++ {
		for d := range sums {
			if i+reach < v.Rows {
				sums[d] += v.At(i+reach, d)
			}
			if i > reach {
				sums[d] -= v.At(i-reach-1, d)
			}
			if i >= 0 {
				next.Set(i, d, sums[d]/float64(min(v.Rows-1, i+reach)-max(0, i-reach)+1))
			}
		}
	}
	return next
}

// group makes the points rows that k-means can take, with some weights or none.
func (v view) group(weights []float64) model.Group {
	set := &data.Set{Features: make([]data.Feature, v.Cols), Values: v.Data, Origin: &data.Origin{Weights: weights}}
	return model.Group{Data: &model.Data{Set: set}, Rows: Count(v.Rows)}
}
