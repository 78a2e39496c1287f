package density

import (
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/baum-pipelines/baum/plugins/kernel"
	"github.com/baum-pipelines/baum/plugins/parameter"
)

// studentSums view the statistics. With y = x − centre, they are the weighted sums of the expected u, 1 + log u − u,
// u·y, and the lower triangle of u·y·yᵀ.
type studentSums struct {
	factors, spread *float64
	firsts          []float64
	seconds         kernel.Matrix
}

func (s *student) StatisticsSize() int { return 2 + len(s.Mean)*(len(s.Mean)+1) }

func (s *student) sums(statistics []float64) studentSums {
	width := len(s.Mean)
	return studentSums{&statistics[0], &statistics[1], statistics[2:][:width], kernel.Dense(statistics[2+width:], width, width)}
}

func (s *student) Accumulate(x []float64, weight float64, statistics []float64) {
	c, sums := s.complete(x), s.sums(statistics)
	u := c.degrees / (s.Degrees + c.distance)
	*sums.factors += weight * u
	*sums.spread += weight * (1 + c.meanLog + math.Log(u) - u)
	for i, v := range c.x {
		y, seconds := weight*u*(v-s.centre[i]), sums.seconds.Row(i)[:i+1]
		sums.firsts[i] += y
		for j := range seconds {
			seconds[j] += y * (c.x[j] - s.centre[j])
			if c.rest != nil {
				seconds[j] += weight * c.rest[i][j]
			}
		}
	}
}

// scatter is the sum of u·(x − μ)·(x − μ)ᵀ.
func (s *student) scatter(sums studentSums) *mat.SymDense {
	scatter := mat.NewSymDense(len(s.Mean), nil)
	for i := range s.Mean {
		for j := range i + 1 {
			a, b := s.Mean[i]-s.centre[i], s.Mean[j]-s.centre[j]
			scatter.SetSym(i, j, sums.seconds.At(i, j)-a*sums.firsts[j]-b*sums.firsts[i]+*sums.factors*a*b)
		}
	}
	return scatter
}

// Maximize divides the scatter by Σu and not by the weight, which has the same fixed points and gets there sooner. The
// degrees solve log(ν/2) − ψ(ν/2) = log mean(u) − mean(log u), as a gamma's shape does.
func (s *student) Maximize(statistics []float64, weight float64) {
	sums := s.sums(statistics)
	for d := range s.Mean {
		s.Mean[d] = s.centre[d] + sums.firsts[d] / *sums.factors
	}
	s.setScale(s.scatter(sums), *sums.factors)
	mean := *sums.factors / weight
	s.Degrees = solveDegrees(math.Log(mean) + 1 - mean - *sums.spread/weight)
}

func solveDegrees(gap float64) float64 {
	return bisect(leastDegrees, mostDegrees, func(nu float64) bool { return math.Log(nu/2)-digamma(nu/2) > gap })
}

func (s *student) setScale(scatter *mat.SymDense, weight float64) {
	for i, row := range s.Scale {
		for j := range row {
			row[j] = scatter.At(i, j) / weight
		}
	}
	s.regularize()
}

// leastScale is a share of each feature's squared unit, near what the sums can still resolve.
const leastScale = 1e-13

// regularize adds to the diagonal of a scale that has all but lost a dimension.
func (s *student) regularize() {
	for share := leastScale; share < 1e200 && (!s.factorize() || s.narrowest() < leastScale); share *= 2 {
		for d, unit := range s.units {
			s.Scale[d][d] += share * unit * unit
		}
	}
}

// narrowest is the least scale that a feature has given those before it, as a share of its squared unit.
func (s *student) narrowest() float64 {
	least := math.Inf(1)
	for d, unit := range s.units {
		least = min(least, s.factor.RawU().At(d, d)/unit)
	}
	return least * least
}

func (s *student) Collapsed() bool { return s.narrowest() < 100*leastScale }

func (s *student) FreeParameters() int { return 1 + len(s.Mean)*(len(s.Mean)+3)/2 }

// Free gives the scale as the logs of its diagonal, and then as Fisher's z of its correlations.
func (s *student) Free() []parameter.Number {
	var means, diagonal, correlations []parameter.Number
	for i, unit := range s.units {
		means = append(means, parameter.Identity(unit).Of(&s.Mean[i]))
		diagonal = append(diagonal, parameter.Log(leastScale*unit*unit, 1e220).Of(&s.Scale[i][i]))
		for j := range i {
			correlations = append(correlations, s.correlation(i, j).Of(&s.Scale[i][j]))
		}
	}
	numbers := parameter.Named("degrees", parameter.Log(leastDegrees, mostDegrees).Of(&s.Degrees))
	numbers = append(numbers, parameter.Named("mean", means...)...)
	return append(numbers, parameter.Named("scale", append(diagonal, correlations...)...)...)
}

func (s *student) deviations(i, j int) float64 {
	return math.Sqrt(s.Scale[i][i]) * math.Sqrt(s.Scale[j][j])
}

// correlation is the link of an entry under the diagonal. It keeps the one above in step.
func (s *student) correlation(i, j int) parameter.Link {
	return parameter.Link{
		Free: func(v float64) float64 { return math.Atanh(v / s.deviations(i, j)) },
		Bound: func(x float64) float64 {
			s.Scale[j][i] = math.Tanh(x) * s.deviations(i, j)
			return s.Scale[j][i]
		},
	}
}

func (s *student) precision() *mat.Dense {
	var precision mat.Dense
	precision.Mul(s.whiten.T(), s.whiten)
	return &precision
}

func (s *student) Gradient(dst, statistics []float64, weight float64) {
	sums, half, precision, width := s.sums(statistics), s.Degrees/2, s.precision(), len(s.Mean)
	dst[0] = half * (weight*(math.Log(half)-digamma(half)) + *sums.spread)
	means, diagonal, correlations := dst[1:], dst[1+width:], dst[1+2*width:]
	clear(dst[1:])
	var sandwich mat.Dense
	sandwich.Product(precision, s.scatter(sums), precision)
	for i := range width {
		for j := range width {
			means[i] += s.units[i] * precision.At(i, j) * (sums.firsts[j] - *sums.factors*(s.Mean[j]-s.centre[j]))
			slope := (sandwich.At(i, j) - weight*precision.At(i, j)) / 2 // along Σ[i][j]
			diagonal[i] += slope * s.Scale[i][j]
			if j < i {
				r := s.Scale[i][j] / s.deviations(i, j)
				correlations[i*(i-1)/2+j] = 2 * slope * (1 - r*r) * s.deviations(i, j)
			}
		}
	}
}
