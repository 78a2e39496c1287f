package gaussian

import (
	"math"

	"github.com/baum-pipelines/baum/plugins/kernel"
	"github.com/baum-pipelines/baum/stages/gaussian/square"
)

// A pattern is one set of missing features.
type pattern struct {
	missing, observed []int
	conditionals      []*conditional // by member, made on demand
	first, count      int            // of its columns, among the tile's that have gaps
}

// A conditional is the law of the missing features m given the observed ones o. With P = Σ⁻¹:
type conditional struct {
	slopes     []float64 // −P_mm⁻¹ P_mo
	covariance []float64 // P_mm⁻¹
	halfLog    float64   // ½ log |2π P_mm⁻¹|
}

// patterns holds those that a worker has met since the parameters changed.
type patterns struct {
	narrow  [1 << 8]*pattern // by a bit for each missing feature
	wide    map[string]*pattern
	size    int // in numbers
	version int
}

// patternAt returns the pattern of one of the tile's columns.
func (w *worker) patternAt(t int) *pattern {
	g, column, stride := w.gaps, w.x.Data[t:], w.x.Stride
	clear(g.key)
	for d := range w.span {
		var bit byte
		if math.IsNaN(column[d*stride]) {
			bit = 1
		}
		g.key[d>>3] |= bit << (d & 7)
	}
	if len(g.key) == 1 {
		if g.narrow[g.key[0]] == nil {
			g.narrow[g.key[0]] = w.newPattern()
		}
		return g.narrow[g.key[0]]
	}
	p := g.wide[string(g.key)]
	if p == nil {
		p = w.newPattern()
		g.wide[string(g.key)] = p
	}
	return p
}

func (w *worker) newPattern() *pattern {
	p := new(pattern)
	for d := range w.span {
		if w.gaps.key[d>>3]>>(d&7)&1 == 1 {
			p.missing = append(p.missing, d)
		} else {
			p.observed = append(p.observed, d)
		}
	}
	if w.dense {
		p.conditionals = make([]*conditional, w.Size)
	}
	w.gaps.size += 2*w.span + len(p.conditionals)
	return p
}

func (w *worker) conditional(p *pattern, k int) *conditional {
	if p.conditionals[k] != nil {
		return p.conditionals[k]
	}
	if first, _ := w.sharers(k); first != k && w.regression == nil {
		p.conditionals[k] = w.conditional(p, first)
		return p.conditionals[k]
	}
	precision, count := kernel.Dense(w.members[k].precision(), w.span, w.span), len(p.missing)
	block := make([]float64, 0, count*count)
	for _, i := range p.missing {
		for _, j := range p.missing {
			block = append(block, precision.At(i, j))
		}
	}
	factor := square.Cholesky(block, nil, count)
	c := &conditional{slopes: make([]float64, count*len(p.observed)), halfLog: logTwoPi / 2 * float64(count)}
	c.halfLog -= square.HalfLogDeterminant(factor, count)
	c.covariance = square.Inverse(factor, count)
	for i := range count {
		for j, m := range p.missing {
			for l, o := range p.observed {
				c.slopes[i*len(p.observed)+l] -= c.covariance[i*count+j] * precision.At(m, o)
			}
		}
	}
	p.conditionals[k] = c
	w.gaps.size += count*w.span + 16
	return c
}
