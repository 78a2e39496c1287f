// Command vonmises is baum with the von Mises density, for angles.
package main

import (
	"math"
	"math/rand/v2"

	"github.com/baum-pipelines/baum/engine/cli"
	"github.com/baum-pipelines/baum/plugins"
	"github.com/baum-pipelines/baum/plugins/model"
	"github.com/baum-pipelines/baum/stages"
)

func main() { cli.Main(stages.All(declaration)) }

var declaration = model.Declare[arguments]("vonmises", "An angle, in radians. Its parameters are direction and concentration.")

type arguments struct {
	Most float64 `baum:"most_concentration" default:"500" range:"1 700" help:"Keeps the density from collapsing on one angle."`
}

func (a *arguments) NewBank(shape model.Shape) (model.Bank, error) {
	if shape.Width() != 1 {
		return nil, plugins.Invalid("", "a von Mises density takes one feature, not %d", shape.Width())
	}
	return model.NewBank(shape, func() model.Single { return &vonMises{most: a.Most, Concentration: 1} })
}

// p(x) = exp(κ cos(x − μ)) / (2π I₀(κ))
type vonMises struct {
	Direction     float64 `baum:"direction"`
	Concentration float64 `baum:"concentration"`

	most, constant float64
}

// bessel is the modified Bessel function Iₙ, for n of 0 or 1, by its power series.
func bessel(n, x float64) (sum float64) {
	for k, term := 1.0, math.Pow(x/2, n); term > 1e-17*sum; k++ {
		sum, term = sum+term, term*(x*x/4/(k*(k+n)))
	}
	return sum
}

func (v *vonMises) Prepare() error {
	if v.Concentration < 0 || v.Concentration > v.most {
		return plugins.Invalid("concentration", "must lie between 0 and %v", v.most)
	}
	v.constant = -math.Log(2 * math.Pi * bessel(0, v.Concentration))
	return nil
}

func (v *vonMises) LogDensity(x []float64) float64 {
	return v.Concentration*math.Cos(x[0]-v.Direction) + v.constant
}

func (*vonMises) StatisticsSize() int { return 2 }

func (*vonMises) Accumulate(x []float64, weight float64, sums []float64) {
	sin, cos := math.Sincos(x[0])
	sums[0] += weight * sin
	sums[1] += weight * cos
}

// Maximize solves I₁(κ)/I₀(κ) = the length of the mean direction, by bisection.
func (v *vonMises) Maximize(sums []float64, weight float64) {
	length, low, high := math.Hypot(sums[0], sums[1])/weight, 0.0, v.most
	for range 60 {
		if middle := (low + high) / 2; bessel(1, middle)/bessel(0, middle) < length {
			low = middle
		} else {
			high = middle
		}
	}
	v.Direction, v.Concentration = math.Atan2(sums[0], sums[1]), low
}

// Draw accepts a uniform angle in proportion to its density.
func (v *vonMises) Draw(random *rand.Rand, x []float64) {
	for {
		if x[0] = math.Pi * (2*random.Float64() - 1); random.ExpFloat64() >= v.Concentration*(1-math.Cos(x[0]-v.Direction)) {
			return
		}
	}
}
