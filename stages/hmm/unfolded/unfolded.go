// Package unfolded owns the passes of a chain that remembers more than its state. Such a chain is a plain one over
// places, each of which is a state with what it remembers. Few places take the dense passes, and many the sparse ones.
package unfolded

import (
	"context"

	"gonum.org/v1/gonum/floats"

	"github.com/baum-pipelines/baum/plugins/filtering"
	"github.com/baum-pipelines/baum/plugins/kernel"
	"github.com/baum-pipelines/baum/plugins/model"
	"github.com/baum-pipelines/baum/plugins/parallel"
	"github.com/baum-pipelines/baum/stages/hmm/dense"
	"github.com/baum-pipelines/baum/stages/hmm/emission"
)

const (
	// Start is where the arcs to the first row's places come from.
	Start = -1
	// MostArcs is the size of the largest plan.
	MostArcs = 1 << 21

	mostDense    = 128  // places, up to which a matrix in the vector lanes beats a list of arcs
	mostOneByOne = 2048 // places, up to which a matrix is affordable at all
	uncounted    = -1
)

// A Plan lays a chain out as places and arcs. No two arcs from one place lead to the same state.
type Plan struct {
	Members    []int  // the state of each place
	Final      []bool // by state; nil for all
	Statistics int    // how many counts the arcs go to; each count's place modulo the states is the state that it enters
	arcs       []arc
}

type arc struct {
	from, to, count int
	chance          *float64
}

// Add adds an arc, whose chance [Graph.Update] reads. Its uses go to one of the counts.
func (p *Plan) Add(from, to int, chance *float64, count int) {
	p.arcs = append(p.arcs, arc{from, to, count, chance})
}

// Force adds the only arc out of a place.
func (p *Plan) Force(from, to int) { p.Add(from, to, new(1.0), uncounted) }

func (p *Plan) mayEnd(place int) bool { return p.Final == nil || p.Final[p.Members[place]] }

type passes interface {
	// Update must follow every change of the arcs' chances.
	Update()
	Smooth(ctx context.Context, p dense.Pass) error
	Filter(ctx context.Context, chunk *model.Chunk, scores []float64, posteriors [][]float64) error
	Viterbi(ctx context.Context, chunk *model.Chunk, path []int64) (float64, error)
}

// A Graph has the passes over a plan. They name states, not places.
type Graph struct {
	passes
	plan Plan
	pool emission.Pool

	logs     []float64 // of the arcs' chances
	toState  []int32
	counters *parallel.Pool[*counter]
}

// NewGraph takes a pool with a member for each state. The graph needs Update before any pass.
func NewGraph(pool emission.Pool, plan Plan) *Graph {
	pool.Of = plan.Members
	g := &Graph{plan: plan, pool: pool, logs: make([]float64, len(plan.arcs)), toState: plan.arcsByState(pool.Shape.Size)}
	g.counters = parallel.NewPool(g.newCounter)
	if len(plan.Members) > mostDense {
		g.passes = newSparse(pool, plan)
	} else {
		g.passes = newMatrix(pool, plan)
	}
	return g
}

// StatisticsSize is the length of the plan's counts, which the statistics of the emissions follow.
func (g *Graph) StatisticsSize() int { return g.plan.Statistics }

// Visits is each state's Σγ, over the rows that no arc forced.
func (g *Graph) Visits(statistics []float64) []float64 {
	visits := make([]float64, g.pool.Shape.Size)
	for at, count := range statistics[:g.plan.Statistics] {
		visits[at%len(visits)] += count
	}
	return visits
}

// NewFilter gives a filter of one row at a time under the present chances, or nil if there are too many places.
func (g *Graph) NewFilter() filtering.Filter {
	if len(g.plan.Members) > mostOneByOne {
		return nil
	}
	m := newMatrix(g.pool, g.plan)
	m.Update()
	return m.NewFilter()
}

// matrix is the dense passes over a plan.
type matrix struct {
	*dense.Graph
	plan Plan
}

func newMatrix(pool emission.Pool, plan Plan) matrix {
	m := matrix{dense.NewGraph(pool), plan}
	if plan.Final != nil {
		final := make([]bool, len(plan.Members))
		for place := range final {
			final[place] = plan.mayEnd(place)
		}
		m.SetFinal(final)
	}
	return m
}

func (m matrix) Update() {
	places := len(m.plan.Members)
	chances := kernel.NewMatrix(1+places, places) // π, and then A
	for _, a := range m.plan.arcs {
		chances.Set(a.from+1, a.to, *a.chance)
	}
	m.Set(chances.Row(0), chances.RowRange(1, places))
}

func (m matrix) Smooth(ctx context.Context, p dense.Pass) error {
	if p.Statistics == nil {
		return m.Graph.Smooth(ctx, p)
	}
	own, emissions := p.Statistics[:m.plan.Statistics], p.Statistics[m.plan.Statistics:]
	p.Statistics = make([]float64, m.StatisticsSize()+len(emissions))
	err := m.Graph.Smooth(ctx, p)
	counts := m.Counts(p.Statistics)
	for _, a := range m.plan.arcs {
		switch {
		case a.from == Start:
			own[a.count] += counts.Initial[a.to]
		case a.count != uncounted:
			own[a.count] += counts.Transitions.At(a.from, a.to)
		}
	}
	floats.Add(emissions, counts.Emissions)
	return err
}
