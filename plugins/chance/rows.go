package chance

import (
	"slices"

	"github.com/baum-pipelines/baum/plugins/blame"
	"github.com/baum-pipelines/baum/plugins/design"
	"github.com/baum-pipelines/baum/plugins/kernel"
	"github.com/baum-pipelines/baum/plugins/parameter"
	"github.com/baum-pipelines/baum/plugins/tiling"
	"github.com/baum-pipelines/baum/plugins/trees"
)

// Rows are rows of probabilities that may follow covariates: a [Table] or a [Softmax].
type Rows interface {
	// Normalize sets a row in proportion to some weights, whatever the covariates.
	Normalize(i int, weights []float64)
	// Chances returns a row at some covariates. The caller must not change it.
	Chances(i int, covariates []float64) []float64
	// NewWorker returns a worker for one goroutine, which follows later changes.
	NewWorker() Worker
	// StatisticsSize is the length of the statistics.
	StatisticsSize() int
	// Fit is the M-step.
	Fit(statistics []float64) design.Step
	LogPrior() float64
	FreeParameters() int
	Vector() parameter.Vector
	// Parameter returns a row as users see it, and SetParameter checks and sets one. It does nothing for nil.
	Parameter(i int) any
	SetParameter(i int, tree any, path string) error
}

// A Worker does the rows' part of the E-step. Its matrices have a tile's columns, and a row for each outcome of the
// first row of probabilities, then of the second, and so on.
type Worker interface {
	// Probabilities sets dst to the probabilities at each column's covariates.
	Probabilities(tile *tiling.Tile, dst kernel.Matrix)
	// Accumulate adds the expected counts of the outcomes to the statistics, given what Probabilities gave.
	Accumulate(tile *tiling.Tile, probabilities, counts kernel.Matrix, statistics []float64)
}

// Chances implements [Rows].
func (p *Table) Chances(i int, _ []float64) []float64 { return p.Row(i) }

// NewWorker implements [Rows].
func (p *Table) NewWorker() Worker { return p }

// Probabilities implements [Worker].
func (p *Table) Probabilities(_ *tiling.Tile, dst kernel.Matrix) {
	kernel.Affine(dst, kernel.Repeat(kernel.Ones, dst.Rows), 0, p.Data)
}

// Accumulate implements [Worker].
func (*Table) Accumulate(_ *tiling.Tile, _, counts kernel.Matrix, statistics []float64) {
	kernel.AddRowSums(statistics, counts)
}

// StatisticsSize implements [Rows]: there is a count for each entry.
func (p *Table) StatisticsSize() int { return len(p.Data) }

// Fit implements [Rows].
func (p *Table) Fit(counts []float64) design.Step {
	p.Maximize(counts)
	return design.Step{}
}

// Parameter implements [Rows].
func (p *Table) Parameter(i int) any { return slices.Clone(p.Row(i)) }

// SetParameter implements [Rows].
func (p *Table) SetParameter(i int, tree any, path string) error {
	var row []float64
	if tree == nil {
		return nil
	}
	if err := trees.Bind(tree, &row); err != nil {
		return blame.Under(path, err)
	}
	return p.Give(i, row, path)
}
