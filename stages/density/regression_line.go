package density

import (
	"math"

	"github.com/baum-pipelines/baum/plugins/kernel"
)

// A line is one feature's values in some columns, as one cell sees them. A curve takes a whole line, so that its
// logarithms and exponentials run on the vector kernels. What it gives for a column depends on no other column.
type line struct {
	terms     kernel.Matrix
	x, trials []float64
	present   []int     // the columns without a gap
	logs      []float64 // of x; empty until a curve asks

	eta, exp []float64 // the linear predictor η, and exp(η)
	scratch  kernel.Matrix

	weights                           []float64
	weighty                           []int // the present columns whose weight is above 0
	gradients, informations           []float64
	dispersion, dispersionInformation float64
	weightedTerms                     kernel.Matrix
}

func newLine(terms int) *line {
	rows := kernel.NewTile(5)
	return &line{
		logs: rows.Row(0), eta: rows.Row(1), exp: rows.Row(2), gradients: rows.Row(3), informations: rows.Row(4),
		scratch: kernel.NewTile(3), weightedTerms: kernel.NewTile(terms),
	}
}

// load takes count values, which x pads to whole lanes.
func (l *line) load(x []float64, count int, trials []float64, terms kernel.Matrix) {
	cols := len(x)
	l.x, l.trials, l.terms = x, trials[:cols], terms.Narrow(cols)
	l.eta, l.exp = l.eta[:cols], l.exp[:cols]
	l.gradients, l.informations = l.gradients[:cols], l.informations[:cols]
	l.scratch.Cols, l.weightedTerms.Cols = cols, cols
	l.logs = l.logs[:0]
	l.present = l.present[:0]
	for t, value := range x[:count] {
		if !math.IsNaN(value) {
			l.present = append(l.present, t)
		}
	}
}

// predict sets η and exp(η) from a cell's coefficients.
func (l *line) predict(coefficients kernel.Matrix) {
	kernel.Product(kernel.Repeat(l.eta, 1), coefficients, nil, l.terms)
	for t, eta := range l.eta {
		if math.Abs(eta) > largestEta {
			l.eta[t] = math.Copysign(largestEta, eta)
		}
	}
	kernel.Exp(l.exp, l.eta, kernel.LeastCutoff)
}

// logsOfX holds for the values above 0.
func (l *line) logsOfX() []float64 {
	if len(l.logs) == 0 {
		l.logs = l.logs[:len(l.x)]
		kernel.Log(l.logs, l.x)
		for t, x := range l.x {
			if x < leastNormal {
				l.logs[t] = math.Log(x)
			}
		}
	}
	return l.logs
}

// log1p returns log(1 + y) in the present columns, for y ≥ 0. It leaves the first row of the scratch alone.
func (l *line) log1p(y []float64) []float64 {
	sums, logs := l.scratch.Row(1), l.scratch.Row(2)
	kernel.Affine(kernel.Repeat(sums, 1), kernel.Repeat(y, 1), 1, kernel.Ones)
	kernel.Log(logs, sums)
	for _, t := range l.present {
		logs[t] += (y[t] - (sums[t] - 1)) / sums[t] // what rounding took from the sum
	}
	return logs
}

// score adds a cell's log-densities to the scores.
func (l *line) score(c curve, coefficients kernel.Matrix, scores []float64) {
	l.predict(coefficients)
	c.score(l, scores)
}

// accumulate adds a cell's weighted slopes to its statistics.
func (l *line) accumulate(c curve, coefficients kernel.Matrix, weights []float64, total sums) {
	weighty := l.weighty[:0]
	for _, t := range l.present {
		if weights[t] > 0 {
			weighty = append(weighty, t)
		}
	}
	if len(weighty) == 0 {
		return
	}
	l.weights, l.weighty = weights, weighty
	clear(l.gradients)
	clear(l.informations)
	l.dispersion, l.dispersionInformation = 0, 0
	l.predict(coefficients)
	c.slopes(l)
	total.dispersion[0] += l.dispersion
	total.dispersion[1] += l.dispersionInformation
	kernel.Gram(kernel.Dense(total.gradient, 1, l.terms.Rows), nil, kernel.Repeat(l.gradients, 1), l.terms)
	kernel.Multiply(l.weightedTerms, l.terms, kernel.Repeat(l.informations, l.terms.Rows))
	kernel.Gram(total.information, nil, l.weightedTerms, l.terms)
}

// alongEta takes a column's slope along η, and its negated second derivative.
func (l *line) alongEta(t int, slope, information float64) {
	weight := l.weights[t]
	l.gradients[t], l.informations[t] = weight*slope, weight*information
}

// alongDispersion takes the same along the log of the dispersion.
func (l *line) alongDispersion(t int, slope, information float64) {
	weight := l.weights[t]
	l.dispersion += weight * slope
	l.dispersionInformation += weight * information
}
