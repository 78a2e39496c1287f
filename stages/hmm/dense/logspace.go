package dense

import (
	"context"
	"math"
	"slices"

	"github.com/baum-pipelines/baum/plugins/kernel"
	"github.com/baum-pipelines/baum/plugins/model"
)

// This file holds the passes in log space, one row at a time. They are slower than the lanes, and lose nothing.

// exp gives 0 where the result would be slow to compute with.
func exp(log float64) float64 {
	if log < logLeast {
		return 0
	}
	return math.Exp(log)
}

// spread returns the largest of some logs, and the log of how many times that they sum to.
func spread(logs []float64) (peak, logSum float64) {
	peak, sum := math.Inf(-1), 0.0
	for _, log := range logs {
		if log > peak {
			peak = log
		}
	}
	for _, log := range logs {
		if log == peak {
			sum++
		} else if !(log-peak <= kernel.Negligible) {
			sum += math.Exp(log - peak)
		}
	}
	if sum <= 1 {
		return peak, 0
	}
	return peak, math.Log(sum)
}

// normalize makes logs those of a distribution, and returns the log of what they summed to.
func normalize(logs []float64) float64 {
	peak, logSum := spread(logs)
	for i := 0; i < len(logs) && !math.IsInf(peak, -1); i++ {
		logs[i] = logs[i] - peak - logSum
	}
	return peak + logSum
}

// carry sets dst_i = log Σ_j M_ij exp(message_j), for a message whose entries are at most 0. It adds plain numbers
// where M is dense, and logs where M is sparse or the sum is too small.
func (t *trellis) carry(dst []float64, d *direction, message []float64) {
	plain, sums, logs := t.scratch.Row(0)[:t.n], t.scratch.Row(1), t.scratch.Row(2)
	clear(sums)
	if !d.sparse {
		for j, log := range message {
			plain[j] = exp(log)
		}
		kernel.Product(kernel.Repeat(sums, 1), kernel.Repeat(plain, 1), nil, d.transposed.Narrow(len(sums)))
		kernel.Log(logs, sums)
		copy(dst, logs)
	}
	for i, moves := range d.moves {
		if sums[i] >= 1e-200 {
			continue
		}
		terms, row := plain[:len(moves)], d.logs.Row(i)
		for at, j := range moves {
			terms[at] = message[j] + row[j]
		}
		peak, logSum := spread(terms)
		dst[i] = peak + logSum
	}
}

// end rules out the states that are not final, at a sequence's last row.
func (g *Graph) end(logs []float64, last bool) {
	for j := 0; last && j < len(g.logFinal); j++ {
		logs[j] += g.logFinal[j]
	}
}

// forwardInLogs visits each row with its log α and log c. It returns the last log α.
func (t *trellis) forwardInLogs(ctx context.Context, d *model.Data, p *piece, visit func(row int, alpha []float64, logC float64)) []float64 {
	before, alpha := slices.Clone(p.before), make([]float64, t.n)
	for first, end := p.first, p.first+p.length; first < end; first += kernel.TileWidth {
		if ctx.Err() != nil {
			return alpha
		}
		count := min(kernel.TileWidth, end-first)
		_, logB := t.scorer.Rows(d, first, count)
		for s := range count {
			if before == nil {
				copy(alpha, t.logInitial)
			} else {
				t.carry(alpha, &t.into, before)
			}
			for j := range alpha {
				alpha[j] += logB.At(j, s)
			}
			t.end(alpha, p.closes && first+s == end-1)
			visit(first+s, alpha, normalize(alpha))
			before = append(before[:0], alpha...)
		}
	}
	return alpha
}

// backwardInLogs visits each row, last first, with log β and log b·β, each up to a constant. It returns log β of the
// row before the piece.
func (t *trellis) backwardInLogs(ctx context.Context, d *model.Data, p *piece, visit func(row int, beta, w []float64)) []float64 {
	beta, w := make([]float64, t.n), make([]float64, t.n)
	copy(beta, p.after)
	for end := p.first + p.length; end > p.first && ctx.Err() == nil; end -= kernel.TileWidth {
		first := max(p.first, end-kernel.TileWidth)
		_, logB := t.scorer.Rows(d, first, end-first)
		for row := end - 1; row >= first; row-- {
			for j := range w {
				w[j] = beta[j] + logB.At(j, row-first)
			}
			t.end(w, p.closes && row == p.first+p.length-1)
			normalize(w)
			visit(row, beta, w)
			t.carry(beta, &t.from, w)
		}
	}
	normalize(beta)
	return beta
}

