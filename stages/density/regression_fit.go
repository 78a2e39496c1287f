package density

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/baum-pipelines/baum/plugins/design"
	"github.com/baum-pipelines/baum/plugins/estimator"
	"github.com/baum-pipelines/baum/plugins/kernel"
	"github.com/baum-pipelines/baum/plugins/model"
	"github.com/baum-pipelines/baum/plugins/parameter"
	"github.com/baum-pipelines/baum/plugins/tiling"
)

// sums view a cell's statistics: the weighted sums of its slopes, with a column for each of the design's terms z.
// The rows are for the dispersion's slope and information, η's slope, and η's information times each term.
type sums struct{ kernel.Matrix }

const firstInformation = 3

func (s sums) dispersion() (slope, information float64) { return s.At(0, 0), s.At(1, 0) }
func (s sums) gradient() []float64                      { return s.Row(2) }
func (s sums) information() kernel.Matrix               { return s.RowRange(firstInformation, s.Cols) }

func (b *regression) stride() int {
	return (firstInformation + b.coefficients.Len()) * b.coefficients.Len()
}

func (b *regression) sumsOf(cell int, statistics []float64) sums {
	terms := b.coefficients.Len()
	return sums{kernel.Dense(statistics[cell*b.stride():], firstInformation+terms, terms)}
}

// pooled adds up the statistics of some cells.
func (b *regression) pooled(cells []int, statistics []float64) sums {
	total := make([]float64, b.stride())
	for _, cell := range cells {
		floats.Add(total, statistics[cell*b.stride():][:b.stride()])
	}
	return b.sumsOf(0, total)
}

// free lists the values of a parameter that training may change, each as the cells that have it.
func (b *regression) free(name string) (values [][]int) {
	for cell := 0; name != "" && !b.IsFrozen(name) && cell < len(b.curves); cell++ {
		if first, _ := b.siblings(name, cell/b.Width()); first == cell/b.Width() {
			values = append(values, b.tied(name, cell))
		}
	}
	return values
}

func (b *regression) StatisticsSize() int { return len(b.curves) * b.stride() }
func (b *regression) LogPrior() float64   { return 0 }

func (b *regression) FreeParameters() int {
	return len(b.free(b.location))*b.coefficients.Len() + len(b.free(b.dispersion))
}

// Maximize takes a Newton step on the coefficients, and another on the dispersions. The two are nearly orthogonal.
func (b *regression) Maximize(_ context.Context, statistics []float64, update *model.Update) error {
	for _, cells := range b.free(b.location) {
		update.Took(b.stepLocation(cells, statistics))
	}
	for _, cells := range b.free(b.dispersion) {
		b.stepDispersion(cells, statistics)
		update.Newton = true
	}
	for own := range slices.Chunk(b.dispersions, b.Width()) {
		if b.collapses && !b.IsFrozen(b.dispersion) && reaches(own, b.most) {
			update.Degenerate++
			update.Rounding = max(update.Rounding, 1e-7)
		}
	}
	return nil
}

func (b *regression) stepLocation(cells []int, statistics []float64) design.Step {
	total := b.pooled(cells, statistics)
	if total.information().At(0, 0) == 0 && total.gradient()[0] == 0 {
		return design.Step{}
	}
	step := b.coefficients.Ascend(cells[:1], total.gradient(), total.information())
	b.settle(cells)
	return step
}

// stepDispersion moves by at most 1 on the log scale, which also serves where the likelihood is not concave.
func (b *regression) stepDispersion(cells []int, statistics []float64) {
	slope, information := b.pooled(cells, statistics).dispersion()
	if math.Abs(slope) > 0 {
		step := slope / max(information, math.Abs(slope))
		b.setDispersion(cells, clamp(b.dispersions[cells[0]]*math.Exp(step), b.least, b.most))
	}
}

// Vector implements [estimator.Smooth].
func (b *regression) Vector() (v parameter.Vector, err error) {
	for _, cells := range b.free(b.location) {
		block := b.coefficients.Block(cells[:1], func(dst, statistics []float64) { copy(dst, b.pooled(cells, statistics).gradient()) })
		v = append(v, parameter.Vector{block}.Then(func() { b.settle(cells) })...)
	}
	link := parameter.Log(b.least, b.most)
	for _, cells := range b.free(b.dispersion) {
		v = append(v, parameter.Block{
			Size: 1,
			Get:  func(x []float64) { x[0] = link.Free(b.dispersions[cells[0]]) },
			Set: func(x []float64) error {
				b.setDispersion(cells, link.Bound(x[0]))
				return nil
			},
			Gradient: func(dst, statistics []float64) { dst[0], _ = b.pooled(cells, statistics).dispersion() },
		})
	}
	return v, nil
}

func (b *regression) Initialize(_ context.Context, groups []model.Group, _ model.Start) error {
	w := b.newWorker()
	for k, g := range groups {
		if len(g.Rows) > 0 {
			w.initialize(k, g)
		}
	}
	for first := 0; len(b.shared) > 0 && first < b.Size; first += b.Siblings {
		leader := first + estimator.Leader(groups[first:][:b.Siblings])
		if err := b.SetParameters(leader, b.Parameters(leader)); err != nil {
			return err
		}
	}
	return nil
}

// initialize starts a member from its group's moments, and then takes a few steps toward that group's own slopes.
func (w *worker) initialize(k int, g model.Group) {
	const steps = 4
	mean, variance := g.Moments(w.Space)
	trials := 0.0
	for _, row := range g.Rows {
		trials += g.Weight(row) * w.trialsOf(g.CovariatesOf(row))
	}
	trials = max(1, trials/g.Total())
	for d := range mean {
		cell := k*w.Width() + d
		location, dispersion := w.start(max(mean[d]/trials, 1e-100), variance[d])
		w.setLocation(cell, location)
		w.setDispersion([]int{cell}, clamp(dispersion, w.least, w.most))
		if w.locations == nil && variance[d] > 0 { // Values that are all alike would lead to a boundary.
			w.climb(cell, g, steps)
		}
	}
}

// climb takes Newton steps on one cell's coefficients over a group's rows, and takes back one that overshoots.
func (w *worker) climb(cell int, g model.Group, steps int) {
	best, before := math.Inf(-1), slices.Clone(w.coefficients.Standard.Row(cell))
	tile, lines := tiling.NewTile(w.Width(), 0), kernel.NewTile(2)
	for step := 0; step <= steps; step++ {
		total, logLikelihood := w.pooled(nil, nil), 0.0
		for rows := range slices.Chunk(g.Rows, kernel.TileWidth) {
			tile.Load(g.Data, rows)
			lines.Cols = tile.X.Cols
			lines.Fill(0)
			scores, weights := lines.Row(0), lines.Row(1)
			copy(weights, model.Group{Data: g.Data, Rows: rows}.Weights())
			w.open(tile)
			w.load(tile.X.Row(cell % w.Width()))
			copy(scores, w.line.base)
			w.score(cell, scores)
			w.accumulate(cell, weights, total)
			logLikelihood += kernel.WeightedSum(scores, weights)
		}
		if !(logLikelihood > best) {
			copy(w.coefficients.Standard.Row(cell), before)
			w.coefficients.Settle(cell)
			return
		}
		best = logLikelihood
		copy(before, w.coefficients.Standard.Row(cell))
		if step < steps {
			w.coefficients.Ascend([]int{cell}, total.gradient(), total.information())
		}
	}
}
