package gaussian

import (
	"cmp"
	"slices"

	"github.com/baum-pipelines/baum/plugins/model"
	"github.com/baum-pipelines/baum/stages/gaussian/square"
	"github.com/baum-pipelines/baum/stages/gaussian/structure"
)

// A floor is the constraint Σ ⪰ diag(least), fixed before EM starts.
type floor struct {
	least     []float64
	overall   []float64 // each feature's variance, or a stand-in for a constant one
	constants []constant
	chosen    bool // by the user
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
			f.least[d] = f.overall[d]
			f.constants = append(f.constants, constant{d, space.Mean[d]})
		case share != nil:
			f.least[d] = *share * variance
		default:
			// Rounding to a step has this variance. A feature that seldom leaves one value has less, and was not rounded.
			f.least[d] = min(space.Step[d]*space.Step[d]/12, variance/2)
		}
	}
	return f
}

// holds reports whether a feature's floor is high enough to stand for its width.
func (f floor) holds(d int) bool { return f.chosen || f.least[d] >= thin*f.overall[d] }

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
	// Structure names the coupled one that the covariance is known to have.
	Structure string `baum:"structure"`
}

const (
	sound     = iota
	collapsed // It has no width in some direction, and the floor is too low to give it any.
	sparse    // It has too few rows for its dimension.

	mostRaises = 3 // after which a guard stays for good
)

// ample reports whether an estimate has enough rows, and is clear of the floor and of rounding.
func (b *bank) ample(e estimate) bool {
	margins := make([]float64, b.width)
	for d := range margins {
		margins[d] = -max(e.noise[d], b.floor.least[d])
	}
	return e.rows >= e.need && b.definite(e.values, margins)
}

// constrain is the exact M-step under the floor. It reports whether that binds, and whether it had to raise the guard.
func (b *bank) constrain(e estimate, g guard) (s *spread, floored, raised bool) {
	floored = !b.ample(e)
	level := sound
	if floored {
		level = b.diagnose(e)
	}
	if level == sound && e.rows >= 2*e.need && g.Raises < mostRaises {
		g = guard{Raises: g.Raises}
	}
	for raised = level > g.Level; ; raised, level = true, max(level+1, g.Level) {
		if raised {
			g = b.raise(e, level, g)
		}
		values := e.values
		if floored || g.Floor != nil {
			values = b.clip(values, b.least(g.Floor))
		}
		if s = newSpread(values, b.width, b.full); s != nil || level > sparse {
			break
		}
	}
	if s == nil {
		s = b.diagonalSpread(b.floor.positive(b.diagonal(e.values)))
	}
	s.guard = g
	return s, floored, raised
}

// diagnose says what guard an estimate needs beside the floor.
func (b *bank) diagnose(e estimate) int {
	if e.rows < e.need {
		return sparse
	}
	margins := negated(e.noise)
	for d, least := range b.floor.least {
		if b.floor.holds(d) {
			margins[d] += least
		}
	}
	if !b.definite(e.values, margins) {
		return collapsed
	}
	return sound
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
	return guard{Floor: floors, Level: min(level, sparse), Raises: g.Raises + 1}
}

// binds reports whether a feature's floor counts. A constant one's is no measure for a variance that others share.
func (b *bank) binds(d int) bool {
	return b.structure.Shape != structure.Identity || b.Variance[d] > 0 || slices.Max(b.Variance) == 0
}

// definite reports whether a covariance plus a diagonal is positive definite.
func (b *bank) definite(values, diagonal []float64) bool {
	if b.full {
		return square.Cholesky(values, diagonal, b.width) != nil
	}
	for d, variance := range values {
		if !(variance+diagonal[d] > 0) && b.binds(d) {
			return false
		}
	}
	return true
}

// least returns the higher of the floor and a guard.
func (b *bank) least(guard []float64) []float64 {
	least := slices.Clone(b.floor.least)
	for d, v := range guard {
		least[d] = max(least[d], v)
	}
	return least
}

// clip returns the likeliest covariance that is at least diag(least).
func (b *bank) clip(values, least []float64) []float64 {
	if b.full {
		return square.Clip(values, least)
	}
	least = slices.Clone(least)
	if b.structure.Shape == structure.Identity {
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
