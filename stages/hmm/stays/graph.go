// Package stays owns the passes of a semi-Markov chain, in which each stay's length is drawn when it starts.
//
// With π the initial distribution, A the transitions, b_j(t) the density of row t in state j and p_j(d) the chance of a
// stay of d rows, the forward pass finds the chances of the rows so far with a stay that starts or ends at t:
//
//	start_j(t) = Σ_i end_i(t−1)·A_ij
//	end_j(t)   = Σ_d start_j(t−d+1)·b_j(t−d+1)⋯b_j(t)·p_j(d)
//
// A sequence's last stay has P(length ≥ d) in place of p_j(d). The sum over d goes as far back as its terms matter, so
// the data sets the work, and no stay is too long unless [Lengths] says so.
package stays

import (
	"math"
	"math/rand/v2"
	"sort"
	"sync"

	"github.com/baum-pipelines/baum/plugins/kernel"
	"github.com/baum-pipelines/baum/plugins/parallel"
	"github.com/baum-pipelines/baum/stages/hmm/emission"
)

// A Graph is states with the chances of starting in each, of staying for some time, and of then moving to another. Its
// passes may run on many goroutines at once.
type Graph struct {
	// block is how many rows of messages the backward pass holds. It finds those of a longer sequence twice.
	block int

	n       int
	lengths Lengths
	margin  float64 // how far under the others a stay is dropped

	logInitial, logFinal []float64
	from, into           []chances // the rows and the columns of A
	table                func() *table
	scorers              *parallel.Pool[*emission.Scorer]
	trellises            *parallel.Pool[*trellis]
}

// NewGraph returns a graph of a pool's states. Final may be nil, for all. It needs [Graph.Set] before any pass.
func NewGraph(pool emission.Pool, lengths Lengths, final []bool) *Graph {
	const messages = 1 << 22
	n := pool.States()
	g := &Graph{block: max(kernel.TileWidth, messages/n), n: n, lengths: lengths, margin: negligible, logFinal: make([]float64, n)}
	if lengths.Shape.Features[0].Symbols != nil { // A table of lengths may have holes, which no shorter stay bridges.
		g.margin = math.Inf(1)
	}
	for j, allowed := range final {
		if !allowed {
			g.logFinal[j] = never
		}
	}
	g.scorers = parallel.NewPool(pool.NewScorer)
	g.trellises = parallel.NewPool(func() *trellis { return new(trellis) })
	return g
}

// Set copies π and A. It must also follow any change of the lengths' bank.
func (g *Graph) Set(initial []float64, transitions kernel.Matrix) {
	logs := func(at func(k int) float64) []float64 {
		all := make([]float64, g.n)
		for k := range all {
			all[k] = math.Log(at(k))
		}
		return all
	}
	g.logInitial = logs(func(k int) float64 { return initial[k] })
	g.from, g.into = make([]chances, g.n), make([]chances, g.n)
	for j := range g.n {
		g.from[j] = chancesOf(logs(func(k int) float64 { return transitions.At(j, k) }))
		g.into[j] = chancesOf(logs(func(k int) float64 { return transitions.At(k, j) }))
	}
	g.table = sync.OnceValue(func() *table { return g.lengths.bulk(g.n) })
}

// LengthsAt is where the statistics of the lengths' bank start. Before them are the counts of first states, and of the
// moves from each row's state to the next row's.
func (g *Graph) LengthsAt() int { return g.n + g.n*g.n }

// StatisticsSize is the length of the graph's own statistics, which those of the emissions follow.
func (g *Graph) StatisticsSize() int { return g.LengthsAt() + g.lengths.Bank.StatisticsSize() }

// Visits is Σγ of each state.
func (g *Graph) Visits(statistics []float64) []float64 {
	visits := make([]float64, g.n)
	for at, count := range statistics[:g.LengthsAt()] {
		visits[at%g.n] += count
	}
	return visits
}

// DrawLength draws the length of a stay.
func (g *Graph) DrawLength(state int, random *rand.Rand) int {
	survival := g.table().survival[state].logs
	level := survival[0] + math.Log(1-random.Float64())
	return sort.Search(len(survival)-1, func(d int) bool { return survival[d+1] < level }) + 1
}

// MeanLength is that of a state's stays: Σ_d P(length ≥ d).
func (g *Graph) MeanLength(state int) float64 {
	survival := g.table().survival[state].plain
	return kernel.Sum(survival) / survival[0]
}
