package density

import (
	"cmp"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/baum-pipelines/baum/plugins/data"
	"github.com/baum-pipelines/baum/plugins/kernel"
	"github.com/baum-pipelines/baum/plugins/law"
	"github.com/baum-pipelines/baum/plugins/model"
	"github.com/baum-pipelines/baum/plugins/parameter"
)

type gammaArguments struct {
	MeanOn []string `baum:"mean_on" help:"Covariates that the logarithm of the mean follows."`
	model.Sharing
}

func (a *gammaArguments) Validate() error {
	if len(a.MeanOn) > 0 {
		return a.Among("mean", "shape")
	}
	return a.Among("shape", "scale")
}

func (a *gammaArguments) Covariates([]data.Feature) []data.Covariate { return data.Named(a.MeanOn...) }

func (*gammaArguments) Measure(s *data.Set) ([]data.Feature, error) {
	return positives.measure("gamma", s)
}

func (a *gammaArguments) NewBank(shape model.Shape) (model.Bank, error) {
	if len(a.MeanOn) > 0 {
		return newRegression(shape, a.Sharing, response{
			location: "mean", link: scaleLink, on: a.MeanOn,
			dispersion: "shape", least: leastShape, most: mostShape, collapses: true,
			start: func(mean, variance float64) (float64, float64) { return mean, startingShape(mean, variance) },
			curve: newGammaCurve,
		})
	}
	return a.Bank(shape, func() model.Single {
		return &gamma{newExponential(shape, 2, expandPositive).byLines(normals, expandPositives), each(shape, 1), each(shape, 1)}
	})
}

// The shape is bounded, so that a density that collapses on one value stays finite.
const leastShape, mostShape = 1e-3, 1e7

var scaleLink = parameter.Log(1e-200, 1e200)

// startingShape matches the moments, unless the values are all alike.
func startingShape(mean, variance float64) float64 {
	if variance == 0 {
		return 100
	}
	return clamp(mean*mean/variance, leastShape, mostShape/10)
}

func expandPositive(x float64) (value, log, base float64) {
	if x <= 0 {
		return 0, 0, impossible
	}
	return x, math.Log(x), 0
}

func expandPositives(x, logs, _ []float64) { kernel.Log(logs, x) }

// log p(x) = (k − 1) log x − x/θ − k log θ − log Γ(k)
type gamma struct {
	exponential
	Shape []float64 `baum:"shape"`
	Scale []float64 `baum:"scale"`
}

func (g *gamma) Prepare() error {
	for d, shape := range g.Shape {
		g.setCoefficients(d, -logGamma(shape)-shape*math.Log(g.Scale[d]), -1/g.Scale[d], shape-1)
	}
	return cmp.Or(within("shape", g.Shape, 1e-100, 1e100), within("scale", g.Scale, 1e-200, 1e200))
}

func (g *gamma) Initialize(mean, variance []float64) {
	for d := range mean {
		if mean[d] > 0 {
			g.Shape[d] = startingShape(mean[d], variance[d])
			g.Scale[d] = mean[d] / g.Shape[d]
		}
	}
}

// Maximize solves log k − ψ(k) = log mean(x) − mean(log x), whose left side falls with k.
func (g *gamma) Maximize(statistics []float64, _ float64) {
	g.eachMean(statistics, func(d int, mean, meanLog float64) {
		gap := math.Log(mean) - meanLog
		g.Shape[d] = bisect(leastShape, mostShape, func(k float64) bool { return math.Log(k)-digamma(k) > gap })
		g.Scale[d] = clamp(mean/g.Shape[d], 1e-200, 1e200)
	})
}

func (g *gamma) Collapsed() bool { return reaches(g.Shape, mostShape) }

func (g *gamma) Free() []parameter.Number {
	shapes := parameter.Named("shape", parameter.Log(leastShape, mostShape).Each(g.Shape)...)
	return append(shapes, parameter.Named("scale", scaleLink.Each(g.Scale)...)...)
}

func (g *gamma) Gradient(dst, statistics []float64, _ float64) {
	for d, shape := range g.Shape {
		sums := g.of(d, statistics)
		dst[d] = shape * (sums[2] - sums[0]*(math.Log(g.Scale[d])+digamma(shape)))
		dst[len(g.Shape)+d] = sums[1]/g.Scale[d] - sums[0]*shape
	}
}

func (g *gamma) Law(d int) law.Law { return distuv.Gamma{Alpha: g.Shape[d], Beta: 1 / g.Scale[d]} }

func (g *gamma) Draw(random *rand.Rand, x []float64) {
	for d, shape := range g.Shape {
		x[d] = drawGamma(shape, g.Scale[d], random)
	}
}

func drawGamma(shape, scale float64, random *rand.Rand) float64 {
	return max(1e-300, distuv.Gamma{Alpha: shape, Beta: 1 / scale, Src: random}.Rand())
}

// With r = x/μ, log p(x) = k·(log r − r) + k log k − log Γ(k) − log x.
type gammaCurve struct{ shape, constant, slope, information float64 }

func newGammaCurve(k float64) curve {
	return &gammaCurve{k, k*math.Log(k) - logGamma(k), math.Log(k) + 1 - digamma(k), k * (k*trigamma(k) - 1)}
}

func (*gammaCurve) open(l *line) { l.openPositives() }

func (g *gammaCurve) score(l *line, eta []float64) []float64 {
	logs := l.logRatios(1, eta)
	return l.mix(g.constant, g.shape, logs, -g.shape, l.exp(logs))
}

func (g *gammaCurve) slopes(l *line, eta []float64) slopes {
	k, logs := g.shape, l.logRatios(1, eta)
	ratios := l.exp(logs)
	return slopes{
		eta: l.affine(-k, k, ratios), etaInformation: l.affine(0, k, ratios),
		dispersion: l.mix(k*g.slope, k, logs, -k, ratios), dispersionInformation: l.affine(g.information, 0, ratios),
	}
}

func (g *gammaCurve) law(o outcome) law.Law {
	return distuv.Gamma{Alpha: g.shape, Beta: g.shape / o.exp}
}

func (g *gammaCurve) draw(o outcome, random *rand.Rand) float64 {
	return drawGamma(g.shape, o.exp/g.shape, random)
}
