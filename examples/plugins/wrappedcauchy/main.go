// Command wrappedcauchy is baum with the wrapped Cauchy density, for angles. It has only the methods that every density needs.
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

var declaration = model.Declare[arguments]("wrapped_cauchy", "An angle in radians, with heavy tails. Its parameters are direction and concentration.")

type arguments struct {
	Most float64 `baum:"most_concentration" default:"0.999" range:"0.1 0.999999" help:"Keeps the density from collapsing on one angle."`
}

func (a *arguments) NewBank(shape model.Shape) (model.Bank, error) {
	if shape.Width() != 1 {
		return nil, plugins.Invalid("", "a wrapped Cauchy density takes one feature, not %d", shape.Width())
	}
	return model.NewBank(shape, func() model.Single { return &wrappedCauchy{most: a.Most} })
}

// p(x) = (1 − ρ²) / (2π·(1 + ρ² − 2ρ cos(x − μ)))
type wrappedCauchy struct {
	Direction     float64 `baum:"direction"`
	Concentration float64 `baum:"concentration"`

	most, constant float64
}

func (w *wrappedCauchy) Prepare() error {
	if w.Concentration < 0 || w.Concentration > w.most {
		return plugins.Invalid("concentration", "must lie between 0 and %v", w.most)
	}
	w.constant = math.Log((1 - w.Concentration*w.Concentration) / (2 * math.Pi))
	return nil
}

func (w *wrappedCauchy) distance(x float64) float64 {
	return 1 + w.Concentration*(w.Concentration-2*math.Cos(x-w.Direction))
}

func (w *wrappedCauchy) LogDensity(x []float64) float64 {
	return w.constant - math.Log(w.distance(x[0]))
}

func (*wrappedCauchy) StatisticsSize() int { return 3 }

// Accumulate counts an angle for less the farther it lies from the present direction.
func (w *wrappedCauchy) Accumulate(x []float64, weight float64, sums []float64) {
	sin, cos := math.Sincos(x[0])
	weight /= w.distance(x[0])
	sums[0] += weight
	sums[1] += weight * sin
	sums[2] += weight * cos
}

// Maximize sets 2ρ/(1 + ρ²) to the length of that weighted mean. It never lowers the likelihood, which is all that EM needs.
func (w *wrappedCauchy) Maximize(sums []float64, _ float64) {
	length := min(1, math.Hypot(sums[1], sums[2])/sums[0])
	w.Direction = math.Atan2(sums[1], sums[2])
	w.Concentration = min(w.most, length/(1+math.Sqrt(1-length*length)))
}

func (w *wrappedCauchy) Draw(random *rand.Rand, x []float64) {
	cauchy := math.Tan(math.Pi * (random.Float64() - 0.5))
	x[0] = math.Remainder(w.Direction+2*math.Atan(cauchy*(1-w.Concentration)/(1+w.Concentration)), 2*math.Pi)
}
