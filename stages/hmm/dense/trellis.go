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
	continuing []int // the page's lanes that go on from the one before

	// The page's messages, which its blocks view. They are laid out alike, and start with the step before its first.
	alphas, betas kernel.Matrix

	terms, sums kernel.Matrix // of a block's log-likelihood, by lane

	// These are states × lanes.
	exit    kernel.Matrix // β of the page's last step
	former  kernel.Matrix // a message as the last round left it
	scratch kernel.Matrix

	xi kernel.Matrix
}

// A block is some steps of every lane, with a row for each state. Column s·lanes + l holds step s of lane l.
type block struct {
	kernel.Sweep // b is scaled, and the inverses are 1/c.

	tile      *model.Tile
	steps     int
	logScales []float64     // of b
	moves     kernel.Matrix // A, entry by entry, if it follows covariates

	earlier, last kernel.Matrix // α of the steps before its own, and of its last
	gamma         kernel.Matrix // in the place of β of its own steps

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
			home: home.(*sync.Pool), terms: kernel.NewMatrix(2*steps, lanes), sums: kernel.NewMatrix(1, lanes),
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

// grow makes room for some blocks.
func (t *trellis) grow(count int) {
	cols := count*kernel.TileWidth + lanes
	t.alphas, t.betas = kernel.NewMatrix(t.n, cols), kernel.NewMatrix(t.n, cols)
	for len(t.spare) < count {
		k, lines := &block{tile: t.pool.NewTile()}, kernel.NewTile(2)
		k.B, k.Inverse, k.logScales = kernel.NewTile(t.n), lines.Row(0), lines.Row(1)
		t.spare = append(t.spare, k)
	}
	for i := range t.spare {
		t.resize(i, steps)
	}
}

// resize points block i at some of the page's steps.
func (t *trellis) resize(i, count int) {
	k, first, cols := t.spare[i], i*kernel.TileWidth, count*lanes
	k.steps = count
	k.B.Cols, k.logScales = cols, k.logScales[:cols]
	k.Alpha, k.Beta = t.alphas.ColRange(first, cols+lanes), t.betas.ColRange(first, cols+lanes)
	k.earlier, k.last = k.Alpha.Narrow(cols), step(k.Alpha, count)
	k.gamma = k.Beta.ColRange(lanes, cols)
}

// open sets the blocks up for a page.
func (t *trellis) open(p *page) {
	count := wholeBlocks(p.steps) / steps
	if len(t.spare) < count {
		t.grow(count)
	}
	t.page, t.blocks = p, t.spare[:count]
	for i, k := range t.blocks {
		if own := min(steps, p.steps-i*steps); own != k.steps {
			t.resize(i, own)
		}
		if t.moves != nil && k.moves.Rows == 0 {
			k.moves = kernel.NewTile(t.n * t.n)
		}
		k.moves.Cols = k.B.Cols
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
	copy(k.logScales, t.scorer.Scaled(k.tile, k.B, logLeast))
	k.tile.PrefetchMore()
	if t.moves != nil {
		t.moves.Probabilities(k.tile, k.moves)
	}
}

// entry is α, and front is β, of the row before each lane's first.
func (t *trellis) entry() kernel.Matrix { return step(t.alphas, 0) }
func (t *trellis) front() kernel.Matrix { return step(t.betas, 0) }

func (t *trellis) lastBlock() *block       { return t.blocks[len(t.blocks)-1] }
func (t *trellis) lastBeta() kernel.Matrix { return step(t.betas, t.page.steps) }

// step views one step of a matrix.
func step(m kernel.Matrix, s int) kernel.Matrix { return m.ColRange(s*lanes, lanes) }
