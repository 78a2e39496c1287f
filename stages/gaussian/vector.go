package gaussian

import (
	"math"
	"slices"

	"github.com/baum-pipelines/baum/plugins/estimator"
	"github.com/baum-pipelines/baum/plugins/kernel"
	"github.com/baum-pipelines/baum/plugins/parameter"
	"github.com/baum-pipelines/baum/stages/gaussian/square"
)

// Vector implements [estimator.Smooth].
func (b *bank) Vector() (v parameter.Vector, err error) {
	const widest = 1e20 // ratio of variances, across which an angle between axes still has digits
	if b.full && b.structure.Coupled() && slices.Max(b.floor.overall) > widest*slices.Min(b.floor.overall) {
		return nil, estimator.ErrNoVector
	}
	for k := range b.members {
		head := k%b.family == 0
		switch {
		case b.regression != nil && head:
			v = append(v, b.coefficientsBlock(k))
		case b.regression == nil && !b.IsFrozen("mean"):
			v = append(v, b.meanBlock(k))
		}
		switch first, _ := b.sharers(k); {
		case b.IsFrozen("covariance"):
		case b.structure.Coupled() && head:
			v = append(v, b.coupledBlock(k))
		case !b.structure.Coupled() && k == first:
			v = append(v, b.form.chart(b, k))
		}
	}
	return v.Then(func() {
		b.version++
		for k := range b.members {
			b.prepare(k)
		}
	}), nil
}

// pooledScatter is what member k's covariance answers to, about the present means.
func (b *bank) pooledScatter(k int, statistics []float64) scatter {
	first, end := b.sharers(k)
	scatters := make([]scatter, 0, 1)
	for k := first; k < end; k++ {
		scatters = append(scatters, b.scatterOf(k, statistics, false))
	}
	return b.pool(first, scatters)
}

// meanBlock counts deviations from the present mean. The slope along μ is Σ⁻¹ Σw(x−μ).
func (b *bank) meanBlock(k int) parameter.Block {
	m, deviations := &b.members[k], b.deviations(k)
	origin := m.mean
	return parameter.Block{
		Size: b.width,
		Get: func(x []float64) {
			for d := range x {
				x[d] = (m.mean[d] - origin[d]) / deviations[d]
			}
		},
		Set: func(x []float64) error {
			m.mean = make([]float64, b.width)
			for d := range x {
				m.mean[d] = origin[d] + x[d]*deviations[d]
			}
			return nil
		},
		Gradient: func(dst, statistics []float64) {
			sums := b.momentsOf(k, statistics)
			for d := range dst {
				sums.first[d] -= sums.weight * (m.mean[d] + m.shift[d])
			}
			for d := range dst {
				if !b.full {
					dst[d] = sums.first[d] / m.spread.values[d]
					continue
				}
				row := m.spread.whiten.Row(d)[:d+1]
				square.AddScaled(dst, 2*square.Dot(row, sums.first), row)
			}
			for d := range dst {
				dst[d] *= deviations[d]
			}
		},
	}
}

// variancesBlock holds logs of variances. The slope along log σ² is (Σw(x−μ)² / σ² − Σw) / 2.
func (b *bank) variancesBlock(k, size int) parameter.Block {
	m := &b.members[k]
	return parameter.Block{
		Size: size,
		Get: func(x []float64) {
			for d := range x {
				x[d] = math.Log(m.spread.values[d])
			}
		},
		Set: func(x []float64) error {
			values := make([]float64, b.width)
			for d := range values {
				values[d] = math.Exp(x[d%size])
			}
			return b.setCovariance(k, values)
		},
		Gradient: func(dst, statistics []float64) {
			s := b.pooledScatter(k, statistics)
			for d, variance := range m.spread.values {
				dst[d%size] += (s.sums[d]/variance - s.weight) / 2
			}
		},
	}
}

// factorBlock holds L, with Σ = LLᵀ: logs on the diagonal, and deviations below it. With the scatter S, the slope along
// L is L⁻ᵀ(L⁻¹SL⁻ᵀ − Σw·I).
func (b *bank) factorBlock(k int) parameter.Block {
	m, width, deviations := &b.members[k], b.width, b.deviations(k)
	return parameter.Block{
		Size: width * (width + 1) / 2,
		Get: func(x []float64) {
			for i := range width {
				for j, v := range m.spread.factor[i*width:][:i] {
					x[j] = v / deviations[i]
				}
				x[i] = math.Log(m.spread.factor[i*width+i])
				x = x[i+1:]
			}
		},
		Set: func(x []float64) error {
			factor := zeros(width, width)
			for i := range width {
				square.AddScaled(factor.Row(i), deviations[i], x[:i])
				factor.Set(i, i, math.Exp(x[i]))
				x = x[i+1:]
			}
			return b.setCovariance(k, square.Gram(factor))
		},
		Gradient: func(dst, statistics []float64) {
			s, whiten := b.pooledScatter(k, statistics), m.spread.whiten.Data // which is L⁻¹/√2
			excess := square.Congruent(whiten, s.sums, width)
			for d := range width {
				excess[d*width+d] -= s.weight / 2
			}
			slopes := kernel.Dense(square.LowerProduct(square.Transpose(slices.Clone(whiten), width), excess, width), width, width)
			for i := range width {
				for j := range i {
					dst[j] = 2 * math.Sqrt2 * slopes.At(i, j) * deviations[i]
				}
				dst[i] = 2 * math.Sqrt2 * slopes.At(i, i) * m.spread.factor[i*width+i]
				dst = dst[i+1:]
			}
		},
	}
}

// setCovariance keeps to the floor and the member's guard, as an M-step does.
func (b *bank) setCovariance(k int, values []float64) error {
	g := b.members[k].spread.guard
	least := b.least(g.Floor)
	if !b.definite(values, negated(least)) {
		values = b.clip(values, least)
	}
	s := newSpread(values, b.width, b.full)
	if s == nil {
		return errIndefinite
	}
	s.guard = g
	for k, end := b.sharers(k); k < end; k++ {
		b.members[k].spread = s
	}
	return nil
}
