package stays

import (
	"cmp"
	"math"
	"slices"
	"sync"

	"github.com/baum-pipelines/baum/plugins/data"
	"github.com/baum-pipelines/baum/plugins/kernel"
	"github.com/baum-pipelines/baum/plugins/model"
	"github.com/baum-pipelines/baum/plugins/tiling"
)

// Lengths say how long stays are: Least rows, and then as many as a member of a bank counts.
type Lengths struct {
	Bank        model.Bank
	Shape       model.Shape // of the bank. A state that has no member stays for one row.
	Least, Most int         // A longer stay is impossible.
}

// Counts returns rows of some counts, as the bank reads them.
func (l Lengths) Counts(values []float64) *model.Data {
	return &model.Data{Set: &data.Set{Features: l.Shape.Features, Values: values, Origin: &data.Origin{}}}
}

// eachTile scores the lengths from Least to a longest one. first is the place of the tile's in a table, from length 1.
func (l Lengths) eachTile(longest int, visit func(first, count int, w model.Worker, tile *model.Tile, logs kernel.Matrix)) {
	worker, tile, logs := l.Bank.NewWorker(), tiling.NewTile(1, l.Bank.MemoRows()), kernel.NewTile(l.Shape.Size)
	counts, rows := l.Counts(make([]float64, kernel.TileWidth)), make([]int, kernel.TileWidth)
	for first := l.Least - 1; first < longest; first += kernel.TileWidth {
		count := min(kernel.TileWidth, longest-first)
		for i := range count {
			rows[i] = i
			counts.Values[i] = float64(first + i + 1 - l.Least)
		}
		tile.Load(counts, rows[:count])
		logs.Cols = tile.X.Cols
		worker.Score(tile, logs)
		visit(first, count, worker, tile, logs)
	}
}

// accumulate adds to the bank's statistics some counts of stays, by state and then by length from 1.
func (l Lengths) accumulate(counts kernel.Matrix, statistics []float64) {
	l.eachTile(counts.Cols, func(first, count int, w model.Worker, tile *model.Tile, weights kernel.Matrix) {
		for j := range weights.Rows {
			clear(weights.Row(j)[copy(weights.Row(j), counts.Row(j)[first:][:count]):])
		}
		w.Accumulate(tile, weights, statistics)
	})
}

// A table has each state's chances of the lengths from 1 to its size. Survival ends with one more, which is 0.
type table struct {
	size             int
	ending, survival []chances // P(length = d) and P(d ≤ length ≤ size)
	// larger gives a table of twice the size, for data with longer stays than the parameters expect. It is nil at Most.
	larger func() *table
}

func (l Lengths) table(states, size int) *table {
	t := &table{size: min(size, l.Most)}
	logs := kernel.Dense(slices.Repeat([]float64{never}, states*t.size), states, t.size)
	for j := l.Shape.Size; j < states; j++ {
		logs.Set(j, 0, 0)
	}
	l.eachTile(t.size, func(first, count int, _ model.Worker, _ *model.Tile, scores kernel.Matrix) {
		for j := range scores.Rows {
			copy(logs.Row(j)[first:], scores.Row(j)[:count])
		}
	})
	for j := range states {
		survival := slices.Repeat([]float64{never}, t.size+1)
		for d, log := range slices.Backward(logs.Row(j)) {
			survival[d] = logAdd(survival[d+1], log)
		}
		t.ending = append(t.ending, chancesOf(logs.Row(j)))
		t.survival = append(t.survival, chancesOf(survival))
	}
	if t.size < l.Most {
		t.larger = sync.OnceValue(func() *table { return l.table(states, 2*size) })
	}
	return t
}

// bulk returns the smallest table whose first half has all but a negligible part of each state's stays.
func (l Lengths) bulk(states int) *table {
	t := l.table(states, 2*l.Least+62)
	lacks := func(survival chances) bool { return survival.plain[0] < 1-1e-6 || survival.plain[t.size/2] > 1e-13 }
	for t.larger != nil && slices.ContainsFunc(t.survival, lacks) {
		t = t.larger()
	}
	return t
}

// AreCounts reports whether the bank's first member is a distribution over the counts.
func (l Lengths) AreCounts() bool {
	l.Least, l.Most = 1, cmp.Or(len(l.Shape.Features[0].Symbols), 1<<14)
	return math.Abs(l.bulk(l.Shape.Size).survival[0].plain[0]-1) < 1e-6
}

// complete adds to counts of whole stays those that were cut short, at each length that they may have reached:
// one seen for d rows has length e ≥ d with the chance P(e) / P(length ≥ d).
func (t *table) complete(state int, counts, cut []float64) {
	ending, survival := t.ending[state].logs, t.survival[state].logs
	lasting := 0.0
	for d := 0; d < t.size && survival[d] > never; d++ {
		if d < len(cut) {
			lasting += cut[d]
		}
		counts[d] += float64(lasting * expOrZero(ending[d]-survival[d]))
		lasting *= expOrZero(survival[d+1] - survival[d])
		if lasting < 1e-100 {
			lasting = 0
		}
	}
}
