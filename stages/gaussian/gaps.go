package gaussian

import (
	"math"
	"slices"

	"github.com/baum-pipelines/baum/plugins/kernel"
)

// Missing features are hidden variables. Filled with their expectation given the others, a row's distance is that of
// the marginal density, so the same kernels serve: only the constant and the second moments need a correction.
type gaps struct {
	columns []int         // of the tile, that lack one of the bank's features
	x       kernel.Matrix // those columns, side by side
	cells   []cell
	runs    []run     // of the columns that the tile lists
	void    []run     // that lack every feature
	lacking []float64 // room for a weight of each feature
}

// A run is columns side by side that lack the same features.
type run struct{ column, count int }

// A cell is one feature that a run lacks.
type cell struct {
	run
	feature int
	place   int // of the run, among the columns with gaps
}

// in returns the run's part of one of the tile's rows.
func (r run) in(row []float64) []float64 { return row[r.column:][:r.count] }

// findGaps counts the tile's columns that lack one of the bank's features.
func (w *worker) findGaps() int {
	g := &w.gaps
	g.columns, g.runs, g.cells, g.void = g.columns[:0], g.runs[:0], g.cells[:0], g.void[:0]
	listed := w.tile.Gaps
	if len(listed) == 0 {
		return 0
	}
	if g.lacking == nil {
		g.x, g.lacking = kernel.NewTile(w.span), make([]float64, w.span)
	}
	for len(listed) > 0 {
		r := run{listed[0], w.tile.Alike(listed[0])}
		g.runs = append(g.runs, r)
		listed = listed[r.count:]
	}
	if w.dense {
		w.sortGaps()
	} else {
		g.list(w.x)
	}
	return len(g.columns)
}

// list finds the runs' cells. Where a gap lies is not predictable, so it does not branch on that.
func (g *gaps) list(x kernel.Matrix) {
	cells, values, stride := g.cells, x.Data, x.Stride
	for _, r := range g.runs {
		cells = slices.Grow(cells, x.Rows)
		own, found, at := cells[len(cells):][:x.Rows], 0, len(g.columns)
		for d := range own {
			own[found] = cell{r, d, at}
			found += missing(values[d*stride+r.column])
		}
		cells = cells[:len(cells)+found]
		if found > 0 {
			g.columns = r.appendTo(g.columns)
		}
		if found == x.Rows {
			g.void = append(g.void, r)
		}
	}
	g.cells = cells
}

func (r run) appendTo(columns []int) []int {
	for i := range r.count {
		columns = append(columns, r.column+i)
	}
	return columns
}

// missing is 1 for a gap, and otherwise 0.
func missing(x float64) int {
	if math.IsNaN(x) {
		return 1
	}
	return 0
}

// pickGaps copies the columns that have gaps. Their padding is zeros.
func (w *worker) pickGaps() {
	g := &w.gaps
	g.x = w.pick(g.x, g.columns)
	for d := range w.span {
		clear(g.x.Row(d)[len(g.columns):])
	}
}

// scoreGaps scores the columns with gaps under diagonal members, whose expectation of a gap is their mean.
func (w *worker) scoreGaps(first int, dst kernel.Matrix) {
	w.pickGaps()
	g := &w.gaps
	x, stride, scores := g.x.Data, g.x.Stride, w.line.Narrow(g.x.Cols)
	for k := first; k < first+dst.Rows; k++ {
		mean, halfLogs, out := w.members[k].mean, w.members[k].spread.halfLogs, dst.Row(k-first)
		for _, c := range g.cells {
			gap, expected := x[c.feature*stride+c.place:][:c.count], mean[c.feature]
			for t := range gap {
				gap[t] = expected
			}
		}
		kernel.Distances(scores, g.x, w.terms.From(k), w.bias[k:])
		place(out, g.columns, scores.Data, 0)
		for _, c := range g.cells {
			own, halfLog := c.in(out), halfLogs[c.feature]
			for t := range own {
				own[t] += halfLog
			}
		}
		for _, r := range g.void {
			clear(r.in(out))
		}
	}
}

// place sets some columns to values plus an offset.
func place(dst []float64, columns []int, values []float64, offset float64) {
	values = values[:len(columns)]
	for i, column := range columns {
		dst[column] = values[i] + offset
	}
}

// addExpectedGaps adds the moments that diagonal members expect of the missing values.
func (w *worker) addExpectedGaps(first int, weights kernel.Matrix, statistics []float64) {
	lacking := w.gaps.lacking
	for i := range weights.Rows {
		m, all, own := &w.members[first+i], weights.Row(i), statistics[(first+i)*w.stride():]
		clear(lacking)
		for _, c := range w.gaps.cells {
			lacking[c.feature] += kernel.Sum(c.in(all))
		}
		firsts, seconds := own[1:][:len(lacking)], own[1+w.span:][:len(lacking)]
		mean, shift, variances := m.mean[:len(lacking)], m.shift[:len(lacking)], m.spread.values[:len(lacking)]
		for d, weight := range lacking {
			if weight != 0 {
				offset := mean[d] + shift[d]
				firsts[d] += weight * offset
				seconds[d] += weight * (offset*offset + variances[d])
			}
		}
	}
}
