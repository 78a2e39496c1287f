// Package dense owns the passes over a graph whose transitions are a matrix: forward, backward and Viterbi. It does
// not know what the states mean.
//
// In the formulas π is the initial distribution, A the transitions, b_j(t) the density of row t in state j, α and β
// the forward and backward messages, γ the posterior of a state and ξ that of a transition.
package dense

import (
	"math"
	"slices"

	"github.com/baum-pipelines/baum/plugins/kernel"
	"github.com/baum-pipelines/baum/plugins/parallel"
	"github.com/baum-pipelines/baum/stages/hmm/emission"
)

// A Graph is states with the chances of starting in each and of moving between them. Its passes may run on many
// goroutines at once.
type Graph struct {
	n    int
	pool emission.Pool

	initial, logInitial []float64
	logFinal            []float64 // 0 or −∞; nil if a sequence may end in any state
	into, from          direction // Aᵀ and A
	// mixing says that every transition is likely enough for scaled arithmetic to lose nothing.
	mixing    bool
	trellises *parallel.Pool[*trellis]
}

// NewGraph returns a graph of a pool's states. It needs [Graph.Set] before any pass.
func NewGraph(pool emission.Pool) *Graph {
	n := pool.States()
	g := &Graph{n: n, pool: pool, initial: make([]float64, kernel.Padded(n))[:n], logInitial: make([]float64, kernel.Padded(n))[:n]}
	g.trellises = parallel.NewPool(g.newTrellis)
	return g
}

// Set copies π and A.
func (g *Graph) Set(initial []float64, transitions kernel.Matrix) {
	copy(g.initial, initial)
	kernel.Log(g.logInitial[:kernel.Padded(g.n)], g.initial[:kernel.Padded(g.n)])
	g.from.set(g.n, transitions.At)
	g.into.set(g.n, func(i, j int) float64 { return transitions.At(j, i) })
	g.from.transposed, g.into.transposed = g.into.Matrix, g.from.Matrix
	g.mixing = true
	for i := range g.n {
		g.mixing = g.mixing && slices.Min(transitions.Row(i)) >= 1e-100
	}
}

// SetFinal says in which states a sequence may end. Nil allows all.
func (g *Graph) SetFinal(final []bool) {
	g.logFinal = nil
	for _, allowed := range final {
		log := 0.0
		if !allowed {
			log = math.Inf(-1)
		}
		g.logFinal = append(g.logFinal, log)
	}
}

// Counts are the statistics that forward-backward gathers.
type Counts struct {
	Initial     []float64     // Σγ over first rows
	Transitions kernel.Matrix // Σξ
	Emissions   []float64     // the bank's own, under γ
}

// StatisticsSize is the length of the graph's own statistics, which those of the bank follow.
func (g *Graph) StatisticsSize() int { return g.n + g.n*g.n }

// Counts views statistics by their parts.
func (g *Graph) Counts(statistics []float64) Counts {
	return Counts{statistics[:g.n], kernel.Dense(statistics[g.n:], g.n, g.n), statistics[g.StatisticsSize():]}
}

// Visits is Σγ of each of the pool's members.
func (g *Graph) Visits(statistics []float64) []float64 {
	visits := make([]float64, g.pool.Shape.Size)
	for at, count := range statistics[:g.StatisticsSize()] {
		visits[g.pool.Member(at%g.n)] += count
	}
	return visits
}
