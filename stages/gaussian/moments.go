package gaussian

import (
	"slices"

	"github.com/baum-pipelines/baum/stages/gaussian/square"
)

// moments are one member's statistics, about its centre. Members that share a covariance may hold each other's second
// moments, so only their sum has a meaning.
type moments struct {
	weight        float64
	first, second []float64 // second is a whole matrix, or only its diagonal
}

// momentsOf returns member k's statistics, with those of its anchor.
func (b *bank) momentsOf(k int, statistics []float64) moments {
	sums := b.unpack(statistics[k*b.stride():][:b.stride()])
	if b.anchor != nil {
		b.addAnchor(k, &sums)
	}
	return sums
}

func (b *bank) unpack(own []float64) moments {
	n := b.span
	if !b.dense {
		room := slices.Clone(own[1:])
		return moments{own[0], room[:n], room[n:]}
	}
	room := make([]float64, n+n*n)
	m := moments{own[0], room[:n], room[n:]}
	for i := range n {
		row := own[(i+1)*(n+1):]
		m.first[i] = row[0]
		copy(m.second[i*n:][:i+1], row[1:])
	}
	square.Mirror(m.second, n)
	return m
}

// empty reports whether a weight is too small to divide by.
func empty(weight float64) bool { return weight < 1e-280 }

// move takes the moments from about −shift to about a mean. It goes by way of their own mean, where they are least.
func (m moments) move(shift, mean []float64) {
	if empty(m.weight) {
		return
	}
	for d := range m.first {
		m.first[d] /= m.weight
	}
	addOuter(m.second, -m.weight, m.first)
	for d := range m.first {
		m.first[d] -= mean[d] + shift[d]
	}
	addOuter(m.second, m.weight, m.first)
	for d := range m.first {
		m.first[d] *= m.weight
	}
}

// addOuter adds scale·vvᵀ to a matrix, or to its diagonal.
func addOuter(matrix []float64, scale float64, v []float64) {
	for i, left := range v {
		if len(matrix) == len(v) {
			matrix[i] += scale * (left * left)
			continue
		}
		row := matrix[i*len(v):][:len(v)]
		for j, right := range v {
			row[j] += scale * (left * right)
		}
	}
}

// A scatter is what a covariance is fitted to.
type scatter struct {
	weight float64
	sums   []float64 // Σw(x−μ)(x−μ)ᵀ, in the form of a covariance
	noise  []float64 // Sums of squares up to these may be rounding.
	spent  float64   // counts the rows that went to fit μ
}

// noiseOf bounds the rounding in sums of squares that lost their means.
func noiseOf(squares []float64, weight float64, mean []float64) []float64 {
	noise := make([]float64, len(squares))
	for d, v := range squares {
		noise[d] = 1e-13*v + weight*1e-30*mean[d]*mean[d]
	}
	return noise
}

// scatterOf returns member k's scatter about its mean. If asked, it first moves that to Σwx / Σw.
func (b *bank) scatterOf(k int, statistics []float64, moveMean bool) scatter {
	if b.regression != nil {
		return b.residualsOf(k, statistics, b.regression.training).scatter
	}
	m, sums := &b.members[k], b.momentsOf(k, statistics)
	if moveMean && !empty(sums.weight) {
		m.mean = make([]float64, b.width)
		for d, v := range sums.first {
			m.mean[d] = v/sums.weight - m.shift[d]
		}
	}
	noise := noiseOf(b.diagonal(sums.second), sums.weight, m.mean)
	sums.move(m.shift, m.mean)
	return scatter{sums.weight, sums.second, noise, 1}
}

// pool sums the scatters of the members from k on, which share a covariance, and that of their shrinkage. It overwrites
// the first.
func (b *bank) pool(k int, scatters []scatter) scatter {
	total := scatters[0]
	if empty(total.weight) {
		total.spent = 0
	}
	for _, s := range scatters[1:] {
		square.AddScaled(total.sums, 1, s.sums)
		square.AddScaled(total.noise, 1, s.noise)
		if !empty(s.weight) {
			total.weight += s.weight
			total.spent += s.spent
		}
	}
	if rows := b.shrinkageRows(k); rows > 0 {
		square.AddScaled(total.sums, rows, b.shrinkage.Target)
		total.weight += rows
	}
	return total
}
