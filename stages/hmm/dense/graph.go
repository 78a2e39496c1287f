// Package dense owns the passes over a graph whose transitions are a matrix: forward, backward and Viterbi. It does
// not know what the states mean.
//
// In the formulas π is the initial distribution, A the transitions, b_j(t) the density of row t in state j, α and β
// the forward and backward messages, γ the posterior of a state and ξ that of a transition.
//
// The recursions are in forward.go, backward.go, posterior.go and viterbi.go, each under its formula. The rest either
// lays rows out over lanes and cores (layout.go, page.go, stitch.go, long.go, legs.go), or takes one row at a time in
// numbers that never leave their range (filter.go, exact.go).
package dense

import (
	"math"
	"slices"

	"github.com/baum-pipelines/baum/plugins/chance"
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
	final               []float64 // 1 where a sequence may end, and 0 elsewhere
	endsAnywhere        bool

	from, into         kernel.Matrix // A and Aᵀ
	fromBand, intoBand kernel.Band
	logs               kernel.Matrix // log A, with whole lanes
	arcs               []arc         // the moves that A allows, column by column
	firstArcs          []int         // of each column, and then their count
	chances, logArcs   []float64
	onward             bool // No arc goes back, so the chain never forgets where it began.
	firm               bool // No arc is so unlikely that a product with it could round to 0.
	mixing             bool // It is firm and has every arc, so an unlikely state adds nothing to any prediction.

	// These replace π and A where they follow covariates.
	initialOn, transitionsOn chance.Rows

	workers *parallel.Pool[*worker]
}

type arc struct{ from, to int32 }

// NewGraph returns a graph of a pool's states. It needs [Graph.Set] before any pass.
func NewGraph(pool emission.Pool) *Graph {
	n := pool.States()
	wide := func(rows int) kernel.Matrix { return kernel.NewMatrix(rows, kernel.Padded(n)) }
	g := &Graph{
		n: n, pool: pool, initial: make([]float64, n), logInitial: make([]float64, n), final: make([]float64, n),
		from: wide(n).Narrow(n), into: wide(n).Narrow(n), logs: wide(n), firstArcs: make([]int, n+1),
	}
	g.SetFinal(nil)
	g.workers = parallel.NewPool(g.newWorker)
	return g
}

// Set copies π and A.
func (g *Graph) Set(initial []float64, transitions kernel.Matrix) {
	for j, p := range initial {
		g.initial[j], g.logInitial[j] = p, math.Log(p)
	}
	g.from.CopyFrom(transitions)
	for i := range g.n {
		logs := g.logs.Row(i)
		kernel.Log(logs, g.from.Narrow(len(logs)).Row(i))
		for j, p := range g.from.Row(i) {
			g.into.Set(j, i, p)
		}
	}
	g.listArcs()
	g.mixing = g.firm && len(g.arcs) == g.n*g.n
	g.fromBand, g.intoBand = nil, nil
	if len(g.arcs) < g.n*g.n {
		g.fromBand = kernel.BandOf(g.n, g.n, func(i, j int) bool { return g.from.At(i, j) > 0 })
		g.intoBand = kernel.BandOf(g.n, g.n, func(i, j int) bool { return g.into.At(i, j) > 0 })
	}
}

func (g *Graph) listArcs() {
	g.arcs, g.chances, g.logArcs = g.arcs[:0], g.chances[:0], g.logArcs[:0]
	g.onward, g.firm = true, g.transitionsOn == nil
	for j := range g.n {
		for i, p := range g.into.Row(j) {
			if p > 0 {
				g.arcs = append(g.arcs, arc{int32(i), int32(j)})
				g.chances = append(g.chances, p)
				g.logArcs = append(g.logArcs, g.logs.At(i, j))
				g.onward = g.onward && j >= i
				g.firm = g.firm && p >= 1e-100
			}
		}
		g.firstArcs[j+1] = len(g.arcs)
	}
}

func (g *Graph) arcsInto(j int) []arc { return g.arcs[g.firstArcs[j]:g.firstArcs[j+1]] }

// SetFinal says in which states a sequence may end. Nil allows all.
func (g *Graph) SetFinal(final []bool) {
	g.endsAnywhere = !slices.Contains(final, false)
	for j := range g.final {
		g.final[j] = 0
		if final == nil || final[j] {
			g.final[j] = 1
		}
	}
}

// Follow makes π, A or both depend on the covariates of the row that they lead into. A nil one stays as Set gives it.
// Of the other, Set then only says which entries are 0. Follow must come before any pass.
func (g *Graph) Follow(initial, transitions chance.Rows) {
	g.initialOn, g.transitionsOn = initial, transitions
	g.firm = g.firm && transitions == nil
	g.mixing = g.mixing && g.firm
}

// Counts are the statistics that forward-backward gathers.
type Counts struct {
	Initial     []float64     // Σγ over first rows
	Transitions kernel.Matrix // Σξ
	// Their own statistics, where π and A follow covariates.
	InitialOn, TransitionsOn []float64
	Emissions                []float64 // the bank's own, under γ
}

// StatisticsSize is the length of the graph's own statistics, which those of the bank follow.
func (g *Graph) StatisticsSize() int {
	return g.n + g.n*g.n + sizeOf(g.initialOn) + sizeOf(g.transitionsOn)
}

func sizeOf(rows chance.Rows) int {
	if rows == nil {
		return 0
	}
	return rows.StatisticsSize()
}

// Counts views statistics by their parts.
func (g *Graph) Counts(statistics []float64) Counts {
	take := func(count int) (part []float64) {
		part, statistics = statistics[:count], statistics[count:]
		return part
	}
	c := Counts{Initial: take(g.n), Transitions: kernel.Dense(take(g.n*g.n), g.n, g.n)}
	c.InitialOn = take(sizeOf(g.initialOn))
	c.TransitionsOn = take(sizeOf(g.transitionsOn))
	c.Emissions = statistics
	return c
}

// Visits is Σγ of each of the pool's members.
func (g *Graph) Visits(statistics []float64) []float64 {
	visits := make([]float64, g.pool.Shape.Size)
	for at, count := range statistics[:g.n+g.n*g.n] {
		visits[g.pool.Member(at%g.n)] += count
	}
	return visits
}
