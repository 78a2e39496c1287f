package logistic

import (
	"cmp"
	"context"
	"slices"

	"gonum.org/v1/gonum/optimize"

	"github.com/baum-pipelines/baum/plugins/em"
	"github.com/baum-pipelines/baum/plugins/kernel"
	"github.com/baum-pipelines/baum/plugins/model"
	"github.com/baum-pipelines/baum/plugins/parallel"
)

// An objective is the mean penalized log loss, with its gradient at the last point asked for.
type objective struct {
	*regression
	chunks   []*model.Chunk
	memberOf []int
	weight   float64

	point []float64
	sums  []float64 // the log loss, then its gradient
	value float64
	err   error
}

// Fit implements [model.Discriminant], by L-BFGS.
func (r *regression) Fit(ctx context.Context, d *model.Data, memberOf []int) (logLikelihood float64, iterations int, converged bool, err error) {
	const mostIterations = 5000
	r.shares = em.RowShares(d, memberOf, r.Size)
	o := &objective{regression: r, chunks: d.Cut(false, true), memberOf: memberOf, weight: d.TotalWeight(), sums: make([]float64, 1+len(r.coefficients.Data))}
	result, _ := optimize.Minimize(optimize.Problem{ // Its error says that rounding left nothing to gain.
		Func:   func(x []float64) float64 { return o.at(ctx, x).value },
		Grad:   func(gradient, x []float64) { copy(gradient, o.at(ctx, x).sums[1:]) },
		Status: func() (optimize.Status, error) { return optimize.NotTerminated, o.err },
	}, r.coefficients.Data, &optimize.Settings{
		// Few rows are cheap to fit closely, and often leave the optimum in a long flat valley.
		GradientThreshold: max(1e-8, min(1e-6, 1e-11*o.weight)), MajorIterations: mostIterations,
		Converger: &optimize.FunctionConverge{Absolute: 1e-13, Iterations: 10},
	}, &optimize.LBFGS{Store: 30})
	if err := cmp.Or(o.err, ctx.Err()); err != nil {
		return 0, 0, false, err
	}
	copy(r.coefficients.Data, result.X)
	return -o.at(ctx, result.X).sums[0], result.MajorIterations, result.MajorIterations < mostIterations, o.err
}

func (o *objective) at(ctx context.Context, point []float64) *objective {
	if slices.Equal(point, o.point) || o.err != nil {
		return o
	}
	o.point = slices.Clone(point)
	clear(o.sums)
	coefficients := kernel.Dense(o.point, o.Size, o.Width()+1)
	o.err = parallel.Sum(ctx, len(o.chunks), o.sums, func(i int, sums []float64) error {
		return o.add(ctx, o.chunks[i], coefficients, sums)
	})
	o.value = o.sums[0]
	gradient := o.sums[1:]
	for i, v := range o.point {
		if i%coefficients.Cols < o.Width() {
			o.value, gradient[i] = o.value+o.L2/2*v*v, gradient[i]+o.L2*v
		}
		gradient[i] /= o.weight
	}
	o.value /= o.weight
	if o.Size == 2 {
		clear(gradient[:coefficients.Cols]) // Two classes need one row.
	}
	return o
}

// add adds −log p(label | row), and its gradient: (p − 1 at the label) times the features.
func (o *objective) add(ctx context.Context, c *model.Chunk, coefficients kernel.Matrix, sums []float64) error {
	s := o.scratch.Get()
	defer o.scratch.Put(s)
	return s.Each(ctx, c, func() error {
		if err := o.logits(s, c.Data, coefficients); err != nil {
			return err
		}
		logs, weights, totals := s.lines.Row(0), s.lines.Row(1), s.lines.Row(2)
		var members [kernel.TileWidth]int
		var ofLabels [kernel.TileWidth]float64
		for t, row := range s.Rows {
			members[t] = o.memberOf[c.Label(row)]
			ofLabels[t] = s.shares.At(members[t], t)
		}
		kernel.LogSumExp(logs, s.shares, kernel.Zeros(o.Size), weights, totals, kernel.Negligible)
		clear(weights)
		loss := 0.0
		for t, row := range s.Rows {
			s.shares.Data[members[t]*s.shares.Stride+t] -= totals[t]
			loss, weights[t] = loss+c.Weight(row)*(logs[t]-ofLabels[t]), c.Weight(row)/totals[t]
		}
		sums[0] += loss
		kernel.Multiply(s.shares, s.shares, kernel.Repeat(weights, o.Size))
		kernel.Gram(kernel.Dense(sums[1:], o.Size, coefficients.Cols), nil, s.shares, s.features)
		return nil
	})
}
