package dense

import (
	"sync"

	"github.com/baum-pipelines/baum/plugins/kernel"
	"github.com/baum-pipelines/baum/plugins/model"
	"github.com/baum-pipelines/baum/plugins/tiling"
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
	continuing []int         // the page's lanes that go on from the one before
	lines      kernel.Matrix // two rows of a tile
	sums       [lanes]float64

	// These are states × lanes.
	exit    kernel.Matrix // β of the page's last step
	former  kernel.Matrix // a message as the last round left it
	scratch kernel.Matrix

	xi kernel.Matrix
}

// A block is some steps of every lane, with a row for each state. Column s·lanes + l holds step s of lane l.
type block struct {
	tile        *model.Tile
	steps       int
	b           kernel.Matrix // scaled
	alpha, beta kernel.Matrix // They are one step wider, and start with the step before.
	moves       kernel.Matrix // A, entry by entry, if it follows covariates

	inverse   []float64 // 1/c
	logScales []float64 // of b

	begin, end []*piece // those whose first row, and last row, lies here
	opening    []int    // the lanes in which a sequence starts, which is always at the first step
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
	numbers := 3*g.n + size.features + size.memoRows + 5
	if g.transitionsOn != nil {
		numbers += g.n * g.n
	}
	return max(4, mostBytes/(8*lanes*steps*numbers)) * steps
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
			home: home.(*sync.Pool), lines: kernel.NewTile(2),
			exit: message(), former: message(), scratch: message(),
			xi: kernel.Dense(make([]float64, g.n*g.n), g.n, g.n),
		}
	}
	return &trellis{worker: g.workers.Get(), Pass: pass, room: r}
}

func (t *trellis) release() {
	t.workers.Put(t.worker)
	t.home.Put(t.room)
}

func (t *trellis) newBlock() *block {
	lines := kernel.NewTile(2)
	return &block{
		tile: t.pool.NewTile(), b: kernel.NewTile(t.n), inverse: lines.Row(0), logScales: lines.Row(1),
		alpha: kernel.NewMatrix(t.n, kernel.TileWidth+lanes), beta: kernel.NewMatrix(t.n, kernel.TileWidth+lanes),
	}
}

// open sets the blocks up for a page.
func (t *trellis) open(p *page) {
	count := wholeBlocks(p.steps) / steps
	for len(t.spare) < count {
		t.spare = append(t.spare, t.newBlock())
	}
	t.page, t.blocks = p, t.spare[:count]
	for i, k := range t.blocks {
		if t.moves != nil && k.moves.Rows == 0 {
			k.moves = kernel.NewTile(t.n * t.n)
		}
		k.steps = min(steps, p.steps-i*steps)
		cols := k.steps * lanes
		k.b.Cols, k.moves.Cols, k.alpha.Cols, k.beta.Cols = cols, cols, cols+lanes, cols+lanes
		k.begin, k.end, k.opening = k.begin[:0], k.end[:0], k.opening[:0]
	}
	t.continuing = t.continuing[:0]
	for i := range p.pieces {
		piece := &p.pieces[i]
		first, last := t.blocks[piece.step/steps], t.blocks[piece.lastStep()/steps]
		first.begin = append(first.begin, piece)
		last.end = append(last.end, piece)
		if piece.opens {
			first.opening = append(first.opening, piece.lane)
		} else if piece.lane > 0 {
			t.continuing = append(t.continuing, piece.lane)
		}
	}
}

// emit fills a block with b, and with A if that follows covariates.
func (t *trellis) emit(k *block, runs *tiling.Runs) {
	for _, p := range k.begin {
		runs.Start(p.lane, p.first, p.length)
	}
	k.tile.LoadSteps(t.Data, runs, k.steps)
	copy(k.logScales[:k.b.Cols], t.scorer.Scaled(k.tile, k.b, logLeast))
	if t.moves != nil {
		t.moves.Probabilities(k.tile, k.moves)
	}
}

// entry is α, and front is β, of the row before each lane's first.
func (t *trellis) entry() kernel.Matrix { return step(t.blocks[0].alpha, 0) }
func (t *trellis) front() kernel.Matrix { return step(t.blocks[0].beta, 0) }

func (t *trellis) lastBlock() *block      { return t.blocks[len(t.blocks)-1] }
func (k *block) lastAlpha() kernel.Matrix { return step(k.alpha, k.steps) }

// step views one step of a block's matrix, and from views those from it on.
func step(m kernel.Matrix, s int) kernel.Matrix { return m.ColRange(s*lanes, lanes) }
func from(m kernel.Matrix, s int) kernel.Matrix { return m.ColRange(s*lanes, m.Cols-s*lanes) }
