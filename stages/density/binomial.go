package density

import (
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/mathext"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/baum-pipelines/baum/plugins/kernel"
	"github.com/baum-pipelines/baum/plugins/law"
	"github.com/baum-pipelines/baum/plugins/model"
	"github.com/baum-pipelines/baum/plugins/parameter"
)

// logChoose is the log of the binomial coefficient, or −∞ for a count that the trials cannot give.
func logChoose(trials, count float64) float64 {
	if !isCount(count) || !isCount(trials) || count > trials {
		return impossible
	}
	return logFactorial(trials) - logFactorial(count) - logFactorial(trials-count)
}

var probabilityLink = parameter.Logit(rare)

// startingProbability keeps clear of 0 and 1, from which EM would hardly move.
func startingProbability(mean, trials float64) float64 {
	margin := 0.02 / max(1, trials)
	return clamp(mean/max(1, trials), margin, 1-margin)
}

// log p(x) = log C(n, x) + x log p + (n − x) log(1 − p). With one trial it is Bernoulli's.
type binomial struct {
	exponential
	Probability []float64 `baum:"probability"`
	trials      float64
}

func expandSuccesses(trials float64) expansion {
	return func(x float64) (count, _, base float64) {
		if base = logChoose(trials, x); base == impossible {
			return 0, 0, base
		}
		return x, 0, base
	}
}

func newBinomial(shape model.Shape, trials float64) *binomial {
	e := newExponential(shape, 1, expandSuccesses(trials))
	if trials <= smallCounts.most {
		e = e.byLines(countsTo(trials), func(counts, _, base []float64) { addLogWays(base, counts, int(trials)) })
	}
	return &binomial{e, each(shape, 0.5), trials}
}

// addLogWays adds logChoose of small counts to the base.
func addLogWays(base, counts []float64, trials int) {
	if trials == 1 {
		return
	}
	logs := &smallLogFactorials
	for t, count := range counts {
		base[t] += logs[trials] - logs[int(count)] - logs[trials-int(count)]
	}
}

func (b *binomial) Prepare() error {
	for d, p := range b.Probability {
		b.setCoefficients(d, b.trials*math.Log1p(-p), math.Log(p)-math.Log1p(-p))
	}
	return within("probability", b.Probability, 0, 1)
}

func (b *binomial) Initialize(mean, _ []float64) {
	for d := range mean {
		b.Probability[d] = startingProbability(mean[d], b.trials)
	}
}

// LogDensity also serves a probability of 0 or 1.
func (b *binomial) LogDensity(x []float64) float64 {
	return sumOver(x, func(d int, count float64) float64 {
		ways, p := logChoose(b.trials, count), b.Probability[d]
		if ways == impossible {
			return ways
		}
		return ways + kernel.WeightedSum([]float64{math.Log(p), math.Log1p(-p)}, []float64{count, b.trials - count})
	})
}

func (b *binomial) Maximize(statistics []float64, _ float64) {
	b.eachMean(statistics, func(d int, mean, _ float64) { b.Probability[d] = clamp(mean/b.trials, rare, 1-rare) })
}

func (b *binomial) Free() []parameter.Number { return probabilityLink.Each(b.Probability) }

func (b *binomial) Gradient(dst, statistics []float64, _ float64) {
	for d, p := range b.Probability {
		sums := b.of(d, statistics)
		dst[d] = sums[1] - sums[0]*b.trials*p
	}
}

func (b *binomial) Law(d int) law.Law { return law.Counts{Law: successes{b.trials, b.Probability[d]}} }

func (b *binomial) Draw(random *rand.Rand, x []float64) {
	for d, p := range b.Probability {
		x[d] = successes{b.trials, p}.draw(random)
	}
}

// successes is the law of a binomial count.
type successes struct{ trials, p float64 }

func (s successes) Mean() float64 { return s.trials * s.p }

func (s successes) CDF(x float64) float64 {
	return successes{s.trials, 1 - s.p}.Survival(s.trials - x - 1)
}

func (s successes) Survival(x float64) float64 {
	switch {
	case x < 0:
		return 1
	case x >= s.trials:
		return 0
	}
	return mathext.RegIncBeta(x+1, s.trials-x, s.p)
}

func (s successes) draw(random *rand.Rand) (count float64) {
	const few = 25
	if s.trials > few && s.p > 0 && s.p < 1 {
		return distuv.Binomial{N: s.trials, P: s.p, Src: random}.Rand()
	}
	if s.trials > few {
		return s.Mean()
	}
	for range int(s.trials) {
		if random.Float64() < s.p {
			count++
		}
	}
	return count
}

// With the odds exp(η), log p(x) = log C(n, x) + x·η − n·log(1 + exp(η)).
type binomialCurve struct{}

// open counts the failures where they are the rarer, and there turns the sign of η. That keeps the digits of a
// probability near 1.
func (binomialCurve) open(l *line) {
	trials, signs := l.blank(), l.blank()
	for t, x := range l.given {
		n := l.trials[t]
		ways := logChoose(n, x)
		l.x[t], l.present[t] = 0, 0
		trials[t], signs[t] = 1, 1
		if l.admit(t, ways != impossible) {
			l.base[t], l.x[t] = ways, min(x, n-x)
			trials[t], signs[t] = n, math.Copysign(1, n-2*x)
		}
	}
	l.trials, l.signs = trials, signs
}

func (binomialCurve) score(l *line, eta []float64) []float64 {
	eta = l.times(eta, l.signs)
	return l.mix(0, 1, l.times(l.x, eta), -1, l.times(l.trials, l.log1p(l.exp(eta))))
}

func (binomialCurve) slopes(l *line, eta []float64) slopes {
	odds := l.exp(l.times(eta, l.signs))
	failures := l.over(kernel.Ones, l.affine(1, 1, odds))
	expected := l.times(l.trials, l.times(odds, failures))
	return slopes{eta: l.times(l.signs, l.mix(0, 1, l.x, -1, expected)), etaInformation: l.times(expected, failures)}
}

func (binomialCurve) law(o outcome) law.Law {
	return law.Counts{Law: successes{o.trials, o.exp / (1 + o.exp)}}
}

func (binomialCurve) draw(o outcome, random *rand.Rand) float64 {
	return successes{o.trials, o.exp / (1 + o.exp)}.draw(random)
}
