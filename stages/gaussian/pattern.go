package gaussian

import (
	"math"
	"slices"

	"github.com/baum-pipelines/baum/plugins/kernel"
	"github.com/baum-pipelines/baum/stages/gaussian/square"
)

// A pattern is one set of missing features.
type pattern struct {
	missing      []int
	conditionals []*conditional // by member, made on demand
	first, count int            // of its columns, among the tile's that have gaps
}

// A conditional is the law of the missing features m given the observed ones o. With P = Σ⁻¹:
type conditional struct {
	slopes     kernel.Matrix // take the powers (1, x−c) to the expected residuals; those on o are −P_mm⁻¹ P_mo
	covariance []float64     // P_mm⁻¹
	halfLog    float64       // ½ log |2π P_mm⁻¹|
}

// patterns holds those that a worker has met since the parameters changed.
type patterns struct {
	narrow  [1 << 8]*pattern // by a bit for each missing feature
	wide    map[string]*pattern
	size    int // in numbers
	version int
}

// keySize counts the bytes of a pattern's key, which has a bit for each missing feature.
func (w *worker) keySize() int { return (w.span + 7) / 8 }

// keysOf returns the keys of some of the tile's columns, one after another.
func (w *worker) keysOf(columns []int) []byte {
	size := w.keySize()
	keys := w.gaps.keys[:size*len(columns)]
	clear(keys)
	for d := range w.span {
		row, bytes, bit := w.x.Row(d), keys[d/8:], byte(1)<<(d%8)
		for i, t := range columns {
			var missing byte
			if math.IsNaN(row[t]) {
				missing = 1
			}
			bytes[i*size] |= missing * bit
		}
	}
	return keys
}

func (w *worker) patternOf(key []byte) *pattern {
	g := w.gaps
	if len(key) == 1 {
		if g.narrow[key[0]] == nil {
			g.narrow[key[0]] = w.newPattern(key)
		}
		return g.narrow[key[0]]
	}
	p := g.wide[string(key)]
	if p == nil {
		p = w.newPattern(key)
		g.wide[string(key)] = p
	}
	return p
}

func (w *worker) newPattern(key []byte) *pattern {
	p := new(pattern)
	for d := range w.span {
		if key[d/8]>>(d%8)&1 == 1 {
			p.missing = append(p.missing, d)
		}
	}
	if w.dense {
		p.conditionals = make([]*conditional, w.Size)
	}
	w.gaps.size += w.span + len(p.conditionals)
	return p
}

func (w *worker) conditional(p *pattern, k int) *conditional {
	if p.conditionals[k] != nil {
		return p.conditionals[k]
	}
	var c conditional
	if first, _ := w.sharers(k); first != k && w.regression == nil {
		c = *w.conditional(p, first)
		c.slopes.Data = slices.Clone(c.slopes.Data)
	} else {
		c = newConditional(kernel.Dense(w.members[k].precision(), w.span, w.span), p.missing)
	}
	offset := differences(w.members[k].shift, w.members[k].negated) // μ−c
	for i, d := range p.missing {
		row := c.slopes.Row(i)
		row[0] = offset[d] - square.Dot(offset, row[1:])
	}
	p.conditionals[k] = &c
	w.gaps.size += len(c.slopes.Data) + len(c.covariance) + 16
	return &c
}

// newConditional leaves out the slopes' first column, which depends on the mean.
func newConditional(precision kernel.Matrix, missing []int) conditional {
	count, side := len(missing), 1+precision.Cols
	block := make([]float64, 0, count*count)
	for _, i := range missing {
		for _, j := range missing {
			block = append(block, precision.At(i, j))
		}
	}
	factor := square.Cholesky(block, nil, count)
	c := conditional{slopes: kernel.Dense(make([]float64, count*side), count, side), covariance: square.Inverse(factor, count)}
	c.halfLog = logTwoPi/2*float64(count) - square.HalfLogDeterminant(factor, count)
	for i := range count {
		row := c.slopes.Row(i)[1:]
		for j, m := range missing {
			square.AddScaled(row, -c.covariance[i*count+j], precision.Row(m))
		}
		for _, m := range missing {
			row[m] = 0
		}
	}
	return c
}
