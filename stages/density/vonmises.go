package density

import (
	"cmp"
	"math"
	"math/cmplx"
	"math/rand/v2"

	"gonum.org/v1/gonum/integrate/quad"

	"github.com/baum-pipelines/baum/plugins/data"
	"github.com/baum-pipelines/baum/plugins/law"
	"github.com/baum-pipelines/baum/plugins/model"
	"github.com/baum-pipelines/baum/plugins/parameter"
)

type vonMisesArguments struct{ model.Sharing }

func (a *vonMisesArguments) Validate() error { return a.Among("mean", "concentration") }

// Measure refuses more than a turn, which is the mark of degrees.
func (*vonMisesArguments) Measure(s *data.Set) ([]data.Feature, error) {
	return support{func(x float64) bool { return math.Abs(x) <= 6.3 }, "radians from −2π to 2π"}.measure("von Mises", s)
}

func (a *vonMisesArguments) NewBank(shape model.Shape) (model.Bank, error) {
	return a.Bank(shape, func() model.Single {
		return &vonMises{newExponential(shape, 2, expandAngle), each(shape, 0), each(shape, 1)}
	})
}

func expandAngle(x float64) (sin, cos, base float64) {
	sin, cos = math.Sincos(x)
	return sin, cos, 0
}

// log p(x) = κ cos(x − μ) − log(2π·I₀(κ))
type vonMises struct {
	exponential
	Mean          []float64 `baum:"mean"`
	Concentration []float64 `baum:"concentration"`
}

const leastConcentration, mostConcentration = 1e-8, 1e7

func (v *vonMises) Prepare() error {
	if err := cmp.Or(within("mean", v.Mean, -6.3, 6.3), within("concentration", v.Concentration, 0, mostConcentration)); err != nil {
		return err
	}
	for d, kappa := range v.Concentration {
		sin, cos := math.Sincos(v.Mean[d])
		v.setCoefficients(d, -kappa-math.Log(2*math.Pi*scaledBessel(0, kappa)), kappa*sin, kappa*cos)
	}
	return nil
}

// meanLength is the mean of cos(x − μ): I₁(κ)/I₀(κ).
func meanLength(kappa float64) float64 { return scaledBessel(1, kappa) / scaledBessel(0, kappa) }

func (v *vonMises) Maximize(statistics []float64, _ float64) {
	v.eachMean(statistics, func(d int, sin, cos float64) {
		length := math.Hypot(sin, cos)
		v.Mean[d] = math.Atan2(sin, cos)
		v.Concentration[d] = bisect(leastConcentration, mostConcentration, func(kappa float64) bool { return meanLength(kappa) < length })
	})
}

func (v *vonMises) Collapsed() bool { return reaches(v.Concentration, mostConcentration) }

func (v *vonMises) Free() (numbers []parameter.Number) {
	for d, mean := range v.Mean {
		numbers = append(numbers, parameter.Named("mean", parameter.Angle(mean).Of(&v.Mean[d]))...)
	}
	return append(numbers, parameter.Named("concentration", parameter.Log(leastConcentration, mostConcentration).Each(v.Concentration)...)...)
}

func (v *vonMises) Gradient(dst, statistics []float64, _ float64) {
	for d, kappa := range v.Concentration {
		sums := v.of(d, statistics)
		sin, cos := math.Sincos(v.Mean[d])
		dst[d] = kappa * (sums[1]*cos - sums[2]*sin)
		dst[len(v.Mean)+d] = kappa * (sums[1]*sin + sums[2]*cos - sums[0]*meanLength(kappa))
	}
}

func (v *vonMises) Law(d int) law.Law { return angles{v.Mean[d], v.Concentration[d]} }

func (v *vonMises) Draw(random *rand.Rand, x []float64) {
	for d, mean := range v.Mean {
		x[d] = angles{mean, v.Concentration[d]}.draw(random)
	}
}

// angles is the law of an angle, from −π to π.
type angles struct{ mean, kappa float64 }

// height is the density at an offset from the mean, as a share of its peak.
func (a angles) height(offset float64) float64 { return math.Exp(a.kappa * (math.Cos(offset) - 1)) }

// reach is the offset past which the height is under exp(−40).
func (a angles) reach() float64 { return math.Acos(max(-1, 1-40/a.kappa)) }

func (a angles) draw(random *rand.Rand) float64 {
	for reach := a.reach(); ; {
		offset := reach * (2*random.Float64() - 1)
		if random.Float64() < a.height(offset) {
			return math.Remainder(a.mean+offset, 2*math.Pi)
		}
	}
}

// massTo integrates the density from the mean to any angle.
func (a angles) massTo(x float64) float64 {
	const nodes = 40
	turns := math.Round((x - a.mean) / (2 * math.Pi))
	offset := x - a.mean - 2*math.Pi*turns
	area := quad.Fixed(a.height, 0, min(math.Abs(offset), a.reach()), nodes, nil, 0)
	return turns + math.Copysign(area, offset)/(2*math.Pi*scaledBessel(0, a.kappa))
}

func (a angles) CDF(x float64) float64 {
	return clamp(a.massTo(clamp(x, -math.Pi, math.Pi))-a.massTo(-math.Pi), 0, 1)
}

func (a angles) Survival(x float64) float64 { return angles{-a.mean, a.kappa}.CDF(-x) }
func (a angles) Mean() float64              { return math.Remainder(a.mean, 2*math.Pi) }

// Resultant implements [law.Directional].
func (a angles) Resultant() complex128 { return cmplx.Rect(meanLength(a.kappa), a.mean) }
