// Package graph owns sparse graphs of states, and the passes over them: forward, backward and Viterbi, with a beam.
// It knows nothing of densities, or of what the states mean.
//
// A path begins at [Start], takes one row at each emitting state that it enters, and ends at a final state. A silent
// state takes no row, so it joins m states to n others with m + n arcs. All weights are logs.
package graph

import (
	"math"
	"slices"
)

const (
	// Start is the silent state at which paths begin. Its arcs are the initial distribution.
	Start = 0
	// Silent is the emission of a state that takes no row.
	Silent = -1
	// NoTag is the tag of an arc that its owner need not tell from others. No tag under 0 is counted.
	NoTag = -1
	// Never is the number of rows in a path that does not exist.
	Never = math.MaxInt32
)

var impossible = math.Inf(-1)

// An Arc is a move between states. Its tag is for its owner, and may be shared.
type Arc struct {
	From, To, Tag int32
	Weight        float64
}

type state struct {
	emission   int32
	first, end int32 // its arcs
	depth      int32 // of a silent state: the most silent states in a run that leads to it
	remaining  int32 // the fewest rows between it and the end of a path
	final      float64
}

// A Graph is built by AddState, AddArc and SetFinal, and then Finish. After that any number of passes may read it.
type Graph struct {
	states []state
	arcs   []Arc // by From, once finished
	spare  []Arc
	depths int
}

// New returns a graph that has only [Start].
func New() *Graph {
	g := new(Graph)
	g.Reset()
	return g
}

// Reset empties the graph, and keeps its memory.
func (g *Graph) Reset() {
	g.states = g.states[:0]
	g.arcs = g.arcs[:0]
	g.AddState(Silent)
}

// AddState adds a state, and returns its number. Any number of states may share an emission.
func (g *Graph) AddState(emission int) int {
	g.states = append(g.states, state{emission: int32(emission), final: impossible})
	return len(g.states) - 1
}

// AddArc adds an arc, unless its weight is −∞. Silent states must not form a cycle.
func (g *Graph) AddArc(from, to int, weight float64, tag int) {
	if weight > impossible {
		g.arcs = append(g.arcs, Arc{int32(from), int32(to), int32(tag), weight})
	}
}

// SetFinal lets a path end at a state, with a weight.
func (g *Graph) SetFinal(state int, weight float64) { g.states[state].final = weight }

// States counts the states.
func (g *Graph) States() int { return len(g.states) }

// Emission returns a state's emission, or [Silent].
func (g *Graph) Emission(state int) int { return int(g.states[state].emission) }

// Arcs returns those that leave a state of a finished graph.
func (g *Graph) Arcs(from int) []Arc { return g.arcs[g.states[from].first:g.states[from].end] }

// Shortest is the fewest rows that a path through a finished graph takes, or [Never].
func (g *Graph) Shortest() int { return int(g.states[Start].remaining) }

// Finish prepares the graph for passes.
func (g *Graph) Finish() {
	g.sortArcs()
	g.orderSilentStates()
	g.measureRemaining()
}

// sortArcs is a counting sort, which keeps each state's arcs in the order in which they were added.
func (g *Graph) sortArcs() {
	for _, arc := range g.arcs {
		g.states[arc.From].end++
	}
	var total int32
	for i := range g.states {
		s := &g.states[i]
		s.first = total
		total += s.end
		s.end = s.first
	}
	sorted := slices.Grow(g.spare[:0], len(g.arcs))[:len(g.arcs)]
	for _, arc := range g.arcs {
		sorted[g.states[arc.From].end] = arc
		g.states[arc.From].end++
	}
	g.arcs, g.spare = sorted, g.arcs
}

// orderSilentStates makes every arc between silent states lead to a greater depth.
func (g *Graph) orderSilentStates() {
	g.depths = 1
	for changed := true; changed; {
		changed = false
		for _, arc := range g.arcs {
			from, to := &g.states[arc.From], &g.states[arc.To]
			if from.emission == Silent && to.emission == Silent && to.depth <= from.depth {
				to.depth = from.depth + 1
				g.depths = max(g.depths, int(to.depth)+1)
				changed = true
			}
		}
		if g.depths > len(g.states) {
			panic("graph: silent states form a cycle")
		}
	}
}

// measureRemaining is Bellman and Ford's algorithm. Most arcs lead to later states, so a few sweeps from the end do.
func (g *Graph) measureRemaining() {
	for i := range g.states {
		g.states[i].remaining = Never
		if g.states[i].final > impossible {
			g.states[i].remaining = 0
		}
	}
	for changed := true; changed; {
		changed = false
		for _, arc := range slices.Backward(g.arcs) {
			from, to := &g.states[arc.From], &g.states[arc.To]
			rows := int(to.remaining)
			if to.emission != Silent && rows != Never {
				rows++
			}
			if rows < int(from.remaining) {
				from.remaining = int32(rows)
				changed = true
			}
		}
	}
}
