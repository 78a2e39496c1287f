package dense

import (
	"sync"

	"github.com/baum-pipelines/baum/plugins/kernel"
	"github.com/baum-pipelines/baum/plugins/model"
)

// A trellis is one goroutine's work on a pass, a page at a time.
type trellis struct {
	*worker
	*Pass
	*room
	page   *page
	blocks []*block // of the page
}

// A room is the memory of a trellis. Graphs of one size share their rooms, since a search builds many.
type room struct {
	home       *sync.Pool
	spare      []*block
	rows       []int
	continuing []int         // the page's lanes that go on from the one before
	line       kernel.Matrix // a row of a tile

	// These are states × lanes.
	beta   kernel.Matrix
	exit   kernel.Matrix // β of the page's last step
	front  kernel.Matrix // β of the row before its first step
	former kernel.Matrix // a message as the last round left it

	xi kernel.Matrix
}

// A block is some steps of every lane. Column s·lanes + l holds step s of lane l.
type block struct {
	tile  *model.Tile
	steps int
	b     kernel.Matrix // scaled
	alpha kernel.Matrix // one step wider: it starts with the step before
	// predicted is Σ_i α_{t−1}(i) A_ij. Times w it is γ, which so holds no b that was rounded up.
	predicted kernel.Matrix
	w         kernel.Matrix // b·β/c. It overwrites b, unless the backward pass may come again.
	apart     kernel.Matrix // room for w that does not
	moves     kernel.Matrix // A, entry by entry, if it follows covariates

	inverse   []float64 // 1/c, where c is what α summed to before it was scaled
	logScales []float64 // of b

	begin, end []*piece // those whose first row, and last row, lies here
}

type roomSize struct{ states, features, memoRows int }

var rooms sync.Map // a *sync.Pool for each roomSize

func (g *Graph) roomSize() roomSize {
	return roomSize{g.n, g.pool.Shape.Width(), g.pool.Bank.MemoRows()}
}

// mostSteps is the length of the longest page whose trellis is not too large.
func (g *Graph) mostSteps() int {
	const mostBytes = 256 << 20
	size := g.roomSize()
	numbers := 4*g.n + size.features + size.memoRows + 5
	if g.transitionsOn != nil {
		numbers += g.n * g.n
	}
	return max(4*steps, mostBytes/(8*lanes*numbers))
}

func (g *Graph) newTrellis(pass *Pass) *trellis {
	home, known := rooms.Load(g.roomSize())
	if !known {
		home, _ = rooms.LoadOrStore(g.roomSize(), new(sync.Pool))
	}
	r, kept := home.(*sync.Pool).Get().(*room)
	if !kept {
		message := func() kernel.Matrix { return kernel.NewMatrix(g.n, lanes) }
		r = &room{
			home: home.(*sync.Pool), rows: make([]int, kernel.TileWidth), line: kernel.NewTile(1),
			beta: message(), exit: message(), front: message(), former: message(),
			xi: kernel.Dense(make([]float64, g.n*g.n), g.n, g.n),
		}
	}
	return &trellis{worker: g.workers.Get(), Pass: pass, room: r}
}

func (t *trellis) release() {
	t.workers.Put(t.worker)
	t.home.Put(t.room)
}

// open sets the blocks up for a page.
func (t *trellis) open(p *page) {
	count := (p.steps + steps - 1) / steps
	for len(t.spare) < count {
		lines := kernel.NewTile(2)
		t.spare = append(t.spare, &block{
			tile: t.pool.NewTile(), inverse: lines.Row(0), logScales: lines.Row(1),
			b: kernel.NewTile(t.n), alpha: kernel.NewMatrix(t.n, kernel.TileWidth+lanes), predicted: kernel.NewTile(t.n),
		})
	}
	t.page, t.blocks = p, t.spare[:count]
	for i, k := range t.blocks {
		if p.cut && k.apart.Rows == 0 {
			k.apart = kernel.NewTile(t.n)
		}
		if t.moves != nil && k.moves.Rows == 0 {
			k.moves = kernel.NewTile(t.n * t.n)
		}
		k.steps = min(steps, p.steps-i*steps)
		cols := k.steps * lanes
		k.b.Cols, k.predicted.Cols, k.apart.Cols, k.moves.Cols = cols, cols, cols, cols
		k.w, k.begin, k.end = k.b, k.begin[:0], k.end[:0]
		if p.cut {
			k.w = k.apart
		}
	}
	t.continuing = t.continuing[:0]
	for i := range p.pieces {
		piece := &p.pieces[i]
		first, last := t.blocks[piece.step/steps], t.blocks[piece.lastStep()/steps]
		first.begin = append(first.begin, piece)
		last.end = append(last.end, piece)
		if !piece.opens && piece.lane > 0 {
			t.continuing = append(t.continuing, piece.lane)
		}
	}
}

// step views one step of a block's matrix.
func step(m kernel.Matrix, s int) kernel.Matrix { return m.ColRange(s*lanes, lanes) }

// column is the place of a page's step and lane within its block.
func column(step, lane int) int { return step%steps*lanes + lane }

// cursors say which row each lane holds at a step: offset + step, but no more than last.
type cursors struct{ offsets, lasts [lanes]int }

// emit fills block i with b, and with A if that follows covariates. A lane past its pieces repeats a row.
func (t *trellis) emit(i int, at *cursors) {
	k := t.blocks[i]
	rows := t.rows[:k.steps*lanes]
	for s := range k.steps {
		now := i*steps + s
		for _, p := range k.begin {
			if p.step == now {
				at.offsets[p.lane], at.lasts[p.lane] = p.first-now, p.first+p.length-1
			}
		}
		own := (*[lanes]int)(rows[s*lanes:])
		for lane := range own {
			own[lane] = min(at.offsets[lane]+now, at.lasts[lane])
		}
	}
	k.tile.Load(t.Data, rows)
	k.tile.Prefetch(lanes)
	copy(k.logScales[:len(rows)], t.scorer.Scaled(k.tile, k.b, logLeast))
	if t.moves != nil {
		t.moves.Probabilities(k.tile, k.moves)
	}
}
