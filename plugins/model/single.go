package model

import (
	"math/rand/v2"

	"github.com/baum-pipelines/baum/plugins/kernel"
	"github.com/baum-pipelines/baum/plugins/law"
	"github.com/baum-pipelines/baum/plugins/parameter"
)

// A Single is one density, a row at a time: the easy way to add a model. It is a pointer to a struct whose tagged
// fields are its parameters. [NewBank] makes a bank of them.
type Single interface {
	// Prepare checks the parameters and derives any constants from them. It is called whenever they have changed.
	Prepare() error
	// LogDensity includes the normalizing constant, and is −Inf outside the support. It runs on many goroutines at
	// once, as does Accumulate.
	LogDensity(x []float64) float64
	// StatisticsSize is the length of the statistics.
	StatisticsSize() int
	// Accumulate adds a row to the statistics. What it adds may depend on the present parameters.
	Accumulate(x []float64, weight float64, statistics []float64)
	// Maximize is the M-step, given statistics with a total weight above 0. It need only not lower the likelihood.
	Maximize(statistics []float64, weight float64)
	// Draw draws a row into x.
	Draw(random *rand.Rand, x []float64)
}

// A Single may also implement these.
type (
	// An Initializer starts from some rows' means and variances. Any other density starts with one M-step on the rows.
	Initializer interface {
		Initialize(mean, variance []float64)
	}
	// A Counter counts its free parameters. For any other density, every number among the parameters is free.
	Counter interface{ FreeParameters() int }
	// A Marginalizer takes rows in which some features are NaN. Any other density skips a row that has none, and
	// refuses one that lacks only some.
	Marginalizer interface{ Marginalizes() }
	// A Collapser says when it has shrunk to a spike on one value. The search then prefers any fit without one.
	Collapser interface{ Collapsed() bool }
	// A Differentiable density converges faster, and has standard errors.
	Differentiable interface {
		// Free lists the free parameters, each with its link.
		Free() []parameter.Number
		// Gradient sets dst to the slope of Σ weight·LogDensity along each of those, on its link's scale. The
		// statistics come from the present parameters.
		Gradient(dst, statistics []float64, weight float64)
	}
	// A Lawful density gives each feature's distribution, for residuals and forecasts.
	Lawful interface{ Law(feature int) law.Law }
	// A Linear density's log is base(x) + Σ_j coefficient_j·term_j(x), and its statistics are the weighted sums of
	// those terms. Its bank then runs on the vector kernels. Its Gradient must hold at any parameters.
	Linear interface {
		// Expand gives each column of x its terms, which are finite, and its base. A base of NaN leaves the score of
		// that column to LogDensity.
		Expand(x, terms kernel.Matrix, base []float64)
		// Coefficients has one for each term.
		Coefficients() []float64
	}
	// A Tiled density that is not [Linear] can still run on the vector kernels. It sees no gaps: rows with some go to
	// LogDensity and Accumulate.
	Tiled interface {
		// ScoreTile sets dst to each column's log-density. It may leave a number for each in the memo.
		ScoreTile(x, scratch kernel.Matrix, memo, dst []float64)
		// AccumulateTile adds scored columns to the statistics.
		AccumulateTile(x, scratch kernel.Matrix, memo, weights, statistics []float64)
		// ScratchRows is the height of the scratch matrix.
		ScratchRows() int
	}
	// A Stepwise density has an M-step for each parameter given the others. Its parameters can then be shared or frozen
	// one by one, as a linear density's can. Both kinds must be differentiable, with numbers that [parameter.Named] names.
	Stepwise interface {
		// MaximizeOne gives all of a group, whose total weight is above 0, one value of a parameter.
		MaximizeOne(parameter string, group []Sibling)
	}
)

// A Sibling is a density with its statistics.
type Sibling struct {
	Single
	Statistics []float64
	Weight     float64
}
