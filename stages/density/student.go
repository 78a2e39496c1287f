package density

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/baum-pipelines/baum/plugins"
	"github.com/baum-pipelines/baum/plugins/kernel"
	"github.com/baum-pipelines/baum/plugins/law"
	"github.com/baum-pipelines/baum/plugins/model"
)

type studentArguments struct{ model.Sharing }

func (a *studentArguments) Validate() error { return a.Among("mean", "scale", "degrees") }

func (a *studentArguments) NewBank(shape model.Shape) (model.Bank, error) {
	if err := shape.Fits(shape.Width() * shape.Width()); err != nil {
		return nil, err
	}
	return a.Bank(shape, func() model.Single {
		s := &student{
			Mean: slices.Clone(shape.Median), Degrees: startingDegrees,
			centre: shape.Median, negatedCentre: negated(shape.Median), lower: kernel.LowerBand(shape.Width(), shape.Width()),
		}
		for d, spread := range shape.Spread {
			s.units = append(s.units, cmp.Or(spread, math.Sqrt(shape.Variance[d]), 1))
			s.Scale = append(s.Scale, each(shape, 0))
			s.Scale[d][d] = s.units[d] * s.units[d]
		}
		return s
	})
}

const leastDegrees, startingDegrees, mostDegrees = 0.1, 8, 1e5

// A student is a Gaussian whose precision is scaled by a hidden factor u, which is gamma with mean 1 and shape ν/2.
// For p features at a squared distance δ,
//
//	log p(x) = log Γ((ν + p)/2) − log Γ(ν/2) − p/2·log(πν) − ½ log|Σ| − (ν + p)/2·log(1 + δ/ν).
type student struct {
	Mean    []float64   `baum:"mean"`
	Scale   [][]float64 `baum:"scale"`
	Degrees float64     `baum:"degrees"`

	centre, units              []float64 // of the data as a whole, which no outlier moves
	negatedCentre, negatedMean []float64
	lower                      kernel.Band
	factor                     mat.Cholesky
	whiten                     *mat.TriDense // L⁻¹, for Σ = L·Lᵀ
	whole                      marginal      // of all features
}

// A marginal holds what depends only on which features a row has.
type marginal struct {
	degrees  float64 // ν + p
	constant float64
	meanLog  float64 // E[log u] − log E[u]
}

func (s *student) marginal(features int, logDeterminant float64) marginal {
	p := float64(features)
	half := (s.Degrees + p) / 2
	constant := logGamma(half) - logGamma(s.Degrees/2) - p/2*math.Log(math.Pi*s.Degrees) - logDeterminant/2
	return marginal{s.Degrees + p, constant, digamma(half) - math.Log(half)}
}

func (s *student) Prepare() error {
	width := len(s.Mean)
	if len(s.Scale) != width || slices.ContainsFunc(s.Scale, func(row []float64) bool { return len(row) != width }) {
		return plugins.Invalid("scale", "must be a matrix of %d by %d numbers", width, width)
	}
	for i := range width {
		for j := range i {
			if math.Abs(s.Scale[i][j]-s.Scale[j][i]) > 1e-9*math.Sqrt(s.Scale[i][i]*s.Scale[j][j]) {
				return plugins.Invalid("scale", "must be symmetric")
			}
		}
	}
	if err := cmp.Or(within("mean", s.Mean, -1e100, 1e100), within("degrees", []float64{s.Degrees}, 1e-3, 1e7)); err != nil {
		return err
	}
	if !s.factorize() {
		return plugins.Invalid("scale", "must be positive definite")
	}
	s.whiten = new(mat.TriDense)
	_ = s.whiten.InverseTri(s.factor.RawU().TTri()) // Features in unlike units give a poor condition, and lose nothing.
	s.negatedMean = negated(s.Mean)
	s.whole = s.marginal(width, s.factor.LogDet())
	return nil
}

func (s *student) factorize() bool {
	return s.factor.Factorize(mat.NewSymDense(len(s.Mean), slices.Concat(s.Scale...)))
}

// Marginalizes implements [model.Marginalizer].
func (*student) Marginalizes() {}

// distance is δ for a row without gaps, and NaN for any other.
func (s *student) distance(x []float64) (total float64) {
	whiten := s.whiten.RawTriangular()
	for i := range x {
		z := 0.0
		for j, w := range whiten.Data[i*whiten.Stride:][:i+1] {
			z += w * (x[j] - s.Mean[j])
		}
		total += z * z
	}
	return total
}

// A completion is a row with its gaps at their expected values, and the scale that is left of those.
type completion struct {
	marginal
	distance float64
	x        []float64
	rest     [][]float64 // nil without gaps
}

// complete conditions on the features that a row has, one at a time.
func (s *student) complete(x []float64) completion {
	if distance := s.distance(x); !math.IsNaN(distance) {
		return completion{marginal: s.whole, distance: distance, x: x}
	}
	c, seen, logDeterminant := completion{x: slices.Clone(s.Mean)}, 0, 0.0
	for _, row := range s.Scale {
		c.rest = append(c.rest, slices.Clone(row))
	}
	for d, v := range x {
		if math.IsNaN(v) {
			continue
		}
		column, residual := slices.Clone(c.rest[d]), v-c.x[d]
		seen++
		logDeterminant += math.Log(column[d])
		c.distance += residual * residual / column[d]
		for i, row := range c.rest {
			gain := column[i] / column[d]
			c.x[i] += gain * residual
			for j := range row {
				row[j] -= gain * column[j]
			}
		}
	}
	c.marginal = s.marginal(seen, logDeterminant)
	return c
}

func (s *student) LogDensity(x []float64) float64 {
	c := s.complete(x)
	return c.constant - c.degrees/2*math.Log1p(c.distance/s.Degrees)
}

func (s *student) Law(d int) law.Law {
	return distuv.StudentsT{Mu: s.Mean[d], Sigma: math.Sqrt(s.Scale[d][d]), Nu: s.Degrees}
}

func (s *student) Draw(random *rand.Rand, x []float64) {
	copy(x, s.Mean)
	stretch, upper := 1/math.Sqrt(drawGamma(s.Degrees/2, 2/s.Degrees, random)), s.factor.RawU()
	for j := range x {
		z := stretch * random.NormFloat64()
		for i := j; i < len(x); i++ {
			x[i] += upper.At(j, i) * z
		}
	}
}
