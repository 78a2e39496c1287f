package dense

import (
	"context"
	"math"
	"slices"

	"github.com/baum-pipelines/baum/plugins/kernel"
	"github.com/baum-pipelines/baum/plugins/model"
	"github.com/baum-pipelines/baum/stages/hmm/emission"
)

// Scaled forward-backward can lose a path whose probability falls below what a float64 holds, and which later turns
// out to matter. So the forward pass rounds every small number up to least, and the backward pass rounds small
// numbers down to 0: one bounds the likelihood from above, and the other from below. Where the two agree both are
// exact. Where they do not, the piece is done again in log space.
const (
	least     = 1e-250
	logLeast  = -576
	agreement = 1e-9

	lanes = kernel.Lanes
	steps = kernel.TileWidth / lanes
)

// A trellis is one goroutine's room for a group of pieces.
type trellis struct {
	*Graph
	scorer *emission.Scorer
	blocks []*block
	rows   []int

	cursors, lasts [lanes]int // each lane's next row and last row

	message kernel.Matrix // states × lanes
	line    []float64     // a row of a tile
	scratch kernel.Matrix // three rows of states
	xi      kernel.Matrix
}

// A block is some steps of every lane. Column s·lanes + l holds step s of lane l.
type block struct {
	tile  *model.Tile
	steps int
	b     kernel.Matrix // b, scaled; after the backward pass, w = b·β/c
	alpha kernel.Matrix // one step wider: it starts with the step before
	// predicted is Σ_i α_{t−1}(i) A_ij. Times w it is γ, which so holds no b that was rounded up.
	predicted kernel.Matrix
	inverse   []float64 // 1/c, where c is what α summed to before it was scaled
	at        [steps]struct{ b, predicted, alpha kernel.Matrix }
}

func (g *Graph) newTrellis() *trellis {
	return &trellis{
		Graph: g, scorer: g.pool.NewScorer(), rows: make([]int, kernel.TileWidth), line: kernel.NewTile(1).Row(0),
		message: kernel.NewMatrix(g.n, lanes), scratch: kernel.NewMatrix(3, kernel.Padded(g.n)),
		xi: kernel.Dense(make([]float64, g.n*g.n), g.n, g.n),
	}
}

func (t *trellis) block(i int) *block {
	for len(t.blocks) <= i {
		k := &block{
			tile: t.pool.NewTile(), inverse: kernel.NewTile(1).Row(0),
			b: kernel.NewTile(t.n), alpha: kernel.NewMatrix(t.n, kernel.TileWidth+lanes), predicted: kernel.NewTile(t.n),
		}
		for s := range k.at {
			k.at[s].b, k.at[s].predicted, k.at[s].alpha = step(k.b, s), step(k.predicted, s), step(k.alpha, s+1)
		}
		t.blocks = append(t.blocks, k)
	}
	return t.blocks[i]
}

func step(m kernel.Matrix, s int) kernel.Matrix { return m.ColRange(s*lanes, lanes) }

// emit fills a block with b for the steps from first on, and returns the log of each column's scale. A lane past its
// piece's end repeats the last row.
func (t *trellis) emit(d *model.Data, group []*piece, first int, k *block) (logScales []float64) {
	k.steps = min(steps, group[0].length-first)
	rows := t.rows[:k.steps*lanes]
	for lane := range lanes {
		p := group[min(lane, len(group)-1)]
		t.cursors[lane], t.lasts[lane] = p.first+first, p.first+p.length-1
	}
	for s := range k.steps {
		own := (*[lanes]int)(rows[s*lanes:])
		for lane := range own {
			own[lane] = min(t.cursors[lane]+s, t.lasts[lane])
		}
	}
	k.tile.Load(d, rows)
	k.tile.Prefetch(lanes)
	k.b.Cols, k.predicted.Cols = len(rows), len(rows)
	logScales = t.scorer.Scaled(k.tile, k.b, logLeast)
	for lane, p := range group {
		last := p.length - 1 - first
		for j := 0; p.closes && 0 <= last && last < steps && j < len(t.logFinal); j++ {
			k.b.Row(j)[last*lanes+lane] *= exp(t.logFinal[j])
		}
	}
	return logScales
}

func (t *trellis) smooth(ctx context.Context, p Pass, group []*piece, statistics []float64) error {
	var logLikelihoods, weights [lanes]float64
	blocks := t.forward(ctx, p.Data, group, &logLikelihoods)
	if err := ctx.Err(); err != nil {
		return err
	}
	t.backward(group, blocks)
	var inexact []*piece
	for lane, piece := range group {
		lowerBound := 0.0
		for j := range t.n {
			lowerBound += blocks[0].predicted.At(j, lane) * blocks[0].b.At(j, lane)
		}
		if !(math.Abs(lowerBound-1) <= agreement) {
			inexact = append(inexact, piece)
			continue
		}
		weights[lane] = piece.weight
		if piece.isWhole() {
			p.LogLikelihoods[piece.line] = logLikelihoods[lane]
		}
	}
	if len(statistics) > 0 {
		t.accumulate(group, blocks, &weights, t.Counts(statistics))
	}
	if p.Posteriors != nil {
		t.report(group, blocks, p.Posteriors)
	}
	for _, piece := range inexact {
		if err := t.smoothInLogs(ctx, p, piece, statistics); err != nil {
			return err
		}
	}
	return nil
}

