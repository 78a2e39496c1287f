package gaussian

import (
	"math"
	"slices"

	"github.com/baum-pipelines/baum/plugins/kernel"
	"github.com/baum-pipelines/baum/plugins/model"
)

// Missing features are hidden variables. Filled with their expectation given the others, a row's distance is that of
// the marginal density, so the same kernels serve: only the constant and the second moments need a correction.
type gaps struct {
	patterns
	x       kernel.Matrix // the tile's columns that have gaps, those of each pattern side by side
	columns []int
	present []*pattern // in the tile
	of      []*pattern // each column that the tile lists
	key     []byte
}

// findGaps sorts a tile's columns that lack one of the bank's features, and reports whether there are any.
func (w *worker) findGaps(tile *model.Tile) bool {
	const mostKnown = 1 << 22
	if len(tile.Gaps) == 0 {
		return false
	}
	if w.gaps == nil {
		w.gaps = &gaps{x: kernel.NewTile(w.span), columns: make([]int, kernel.TileWidth), key: make([]byte, (w.span+7)/8)}
	}
	g := w.gaps
	if g.wide == nil || g.version != w.version || g.size > mostKnown {
		g.patterns = patterns{wide: map[string]*pattern{}, version: w.version}
	}
	for _, p := range g.present {
		p.count = 0
	}
	g.present, g.of = g.present[:0], g.of[:0]
	for _, t := range tile.Gaps {
		p := w.patternAt(t)
		if p.count == 0 && len(p.missing) > 0 {
			g.present = append(g.present, p)
		}
		p.count++
		g.of = append(g.of, p)
	}
	total := 0
	for _, p := range g.present {
		total += p.count
		p.first = total
	}
	g.columns = g.columns[:total]
	for i, p := range slices.Backward(g.of) {
		if len(p.missing) > 0 {
			p.first--
			g.columns[p.first] = tile.Gaps[i]
		}
	}
	return total > 0
}

func (g *gaps) columnsOf(p *pattern) []int { return g.columns[p.first:][:p.count] }

func (w *worker) pickGaps(tile *model.Tile) {
	g := w.gaps
	g.x = w.pick(tile, g.x, g.columns)
	for d := range w.span {
		clear(g.x.Row(d)[len(g.columns):])
	}
}

// fill sets each picked gap to its expectation under member k.
func (w *worker) fill(k int) {
	x, negated := w.gaps.x, w.members[k].negated
	for _, p := range w.gaps.present {
		var slopes []float64
		if w.dense {
			slopes = w.conditional(p, k).slopes
		}
		for _, d := range p.missing {
			gap := x.Data[d*x.Stride+p.first:][:p.count]
			if w.dense {
				expect(gap, x.Data[p.first:], x.Stride, p.observed, slopes, negated, -negated[d])
				slopes = slopes[len(p.observed):]
				continue
			}
			for t := range gap {
				gap[t] = -negated[d]
			}
		}
	}
}

// expect sets gap[t] = mean + Σ slope·(x[o][t] + negated[o]), over the observed o. It takes four columns at a time.
func expect(gap, x []float64, stride int, observed []int, slopes, negated []float64, mean float64) {
	t := 0
	slopes = slopes[:len(observed)]
	for ; t+4 <= len(gap); t += 4 {
		var a, b, c, d float64
		for l, o := range observed {
			row, slope, shift := x[o*stride+t:][:4], slopes[l], negated[o]
			a += slope * (row[0] + shift)
			b += slope * (row[1] + shift)
			c += slope * (row[2] + shift)
			d += slope * (row[3] + shift)
		}
		gap[t], gap[t+1], gap[t+2], gap[t+3] = mean+a, mean+b, mean+c, mean+d
	}
	for ; t < len(gap); t++ {
		sum := 0.0
		for l, o := range observed {
			sum += slopes[l] * (x[o*stride+t] + negated[o])
		}
		gap[t] = mean + sum
	}
}

func (w *worker) scoreGaps(tile *model.Tile, first int, dst kernel.Matrix) {
	w.pickGaps(tile)
	scores := w.line.Narrow(w.gaps.x.Cols)
	for k := first; k < first+dst.Rows; k++ {
		w.fill(k)
		w.score(w.gaps.x, k, scores)
		out := dst.Row(k - first)
		for _, p := range w.gaps.present {
			own, halfLog := scores.Data[p.first:][:p.count], 0.0
			switch {
			case len(p.missing) == w.width:
				clear(own)
			case w.dense:
				halfLog = p.conditionals[k].halfLog
			default:
				for _, d := range p.missing {
					halfLog += w.members[k].spread.halfLogs[d]
				}
			}
			for t, column := range w.gaps.columnsOf(p) {
				out[column] = own[t] + halfLog
			}
		}
	}
}

// weightOf sums the weights of a pattern's columns.
func (g *gaps) weightOf(p *pattern, weights []float64) (total float64) {
	for _, column := range g.columnsOf(p) {
		total += weights[column]
	}
	return total
}

// addExpectedGaps adds, for a diagonal model, the moments that each member expects of the missing values.
func (w *worker) addExpectedGaps(first int, weights kernel.Matrix, statistics []float64) {
	for i := range weights.Rows {
		m, all, own := &w.members[first+i], weights.Row(i), statistics[(first+i)*w.stride():]
		for _, p := range w.gaps.present {
			weight := w.gaps.weightOf(p, all)
			for j := 0; weight != 0 && j < len(p.missing); j++ {
				d := p.missing[j]
				offset := m.mean[d] + m.shift[d]
				own[1+d] += weight * offset
				own[1+w.span+d] += weight * (offset*offset + m.spread.values[d])
			}
		}
	}
}

// accumulateGaps adds the columns with gaps to a dense model's statistics, and takes their weights away.
func (w *worker) accumulateGaps(tile *model.Tile, first int, weights kernel.Matrix, statistics []float64) {
	w.pickGaps(tile)
	for i := range weights.Rows {
		k, all := first+i, weights.Row(i)
		picked := w.compact(all, w.gaps.columns)
		for _, column := range w.gaps.columns {
			all[column] = 0
		}
		w.fill(k)
		w.expand(w.gaps.x, k, false)
		w.add(k, picked, statistics)
		own := statistics[k*w.stride():]
		for _, p := range w.gaps.present {
			weight, covariance := kernel.Sum(picked.Data[p.first:][:p.count]), p.conditionals[k].covariance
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
	for _, p := range g.present {
		for _, d := range p.missing {
			row := x.Row(d)
			for _, column := range g.columnsOf(p) {
				row[column] = value
			}
		}
	}
}

func (g *gaps) restore(x kernel.Matrix) { g.set(x, math.NaN()) }
