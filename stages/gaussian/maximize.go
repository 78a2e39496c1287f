package gaussian

import (
	"context"
	"slices"
	"sync"

	"github.com/baum-pipelines/baum/plugins/kernel"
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

// moments are one member's statistics, about its centre.
type moments struct {
	weight        float64
	first, second []float64 // second has the form of a covariance
}

func (b *bank) momentsOf(k int, statistics []float64) moments {
	own, width := statistics[k*b.stride():][:b.stride()], b.width
	if !b.full {
		return moments{own[0], slices.Clone(own[1:][:width]), slices.Clone(own[1+width:])}
	}
	m, table := moments{own[0], make([]float64, width), make([]float64, width*width)}, kernel.Dense(own, width+1, width+1)
	for i := range width {
		m.first[i] = table.At(i+1, 0)
		for j := 0; j <= i; j++ {
			m.second[i*width+j], m.second[j*width+i] = table.At(i+1, j+1), table.At(i+1, j+1)
		}
	}
	return m
}

// addOuter adds scale·vvᵀ to a covariance.
func (b *bank) addOuter(covariance []float64, scale float64, v []float64) {
	for i, left := range v {
		if !b.full {
			covariance[i] += scale * (left * left)
			continue
		}
		for j, right := range v {
			covariance[i*b.width+j] += scale * (left * right)
		}
	}
}

// estimate moves the means of the members that share member k's covariance, and pools their scatter about them.
func (b *bank) estimate(k int, statistics []float64, keepMean bool) estimate {
	e, total := estimate{noise: make([]float64, b.width), rows: 1}, 0.0
	for k, end := b.sharers(k); k < end; k++ {
		m, sums := &b.members[k], b.momentsOf(k, statistics)
		if b.anchor != nil {
			b.addAnchor(k, &sums)
		}
		if sums.weight < 1e-280 {
			continue
		}
		offset, miss, mean := sums.first, make([]float64, b.width), slices.Clone(m.mean)
		for d, square := range b.diagonal(sums.second) {
			offset[d] /= sums.weight
			if !keepMean {
				mean[d] = offset[d] - m.shift[d]
			}
			miss[d] = offset[d] - (mean[d] + m.shift[d]) // of the mean as it is stored
			e.noise[d] += 1e-13*square + sums.weight*1e-30*mean[d]*mean[d]
		}
		b.addOuter(sums.second, -sums.weight, offset)
		b.addOuter(sums.second, sums.weight, miss)
		for i, v := range e.values {
			sums.second[i] += v
		}
		m.mean, e.values, e.rows, total = mean, sums.second, e.rows+sums.weight-1, total+sums.weight
	}
	for i := range e.values {
		e.values[i] /= total
	}
	for d := 0; d < b.width && total > 0; d++ {
		e.noise[d] /= total
	}
	if b.Covariance == Spherical && e.values != nil {
		e.values = slices.Repeat([]float64{kernel.Sum(e.values) / float64(b.width)}, b.width)
		e.noise = slices.Repeat([]float64{kernel.Sum(e.noise) / float64(b.width)}, b.width)
	}
	return e
}

// An anchor is the prior of MAP adaptation: relevance rows drawn from each starting member.
type anchor struct {
	relevance float64
	members   []member
}

// Anchor implements [model.Adapter].
func (b *bank) Anchor(relevance float64) error {
	b.anchor = &anchor{relevance, slices.Clone(b.members)}
	// A few rows say nothing of the features' resolution, and the anchor already keeps every variance above 0.
	for d, variance := range b.diagonal(b.members[0].spread.values) {
		b.floor.overall[d] = variance
		if !b.floor.chosen || b.Variance[d] == 0 {
			b.floor.least[d] = 0
		}
	}
	b.floor.constant = false
	return nil
}

// anchorScatter returns the anchor's mean about a centre, and its second moment about the same.
func (b *bank) anchorScatter(k int, centre []float64) (offset, scatter []float64) {
	start := b.anchor.members[k]
	offset, scatter = differences(start.mean, centre), slices.Clone(start.spread.values)
	b.addOuter(scatter, 1, offset)
	return offset, scatter
}

func (b *bank) addAnchor(k int, sums *moments) {
	offset, scatter := b.anchorScatter(k, negated(b.members[k].shift))
	sums.weight += b.anchor.relevance
	for d, v := range offset {
		sums.first[d] += b.anchor.relevance * v
	}
	for i, v := range scatter {
		sums.second[i] += b.anchor.relevance * v
	}
}

// LogPrior is the expected log-density of the anchor's rows.
func (b *bank) LogPrior() float64 {
	if b.anchor == nil {
		return 0
	}
	total := 0.0
	for k, m := range b.members {
		_, scatter := b.anchorScatter(k, m.mean)
		total += m.spread.peak
		if b.full {
			total -= kernel.WeightedSum(scatter, m.spread.precision()) / 2
			continue
		}
		for d, v := range scatter {
			total -= v / m.spread.values[d] / 2
		}
	}
	return b.anchor.relevance * total
}
