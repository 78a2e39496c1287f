package gaussian

import (
	"context"
	"slices"

	"github.com/baum-pipelines/baum/plugins/model"
	"github.com/baum-pipelines/baum/plugins/parallel"
)

// Maximize sets μ = Σwx / Σw and Σ = Σw(x−μ)(x−μ)ᵀ / Σw, or what the structure allows, under the floor.
func (b *bank) Maximize(ctx context.Context, statistics []float64, update *model.Update) error {
	return b.maximize(ctx, statistics, update, climbing)
}

// An occasion is why an M-step is taken.
type occasion int

const (
	climbing occasion = iota
	starting          // from groups, of which some may be absent
	trying            // a pull, on groups of which some may be empty
)

// A step is the M-step of one family.
type step struct {
	*bank
	first    int
	findings []finding // of the family's members
	afresh   bool      // The present covariances count for nothing.

	moveMeans, moveShared, moveCovariances bool
}

// A finding is what an M-step saw of a member.
type finding struct {
	weight     float64
	raised     bool // Its guard went up.
	floored    bool // The floor holds its covariance up.
	degenerate bool
}

func (b *bank) maximize(ctx context.Context, statistics []float64, update *model.Update, why occasion) error {
	b.version++
	b.constants = b.floor.constants
	findings := make([]finding, b.Size)
	for k := range findings {
		findings[k].weight = statistics[k*b.stride()]
	}
	err := parallel.Ranges(ctx, b.Size/b.family, 1+2048/b.stride(), func(first, end int) error {
		for k := first * b.family; k < end*b.family; k += b.family {
			s := b.newStep(k, findings[k:][:b.family], why)
			s.run(statistics)
		}
		return nil
	})
	if err != nil || why != climbing {
		return err
	}
	b.findSpikes(findings)
	degenerate := min(1, len(b.constants)) // They are every member's, and must not hide a spike.
	for k, f := range findings {
		update.Restarted = update.Restarted || f.raised
		update.Rounding = max(update.Rounding, b.rounding(&b.members[k]))
		if f.degenerate {
			degenerate++
		}
	}
	update.Degenerate += min(degenerate, b.Size)
	return nil
}

func (b *bank) newStep(first int, findings []finding, why occasion) step {
	s := step{bank: b, first: first, findings: findings, moveMeans: true}
	if why == climbing {
		s.moveMeans = !b.IsFrozen("mean")
		s.moveCovariances = !b.IsFrozen("covariance")
		return s
	}
	s.afresh = true
	s.moveShared = why == trying || !slices.ContainsFunc(findings, func(f finding) bool { return empty(f.weight) })
	s.moveCovariances = s.moveShared || !b.structure.Tied() && !b.structure.Coupled()
	return s
}

func (s *step) run(statistics []float64) {
	if s.regression != nil {
		s.regress(statistics)
	} else {
		scatters := make([]scatter, 0, 1)
		for i := range s.family {
			scatters = append(scatters, s.scatterOf(s.first+i, statistics, s.moveMeans))
		}
		s.fitCovariances(scatters)
	}
	for i := range s.family {
		s.prepare(s.first + i)
	}
}

// fitCovariances overwrites the scatters.
func (s *step) fitCovariances(scatters []scatter) {
	if !s.moveCovariances {
		return
	}
	if s.structure.Coupled() {
		s.couple(scatters)
		return
	}
	_, together := s.sharers(0)
	for i := 0; i < len(scatters); i += together {
		own := scatters[i:][:together]
		if !slices.ContainsFunc(own, func(s scatter) bool { return !empty(s.weight) }) {
			continue
		}
		fitted := s.bound(i, s.estimate(s.first+i, own))
		for j := range together {
			s.members[s.first+i+j].spread = fitted
		}
	}
}

// bound puts the estimate of the family's member i under the floor, and notes what that took.
func (s *step) bound(i int, e estimate) *spread {
	var g guard
	if !s.afresh {
		g = s.members[s.first+i].spread.guard
	}
	f := &s.findings[i]
	fitted, floored, raised := s.constrain(e, g)
	f.raised = f.raised || raised
	f.floored = floored
	f.degenerate = s.isPoint(e) || fitted.guard.Level != sound
	return fitted
}

// blur is the share of a variance under which rounding may decide what other features leave of it.
const blur = 1e-10

// An estimate is the likeliest covariance of some scatters, with no floor.
type estimate struct {
	values []float64
	noise  []float64 // Variances up to these may be rounding.
	weight float64
	rows   float64 // less those that went to the means, but one
	need   float64 // It is sparse with fewer rows.
}

// isPoint reports whether an estimate's rows are all the same.
func (b *bank) isPoint(e estimate) bool {
	for d, noise := range e.noise {
		if b.variance(e.values, d) > noise {
			return false
		}
	}
	return true
}

// estimate pools the scatters of the members from k on, and overwrites the first.
func (b *bank) estimate(k int, scatters []scatter) estimate {
	total := b.pool(k, scatters)
	e := estimate{values: total.sums, noise: total.noise, weight: total.weight, rows: total.weight + 1 - total.spent}
	for i := range e.values {
		e.values[i] /= total.weight
	}
	for d := range e.noise {
		e.noise[d] /= total.weight
	}
	if !b.floor.chosen && b.anchor == nil && !b.structure.OnlyTurns() && b.shrinkageRows(k) == 0 {
		e.need = float64(b.structure.Span()) + 1.5
	}
	b.form.fit(&e)
	for d, noise := range e.noise {
		e.noise[d] = max(noise, blur*b.variance(e.values, d), 1e-290)
	}
	return e
}
