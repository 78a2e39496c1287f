package density

import (
	"math"

	"github.com/baum-pipelines/baum/plugins/kernel"
	"github.com/baum-pipelines/baum/plugins/model"
)

// exponential is embedded in a density whose features are independent, each with
//
//	log p(x) = base(x) + c₀ + c₁·T₁(x) + c₂·T₂(x).
//
// A feature's statistics are the sums of 1, T₁ and any T₂, over the rows in which it is not missing. The density's
// Prepare sets the coefficients c.
type exponential struct {
	size         int // of each feature's statistics
	expand       expansion
	coefficients []float64
	usual        span          // the values that expandLine takes
	expandLine   lineExpansion // nil if there is none
}

// An expansion gives a value's T₁, T₂ and base. Outside the support they are 0, 0 and −∞.
type expansion func(x float64) (first, second, base float64)

// A lineExpansion is a quicker expansion, for a line of values. It turns them into their T₁, and adds to the base.
type lineExpansion func(x, seconds, base []float64)

func newExponential(shape model.Shape, terms int, expand expansion) exponential {
	return exponential{size: 1 + terms, expand: expand, coefficients: make([]float64, (1+terms)*shape.Width())}
}

func (e exponential) byLines(usual span, expandLine lineExpansion) exponential {
	e.usual, e.expandLine = usual, expandLine
	return e
}

var impossible = math.Inf(-1)

// of returns a feature's part of the statistics or of the coefficients.
func (e *exponential) of(d int, all []float64) []float64 { return all[d*e.size:][:e.size] }

func (e *exponential) setCoefficients(d int, c ...float64) { copy(e.of(d, e.coefficients), c) }

// eachMean visits the features that have some weight, with the means of their T₁ and T₂.
func (e *exponential) eachMean(statistics []float64, visit func(d int, first, second float64)) {
	for d := range len(statistics) / e.size {
		if sums := e.of(d, statistics); sums[0] > 1e-280 {
			visit(d, sums[1]/sums[0], sums[e.size-1]/sums[0])
		}
	}
}

// Marginalizes implements [model.Marginalizer].
func (*exponential) Marginalizes() {}

func (e *exponential) StatisticsSize() int { return len(e.coefficients) }

// Coefficients implements [model.Linear].
func (e *exponential) Coefficients() []float64 { return e.coefficients }

// sumOver adds a term for each feature that is there.
func sumOver(x []float64, term func(d int, v float64) float64) (total float64) {
	for d, v := range x {
		if !math.IsNaN(v) {
			total += term(d, v)
		}
	}
	return total
}

func (e *exponential) LogDensity(x []float64) float64 {
	return sumOver(x, func(d int, v float64) float64 {
		first, second, base := e.expand(v)
		return base + kernel.WeightedSum(e.of(d, e.coefficients), []float64{1, first, second})
	})
}

func (e *exponential) Accumulate(x []float64, weight float64, statistics []float64) {
	for d, v := range x {
		if math.IsNaN(v) {
			continue
		}
		first, second, _ := e.expand(v)
		for j, term := range []float64{1, first, second}[:e.size] {
			statistics[d*e.size+j] += weight * term
		}
	}
}

// Expand implements [model.Linear].
func (e *exponential) Expand(x, terms kernel.Matrix, base []float64) {
	clear(base)
	for d := range x.Rows {
		e.expandFeature(x.Row(d), terms.RowRange(d*e.size, e.size), base)
	}
}

func (e *exponential) expandFeature(x []float64, terms kernel.Matrix, base []float64) {
	present, firsts, seconds := terms.Row(0), terms.Row(1), terms.Row(e.size-1)
	if e.expandLine == nil {
		clear(present)
	} else {
		all := e.usual.keep(firsts, present, x)
		e.expandLine(firsts, seconds, base)
		if all {
			return
		}
	}
	for t, v := range x {
		switch {
		case present[t] == 1:
		case math.IsNaN(v):
			firsts[t], seconds[t] = 0, 0
		default:
			first, second, own := e.expand(v)
			present[t], seconds[t] = 1, second // Without a T₂, this is the row of T₁.
			firsts[t] = first
			base[t] += own
		}
	}
}
