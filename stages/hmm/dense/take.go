package dense

import (
	"math"
	"slices"

	"github.com/baum-pipelines/baum/plugins/kernel"
)

// Under these, plain arithmetic may have lost a state that later rows make likely.
const (
	leastPlain    = 1e-200
	logLeastPlain = -460
	leastC        = 1e-30
)

// take moves on by one of the tile's rows, and returns its log c.
func (f *online) take(col int) (logC float64) {
	f.priorInLogs = !f.started || f.onward && !f.faithful || !f.predictPlainly(col)
	switch {
	case !f.started:
		copy(f.logPrior, f.logsAtStart(f.tile))
	case f.priorInLogs:
		f.predictInLogs(col)
	}
	f.started = true
	plain := false
	if !f.priorInLogs {
		logC, plain = f.weighPlainly(col)
	}
	f.alphaInLogs = !plain
	if f.alphaInLogs {
		logC = f.weighInLogs(col)
	}
	f.fold(f.posterior, f.alpha)
	if math.IsInf(logC, -1) {
		kernel.Repeat(f.posterior, 1).Fill(math.NaN())
	}
	return logC
}

// predictPlainly finds Σ_i α(i) A_ij, and reports whether every sum is exact.
func (f *online) predictPlainly(col int) bool {
	prior, alpha := f.prior, f.alpha
	switch {
	case f.moves != nil:
		clear(prior)
		for _, arc := range f.arcs {
			prior[arc.to] += float64(alpha[arc.from] * f.moves.chances.At(f.place(arc), col))
		}
	case f.n <= 8:
		for j := range prior {
			sum := 0.0
			for i, a := range f.into.Data[j*f.into.Stride:][:len(alpha)] {
				sum += float64(alpha[i] * a)
			}
			prior[j] = sum
		}
	default:
		kernel.Product(kernel.Repeat(padded(prior), 1), kernel.Repeat(alpha, 1), nil, f.from.Narrow(kernel.Padded(f.n)))
	}
	zerosHold := f.faithful && f.firm
	for _, p := range prior {
		if !(p >= leastPlain || p == 0 && zerosHold) {
			return false
		}
	}
	return true
}

// weighPlainly is Bayes' rule. It reports whether α is exact, or else whether every move is so likely that the
// next prediction will be.
func (f *online) weighPlainly(col int) (logC float64, exact bool) {
	if f.b.Cols == 0 {
		f.b.Cols = f.tile.X.Cols
		f.logScales = f.scorer.Scaled(f.tile, f.b, logLeast)
	}
	alpha, b, stride, c, lost := f.alpha, f.b.Data[col:], f.b.Stride, 0.0, false
	for j, p := range f.prior[:len(alpha)] {
		alpha[j] = p * b[j*stride]
		c += alpha[j]
		lost = lost || alpha[j] < leastPlain && p > 0
	}
	f.faithful = !lost
	mixing := f.firm && len(f.arcs) == f.n*f.n
	if !(c >= leastC) || lost && !mixing {
		return 0, false
	}
	inverse := 1 / c
	for j := range alpha {
		alpha[j] *= inverse
	}
	return f.logScales[col] + math.Log(c), true
}

func (f *online) predictInLogs(col int) {
	if !f.alphaInLogs {
		kernel.Log(padded(f.logAlpha), padded(f.alpha))
	}
	if len(f.distances) < len(f.arcs) {
		f.distances = make([]float64, kernel.Padded(len(f.arcs)))
	}
	distances, sums := f.distances[:kernel.Padded(len(f.arcs))], f.sums
	bestArcs(f.logPrior, distances, f.logAlpha, f.arcs, f.logsInto(col))
	clear(distances[len(f.arcs):])
	kernel.Exp(distances, distances, kernel.Negligible)
	clear(sums)
	for a, arc := range f.arcs {
		sums[arc.to] += distances[a]
	}
	kernel.Log(sums, sums)
	for j := range f.logPrior {
		f.logPrior[j] += sums[j]
	}
}

func (f *online) weighInLogs(col int) (logC float64) {
	if f.logB.Cols == 0 {
		f.logB.Cols = f.tile.X.Cols
		f.scorer.Logs(f.tile, f.logB)
	}
	if f.priorInLogs {
		copy(f.logAlpha, f.logPrior)
	} else {
		kernel.Log(padded(f.logAlpha), padded(f.prior))
	}
	peak := weighRow(f.logAlpha, f.logB.Data[col:], f.logB.Stride)
	kernel.Exp(padded(f.alpha), padded(f.logAlpha), logLeast)
	f.faithful = !slices.ContainsFunc(f.logAlpha, func(log float64) bool { return log < logLeastPlain && log > -math.MaxFloat64 })
	c := kernel.Sum(f.alpha)
	if c == 0 {
		return math.Inf(-1)
	}
	inverse, logSum := 1/c, math.Log(c)
	for j := range f.alpha {
		f.alpha[j] *= inverse
		f.logAlpha[j] -= logSum
	}
	return peak + logSum
}

// logEnding is the log of the chance that the last row's state is final. That row is still in the tile.
func (f *online) logEnding(col int) float64 {
	if !f.alphaInLogs { // Plain α may have lost the final states.
		f.weighInLogs(col)
	}
	f.ruleOut(f.logAlpha)
	return normalize(f.logAlpha)
}
