package categorical

import (
	"math"

	"github.com/baum-pipelines/baum/plugins/kernel"
	"github.com/baum-pipelines/baum/plugins/model"
)

// With up to this many symbols, a product with their indicators is quicker than a look-up for each row.
const fewSymbols = 8

type worker struct {
	*bank
	offsets    []int
	indicators kernel.Matrix // symbols × columns, if they are few
}

func (b *bank) NewWorker() model.Worker {
	w := &worker{bank: b, offsets: make([]int, kernel.TileWidth)}
	if b.symbols <= fewSymbols {
		w.indicators = kernel.NewTile(b.symbols)
	}
	return w
}

func (w *worker) locate(tile *model.Tile) []int {
	symbols, size := tile.X.Row(0), w.Size
	offsets := w.offsets[:len(symbols)]
	for t, symbol := range symbols {
		offsets[t] = int(symbol) * size
	}
	for _, t := range tile.Gaps {
		if math.IsNaN(symbols[t]) {
			offsets[t] = w.symbols * size
		}
	}
	return offsets
}

// indicate sets the indicators, unless the tile needs look-ups.
func (w *worker) indicate(tile *model.Tile) bool {
	if w.symbols > fewSymbols || len(tile.Gaps) > 0 {
		return false
	}
	w.indicators.Cols = tile.X.Cols
	kernel.Indicate(w.indicators, tile.X.Row(0))
	return true
}

func (w *worker) Score(tile *model.Tile, dst kernel.Matrix) { w.lookUp(w.tables().logs, tile, dst) }

// Probabilities implements [model.Discrete].
func (w *worker) Probabilities(tile *model.Tile, dst kernel.Matrix) {
	w.lookUp(w.tables().plain, tile, dst)
}

func (w *worker) lookUp(t *table, tile *model.Tile, dst kernel.Matrix) {
	if t.byMember.Rows > 0 && w.indicate(tile) {
		kernel.Product(dst, t.byMember, nil, w.indicators)
	} else {
		kernel.Gather(dst, t.bySymbol, w.locate(tile))
	}
}

func (w *worker) Accumulate(tile *model.Tile, weights kernel.Matrix, statistics []float64) {
	if w.indicate(tile) {
		kernel.Gram(kernel.Dense(statistics, w.symbols, w.Size), nil, w.indicators, weights)
	} else {
		kernel.Scatter(statistics, w.locate(tile), weights)
	}
}

// tables are a bank's probabilities and their logs.
type tables struct{ plain, logs *table }

// A table has a number for each symbol and member. Its last symbol is the gap.
type table struct {
	bySymbol []float64
	byMember kernel.Matrix // if the symbols are few, and no number is infinite
}

func (b *bank) newTables() tables {
	plain := make([]float64, kernel.Padded(b.StatisticsSize()))
	kernel.Repeat(plain, 1).Fill(1)
	for k := range b.Size {
		for symbol, p := range b.probabilities.Row(k) {
			plain[symbol*b.Size+k] = p
		}
		plain[(b.symbols-1)*b.Size+k] /= max(1, b.unlisted)
	}
	logs := make([]float64, len(plain))
	kernel.Log(logs, plain)
	return tables{b.newTable(plain), b.newTable(logs)}
}

func (b *bank) newTable(bySymbol []float64) *table {
	t := &table{bySymbol: bySymbol}
	if b.symbols > fewSymbols || math.IsInf(kernel.Sum(bySymbol), 0) {
		return t
	}
	t.byMember = kernel.NewMatrix(b.Size, b.symbols)
	for at, v := range bySymbol[:b.Size*b.symbols] {
		t.byMember.Set(at%b.Size, at/b.Size, v)
	}
	return t
}
