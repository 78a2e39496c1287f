package gaussian

import (
	"context"
	"slices"
	"sync"

	"github.com/baum-pipelines/baum/plugins/model"
	"github.com/baum-pipelines/baum/plugins/parallel"
)

// Maximize sets μ = Σwx / Σw and Σ = Σw(x−μ)(x−μ)ᵀ / Σw, under the floor.
func (b *bank) Maximize(ctx context.Context, statistics []float64, update *model.Update) error {
	return b.maximize(ctx, statistics, update, b.IsFrozen("mean"), b.IsFrozen("covariance"))
}

func (b *bank) maximize(ctx context.Context, statistics []float64, update *model.Update, keepMean, keepCovariance bool) error {
	b.version++
	_, together := b.sharers(0)
	var mutex sync.Mutex
	return parallel.Ranges(ctx, b.Size/together, 1+2048/b.stride(), func(first, end int) error {
		for k := first * together; k < end*together; k += together {
			e, s := b.estimate(k, statistics, keepMean), b.members[k].spread
			raised, degenerate := false, false
			if e.values != nil && !keepCovariance {
				point := !slices.ContainsFunc(differences(b.diagonal(e.values), e.noise), func(v float64) bool { return v > 0 })
				s, raised = b.constrain(e, s.guard)
				degenerate = point || b.floor.constant || s.guard.Level != sound
			}
			b.setSpread(k, s)
			rounding := b.rounding(b.members[k])
			mutex.Lock()
			update.Restarted, update.Rounding = update.Restarted || raised, max(update.Rounding, rounding)
			if degenerate {
				update.Degenerate++
			}
			mutex.Unlock()
		}
		return nil
	})
}

func differences(a, b []float64) []float64 {
	gaps := make([]float64, len(a))
	for i := range a {
		gaps[i] = a[i] - b[i]
	}
	return gaps
}

// estimate moves the means of the members that share member k's covariance, and pools their scatter about them.
func (b *bank) estimate(k int, statistics []float64, keepMean bool) estimate {
	e, total := estimate{noise: make([]float64, b.width), rows: 1}, 0.0
	for k, end := b.sharers(k); k < end; k++ {
		m, sums := &b.members[k], b.momentsOf(k, statistics)
		if sums.empty() {
			continue
		}
		m.mean = slices.Clone(m.mean)
		for d, square := range b.diagonal(sums.second) {
			if !keepMean {
				m.mean[d] = sums.first[d]/sums.weight - m.shift[d]
			}
			e.noise[d] += 1e-13*square + sums.weight*1e-30*m.mean[d]*m.mean[d]
		}
		b.moveToMean(k, sums)
		for i, v := range e.values {
			sums.second[i] += v
		}
		e.values = sums.second
		e.rows = e.rows + sums.weight - 1
		total += sums.weight
	}
	for i := range e.values {
		e.values[i] /= total
	}
	for d := 0; d < b.width && total > 0; d++ {
		e.noise[d] /= total
	}
	if e.values != nil {
		b.form.fit(&e)
	}
	return e
}
