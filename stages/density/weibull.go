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

// hazards returns u, held under largestEta, and exp(u).
func (w *weibull) hazards(l *line) (us, hazards []float64) {
	us, hazards = l.scratch.Row(0), l.scratch.Row(1)
	for t, log := range l.logsOfX() {
		us[t] = w.shape * (log - l.eta[t])
		if us[t] > largestEta {
			us[t] = largestEta
		}
	}
	kernel.Exp(hazards, us, kernel.LeastCutoff)
	return us, hazards
}

func (w *weibull) score(l *line, scores []float64) {
	logs := l.logsOfX()
	us, hazards := w.hazards(l)
	for _, t := range l.present {
		if l.x[t] <= 0 {
			scores[t] = impossible
			continue
		}
		scores[t] += w.logShape + us[t] - hazards[t] - logs[t]
	}
}

func (w *weibull) slopes(l *line) {
	us, hazards := w.hazards(l)
	for _, t := range l.weighty {
		u, hazard := us[t], hazards[t]
		l.alongEta(t, w.shape*(hazard-1), w.shape*w.shape*hazard)
		l.alongDispersion(t, 1+u*(1-hazard), 1+u*u*hazard)
	}
}

func (w *weibull) law(o outcome) law.Law { return distuv.Weibull{K: w.shape, Lambda: o.exp} }

func (w *weibull) draw(o outcome, random *rand.Rand) float64 {
	return max(1e-300, o.exp*math.Pow(random.ExpFloat64(), 1/w.shape))
}
