package gaussian

import (
	"slices"

	"github.com/baum-pipelines/baum/plugins/kernel"
)

// moments are one member's statistics, about its centre.
type moments struct {
	weight        float64
	first, second []float64 // second has the form of a covariance
}

// momentsOf returns member k's statistics, with those of its anchor.
func (b *bank) momentsOf(k int, statistics []float64) moments {
	sums := b.unpack(k, statistics)
	if b.anchor != nil {
		b.addAnchor(k, &sums)
	}
	return sums
}

// empty reports whether the weight is too small to divide by.
func (m moments) empty() bool { return m.weight < 1e-280 }

// move takes moments from their centre c to c + by. It goes by way of their own mean, where they are least.
func (b *bank) move(m moments, by []float64) {
	for d := range m.first {
		m.first[d] /= m.weight
	}
	b.addOuter(m.second, -m.weight, m.first)
	for d := range m.first {
		m.first[d] -= by[d]
	}
	b.addOuter(m.second, m.weight, m.first)
	for d := range m.first {
		m.first[d] *= m.weight
	}
}

// moveToMean takes member k's moments to its mean, as that is stored.
func (b *bank) moveToMean(k int, sums moments) {
	by := slices.Clone(b.members[k].mean)
	for d, shift := range b.members[k].shift {
		by[d] += shift
	}
	b.move(sums, by)
}

func (b *bank) unpack(k int, statistics []float64) moments {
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
