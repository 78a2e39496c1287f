package gaussian

import (
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"

	"github.com/baum-pipelines/baum/plugins/kernel"
	"github.com/baum-pipelines/baum/plugins/parameter"
)

// Vector implements [model.Smooth].
func (b *bank) Vector() (v parameter.Vector, err error) {
	for k := range b.members {
		if !b.IsFrozen("mean") {
			v = append(v, b.meanBlock(k))
		}
		if first, _ := b.sharers(k); k == first && !b.IsFrozen("covariance") {
			v = append(v, b.form.chart(b, k))
		}
	}
	return v.Then(func() { b.version++ }), nil
}

// aboutMean returns member k's statistics about its present mean.
func (b *bank) aboutMean(k int, statistics []float64) moments {
	sums := b.momentsOf(k, statistics)
	if !sums.empty() {
		b.moveToMean(k, sums)
	}
	return sums
}

// deviations are the scale of member k's features.
func (b *bank) deviations(k int) []float64 {
	deviations := slices.Clone(b.diagonal(b.members[k].spread.values))
	for d, variance := range deviations {
		deviations[d] = math.Sqrt(variance)
	}
	return deviations
}

// scatter pools Σw(x−μ)(x−μ)ᵀ over the members that share member k's covariance.
func (b *bank) scatter(k int, statistics []float64) (weight float64, scatter []float64) {
	scatter = make([]float64, len(b.members[k].spread.values))
	for k, end := b.sharers(k); k < end; k++ {
		sums := b.aboutMean(k, statistics)
		weight += sums.weight
		for i, v := range sums.second {
			scatter[i] += v
		}
	}
	return weight, scatter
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
			b.prepare(k)
			return nil
		},
		Gradient: func(dst, statistics []float64) {
			copy(dst, b.aboutMean(k, statistics).first)
			if b.full {
				blas64.Trsv(blas.NoTrans, m.spread.lower(), blas64.Vector{N: b.width, Data: dst, Inc: 1})
				blas64.Trsv(blas.Trans, m.spread.lower(), blas64.Vector{N: b.width, Data: dst, Inc: 1})
			}
			for d := range dst {
				dst[d] *= deviations[d]
				if !b.full {
					dst[d] /= m.spread.values[d]
				}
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
			weight, scatter := b.scatter(k, statistics)
			for d, variance := range m.spread.values {
				dst[d%size] += (scatter[d]/variance - weight) / 2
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
				x[i], x = math.Log(m.spread.factor[i*width+i]), x[i+1:]
			}
		},
		Set: func(x []float64) error {
			factor, values := make([]float64, width*width), make([]float64, width*width)
			for i := range width {
				row := factor[i*width:][:i+1]
				for j := range i {
					row[j] = x[j] * deviations[i]
				}
				row[i], x = math.Exp(x[i]), x[i+1:]
				for j := range i + 1 {
					values[i*width+j] = kernel.WeightedSum(factor[j*width:][:j+1], row)
					values[j*width+i] = values[i*width+j]
				}
			}
			return b.setCovariance(k, values)
		},
		Gradient: func(dst, statistics []float64) {
			weight, scatter := b.scatter(k, statistics)
			slopes, factor := blas64.General{Rows: width, Cols: width, Stride: width, Data: scatter}, m.spread.lower()
			blas64.Trsm(blas.Left, blas.NoTrans, 1, factor, slopes)
			blas64.Trsm(blas.Right, blas.Trans, 1, factor, slopes)
			for d := range width {
				scatter[d*width+d] -= weight
			}
			blas64.Trsm(blas.Left, blas.Trans, 1, factor, slopes)
			for i := range width {
				for j, v := range scatter[i*width:][:i] {
					dst[j] = v * deviations[i]
				}
				dst[i], dst = scatter[i*width+i]*factor.Data[i*width+i], dst[i+1:]
			}
		},
	}
}

func (s *spread) lower() blas64.Triangular {
	return blas64.Triangular{Uplo: blas.Lower, Diag: blas.NonUnit, N: len(s.scales), Stride: len(s.scales), Data: s.factor}
}

// setCovariance keeps to the floor and the member's guard, as an M-step does.
func (b *bank) setCovariance(k int, values []float64) error {
	g, margins := b.members[k].spread.guard, negated(b.floor.least)
	for d, least := range g.Floor {
		margins[d] = min(margins[d], -least)
	}
	if !b.definite(values, margins) {
		values = b.clip(values, g.Floor)
	}
	s := newSpread(values, b.width, b.full)
	if s == nil {
		return errors.New("a covariance is not positive definite")
	}
	s.guard = g
	b.setSpread(k, s)
	return nil
}
