// Command studentt is baum with Student's t density, whose heavy tails shrug off outliers.
package main

import (
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/baum-pipelines/baum/engine/cli"
	"github.com/baum-pipelines/baum/plugins"
	"github.com/baum-pipelines/baum/plugins/model"
	"github.com/baum-pipelines/baum/stages"
)

func main() { cli.Main(stages.All(declaration)) }

var declaration = model.Declare[arguments]("student_t", "Student's t, for one feature. Its parameters are location and scale.")

type arguments struct {
	Freedom float64 `baum:"freedom" default:"4" range:"0.5 1000" help:"The degrees of freedom. Fewer give heavier tails."`
}

func (a *arguments) NewBank(shape model.Shape) (model.Bank, error) {
	if shape.Width() != 1 {
		return nil, plugins.Invalid("", "a t density takes one feature, not %d", shape.Width())
	}
	// No scale is finer than the data's own resolution.
	least := max(shape.Step[0]/math.Sqrt(12), 1e-9*math.Sqrt(shape.Variance[0]), 1e-150)
	return model.NewBank(shape, func() model.Single { return &student{freedom: a.Freedom, least: least, Scale: 1} })
}

type student struct {
	Location float64 `baum:"location"`
	Scale    float64 `baum:"scale"`

	freedom, least, constant float64
}

func (s *student) Prepare() error {
	if s.Scale <= 0 {
		return plugins.Invalid("scale", "must be above 0")
	}
	s.constant = distuv.StudentsT{Sigma: s.Scale, Nu: s.freedom}.LogProb(0)
	return nil
}

func (s *student) Initialize(mean, variance []float64) {
	s.Location, s.Scale = mean[0], max(s.least, math.Sqrt(variance[0]))
}

func (s *student) LogDensity(x []float64) float64 {
	z := (x[0] - s.Location) / s.Scale
	return s.constant - (s.freedom+1)/2*math.Log(1+z*z/s.freedom)
}

func (*student) StatisticsSize() int { return 3 }

// A t density is a Gaussian whose precision is scaled by a hidden factor. Each row counts by that factor's
// expectation, which is small for an outlier.
func (s *student) Accumulate(x []float64, weight float64, sums []float64) {
	residual := x[0] - s.Location
	weight *= (s.freedom + 1) / (s.freedom + residual*residual/(s.Scale*s.Scale))
	sums[0] += weight
	sums[1] += weight * residual
	sums[2] += weight * residual * residual
}

func (s *student) Maximize(sums []float64, weight float64) {
	shift := sums[1] / sums[0]
	s.Location += shift
	s.Scale = max(s.least, math.Sqrt(max(0, sums[2]-shift*sums[1])/weight))
}

func (s *student) Draw(random *rand.Rand, x []float64) {
	x[0] = distuv.StudentsT{Mu: s.Location, Sigma: s.Scale, Nu: s.freedom, Src: random}.Rand()
}
