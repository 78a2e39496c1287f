// Command wald is baum with the Wald, or inverse Gaussian, density. It shows the optional methods that give a density
// vector speed, standard errors and shared parameters.
package main

import (
	"math"
	"math/rand/v2"

	"github.com/baum-pipelines/baum/engine/cli"
	"github.com/baum-pipelines/baum/plugins"
	"github.com/baum-pipelines/baum/plugins/kernel"
	"github.com/baum-pipelines/baum/plugins/model"
	"github.com/baum-pipelines/baum/plugins/parameter"
	"github.com/baum-pipelines/baum/stages"
)

func main() { cli.Main(stages.All(declaration)) }

var declaration = model.Declare[arguments]("wald", "The time that a drifting walk takes to reach a bound. Its parameters are mean and shape.")

type arguments struct{ model.Sharing }

func (a *arguments) NewBank(shape model.Shape) (model.Bank, error) {
	if shape.Width() != 1 {
		return nil, plugins.Invalid("", "a Wald density takes one feature, not %d", shape.Width())
	}
	return a.Bank(shape, func() model.Single { return &wald{Mean: 1, Shape: 1} })
}

// log p(x) = λ/μ + ½ log(λ/2π) − λ/2μ²·x − λ/2·(1/x) − 3/2·log x
type wald struct {
	Mean  float64 `baum:"mean"`
	Shape float64 `baum:"shape"`

	coefficients []float64 // of 1, x and 1/x
}

// narrowest bounds μ/λ, the squared ratio of the deviation to the mean.
const narrowest = 1e-6

func (w *wald) Prepare() error {
	if w.Mean <= 0 || w.Shape <= 0 {
		return plugins.Invalid("", "mean and shape must be above 0")
	}
	w.coefficients = []float64{w.Shape/w.Mean + math.Log(w.Shape/(2*math.Pi))/2, -w.Shape / (2 * w.Mean * w.Mean), -w.Shape / 2}
	return nil
}

func expand(x float64) (terms [3]float64, base float64) {
	if x <= 0 {
		return terms, math.Inf(-1)
	}
	return [3]float64{1, x, 1 / x}, -1.5 * math.Log(x)
}

func (w *wald) LogDensity(x []float64) float64 {
	terms, base := expand(x[0])
	return base + kernel.WeightedSum(w.coefficients, terms[:])
}

func (*wald) StatisticsSize() int { return 3 }

func (*wald) Accumulate(x []float64, weight float64, sums []float64) {
	terms, _ := expand(x[0])
	for j, term := range terms {
		sums[j] += weight * term
	}
}

func (w *wald) Maximize(sums []float64, weight float64) {
	w.Mean = sums[1] / weight
	w.Shape = w.Mean / max(narrowest, w.Mean*sums[2]/weight-1)
}

// Draw picks one of the two times that give the same χ² deviation.
func (w *wald) Draw(random *rand.Rand, x []float64) {
	z := random.NormFloat64()
	half := w.Mean * z * z / (2 * w.Shape)
	ratio := 1 + half + math.Sqrt(half*(half+2))
	x[0] = w.Mean / ratio
	if random.Float64() < 1/(1+ratio) {
		x[0] = w.Mean * ratio
	}
}

// Collapsed implements [model.Collapser].
func (w *wald) Collapsed() bool { return w.Mean/w.Shape < 1.001*narrowest }

// Coefficients implements [model.Linear], as does Expand.
func (w *wald) Coefficients() []float64 { return w.coefficients }

func (*wald) Expand(x, terms kernel.Matrix, base []float64) {
	for t, v := range x.Row(0) {
		var own [3]float64
		own, base[t] = expand(v)
		for j, term := range own {
			terms.Set(j, t, term)
		}
	}
}

// Free implements [model.Differentiable], as does Gradient.
func (w *wald) Free() []parameter.Number {
	positive := parameter.Log(1e-100, 1e100)
	return append(parameter.Named("mean", positive.Of(&w.Mean)), parameter.Named("shape", positive.Of(&w.Shape))...)
}

func (w *wald) Gradient(dst, sums []float64, weight float64) {
	dst[0] = w.Shape / w.Mean * (sums[1]/w.Mean - weight)
	dst[1] = weight/2 - w.Shape/2*(sums[1]/(w.Mean*w.Mean)-2*weight/w.Mean+sums[2])
}
