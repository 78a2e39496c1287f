package density

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/baum-pipelines/baum/plugins/data"
	"github.com/baum-pipelines/baum/plugins/kernel"
	"github.com/baum-pipelines/baum/plugins/law"
	"github.com/baum-pipelines/baum/plugins/model"
	"github.com/baum-pipelines/baum/plugins/parameter"
)

type lognormalArguments struct{ model.Sharing }

func (a *lognormalArguments) Validate() error { return a.Among("mean", "deviation") }

func (*lognormalArguments) Measure(s *data.Set) ([]data.Feature, error) {
	return positives.measure("lognormal", s)
}

func (a *lognormalArguments) NewBank(shape model.Shape) (model.Bank, error) {
	return a.Bank(shape, func() model.Single {
		return &lognormal{newExponential(shape, 2, expandLog).byLines(normals, expandLogs), each(shape, 0), each(shape, 1)}
	})
}

// leastDeviation is about what the sums of squared logs can still resolve.
const leastDeviation = 1e-5

func expandLog(x float64) (log, square, base float64) {
	if x <= 0 {
		return 0, 0, impossible
	}
	log = math.Log(x)
	return log, log * log, -log
}

func expandLogs(x, squares, base []float64) {
	kernel.Log(x, x)
	kernel.MultiplyAdd(squares, x, x, kernel.Zeros(len(x)))
	kernel.Mix(base, 0, 1, base, -1, x)
}

// log p(x) = −(log x − μ)²/2σ² − log(x·σ·√2π)
type lognormal struct {
	exponential
	Mean      []float64 `baum:"mean"`
	Deviation []float64 `baum:"deviation"`
}

func (l *lognormal) Prepare() error {
	for d, mean := range l.Mean {
		precision := 1 / (l.Deviation[d] * l.Deviation[d])
		l.setCoefficients(d, -mean*mean*precision/2+math.Log(precision/(2*math.Pi))/2, mean*precision, -precision/2)
	}
	return cmp.Or(within("mean", l.Mean, -700, 700), within("deviation", l.Deviation, 1e-100, 1e100))
}

// LogDensity keeps the digits that the expanded square loses when the deviation is small.
func (l *lognormal) LogDensity(x []float64) float64 {
	return sumOver(x, func(d int, v float64) float64 {
		if v <= 0 {
			return impossible
		}
		return distuv.Normal{Mu: l.Mean[d], Sigma: l.Deviation[d]}.LogProb(math.Log(v)) - math.Log(v)
	})
}

func (l *lognormal) Maximize(statistics []float64, _ float64) {
	l.eachMean(statistics, func(d int, mean, square float64) {
		l.Mean[d] = mean
		l.Deviation[d] = max(leastDeviation, math.Sqrt(max(0, square-mean*mean)))
	})
}

func (l *lognormal) Collapsed() bool { return slices.Min(l.Deviation) < 1.001*leastDeviation }

func (l *lognormal) Free() []parameter.Number {
	means := parameter.Named("mean", parameter.Identity(1).Each(l.Mean)...)
	return append(means, parameter.Named("deviation", parameter.Log(leastDeviation, 1e3).Each(l.Deviation)...)...)
}

func (l *lognormal) Gradient(dst, statistics []float64, _ float64) {
	for d, mean := range l.Mean {
		sums, variance := l.of(d, statistics), l.Deviation[d]*l.Deviation[d]
		dst[d] = (sums[1] - sums[0]*mean) / variance
		dst[len(l.Mean)+d] = (sums[2]-2*mean*sums[1]+sums[0]*mean*mean)/variance - sums[0]
	}
}

func (l *lognormal) Law(d int) law.Law {
	return lognormalLaw{distuv.LogNormal{Mu: l.Mean[d], Sigma: l.Deviation[d]}}
}

func (l *lognormal) Draw(random *rand.Rand, x []float64) {
	for d, mean := range l.Mean {
		x[d] = clamp(math.Exp(mean+l.Deviation[d]*random.NormFloat64()), 1e-300, 1e300)
	}
}

// lognormalLaw also takes numbers under 0, and keeps the digits of the upper tail.
type lognormalLaw struct{ distuv.LogNormal }

func (l lognormalLaw) CDF(x float64) float64 { return l.LogNormal.CDF(max(0, x)) }

func (l lognormalLaw) Survival(x float64) float64 {
	return math.Erfc((math.Log(max(0, x))-l.Mu)/(math.Sqrt2*l.Sigma)) / 2
}
