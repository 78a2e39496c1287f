package unfolded

import (
	"context"
	"math"
	"slices"

	"github.com/baum-pipelines/baum/plugins/data"
	"github.com/baum-pipelines/baum/plugins/kernel"
	"github.com/baum-pipelines/baum/plugins/model"
	"github.com/baum-pipelines/baum/plugins/tiling"
	"github.com/baum-pipelines/baum/stages/hmm/emission"
)

// Pairs is Viterbi's algorithm for a chain of the second order. Paths that end in one state differ only in their next
// step, so it drops each that the best of them beats whatever that step is. That is exact, and leaves about n² work a
// row in place of n³.
type Pairs struct {
	pool  emission.Pool
	n     int
	final []bool
	// logs has the chances of the next state: by the last two, then by a sequence's first, then for that first.
	logs kernel.Matrix
	// lead[(k·n + j)·n + i] is the most that the states i, k gain over j, k in the next step.
	lead []float64
}

// NewPairs takes the chances of the first state, of the second, and of a later one after each pair. Final may be nil.
func NewPairs(pool emission.Pool, initial, second, later []float64, final []bool) *Pairs {
	n := len(initial)
	logs := slices.Concat(later, second, initial)
	for i, p := range logs {
		logs[i] = math.Log(p)
	}
	p := &Pairs{pool: pool, n: n, final: final, logs: kernel.Dense(logs, n*n+n+1, n), lead: make([]float64, n*n*n)}
	for at := range p.lead {
		k, j, i := at/(n*n), at/n%n, at%n
		lead, rivals := math.Inf(-1), p.logs.Row(j*n+k)
		for next, log := range p.logs.Row(i*n + k) {
			if log-rivals[next] > lead {
				lead = log - rivals[next]
			}
		}
		p.lead[at] = lead
	}
	return p
}

// A trail is the end of a path: its state, and the trail before it.
type trail struct{ state, before int32 }

// A survivor is a path that may yet be the best.
type survivor struct {
	score   float64
	context int // its row of logs
	trail   int32
}

type pairSearch struct {
	*Pairs
	trails    []trail    // The first is that of the empty path.
	survivors []survivor // by their last state
	best      []survivor // by the last state and the next
}

// Viterbi gives the best paths by row, and their weighted log-probability.
func (p *Pairs) Viterbi(ctx context.Context, chunk *model.Chunk, path []int64) (total float64, err error) {
	s := &pairSearch{Pairs: p}
	scorer := p.pool.NewScorer()
	for _, span := range chunk.Spans {
		s.trails = append(s.trails[:0], trail{})
		s.survivors = append(s.survivors[:0], survivor{context: p.logs.Rows - 1})
		for first := span.First; first < span.End && ctx.Err() == nil; first += kernel.TileWidth {
			count := min(kernel.TileWidth, span.End-first)
			_, logB := scorer.Rows(chunk.Data, first, count)
			for t := range count {
				s.extend()
				s.prune(logB, t, first+t == span.First)
			}
		}
		if ctx.Err() != nil {
			return 0, ctx.Err()
		}
		if best, weight := s.trace(span, path), chunk.Weight(span.First); weight > 0 {
			total += float64(weight * best)
		}
	}
	return total, nil
}

// extend finds the best path into each pair of a last and a next state. Their rows of best follow the survivors.
func (s *pairSearch) extend() {
	s.best = s.best[:0]
	for i, from := range s.survivors {
		last, logs := s.trails[from.trail].state, s.logs.Row(from.context)
		if i == 0 || last != s.trails[s.survivors[i-1].trail].state {
			for k, log := range logs {
				s.best = append(s.best, survivor{from.score + log, int(last)*s.n + k, from.trail})
			}
			continue
		}
		best := s.best[len(s.best)-len(logs):]
		for k, log := range logs {
			if from.score+log > best[k].score {
				best[k].score, best[k].trail = from.score+log, from.trail
			}
		}
	}
}

// prune takes in a column of log b, and keeps the paths that the leader into their state does not beat for sure.
func (s *pairSearch) prune(logB kernel.Matrix, t int, first bool) {
	s.survivors = s.survivors[:0]
	for k := 0; k < s.n && len(s.best) > 0; k++ {
		leader, emitted := k, logB.At(k, t)
		for at := k; at < len(s.best); at += s.n {
			if s.best[at].score > s.best[leader].score {
				leader = at
			}
		}
		top := s.best[leader]
		lead := s.lead[(k*s.n+top.context/s.n)*s.n:]
		for at := k; at < len(s.best) && top.score+emitted > math.Inf(-1); at += s.n {
			path := s.best[at]
			if at != leader && !(path.score+lead[s.trails[path.trail].state] > top.score) {
				continue
			}
			if first {
				path.context = s.n*s.n + k
			}
			s.trails = append(s.trails, trail{int32(k), path.trail})
			s.survivors = append(s.survivors, survivor{path.score + emitted, path.context, int32(len(s.trails) - 1)})
		}
	}
}

// trace writes the best path that may end, and returns its log-probability.
func (s *pairSearch) trace(span tiling.Span, path []int64) float64 {
	best := survivor{score: math.Inf(-1)}
	for _, end := range s.survivors {
		if end.score > best.score && (s.final == nil || s.final[s.trails[end.trail].state]) {
			best = end
		}
	}
	for row, at := span.End-1, best.trail; row >= span.First; row-- {
		path[row] = int64(s.trails[at].state)
		if at == 0 {
			path[row] = data.Null
		}
		at = s.trails[at].before
	}
	return best.score
}
