package density

import (
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/baum-pipelines/baum/plugins/data"
	"github.com/baum-pipelines/baum/plugins/kernel"
	"github.com/baum-pipelines/baum/plugins/law"
	"github.com/baum-pipelines/baum/plugins/model"
)

type weibullArguments struct {
	ScaleOn []string `baum:"scale_on" help:"Covariates that the logarithm of the scale follows."`
	model.Sharing
}

func (a *weibullArguments) Validate() error { return a.Among("shape", "scale") }

func (a *weibullArguments) Covariates([]data.Feature) []data.Covariate {
	return data.Named(a.ScaleOn...)
}

func (*weibullArguments) Measure(s *data.Set) ([]data.Feature, error) {
	return positives.measure("Weibull", s)
}

func (a *weibullArguments) NewBank(shape model.Shape) (model.Bank, error) {
	return newRegression(shape, a.Sharing, response{
		location: "scale", link: scaleLink, on: a.ScaleOn,
		dispersion: "shape", least: 1e-2, most: 1e4, collapses: true,
		start: startWeibull,
		curve: func(k float64) curve { return &weibull{k, math.Log(k)} },
	})
}

// startWeibull roughly matches the moments: the deviation is near mean/k.
func startWeibull(mean, variance float64) (scale, shape float64) {
	shape = clamp(math.Sqrt(startingShape(mean, variance)), 0.3, 1000)
	return mean / math.Gamma(1+1/shape), shape
}

// With u = k·log(x/λ), log p(x) = log k + u − exp(u) − log x.
type weibull struct{ shape, logShape float64 }

func (*weibull) open(l *line) { l.openPositives() }

func (w *weibull) score(l *line, eta []float64) []float64 {
	u := l.logRatios(w.shape, eta)
	return l.mix(w.logShape, 1, u, -1, l.exp(u))
}

func (w *weibull) slopes(l *line, eta []float64) slopes {
	k, u := w.shape, l.logRatios(w.shape, eta)
	hazards := l.exp(u)
	products := l.times(u, hazards)
	return slopes{
		eta: l.affine(-k, k, hazards), etaInformation: l.affine(0, k*k, hazards),
		dispersion: l.mix(1, 1, u, -1, products), dispersionInformation: l.timesPlus(u, products, kernel.Ones),
	}
}

func (w *weibull) law(o outcome) law.Law { return distuv.Weibull{K: w.shape, Lambda: o.exp} }

func (w *weibull) draw(o outcome, random *rand.Rand) float64 {
	return max(1e-300, o.exp*math.Pow(random.ExpFloat64(), 1/w.shape))
}
