package density

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/baum-pipelines/baum/plugins/data"
	"github.com/baum-pipelines/baum/plugins/law"
	"github.com/baum-pipelines/baum/plugins/model"
	"github.com/baum-pipelines/baum/plugins/parameter"
)

type poissonArguments struct {
	RateOn []string `baum:"rate_on" help:"Covariates that the logarithm of the rate follows."`
	model.Sharing
}

func (a *poissonArguments) Validate() error { return a.Among("rate") }

func (a *poissonArguments) Covariates([]data.Feature) []data.Covariate {
	return data.Named(a.RateOn...)
}

func (*poissonArguments) Measure(s *data.Set) ([]data.Feature, error) {
	return counts.measure("Poisson", s)
}

func (a *poissonArguments) NewBank(shape model.Shape) (model.Bank, error) {
	if len(a.RateOn) > 0 {
		return newRegression(shape, a.Sharing, response{
			location: "rate", link: rateLink, on: a.RateOn,
			start: func(mean, _ float64) (float64, float64) { return startingRate(mean), 0 },
			curve: func(float64) curve { return poissonCurve{} },
		})
	}
	return a.Bank(shape, func() model.Single {
		return &poisson{newExponential(shape, 1, expandCount).byLines(smallCounts, expandCounts), each(shape, 1)}
	})
}

var rateLink = parameter.Log(rare, 1e100)

// startingRate keeps clear of 0, from which EM would hardly move.
func startingRate(mean float64) float64 { return max(0.05, mean) }

// largeCount is where the terms of a Poisson's log-density begin to cancel each other's digits.
const largeCount = 1 << 14

// logPoisson is x log λ − λ − log x!.
func logPoisson(count, rate, logRate float64) float64 {
	switch {
	case !isCount(count):
		return impossible
	case count < largeCount:
		return count*logRate - rate - logFactorial(count)
	}
	// With Stirling's series for log x!, the large terms cancel before they are rounded.
	excess, logRatio := rate-count, logRate-math.Log(count)
	if math.Abs(excess) < count/2 {
		logRatio = math.Log1p(excess / count)
	}
	return count*logRatio - excess - math.Log(2*math.Pi*count)/2 - 1/(12*count)
}

func expandCount(x float64) (count, _, base float64) {
	switch {
	case !isCount(x):
		return 0, 0, impossible
	case x < largeCount:
		return x, 0, -logFactorial(x)
	}
	return x, 0, math.NaN()
}

var smallCounts = countsTo(float64(len(smallLogFactorials) - 1))

func expandCounts(counts, _, base []float64) {
	base = base[:len(counts)]
	for t, count := range counts {
		base[t] -= smallLogFactorials[int(count)]
	}
}

type poisson struct {
	exponential
	Rate []float64 `baum:"rate"`
}

func (p *poisson) Prepare() error {
	for d, rate := range p.Rate {
		p.setCoefficients(d, -rate, math.Log(rate))
	}
	return within("rate", p.Rate, 1e-300, 1e100)
}

func (p *poisson) Initialize(mean, _ []float64) {
	for d := range mean {
		p.Rate[d] = startingRate(mean[d])
	}
}

func (p *poisson) LogDensity(x []float64) float64 {
	return sumOver(x, func(d int, count float64) float64 { return logPoisson(count, p.Rate[d], p.of(d, p.coefficients)[1]) })
}

func (p *poisson) Maximize(statistics []float64, _ float64) {
	p.eachMean(statistics, func(d int, mean, _ float64) { p.Rate[d] = clamp(mean, rare, 1e100) })
}

func (p *poisson) Free() []parameter.Number { return rateLink.Each(p.Rate) }

func (p *poisson) Gradient(dst, statistics []float64, _ float64) {
	for d, rate := range p.Rate {
		sums := p.of(d, statistics)
		dst[d] = sums[1] - sums[0]*rate
	}
}

func (p *poisson) Law(d int) law.Law { return law.Poisson(p.Rate[d]) }

func (p *poisson) Draw(random *rand.Rand, x []float64) {
	for d, rate := range p.Rate {
		x[d] = drawCount(rate, random)
	}
}

func drawCount(rate float64, random *rand.Rand) float64 {
	return distuv.Poisson{Lambda: rate, Src: random}.Rand()
}

type poissonCurve struct{}

func (poissonCurve) open(l *line) {
	l.openCounts(smallCounts)
	for _, t := range l.large {
		if l.x[t] >= largeCount {
			l.base[t] = 0
		}
	}
	l.large = slices.DeleteFunc(l.large, func(t int) bool { return l.x[t] < largeCount })
}

func (poissonCurve) score(l *line, eta []float64) []float64 {
	rates := l.exp(eta)
	scores := l.timesPlus(l.x, eta, l.affine(0, -1, rates))
	for _, t := range l.large {
		scores[t] = logPoisson(l.x[t], rates[t], eta[t])
	}
	return scores
}

func (poissonCurve) slopes(l *line, eta []float64) slopes {
	rates := l.exp(eta)
	return slopes{eta: l.mix(0, 1, l.x, -1, rates), etaInformation: rates}
}

func (poissonCurve) law(o outcome) law.Law { return law.Poisson(o.exp) }

func (poissonCurve) draw(o outcome, random *rand.Rand) float64 { return drawCount(o.exp, random) }
