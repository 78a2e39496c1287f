package density

import (
	"math"

	"github.com/baum-pipelines/baum/plugins/kernel"
	"github.com/baum-pipelines/baum/plugins/model"
)

// tabledCounts is the number of counts, from 0, that a table holds.
const tabledCounts = 128

// A countTable holds what each cell's curve gives for the small counts. Without covariates, nothing else matters.
type countTable struct {
	scores []float64       // by feature, count and member; one count more, for all other values, scores 0
	slopes []kernel.Matrix // by cell, as a line weighs them, with a column for each count
}

func (b *regression) tabulate() *countTable {
	table := &countTable{scores: make([]float64, len(b.curves)*(tabledCounts+1))}
	all := kernel.NewMatrix(len(b.curves)*b.stride(), tabledCounts)
	w, scores := b.newWorker(), make([]float64, tabledCounts)
	for count := range scores {
		scores[count] = float64(count)
	}
	w.load(scores)
	for cell := range b.curves {
		copy(scores, w.line.base)
		w.score(cell, scores)
		k, d := cell/b.Width(), cell%b.Width()
		for count, score := range scores {
			table.scores[(d*(tabledCounts+1)+count)*b.Size+k] = score
		}
		table.slopes = append(table.slopes, all.RowRange(cell*b.stride(), b.stride()))
		table.slopes[cell].CopyFrom(w.weigh(cell, kernel.Ones))
	}
	return table
}

// A tableWorker looks small counts up, and puts only the other values on the line.
type tableWorker struct {
	*worker
	places  []int     // where each column's count starts in a table of counts × members
	counts  []int     // where each count does
	columns []int     // of the other values
	others  []float64 // those values
	totals  []float64 // of the weights, by count and member
	turned  kernel.Matrix
}

// batch is the number of members that are looked up at once, which keeps them in the cache.
const batch = 8

func newTableWorker(w *worker) *tableWorker {
	t := &tableWorker{
		worker: w, places: make([]int, kernel.TileWidth), others: make([]float64, kernel.TileWidth),
		totals: make([]float64, (tabledCounts+1)*w.Size), turned: kernel.NewTile(batch),
	}
	for count := range tabledCounts {
		t.counts = append(t.counts, count*w.Size)
	}
	return t
}

// place finds a feature's values in the table, and loads those that are not. It returns a bound on the former.
func (w *tableWorker) place(x []float64) (end int) {
	w.columns = w.columns[:0]
	places, size := w.places[:len(x)], w.Size
	for t, value := range x {
		if count := int(value); uint(count) < tabledCounts && float64(count) == value {
			places[t] = count * size
			end |= count
			continue
		}
		places[t] = tabledCounts * size
		if !math.IsNaN(value) {
			w.others[len(w.columns)] = value
			w.columns = append(w.columns, t)
		}
	}
	if len(w.columns) > 0 {
		w.load(w.others[:kernel.Padded(len(w.columns))])
	}
	return kernel.Padded(end + 1)
}

func (w *tableWorker) Score(tile *model.Tile, dst kernel.Matrix) { w.ScoreSome(tile, 0, dst) }

// ScoreSome implements [estimator.Selective].
func (w *tableWorker) ScoreSome(tile *model.Tile, first int, dst kernel.Matrix) {
	dst.Fill(0)
	for d := range w.Width() {
		w.place(tile.X.Row(d))
		table := w.table().scores[d*(tabledCounts+1)*w.Size+first:]
		for i := 0; i < dst.Rows; i += batch {
			found := w.turned.RowRange(0, min(batch, dst.Rows-i)).Narrow(dst.Cols)
			kernel.Gather(found, table[i:], w.places)
			for j := range found.Rows {
				add(dst.Row(i+j), found.Row(j))
			}
		}
		for i := 0; len(w.columns) > 0 && i < dst.Rows; i++ {
			scores, own := dst.Row(i), w.base[:w.line.cols]
			copy(own, w.line.base)
			w.score((first+i)*w.Width()+d, own)
			for j, t := range w.columns {
				scores[t] += own[j]
			}
		}
	}
}

func (w *tableWorker) Accumulate(tile *model.Tile, weights kernel.Matrix, statistics []float64) {
	w.AccumulateSome(tile, 0, weights, statistics)
}

// AccumulateSome implements [estimator.Selective].
func (w *tableWorker) AccumulateSome(tile *model.Tile, first int, weights kernel.Matrix, statistics []float64) {
	slopes := w.table().slopes
	for d := range w.Width() {
		end := w.place(tile.X.Row(d))
		clear(w.totals[:end*w.Size])
		kernel.Scatter(w.totals, w.places, weights)
		for i := 0; i < weights.Rows; i += batch {
			totals := w.turned.RowRange(0, min(batch, weights.Rows-i)).Narrow(end)
			kernel.Gather(totals, w.totals[i:], w.counts)
			for j := range totals.Rows {
				cell := (first+i+j)*w.Width() + d
				kernel.Gram(kernel.Repeat(w.sumsOf(cell, statistics).Data, 1), nil, totals.RowRange(j, 1), slopes[cell])
			}
		}
		for i := 0; len(w.columns) > 0 && i < weights.Rows; i++ {
			cell, own := (first+i)*w.Width()+d, w.base[:w.line.cols]
			clear(own)
			for j, t := range w.columns {
				own[j] = weights.At(i, t)
			}
			w.accumulate(cell, own, w.sumsOf(cell, statistics))
		}
	}
}
