package gaussian

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/blas"
	gonumlapack "gonum.org/v1/gonum/lapack"
	"gonum.org/v1/gonum/mat"

	"github.com/baum-pipelines/baum/plugins/model"
)

// A floor is the constraint Σ ⪰ diag(least), fixed before EM starts.
type floor struct {
	least    []float64
	overall  []float64 // each feature's variance, or a stand-in for a constant one
	constant bool      // Some feature has one value.
	chosen   bool      // by the user
}

// thin is the share of a feature's overall variance that a collapsed direction is given.
const thin = 1e-6

func newFloor(space *model.Space, share *float64) floor {
	f := floor{least: make([]float64, space.Width()), overall: slices.Clone(space.Variance), chosen: share != nil}
	for d, variance := range space.Variance {
		switch {
		case variance < 1e-280:
			// Every member gets the same variance here, so the feature sways no decision.
			f.overall[d] = max(1e-280, cmp.Or(space.Mean[d]*space.Mean[d], 1))
			f.least[d], f.constant = f.overall[d], true
		case share != nil:
			f.least[d] = *share * variance
		default:
			f.least[d] = space.Step[d] * space.Step[d] / 12
		}
	}
	return f
}

// positive raises variances to where they surely make a covariance.
func (f floor) positive(variances []float64) []float64 {
	for d := range variances {
		variances[d] = max(variances[d], f.least[d], thin*f.overall[d])
	}
	return variances
}

// A guard is a higher floor for one degenerate covariance. It stays put while it is needed, so EM keeps rising.
type guard struct {
	Floor  []float64 `baum:"floor"`
	Level  int       `baum:"level"`
	Raises int       `baum:"raises"`
}

const (
	sound     = iota
	collapsed // It has no width in some direction, and the floor is too low to give it any.
	sparse    // It has too few rows for its dimension.

	mostRaises = 3 // after which a guard stays for good
)

// An estimate is a maximum-likelihood covariance.
type estimate struct {
	values []float64
	noise  []float64 // variances up to these may be rounding
	rows   float64   // less one for each further mean
}

// constrain is the exact M-step under the floor. It reports whether it had to raise the guard.
func (b *bank) constrain(e estimate, g guard) (s *spread, raised bool) {
	variances, need := b.diagonal(e.values), 2.5
	if b.full {
		need = float64(b.width) + 1.5
	}
	if b.floor.chosen || b.anchor != nil {
		need = 0
	}
	ample, margins := e.rows >= need, make([]float64, b.width)
	for d, variance := range variances {
		e.noise[d] = max(e.noise[d], 1e-10*variance, 1e-290)
		margins[d] = -max(e.noise[d], b.floor.least[d])
	}
	ample = ample && b.definite(e.values, margins)

	level := sound
	if !ample {
		for d, least := range b.floor.least {
			margins[d] = -e.noise[d]
			if least >= thin*b.floor.overall[d] || b.floor.chosen {
				margins[d] += least
			}
		}
		if e.rows < need {
			level = sparse
		} else if !b.definite(e.values, margins) {
			level = collapsed
		}
	}
	if level == sound && e.rows >= 2*need && g.Raises < mostRaises {
		g = guard{Raises: g.Raises}
	}
	for raised = level > g.Level; ; raised, level = true, max(level+1, g.Level) {
		if raised {
			g = b.raise(e, level, g)
		}
		values := e.values
		if !ample || g.Floor != nil {
			values = b.clip(values, g.Floor)
		}
		if s = newSpread(values, b.width, b.full); s != nil || level > sparse {
			break
		}
	}
	if s == nil {
		s = b.diagonalSpread(b.floor.positive(variances))
	}
	s.guard = g
	return s, raised
}

func (b *bank) raise(e estimate, level int, g guard) guard {
	floors := make([]float64, b.width)
	for d, variance := range b.diagonal(e.values) {
		overall := b.floor.overall[d]
		switch {
		case level >= sparse:
			// Lean on the overall variance, as if it were one more row.
			floors[d] = (max(0, e.rows)*variance + overall) / (max(0, e.rows) + 1) / 4
		case variance > e.noise[d]:
			// Stay well under the member's own width, however wide its neighbours are.
			floors[d] = min(thin*overall, variance/100)
		default:
			floors[d] = thin * overall
		}
		floors[d] = max(floors[d], 100*e.noise[d])
	}
	return guard{floors, min(level, sparse), g.Raises + 1}
}

// binds reports whether a feature's floor counts. A constant one's is no measure for a variance that others share.
func (b *bank) binds(d int) bool {
	return b.structure.shape != identity || b.Variance[d] > 0 || slices.Max(b.Variance) == 0
}

// definite reports whether a covariance plus a diagonal is positive definite.
func (b *bank) definite(values, diagonal []float64) bool {
	if b.full {
		return cholesky(values, diagonal, b.width) != nil
	}
	for d, variance := range values {
		if !(variance+diagonal[d] > 0) && b.binds(d) {
			return false
		}
	}
	return true
}

// clip returns the likeliest covariance that is at least the floor and the guard.
func (b *bank) clip(values, guard []float64) []float64 {
	least := slices.Clone(b.floor.least)
	for d, v := range guard {
		least[d] = max(least[d], v)
	}
	if b.full {
		return clipEigenvalues(values, least)
	}
	if b.structure.shape == identity {
		most := 0.0
		for d, v := range least {
			if b.binds(d) {
				most = max(most, v)
			}
		}
		least = slices.Repeat([]float64{most}, b.width)
	}
	for d, v := range values {
		least[d] = max(least[d], v)
	}
	return least
}

// clipEigenvalues raises to 1 the eigenvalues of S relative to F = diag(least). Those can span more than a float64
// resolves, so it works relative to S + F = LLᵀ: there F has eigenvalues g in [0, 1] and S has 1 − g, which becomes
// the larger of the two.
func clipEigenvalues(values, least []float64) []float64 {
	width := len(least)
	factor := cholesky(values, least, width)
	if factor == nil {
		return values
	}
	root := slices.Clone(factor) // L⁻¹√F
	lapack.Dtrti2(blas.Lower, blas.NonUnit, width, root, width)
	for i := range root {
		root[i] *= math.Sqrt(least[i%width])
	}
	var relative mat.SymDense
	relative.SymOuterK(1, mat.NewDense(width, width, root))
	vectors, eigenvalues, work := relative.RawSymmetric().Data, make([]float64, width), make([]float64, 3*width)
	if !lapack.Dsyev(gonumlapack.EVCompute, blas.Upper, width, vectors, width, eigenvalues, work, len(work)) {
		return values
	}
	clipped, direction := slices.Clone(values), make([]float64, width)
	for e, g := range eigenvalues {
		if g <= 0.5 {
			continue
		}
		for i := range width {
			direction[i] = 0
			for j := 0; j <= i; j++ {
				direction[i] += factor[i*width+j] * vectors[j*width+e]
			}
		}
		for i := range clipped {
			clipped[i] += (2*g - 1) * (direction[i/width] * direction[i%width])
		}
	}
	return clipped
}
