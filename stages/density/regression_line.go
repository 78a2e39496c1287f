package density

import (
	"math"

	"github.com/baum-pipelines/baum/plugins/kernel"
)

// A line is one feature's values in some columns. What follows from the values alone is found once, for all members.
// A curve takes a whole line, so that it runs on the vector kernels. What it gives for a column depends on no other.
type line struct {
	sheet
	opened int // the part of the sheet that holds for all members

	terms            kernel.Matrix
	given, x, trials []float64
	present          []float64 // 1, or 0 for a gap or an impossible value, whose x is a harmless one
	base             []float64 // the part of the log-density that no parameter changes
	weighted         kernel.Matrix

	// Each curve's open sets those of these that it needs.
	logs, signs []float64
	places      []int // of the counts in a table
	large       []int // the columns whose counts need another formula
}

// slopes are the log-density's derivatives along the linear predictor η and the log of the dispersion, each with its
// information: the negated second derivative. Those of the dispersion are nil if there is none.
type slopes struct{ eta, etaInformation, dispersion, dispersionInformation []float64 }

func newLine(terms int) *line {
	const rows = 48 // The negative binomial takes most.
	return &line{sheet: newSheet(rows), weighted: kernel.NewTile(firstInformation + terms), places: make([]int, kernel.TileWidth)}
}

func (l *line) load(c curve, x, trials []float64, terms kernel.Matrix) {
	l.reset(len(x))
	l.x, l.present, l.base = l.blank(), l.blank(), l.blank()
	l.given = x
	clear(l.base)
	l.trials, l.terms, l.large = trials, terms.Narrow(len(x)), l.large[:0]
	l.weighted.Cols = len(x)
	c.open(l)
	l.opened = l.used
}

// admit makes a column present if its value is possible, and reports that. Any other value but a gap scores −∞.
func (l *line) admit(t int, possible bool) bool {
	if possible {
		l.x[t], l.present[t] = l.given[t], 1
	} else if !math.IsNaN(l.given[t]) {
		l.base[t] = impossible
	}
	return possible
}

// openCounts puts −log x! in the base, and lists the counts past a span as large.
func (l *line) openCounts(small span) {
	all := small.keep(l.x, l.present, l.given)
	expandCounts(l.x, nil, l.base)
	for t := 0; !all && t < l.cols; t++ {
		if l.present[t] == 0 && l.admit(t, isCount(l.given[t])) {
			l.base[t] = -logFactorial(l.x[t])
			l.large = append(l.large, t)
		}
	}
}

// openPositives takes the logs, and puts −log x in the base.
func (l *line) openPositives() {
	all := normals.keep(l.x, l.present, l.given)
	l.logs = l.log(l.x)
	for t := 0; !all && t < l.cols; t++ {
		if l.present[t] == 0 && l.admit(t, l.given[t] > 0) {
			l.logs[t] = math.Log2(l.x[t]) * math.Ln2 // Log itself misses on a denormal number.
		}
	}
	kernel.Mix(l.base, 0, 1, l.base, -1, l.logs)
}

// predict starts on a cell, and returns its η.
func (l *line) predict(coefficients []float64) []float64 {
	l.used = l.opened
	eta := l.blank()
	kernel.Product(kernel.Repeat(eta, 1), kernel.Repeat(coefficients, 1), nil, l.terms)
	kernel.Clamp(eta, eta, -largestEta, largestEta)
	return eta
}

// logRatios returns k·log(x / exp η), held under largestEta.
func (l *line) logRatios(k float64, eta []float64) []float64 {
	u := l.mix(0, k, l.logs, -k, eta)
	kernel.Clamp(u, u, math.Inf(-1), largestEta)
	return u
}

// score adds a cell's log-densities, without the base, to the scores.
func (l *line) score(c curve, coefficients, scores []float64) {
	kernel.MultiplyAdd(scores, c.score(l, l.predict(coefficients)), l.present, scores)
}

// weigh returns a cell's weighted slopes, in the order of its statistics, which are their products with the terms.
func (l *line) weigh(c curve, coefficients, weights []float64) kernel.Matrix {
	s, zeros := c.slopes(l, l.predict(coefficients)), kernel.Zeros(l.cols)
	weights = l.times(weights, l.present)
	for i, row := range [...][]float64{s.dispersion, s.dispersionInformation, s.eta, s.etaInformation} {
		if row != nil {
			kernel.MultiplyAdd(l.weighted.Row(i), row, weights, zeros)
		}
	}
	for term := 1; term < l.terms.Rows; term++ {
		kernel.MultiplyAdd(l.weighted.Row(firstInformation+term), l.weighted.Row(firstInformation), l.terms.Row(term), zeros)
	}
	return l.weighted
}
