package logistic

import (
	"cmp"
	"context"
	"slices"

	"gonum.org/v1/gonum/optimize"

	"github.com/baum-pipelines/baum/plugins/chance"
	"github.com/baum-pipelines/baum/plugins/estimator"
	"github.com/baum-pipelines/baum/plugins/kernel"
	"github.com/baum-pipelines/baum/plugins/model"
	"github.com/baum-pipelines/baum/plugins/parallel"
	"github.com/baum-pipelines/baum/plugins/parameter"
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

// Fit implements [estimator.Discriminant], by L-BFGS.
func (r *regression) Fit(ctx context.Context, d *model.Data, memberOf []int) (logLikelihood float64, iterations int, converged bool, err error) {
	const mostIterations = 5000
	r.shares = estimator.RowShares(d, memberOf, r.Size)
	o := &objective{regression: r, chunks: d.Cut(false, true), memberOf: memberOf, weight: d.TotalWeight(), sums: make([]float64, 1+len(r.coefficients.Data))}
	// Few rows are cheap to fit closely, and often leave the optimum in a long flat valley.
	threshold := max(1e-8, min(1e-6, 1e-11*o.weight))
	best, iterations := parameter.Minimize(optimize.Problem{
		Func:   func(x []float64) float64 { return o.at(ctx, x).value },
		Grad:   func(gradient, x []float64) { copy(gradient, o.at(ctx, x).sums[1:]) },
		Status: func() (optimize.Status, error) { return optimize.NotTerminated, o.err },
	}, r.coefficients.Data, threshold, mostIterations)
	if err := cmp.Or(o.err, ctx.Err()); err != nil {
		return 0, 0, false, err
	}
	copy(r.coefficients.Data, best)
	return -o.at(ctx, best).sums[0], iterations, iterations < mostIterations, o.err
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

// add adds −log p(label | row), and its gradient.
func (o *objective) add(ctx context.Context, c *model.Chunk, coefficients kernel.Matrix, sums []float64) error {
	s := o.scratch.Get()
	defer o.scratch.Put(s)
	return s.Each(ctx, c, func() error {
		if err := o.logits(s, c.Data, coefficients); err != nil {
			return err
		}
		logs, weights, totals := s.lines.Row(0), s.lines.Row(1), s.lines.Row(2)
		s.labels.Cols = s.shares.Cols
		s.labels.Fill(0)
		var ofLabels [kernel.TileWidth]float64
		for t, row := range s.Rows {
			member := o.memberOf[c.Label(row)]
			s.labels.Set(member, t, 1)
			ofLabels[t] = s.shares.At(member, t)
		}
		kernel.LogSumExp(logs, s.shares, kernel.Zeros(o.Size), weights, totals, kernel.Negligible)
		clear(weights)
		loss := 0.0
		for t, row := range s.Rows {
			weights[t] = c.Weight(row)
			loss += weights[t] * (logs[t] - ofLabels[t])
		}
		sums[0] += loss
		tile := chance.LogLoss{Terms: s.features, Shares: s.shares, Totals: totals, Targets: s.labels, Weights: weights}
		tile.AddGradient(kernel.Dense(sums[1:], o.Size, coefficients.Cols))
		return nil
	})
}
