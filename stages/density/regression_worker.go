package density

import (
	"gonum.org/v1/gonum/floats"

	"github.com/baum-pipelines/baum/plugins/kernel"
	"github.com/baum-pipelines/baum/plugins/model"
)

func (b *regression) MemoRows() int { return 0 }

// A worker takes a feature at a time, for all members. Without covariates, equal counts are alike, and its line
// holds each only once.
type worker struct {
	*regression
	terms     kernel.Matrix
	trialsRow []float64
	line      *line

	distinct []float64
	places   []int         // for each of a tile's columns, where its value's numbers start in the table
	table    []float64     // distinct values × a batch of members
	own      []float64     // one member's part of the table
	spread   kernel.Matrix // a batch of members × columns
}

// batch is the number of members in a worker's table.
const batch = 16

func (b *regression) NewWorker() model.Worker { return b.newWorker() }

func (b *regression) newWorker() *worker {
	terms, trials := b.coefficients.Len(), kernel.NewTile(1)
	trials.Fill(b.trialsOf(nil))
	w := &worker{regression: b, terms: kernel.NewTile(terms), trialsRow: trials.Row(0), line: newLine(terms)}
	if b.locations != nil && b.trialsAt < 0 {
		w.distinct = make([]float64, kernel.TileWidth)
		w.places = make([]int, kernel.TileWidth)
		w.table = make([]float64, kernel.TileWidth*batch)
		w.own = make([]float64, kernel.TileWidth)
		w.spread = kernel.NewTile(min(batch, b.Size))
	}
	return w
}

// open loads a tile's terms and trials.
func (w *worker) open(tile *model.Tile) {
	w.terms = w.coefficients.Load(w.terms, tile)
	if w.trialsAt >= 0 {
		w.trialsRow = tile.Covariates.Row(w.trialsAt)
	}
}

// loadAll puts each of a feature's values on the line.
func (w *worker) loadAll(x []float64) { w.line.load(x, len(x), w.trialsRow, w.terms) }

// loadDistinct puts only the distinct values on the line, and counts them. It gives 0 where that would save little.
func (w *worker) loadDistinct(x []float64) (count int) {
	if w.distinct == nil {
		return 0
	}
	var after [1024]uint16 // for each small count, the place on the line after its own
	for t, value := range x {
		n := int(value)
		small := uint(n) < uint(len(after)) && float64(n) == value
		if small && after[n] > 0 {
			w.places[t] = int(after[n]-1) * batch
			continue
		}
		if 4*count >= 3*len(x) {
			return 0
		}
		w.distinct[count], w.places[t] = value, count*batch
		count++
		if small {
			after[n] = uint16(count)
		}
	}
	w.line.load(w.distinct[:kernel.Padded(count)], count, w.trialsRow, w.terms)
	return count
}

func (w *worker) score(cell int, scores []float64) {
	w.line.score(w.curves[cell], w.coefficients.Standard.RowRange(cell, 1), scores)
}

func (w *worker) accumulate(cell int, weights []float64, total sums) {
	w.line.accumulate(w.curves[cell], w.coefficients.Standard.RowRange(cell, 1), weights, total)
}

func (w *worker) Score(tile *model.Tile, dst kernel.Matrix) { w.ScoreSome(tile, 0, dst) }

// ScoreSome implements [estimator.Selective].
func (w *worker) ScoreSome(tile *model.Tile, first int, dst kernel.Matrix) {
	w.open(tile)
	dst.Fill(0)
	for d := range w.Width() {
		if count := w.loadDistinct(tile.X.Row(d)); count > 0 {
			for i := 0; i < dst.Rows; i += batch {
				w.scoreDistinct((first+i)*w.Width()+d, w.own[:count], dst.RowRange(i, min(batch, dst.Rows-i)))
			}
			continue
		}
		w.loadAll(tile.X.Row(d))
		for i := range dst.Rows {
			w.score((first+i)*w.Width()+d, dst.Row(i))
		}
	}
}

// scoreDistinct adds one feature's scores for a batch of members, from a cell on.
func (w *worker) scoreDistinct(cell int, scores []float64, dst kernel.Matrix) {
	for i := range dst.Rows {
		clear(scores)
		w.score(cell+i*w.Width(), scores)
		for v, score := range scores {
			w.table[v*batch+i] = score
		}
	}
	spread := w.spread.RowRange(0, dst.Rows).Narrow(dst.Cols)
	kernel.Gather(spread, w.table, w.places)
	for i := range dst.Rows {
		floats.Add(dst.Row(i), spread.Row(i))
	}
}

func (w *worker) Accumulate(tile *model.Tile, weights kernel.Matrix, statistics []float64) {
	w.AccumulateSome(tile, 0, weights, statistics)
}

// AccumulateSome implements [estimator.Selective].
func (w *worker) AccumulateSome(tile *model.Tile, first int, weights kernel.Matrix, statistics []float64) {
	w.open(tile)
	for d := range w.Width() {
		if count := w.loadDistinct(tile.X.Row(d)); count > 0 {
			for i := 0; i < weights.Rows; i += batch {
				w.accumulateDistinct((first+i)*w.Width()+d, w.own[:count], weights.RowRange(i, min(batch, weights.Rows-i)), statistics)
			}
			continue
		}
		w.loadAll(tile.X.Row(d))
		for i := range weights.Rows {
			cell := (first+i)*w.Width() + d
			w.accumulate(cell, weights.Row(i), w.sumsOf(cell, statistics))
		}
	}
}

// accumulateDistinct gives each distinct value the weight of all its columns, for a batch of members.
func (w *worker) accumulateDistinct(cell int, merged []float64, weights kernel.Matrix, statistics []float64) {
	clear(w.table[:len(merged)*batch])
	kernel.Scatter(w.table, w.places, weights)
	for i := range weights.Rows {
		for v := range merged {
			merged[v] = w.table[v*batch+i]
		}
		w.accumulate(cell, merged, w.sumsOf(cell, statistics))
		cell += w.Width()
	}
}
