package model

import (
	"fmt"
	"math"
	"slices"

	"github.com/baum-pipelines/baum/plugins/blame"
	"github.com/baum-pipelines/baum/plugins/kernel"
)

// A singlesWorker takes a row and a member at a time.
type singlesWorker struct {
	*singles
	rows []float64
}

func (b *singles) NewWorker() Worker {
	w := &singlesWorker{b, make([]float64, b.Width()*kernel.TileWidth)}
	if linear, ok := b.members[0].(Linear); ok {
		return linearWorker{w, linear}
	}
	if tiled, ok := b.members[0].(Tiled); ok {
		return &tiledWorker{w, kernel.NewTile(b.Width()), kernel.NewTile(tiled.ScratchRows())}
	}
	return w
}

func (b *singles) MemoRows() int {
	switch b.members[0].(type) {
	case Linear:
		return b.stride
	case Tiled:
		return b.Size
	}
	return 0
}

// turn copies a tile back into rows.
func (w *singlesWorker) turn(x kernel.Matrix) kernel.Matrix {
	rows := kernel.Dense(w.rows, x.Cols, x.Rows)
	for d := range x.Rows {
		for t, v := range x.Row(d) {
			rows.Set(t, d, v)
		}
	}
	return rows
}

func (w *singlesWorker) Score(tile *Tile, dst kernel.Matrix) { w.ScoreSome(tile, 0, dst) }

// ScoreSome implements [estimator.Selective].
func (w *singlesWorker) ScoreSome(tile *Tile, first int, dst kernel.Matrix) {
	rows := w.turn(tile.X)
	for i := range dst.Rows {
		scores := dst.Row(i)
		for t := range scores {
			scores[t] = w.score(w.members[first+i], rows.Row(t), len(tile.Gaps) > 0)
		}
	}
}

func (w *singlesWorker) score(member Single, x []float64, gaps bool) float64 {
	if gaps && !w.marginalizes && slices.ContainsFunc(x, math.IsNaN) {
		if slices.ContainsFunc(x, func(v float64) bool { return !math.IsNaN(v) }) {
			panic(blame.Fault(fmt.Sprintf(`the density %T cannot take a row that lacks only some features; `+
				`give each feature a density of its own with model "independent"`, member)))
		}
		return 0
	}
	score := member.LogDensity(x)
	if !(score <= math.MaxFloat64) {
		panic(blame.Fault(fmt.Sprintf("the density %T gave the log-density %v for the row %v", member, score, x)))
	}
	return score
}

func (w *singlesWorker) Accumulate(tile *Tile, weights kernel.Matrix, statistics []float64) {
	w.AccumulateSome(tile, 0, weights, statistics)
}

// AccumulateSome implements [estimator.Selective].
func (w *singlesWorker) AccumulateSome(tile *Tile, first int, weights kernel.Matrix, statistics []float64) {
	rows := w.turn(tile.X)
	for i := range weights.Rows {
		for t, weight := range weights.Row(i) {
			w.add(first+i, rows.Row(t), weight, len(tile.Gaps) > 0, statistics[(first+i)*w.stride:])
		}
	}
}

// A linearWorker expands a tile once, into the memo. Scores and statistics are then each one product of matrices.
type linearWorker struct {
	*singlesWorker
	Linear
}

// largestCoefficient bounds those whose products cancel without losing digits that matter.
const largestCoefficient = 1e6

func isLarge(coefficient float64) bool { return !(math.Abs(coefficient) <= largestCoefficient) }

func (w linearWorker) expands(tile *Tile) bool { return w.marginalizes || len(tile.Gaps) == 0 }

func (w linearWorker) Score(tile *Tile, dst kernel.Matrix) { w.ScoreSome(tile, 0, dst) }

func (w linearWorker) ScoreSome(tile *Tile, first int, dst kernel.Matrix) {
	if !w.expands(tile) {
		w.singlesWorker.ScoreSome(tile, first, dst)
		return
	}
	terms := tile.Memo.RowRange(0, w.stride)
	base := terms.Row(0)
	w.Expand(tile.X, terms.RowRange(1, w.stride-1), base)
	kernel.Product(dst, w.coefficients.RowRange(first, dst.Rows), nil, terms)
	for i := range dst.Rows {
		if slices.ContainsFunc(w.coefficients.Row(first+i), isLarge) {
			w.singlesWorker.ScoreSome(tile, first+i, dst.RowRange(i, 1))
		}
	}
	if !math.IsNaN(kernel.Dot(base, kernel.Ones[:len(base)])) {
		return
	}
	rows := w.turn(tile.X)
	for t, v := range base {
		for i := 0; math.IsNaN(v) && i < dst.Rows; i++ {
			dst.Set(i, t, w.score(w.members[first+i], rows.Row(t), false))
		}
	}
}

func (w linearWorker) Accumulate(tile *Tile, weights kernel.Matrix, statistics []float64) {
	w.AccumulateSome(tile, 0, weights, statistics)
}

func (w linearWorker) AccumulateSome(tile *Tile, first int, weights kernel.Matrix, statistics []float64) {
	if !w.expands(tile) {
		w.singlesWorker.AccumulateSome(tile, first, weights, statistics)
		return
	}
	terms := tile.Memo.RowRange(0, w.stride)
	copy(terms.Row(0), kernel.Ones)
	kernel.Gram(kernel.Dense(statistics[first*w.stride:], weights.Rows, w.stride), nil, weights, terms)
}

// rounding bounds what a linear member's score of a row loses to cancellation.
func (b *singles) rounding(k int, statistics []float64) float64 {
	sums, weight := b.sums(k, statistics)
	if b.coefficients.Rows == 0 || weight < noWeight {
		return 0
	}
	size := 0.0
	for j, coefficient := range b.coefficients.Row(k)[1:] {
		if !math.IsInf(coefficient, 0) {
			size += math.Abs(coefficient * sums[j])
		}
	}
	return min(1e-6, 1e-15*size/weight)
}
