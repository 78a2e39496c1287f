package gaussian

import (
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
	narrow  [1 << 8]*pattern // by key, if that is one byte
	wide    map[string]*pattern
	size    int // in numbers
	version int

	present []*pattern // in the tile
	of      []*pattern // each run
	key     []byte     // a bit for each missing feature
}

// sortGaps lists the columns with gaps, those of each pattern side by side.
func (w *worker) sortGaps() {
	const mostKnown = 1 << 22
	if w.patterns == nil {
		w.patterns = &patterns{key: make([]byte, (w.span+7)/8)}
	}
	s := w.patterns
	if s.wide == nil || s.version != w.version || s.size > mostKnown {
		*s = patterns{wide: map[string]*pattern{}, version: w.version, of: s.of, key: s.key}
	}
	for _, p := range s.present {
		p.count = 0
	}
	s.present, s.of = s.present[:0], s.of[:0]
	for _, r := range w.gaps.runs {
		p := w.patternAt(r.column)
		if p.count == 0 && len(p.missing) > 0 {
			s.present = append(s.present, p)
		}
		p.count += r.count
		s.of = append(s.of, p)
	}
	total := 0
	for _, p := range s.present {
		total += p.count
		p.first = total
	}
	columns := slices.Grow(w.gaps.columns, total)[:total]
	for i, p := range slices.Backward(s.of) {
		if len(p.missing) > 0 {
			r := w.gaps.runs[i]
			p.first -= r.count
			r.appendTo(columns[:p.first])
		}
	}
	w.gaps.columns = columns
}

// patternAt returns the pattern of one of the tile's columns.
func (w *worker) patternAt(column int) *pattern {
	s, x, stride := w.patterns, w.x.Data, w.x.Stride
	for i := range s.key {
		bits := 0
		for d := min(8*i+8, w.span) - 1; d >= 8*i; d-- {
			bits = 2*bits + missing(x[d*stride+column])
		}
		s.key[i] = byte(bits)
	}
	if len(s.key) == 1 {
		if s.narrow[s.key[0]] == nil {
			s.narrow[s.key[0]] = w.newPattern(s.key)
		}
		return s.narrow[s.key[0]]
	}
	p := s.wide[string(s.key)]
	if p == nil {
		p = w.newPattern(s.key)
		s.wide[string(s.key)] = p
	}
	return p
}

func (w *worker) newPattern(key []byte) *pattern {
	p := &pattern{conditionals: make([]*conditional, w.Size)}
	for d := range w.span {
		if key[d/8]>>(d%8)&1 == 1 {
			p.missing = append(p.missing, d)
		}
	}
	w.patterns.size += w.span + len(p.conditionals)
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
	w.patterns.size += len(c.slopes.Data) + len(c.covariance) + 16
	return &c
}

// newConditional leaves out the slopes' first column, which depends on the mean.
func newConditional(precision kernel.Matrix, lacking []int) conditional {
	count, side := len(lacking), 1+precision.Cols
	block := make([]float64, 0, count*count)
	for _, i := range lacking {
		for _, j := range lacking {
			block = append(block, precision.At(i, j))
		}
	}
	factor := square.Cholesky(block, nil, count)
	c := conditional{slopes: kernel.Dense(make([]float64, count*side), count, side), covariance: square.Inverse(factor, count)}
	c.halfLog = logTwoPi/2*float64(count) - square.HalfLogDeterminant(factor, count)
	for i := range count {
		row := c.slopes.Row(i)[1:]
		for j, m := range lacking {
			square.AddScaled(row, -c.covariance[i*count+j], precision.Row(m))
		}
		for _, m := range lacking {
			row[m] = 0
		}
	}
	return c
}
