package dense

import (
	"math"
	"slices"

	"github.com/baum-pipelines/baum/plugins/kernel"
)

// This file keeps a filter's numbers in range.

// While c is at least leastC and every u lies between 2⁻⁵³² and 2¹³², what falls under least changes no sum.
const (
	leastC    = 1e-30
	leastBits = (1023 - 532) << 52
	mostBits  = (1023 + 132) << 52
)

// A gauge gives each state's α a unit of its own. In a left-to-right chain they drift apart without end.
type gauge struct {
	kind              gaugeKind
	logUnits, weights []float64 // The second are the units themselves, or 0.
	ratios            []float64 // by arc: A_ij times the unit of i, over that of j
}

type gaugeKind int

const (
	noGauge   gaugeKind = iota // The next step needs logs.
	flatGauge                  // Every unit is 1.
	ownGauges
)

func (f *filter) flatten() {
	f.kind = flatGauge
	clear(f.logUnits)
	kernel.Repeat(f.weights, 1).Fill(1)
}

// onlyVanishes reports whether every next u that is out of range is truly 0: its state cannot be reached, or cannot
// emit the row.
func (f *filter) onlyVanishes(col int) bool {
	zerosHold := f.kind == flatGauge && (f.firm || !f.started)
	for j, u := range f.next {
		switch {
		case math.Float64bits(u)-leastBits <= mostBits-leastBits:
		case f.prior[j] == 0 && (zerosHold || f.kind == ownGauges && !f.reaches(j)):
		case f.b.At(j, col) == 0 && math.IsInf(f.logDensity(j, col), -1):
		default:
			return false
		}
	}
	return true
}

// reaches reports whether a state that is possible now has an arc to another.
func (f *filter) reaches(to int) bool {
	return slices.ContainsFunc(f.arcsInto(to), func(a arc) bool { return f.u[a.from] > 0 })
}

// findLogs sets log α after a plain step.
func (f *filter) findLogs() {
	for j, u := range f.u {
		f.logAlpha[j] = u * f.inverse
	}
	f.takeLogs(f.logAlpha, f.logAlpha)
}

// takeLogs sets dst to the logs of numbers that are in the gauge's units.
func (f *filter) takeLogs(dst, src []float64) {
	kernel.Log(padded(dst), padded(src))
	clear(padded(dst)[f.n:])
	for j, unit := range f.logUnits {
		dst[j] += unit
	}
}

// regauge chooses the units for log α, and sets u.
func (f *filter) regauge() {
	const leastFlat = -300
	kernel.Exp(padded(f.weights), padded(f.logAlpha), logLeast)
	f.inverse = 1
	switch {
	case kernel.Sum(f.weights) == 0:
		f.kind, f.inverse = noGauge, math.NaN()
	case f.mixing || !slices.ContainsFunc(f.logAlpha, func(log float64) bool { return log < leastFlat && log > -math.MaxFloat64 }):
		copy(f.u, f.weights)
		f.flatten()
	default:
		f.separate()
	}
}

// separate makes each state's α its unit, unless a step would then take some u far out of range. A state that is
// impossible now takes the most that one arc would bring it.
func (f *filter) separate() {
	const mostRatio = 200
	units := f.logUnits
	for j, log := range f.logAlpha {
		units[j], f.u[j] = log, 1
		if math.IsInf(log, -1) {
			f.u[j] = 0
		}
	}
	f.kind = noGauge
	if f.moves != nil {
		return
	}
	for a, arc := range f.arcs {
		if f.u[arc.to] == 0 {
			units[arc.to] = max(units[arc.to], units[arc.from]+f.logArcs[a])
		}
	}
	f.ratios = append(f.ratios[:0], kernel.Zeros(kernel.Padded(len(f.arcs)))...)
	for a, arc := range f.arcs {
		f.ratios[a] = math.Inf(-1)
		if units[arc.from] > -math.MaxFloat64 {
			f.ratios[a] = units[arc.from] - units[arc.to] + f.logArcs[a]
		}
		if !(f.ratios[a] <= mostRatio) {
			return
		}
	}
	kernel.Exp(f.ratios, f.ratios, logLeast)
	kernel.Exp(padded(f.weights), padded(units), logLeast)
	f.kind = ownGauges
}

// stepInLogs is the filter's step where plain numbers fail. It returns log c.
func (f *filter) stepInLogs(col int) float64 {
	if !f.started {
		copy(f.logPrior, f.logsAtStart(f.tile))
	} else if !f.predictFromTheLikely(col) {
		f.predictInLogs(col)
	}
	return f.weighInLogs(col)
}

// predictFromTheLikely sets the prediction's logs from plain α, if the states that it lacks would change no sum.
func (f *filter) predictFromTheLikely(col int) bool {
	const leastSum = 1e-200
	if f.onward {
		return false
	}
	for j, u := range f.u {
		f.next[j] = u * f.weights[j]
	}
	f.kind = noGauge
	f.predict(f.next, col)
	if !(slices.Min(f.prior) >= leastSum) {
		return false
	}
	kernel.Log(padded(f.logPrior), padded(f.prior))
	return true
}

func (f *filter) predictInLogs(col int) {
	distances, sums := f.byArc[:kernel.Padded(len(f.arcs))], f.sums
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

// weighInLogs is Bayes' rule. It returns log c.
func (f *filter) weighInLogs(col int) float64 {
	for j, log := range f.logPrior {
		f.logAlpha[j] = log + f.logDensity(j, col)
	}
	return normalize(f.logAlpha)
}

// logEnding is the log of the chance that the last row's state is final. That row is still in the tile.
func (f *filter) logEnding(col int) float64 {
	if !f.inLogs { // Plain α may have lost the final states.
		f.takeLogs(f.logPrior, f.prior)
		f.weighInLogs(col)
	}
	f.ruleOut(f.logAlpha)
	return normalize(f.logAlpha)
}