// forward sets α_t(j) = b_j(t) Σ_i α_{t−1}(i) A_ij / c_t. The log-likelihood is Σ log c_t.
func (t *trellis) forward(ctx context.Context, d *model.Data, group []*piece, logLikelihoods *[lanes]float64) []*block {
	previous := new(step(t.block(0).alpha, 0))
	previous.Fill(0)
	for lane, p := range group {
		for i, log := range p.before {
			previous.Set(i, lane, exp(log))
		}
	}
	opening := step(t.block(0).predicted, 0)
	kernel.Product(opening, t.into.Matrix, t.into.band, *previous)
	for lane, p := range group {
		for j := 0; p.before == nil && j < t.n; j++ {
			opening.Set(j, lane, t.initial[j])
		}
	}
	count := (group[0].length + steps - 1) / steps
	for i := 0; i < count && ctx.Err() == nil; i++ {
		k := t.block(i)
		logScales := t.emit(d, group, i*steps, k)
		step(k.alpha, 0).CopyFrom(*previous)
		for s := range k.steps {
			now := &k.at[s]
			if i+s > 0 {
				kernel.Product(now.predicted, t.into.Matrix, t.into.band, *previous)
			}
			kernel.Advance(now.alpha, now.predicted, now.b, k.inverse[s*lanes:], least)
			previous = &now.alpha
		}
		if slices.ContainsFunc(group, (*piece).isWhole) {
			t.addLogs(logLikelihoods, group, i*steps, logScales, k.inverse[:k.b.Cols])
		}
	}
	return t.blocks[:min(count, len(t.blocks))]
}

// addLogs adds a block's log c to each lane's total.
func (t *trellis) addLogs(totals *[lanes]float64, group []*piece, first int, logScales, inverse []float64) {
	logs := t.line[:len(inverse)]
	kernel.Log(logs, inverse)
	for at := 0; at < len(logs); at += lanes {
		for len(group) > 0 && group[len(group)-1].length <= first+at/lanes {
			group = group[:len(group)-1]
		}
		scales, own := (*[lanes]float64)(logScales[at:]), (*[lanes]float64)(logs[at:])
		for lane := range min(lanes, len(group)) {
			totals[lane] += scales[lane] - own[lane]
		}
	}
}

// backward sets β_{t−1}(i) = Σ_j A_ij w_t(j), with w_t(j) = b_j(t) β_t(j) / c_t. A lane's β is 0 past its end.
func (t *trellis) backward(group []*piece, blocks []*block) {
	var next *kernel.Matrix
	beta, started := t.message, 0
	for i := len(blocks) - 1; i >= 0; i-- {
		k := blocks[i]
		for s := k.steps - 1; s >= 0; s-- {
			if started == 0 {
				beta.Fill(0)
			} else {
				kernel.Product(beta, t.from.Matrix, t.from.band, *next)
			}
			for ; started < len(group) && group[started].length > i*steps+s; started++ {
				t.close(group[started].after, k.at[s].alpha, beta, started)
			}
			next = &k.at[s].b
			kernel.Weigh(*next, *next, beta, k.inverse[s*lanes:], 1e-200)
		}
	}
}

// close sets a lane's last β, scaled so that Σ α·β = 1.
func (t *trellis) close(after []float64, alpha, beta kernel.Matrix, lane int) {
	total := 0.0
	for j, log := range after {
		total += alpha.At(j, lane) * max(exp(log), least)
	}
	for j := range t.n {
		beta.Set(j, lane, 1)
		if after != nil {
			beta.Set(j, lane, exp(after[j])/max(total, least))
		}
	}
}

// accumulate adds γ_t(j) = predicted_t(j) w_t(j) and ξ_t(i, j) = α_{t−1}(i) A_ij w_t(j), each lane times its weight.
func (t *trellis) accumulate(group []*piece, blocks []*block, weights *[lanes]float64, counts Counts) {
	by, lightest, plain := t.line, math.Inf(1), true
	for at := 0; at < len(by); at += lanes {
		copy(by[at:], weights[:])
	}
	for _, w := range weights[:len(group)] {
		plain = plain && w == 1
		if w > 0 {
			lightest = min(lightest, w)
		}
	}
	clear(t.xi.Data)
	for i, k := range blocks {
		gamma, before := k.predicted, k.alpha.Narrow(k.b.Cols)
		kernel.Weigh(gamma, gamma, k.b, by, lightest*math.Exp(kernel.Negligible))
		for lane := 0; i == 0 && lane < len(group); lane++ {
			for j := 0; group[lane].before == nil && j < t.n; j++ {
				counts.Initial[j] += gamma.At(j, lane)
			}
		}
		if !plain {
			kernel.Multiply(before, before, kernel.Repeat(by, t.n))
		}
		kernel.Gram(t.xi, t.from.band, before, k.b)
		t.scorer.Accumulate(k.tile, gamma, counts.Emissions)
	}
	for at, sum := range t.xi.Data {
		if a := t.from.At(at/t.n, at%t.n); a > 0 {
			counts.Transitions.Data[at] += sum * a
		}
	}
}

// report hands out γ.
func (t *trellis) report(group []*piece, blocks []*block, posteriors [][]float64) {
	for i, k := range blocks {
		// What rounding up alone put there is no probability.
		kernel.Weigh(k.predicted, k.predicted, k.b, kernel.Ones, 1e-150)
		members := t.scorer.Fold(k.predicted)
		for member, out := range posteriors {
			gamma := members.Row(member)
			for lane, p := range group {
				for s := range min(k.steps, p.length-i*steps) {
					out[p.first+i*steps+s] = min(1, gamma[s*lanes+lane])
				}
			}
		}
	}
}
