package model

import "github.com/baum-pipelines/baum/plugins/kernel"

// The memo of a tiledWorker has a row for each member.
type tiledWorker struct {
	*singlesWorker
	filled, scratch kernel.Matrix
}

// open returns the tile's features, with zeros in the columns that have gaps, and its rows if there are any such.
func (w *tiledWorker) open(tile *Tile) (x, rows kernel.Matrix) {
	w.filled.Cols, w.scratch.Cols = tile.X.Cols, tile.X.Cols
	if len(tile.Gaps) == 0 {
		return tile.X, kernel.Matrix{}
	}
	w.filled.CopyFrom(tile.X)
	for _, t := range tile.Gaps {
		w.filled.ColRange(t, 1).Fill(0)
	}
	return w.filled, w.turn(tile.X)
}

func (w *tiledWorker) Score(tile *Tile, dst kernel.Matrix) { w.ScoreSome(tile, 0, dst) }

func (w *tiledWorker) ScoreSome(tile *Tile, first int, dst kernel.Matrix) {
	x, rows := w.open(tile)
	for i, member := range w.members[first:][:dst.Rows] {
		member.(Tiled).ScoreTile(x, w.scratch, tile.Memo.Row(first+i), dst.Row(i))
		for _, t := range tile.Gaps {
			dst.Set(i, t, w.score(member, rows.Row(t), true))
		}
	}
}

func (w *tiledWorker) Accumulate(tile *Tile, weights kernel.Matrix, statistics []float64) {
	w.AccumulateSome(tile, 0, weights, statistics)
}

func (w *tiledWorker) AccumulateSome(tile *Tile, first int, weights kernel.Matrix, statistics []float64) {
	x, rows := w.open(tile)
	for i, member := range w.members[first:][:weights.Rows] {
		own, sums := weights.Row(i), statistics[(first+i)*w.stride:][:w.stride]
		for _, t := range tile.Gaps {
			w.add(first+i, rows.Row(t), own[t], true, sums)
			own[t] = 0
		}
		sums[0] += kernel.Sum(own)
		member.(Tiled).AccumulateTile(x, w.scratch, tile.Memo.Row(first+i), own, sums[1:])
	}
}
