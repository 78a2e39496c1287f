package density

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/mathext"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/baum-pipelines/baum/plugins/model"
	"github.com/baum-pipelines/baum/plugins/parameter"
)

// log p(x) = k log(x/θ) − x/θ − log x − log Γ(k)
type gamma struct {
	separable
	Shape     []float64 `baum:"shape"`
	Scale     []float64 `baum:"scale"`
	constants []float64
}

// The shape is bounded, so that a density cannot collapse on one value.
const leastShape, mostShape = 1e-3, 1e4

func (g *gamma) reset(space *model.Space) {
	g.Shape, g.Scale = slices.Repeat([]float64{1}, space.Width()), slices.Repeat([]float64{1}, space.Width())
}

func (g *gamma) StatisticsSize() int { return 3 * len(g.Shape) }

func (g *gamma) Prepare() error {
	g.constants = make([]float64, len(g.Shape))
	for d, shape := range g.Shape {
		logGamma, _ := math.Lgamma(shape)
		g.constants[d] = -logGamma - shape*math.Log(g.Scale[d])
	}
	return cmp.Or(within("shape", g.Shape, 1e-100, 1e100), within("scale", g.Scale, 1e-200, 1e200))
}

// Initialize matches the moments.
func (g *gamma) Initialize(mean, variance []float64) {
	for d := range mean {
		if mean[d] > 0 {
			g.Shape[d] = max(leastShape, min(100, mean[d]*mean[d]/variance[d]))
			g.Scale[d] = mean[d] / g.Shape[d]
		}
	}
}

func (g *gamma) LogDensity(x []float64) float64 {
	return sumOver(x, func(d int, v float64) float64 {
		if v <= 0 {
			return math.Inf(-1)
		}
		return (g.Shape[d]-1)*math.Log(v) - v/g.Scale[d] + g.constants[d]
	})
}

func (g *gamma) Accumulate(x []float64, weight float64, statistics []float64) {
	addMeans(x, weight, statistics)
	for d, v := range x {
		if v > 0 {
			statistics[2*len(x)+d] += weight * math.Log(v)
		}
	}
}

// Maximize solves log k − ψ(k) = log mean(x) − mean(log x) by bisection, since the left side falls with k.
func (g *gamma) Maximize(statistics []float64, _ float64) {
	for d := range g.Shape {
		weight := statistics[2*d]
		if weight == 0 {
			continue
		}
		mean, low, high := statistics[2*d+1]/weight, leastShape, mostShape
		gap := math.Log(mean) - statistics[2*len(g.Shape)+d]/weight
		for range 64 {
			if middle := math.Sqrt(low * high); math.Log(middle)-mathext.Digamma(middle) > gap {
				low = middle
			} else {
				high = middle
			}
		}
		g.Shape[d], g.Scale[d] = low, mean/low
	}
}

func (g *gamma) Free() []parameter.Number {
	return append(parameter.Log(leastShape, mostShape).Each(g.Shape), parameter.Log(1e-200, 1e200).Each(g.Scale)...)
}

func (g *gamma) Gradient(dst, statistics []float64, _ float64) {
	width := len(g.Shape)
	for d, shape := range g.Shape {
		weight, sum, logs := statistics[2*d], statistics[2*d+1], statistics[2*width+d]
		dst[d] = shape * (logs - weight*(math.Log(g.Scale[d])+mathext.Digamma(shape)))
		dst[width+d] = sum/g.Scale[d] - weight*shape
	}
}

func (g *gamma) Draw(random *rand.Rand, x []float64) {
	for d, shape := range g.Shape {
		x[d] = max(1e-300, distuv.Gamma{Alpha: shape, Beta: 1 / g.Scale[d], Src: random}.Rand())
	}
}
