package gaussian

import (
	"slices"

	"github.com/baum-pipelines/baum/plugins/kernel"
)

// Missing features are hidden variables. Filled with their expectation given the others, a row's distance is that of
// the marginal density, so the same kernels serve: only the constant and the second moments need a correction.
type gaps struct {
	patterns
	x       kernel.Matrix // the tile's columns that have gaps, those of each pattern side by side
	columns []int
	present []*pattern // in the tile
	of      []*pattern // each column that the tile lists
	keys    []byte     // of those columns' patterns
	filled  kernel.Matrix
}

// findGaps sorts a tile's columns that lack one of the bank's features, and counts them.
func (w *worker) findGaps() int {
	const mostKnown = 1 << 22
	listed := w.tile.Gaps
	if len(listed) == 0 {
		return 0
	}
	if w.gaps == nil {
		w.gaps = &gaps{x: kernel.NewTile(w.span), columns: make([]int, kernel.TileWidth), keys: make([]byte, w.keySize()*kernel.TileWidth)}
		if w.dense {
			w.gaps.filled = kernel.NewTile(w.width)
		}
	}
	g := w.gaps
	if g.wide == nil || g.version != w.version || g.size > mostKnown {
		g.patterns = patterns{wide: map[string]*pattern{}, version: w.version}
	}
	for _, p := range g.present {
		p.count = 0
	}
	g.present, g.of = g.present[:0], g.of[:0]
	for key := range slices.Chunk(w.keysOf(listed), w.keySize()) {
		p := w.patternOf(key)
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
			g.columns[p.first] = listed[i]
		}
	}
	return total
}

func (g *gaps) columnsOf(p *pattern) []int { return g.columns[p.first:][:p.count] }

// pickGaps copies the columns that have gaps, with zeros in those.
func (w *worker) pickGaps() {
	g := w.gaps
	g.x = w.pick(g.x, g.columns)
	for d := range w.span {
		clear(g.x.Row(d)[len(g.columns):])
	}
	for _, p := range g.present {
		for _, d := range p.missing {
			clear(g.x.Row(d)[p.first:][:p.count])
		}
	}
}

// fill sets the powers of the picked columns for dense member k, with each gap at its expectation. The members from
// first on take their turns.
func (w *worker) fill(first, k int) {
	g := w.gaps
	if w.movesCentre(first, k) {
		w.expand(g.x, k, false)
	}
	for _, p := range g.present {
		cols := kernel.Padded(p.count)
		from := min(p.first, g.x.Cols-cols) // Whole lanes take in some neighbours.
		filled := g.filled.RowRange(0, len(p.missing)).Narrow(cols)
		kernel.Product(filled, w.conditional(p, k).slopes, nil, w.powers.ColRange(from, cols))
		for j, d := range p.missing {
			copy(w.powers.Row(1 + d)[p.first:][:p.count], filled.Row(j)[p.first-from:])
		}
	}
}

// scorePicked scores the picked columns under member k, with each gap at its expectation.
func (w *worker) scorePicked(first, k int, scores kernel.Matrix) {
	g, m := w.gaps, &w.members[k]
	if w.dense {
		w.fill(first, k)
		kernel.Mahalanobis(scores.Data, m.whiten, w.residuals(g.x.Cols), m.offsets, w.bias[k])
		return
	}
	for _, p := range g.present {
		for _, d := range p.missing {
			g.x.RowRange(d, 1).ColRange(p.first, p.count).Fill(m.mean[d])
		}
	}
	kernel.Distances(scores, g.x, w.terms.RowRange(k, 1), w.bias[k:])
}

func (w *worker) scoreGaps(first int, dst kernel.Matrix) {
	w.pickGaps()
	scores := w.line.Narrow(w.gaps.x.Cols)
	for k := first; k < first+dst.Rows; k++ {
		w.scorePicked(first, k, scores)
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

// accumulateGaps adds the columns with gaps to a dense model's statistics.
func (w *worker) accumulateGaps(first int, weights kernel.Matrix, statistics []float64) {
	w.pickGaps()
	for k := first; k < first+weights.Rows; k++ {
		picked := w.compact(weights.Row(k-first), w.gaps.columns)
		w.fill(first, k)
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

// drop takes the weights of the columns with gaps away.
func (g *gaps) drop(weights kernel.Matrix) {
	for i := range weights.Rows {
		row := weights.Row(i)
		for _, column := range g.columns {
			row[column] = 0
		}
	}
}