// smoothInLogs does for one piece what the lanes do for many.
func (t *trellis) smoothInLogs(ctx context.Context, p Pass, piece *piece, statistics []float64) error {
	// Row r+1 holds log α of the piece's row r, and then γ.
	table, total := kernel.NewMatrix(piece.length+1, t.n), 0.0
	copy(table.Row(0), piece.before)
	t.forwardInLogs(ctx, p.Data, piece, func(row int, alpha []float64, logC float64) {
		copy(table.Row(row-piece.first+1), alpha)
		total += logC
	})
	if piece.isWhole() {
		p.LogLikelihoods[piece.line] = total
	}
	if !(total > math.Inf(-1)) || len(statistics) == 0 && p.Posteriors == nil {
		return ctx.Err()
	}
	t.backwardInLogs(ctx, p.Data, piece, func(row int, beta, w []float64) {
		gamma := table.Row(row - piece.first + 1)
		for j := range gamma {
			gamma[j] += beta[j]
		}
		normalize(gamma)
		for j, log := range gamma {
			gamma[j] = exp(log)
		}
		t.setRow(p.Posteriors, row, gamma)
		if len(statistics) > 0 && (row > piece.first || piece.before != nil) {
			t.addTransitions(t.Counts(statistics).Transitions.Data, table.Row(row-piece.first), w, piece.weight)
		}
	})
	if len(statistics) > 0 && ctx.Err() == nil {
		t.addStates(p.Data, piece, table.RowRange(1, piece.length), t.Counts(statistics))
	}
	return ctx.Err()
}

// setRow hands out one row's probabilities of the states.
func (g *Graph) setRow(posteriors [][]float64, row int, states []float64) {
	if posteriors == nil {
		return
	}
	for _, out := range posteriors {
		out[row] = 0
	}
	for j, p := range states {
		posteriors[g.pool.Member(j)][row] += p
	}
}

// addTransitions adds ξ(i, j) ∝ α(i) A_ij w(j).
func (t *trellis) addTransitions(counts, alpha, w []float64, weight float64) {
	xi := t.xi.Data[:0]
	for i, moves := range t.from.moves {
		for _, j := range moves {
			xi = append(xi, alpha[i]+t.from.logs.At(i, j)+w[j])
		}
	}
	normalize(xi)
	for i, moves := range t.from.moves {
		for at, j := range moves {
			counts[i*t.n+j] += weight * exp(xi[at])
		}
		xi = xi[len(moves):]
	}
}

// addStates adds γ, which has a row for each of the piece's.
func (t *trellis) addStates(d *model.Data, p *piece, gamma kernel.Matrix, counts Counts) {
	for j := 0; p.before == nil && j < t.n; j++ {
		counts.Initial[j] += p.weight * gamma.At(0, j)
	}
	for first := 0; first < p.length; first += kernel.TileWidth {
		count := min(kernel.TileWidth, p.length-first)
		tile, weights := t.scorer.Rows(d, p.first+first, count)
		weights.Fill(0)
		for s := range count {
			for j, v := range gamma.Row(first + s) {
				weights.Set(j, s, p.weight*v)
			}
		}
		t.scorer.Accumulate(tile, weights, counts.Emissions)
	}
}

// Filter gives each row's log p(row | earlier rows) by line, or p(state | the rows so far) by row.
func (g *Graph) Filter(ctx context.Context, chunk *model.Chunk, scores []float64, posteriors [][]float64) error {
	t := g.trellises.Get()
	defer g.trellises.Put(t)
	plain := make([]float64, g.n)
	for _, span := range chunk.Spans {
		t.forwardInLogs(ctx, chunk.Data, &piece{first: span.First, length: span.Len(), closes: scores != nil}, func(row int, alpha []float64, logC float64) {
			if scores != nil {
				scores[0], scores = logC, scores[1:]
			}
			if posteriors == nil {
				return
			}
			for j, log := range alpha {
				plain[j] = exp(log)
				if math.IsInf(logC, -1) {
					plain[j] = math.NaN()
				}
			}
			t.setRow(posteriors, row, plain)
		})
	}
	return ctx.Err()
}
