package gaussian

import (
	"math"

	"github.com/baum-pipelines/baum/plugins/kernel"
	"github.com/baum-pipelines/baum/plugins/model"
	"github.com/baum-pipelines/baum/stages/gaussian/square"
)

// Missing features are hidden variables. Filled with their expectation given the others, a row's distance is that of
// the marginal density, so the same kernels serve: only the constant and the second moments need a correction.
type gaps struct {
	x        kernel.Matrix // the tile's columns that have gaps
	columns  []int
	patterns []*pattern // of each

	key     []byte
	known   map[string]*pattern
	size    int // of what is known, in numbers
	version int
}

// A pattern is one set of missing features.
type pattern struct {
	missing, observed []int
	conditionals      []*conditional // by member, made on demand
}

// A conditional is the law of the missing features m given the observed ones o. With P = Σ⁻¹:
type conditional struct {
	slopes     []float64 // −P_mm⁻¹ P_mo
	covariance []float64 // P_mm⁻¹
	halfLog    float64   // ½ log |2π P_mm⁻¹|
}

// findGaps collects a tile's columns that lack one of the bank's features, and reports whether there are any.
func (w *worker) findGaps(tile *model.Tile) bool {
	const mostKnown = 1 << 22
	if len(tile.Gaps) == 0 {
		return false
	}
	if w.gaps == nil {
		w.gaps = &gaps{x: kernel.NewTile(w.span), key: make([]byte, w.span)}
	}
	g := w.gaps
	if g.known == nil || g.version != w.version || g.size > mostKnown {
		g.known, g.version, g.size = map[string]*pattern{}, w.version, 0
	}
	g.columns, g.patterns = g.columns[:0], g.patterns[:0]
	for _, t := range tile.Gaps {
		for d := range g.key {
			g.key[d] = 0
			if math.IsNaN(w.x.At(d, t)) {
				g.key[d] = 1
			}
		}
		if p := w.pattern(); len(p.missing) > 0 {
			g.columns, g.patterns = append(g.columns, t), append(g.patterns, p)
		}
	}
	if len(g.columns) > 0 {
		g.x = w.pick(tile, g.x, g.columns)
		for d := range w.span {
			clear(g.x.Row(d)[len(g.columns):])
		}
	}
	return len(g.columns) > 0
}

func (w *worker) pattern() *pattern {
	g := w.gaps
	p := g.known[string(g.key)]
	if p == nil {
		p = new(pattern)
		for d, absent := range g.key {
			if absent == 1 {
				p.missing = append(p.missing, d)
			} else {
				p.observed = append(p.observed, d)
			}
		}
		if w.dense {
			p.conditionals = make([]*conditional, w.Size)
		}
		g.known[string(g.key)], g.size = p, g.size+2*w.span+len(p.conditionals)
	}
	return p
}

func (w *worker) conditional(p *pattern, k int) *conditional {
	if w.regression == nil {
		k, _ = w.sharers(k)
	}
	if p.conditionals[k] != nil {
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
	p.conditionals[k], w.gaps.size = c, w.gaps.size+count*w.span+16
	return c
}

// fill sets each gap to its expectation under member k.
func (w *worker) fill(k int) {
	x, negated := w.gaps.x, w.members[k].negated
	for t, p := range w.gaps.patterns {
		if !w.dense {
			for _, d := range p.missing {
				x.Data[d*x.Stride+t] = -negated[d]
			}
			continue
		}
		c := p.conditionals[k]
		if c == nil {
			c = w.conditional(p, k)
			p.conditionals[k] = c
		}
		for i, d := range p.missing {
			expected, slopes := 0.0, c.slopes[i*len(p.observed):][:len(p.observed)]
			for l, o := range p.observed {
				expected += slopes[l] * (x.Data[o*x.Stride+t] + negated[o])
			}
			x.Data[d*x.Stride+t] = expected - negated[d]
		}
	}
}

func (w *worker) scoreGaps(first int, dst kernel.Matrix) {
	scores := w.line.Narrow(w.gaps.x.Cols)
	for k := first; k < first+dst.Rows; k++ {
		w.fill(k)
		w.score(w.gaps.x, k, scores)
		out, columns, halfLogs := dst.Row(k-first), w.gaps.columns, w.members[k].spread.halfLogs
		for t, p := range w.gaps.patterns {
			score := scores.Data[t]
			switch {
			case len(p.missing) == w.width:
				score = 0
			case w.dense:
				score += p.conditionals[k].halfLog
			default:
				for _, d := range p.missing {
					score += halfLogs[d]
				}
			}
			out[columns[t]] = score
		}
	}
}

// addExpectedGaps adds, for a diagonal model, the moments that each member expects of the missing values.
func (w *worker) addExpectedGaps(first int, weights kernel.Matrix, statistics []float64) {
	for i := range weights.Rows {
		m, all, own := &w.members[first+i], weights.Row(i), statistics[(first+i)*w.stride():]
		for t, column := range w.gaps.columns {
			if weight := all[column]; weight != 0 {
				for _, d := range w.gaps.patterns[t].missing {
					offset := m.mean[d] + m.shift[d]
					own[1+d] += weight * offset
					own[1+w.span+d] += weight * (offset*offset + m.spread.values[d])
				}
			}
		}
	}
}

// accumulateGaps adds the columns with gaps to a full model's statistics, and takes their weights away.
func (w *worker) accumulateGaps(first int, weights kernel.Matrix, statistics []float64) {
	for i := range weights.Rows {
		k, all := first+i, weights.Row(i)
		w.fill(k)
		w.expand(w.gaps.x, k, false)
		w.add(k, w.compact(all, w.gaps.columns), statistics)
		own := statistics[k*w.stride():]
		for t, p := range w.gaps.patterns {
			weight, covariance := all[w.gaps.columns[t]], p.conditionals[k].covariance
			all[w.gaps.columns[t]] = 0
			for j, d := range p.missing {
				for l, v := range covariance[j*len(p.missing):][:j+1] {
					own[(d+1)*(w.span+1)+p.missing[l]+1] += weight * v
				}
			}
		}
	}
}

// set writes a value into the tile's gaps.
func (g *gaps) set(x kernel.Matrix, value float64) {
	for t, p := range g.patterns {
		for _, d := range p.missing {
			x.Set(d, g.columns[t], value)
		}
	}
}

func (g *gaps) restore(x kernel.Matrix) { g.set(x, math.NaN()) }
