package gaussian

import (
	"fmt"
	"math"
)

// Shrinkage is a prior on the covariances of classes that have few rows: as if each had ν more, with the mean scatter T.
// So Σ = (Σw(x−μ)(x−μ)ᵀ + ν·T) / (Σw + ν), and EM still never falls.

// findShrinkage takes up the pull that was chosen for this density, or joins the pilot that will choose it.
func (b *bank) findShrinkage(a *Arguments) {
	s := b.Shrinkage
	if s == nil || b.floor.chosen || b.IsFrozen("covariance") {
		return
	}
	name := fmt.Sprint(a.structure(0), b.width, b.Features[0].Name)
	b.shrinkage = s.Pulls[name]
	if s.Pilots == nil {
		return
	}
	if s.Pilots[name] == nil {
		s.Pilots[name] = &pilot{arguments: a}
	}
	p := s.Pilots[name].(*pilot)
	p.banks = append(p.banks, b)
}

// classOf says which of the bank's classes member k serves.
func (b *bank) classOf(k int) int { return k * len(b.Shrinkage.ClassRows) / b.Size }

func (b *bank) shrinkageRows(k int) float64 {
	if b.shrinkage.Rows == 0 || b.Shrinkage.ClassRows[b.classOf(k)] >= b.shrinkage.Below {
		return 0
	}
	return b.shrinkage.Rows
}

// shrinkagePrior is the expected log-density of the imagined rows, less what the target's variances would give them.
// So it has no unit.
func (b *bank) shrinkagePrior() float64 {
	if b.shrinkage.Rows == 0 {
		return 0
	}
	base := 0.0
	for _, variance := range b.diagonal(b.shrinkage.Target) {
		base -= (logTwoPi + math.Log(variance) + 1) / 2
	}
	total := 0.0
	for k, m := range b.members {
		if first, _ := b.sharers(k); k == first && b.shrinkageRows(k) > 0 {
			total += m.spread.expect(b.shrinkage.Target) - base
		}
	}
	return b.shrinkage.Rows * total
}
