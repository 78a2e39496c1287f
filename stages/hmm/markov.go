package hmm

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"math/rand/v2"
	"slices"

	"github.com/baum-pipelines/baum/plugins"
	"github.com/baum-pipelines/baum/plugins/chance"
	"github.com/baum-pipelines/baum/plugins/estimator"
	"github.com/baum-pipelines/baum/plugins/kernel"
	"github.com/baum-pipelines/baum/plugins/model"
	"github.com/baum-pipelines/baum/plugins/parameter"
	"github.com/baum-pipelines/baum/plugins/trees"
	"github.com/baum-pipelines/baum/stages/hmm/dense"
	"github.com/baum-pipelines/baum/stages/hmm/emission"
)

// markov is the plain process: the first state is drawn from π, and each later one from its predecessor's row of A.
type markov struct {
	*dense.Graph
	*Arguments
	n                    int
	initial, transitions *chance.Table
	final                []bool // nil if a sequence may end in any state
	// prepare follows every change of π or A. A process that builds on this one may replace it.
	prepare func()
}

func newMarkov(a *Arguments, shape model.Shape, states []string, pool emission.Pool) (*markov, error) {
	final, err := a.finalStates(states)
	if err != nil {
		return nil, err
	}
	n := len(states)
	m := &markov{
		Graph: dense.NewGraph(pool), Arguments: a, n: n, final: final,
		initial:     chance.NewTable(1, n, a.Discrete.Smoothing, shape.IsFrozen("initial")),
		transitions: chance.NewTable(n, n, a.Discrete.Smoothing, shape.IsFrozen("transitions")),
	}
	m.prepare = func() { m.Set(m.initial.Data, m.transitions.Matrix) }
	m.SetFinal(final)
	m.setTopology(0.5)
	return m, nil
}

// setTopology makes each state stay with some probability, and otherwise go anywhere that it may.
func (m *markov) setTopology(stay float64) {
	for i := range m.n {
		row := slices.Repeat([]float64{(1 - stay) / float64(m.n)}, m.n)
		if m.Topology == leftToRight {
			clear(row)
			row[min(i+1, m.n-1)] = 1 - stay
			m.initial.Data[i] = float64(1 - min(i, 1))
		}
		row[i] += stay
		m.transitions.Normalize(i, row)
	}
	m.prepare()
}

// maximize sets π_i ∝ Σγ_1(i) and A_ij ∝ Σξ(i, j).
func (m *markov) maximize(_ context.Context, statistics []float64, revived []int, _ *model.Update) error {
	counts := m.Counts(statistics)
	openWays(counts.Transitions, m.Visits(statistics), revived)
	m.initial.Maximize(counts.Initial)
	m.transitions.Maximize(counts.Transitions.Data)
	m.prepare()
	return nil
}

// openWays adds some moves from every state into each revived one.
func openWays(moves kernel.Matrix, visits []float64, revived []int) {
	for _, j := range revived {
		for i := range moves.Rows {
			moves.Row(i)[j] += visits[i] / float64(10*moves.Rows)
		}
	}
}

func (m *markov) logPrior() float64 { return m.initial.LogPrior() + m.transitions.LogPrior() }

func (m *markov) freeParameters() int {
	return m.initial.FreeParameters() + m.transitions.FreeParameters()
}

func (m *markov) vector() (parameter.Vector, error) {
	return slices.Concat(m.initial.Vector(), m.transitions.Vector().At(m.n)).Then(m.prepare), nil
}

func (m *markov) anchor(relevance float64) error {
	m.initial.Anchor(relevance)
	m.transitions.Anchor(relevance)
	return nil
}

func (m *markov) parameters() map[string]any {
	return map[string]any{"initial": slices.Clone(m.initial.Data), "transitions": m.transitions.Tree(0, m.n)}
}

func (m *markov) setParameters(tree map[string]any) error {
	var p struct {
		Initial     []float64   `baum:"initial"`
		Transitions [][]float64 `baum:"transitions"`
		Emissions   []any       `baum:"emissions"`
	}
	if err := trees.Bind(tree, &p); err != nil {
		return err
	}
	defer m.prepare()
	if err := cmp.Or(m.initial.Give(0, p.Initial, "initial"), m.transitions.GiveRows(0, m.n, p.Transitions, "transitions")); err != nil {
		return err
	}
	for i, row := range p.Transitions {
		if m.Topology == leftToRight && kernel.Sum(row[:i]) > 0 {
			return plugins.Invalid(fmt.Sprintf("transitions[%d]", i), "goes back to an earlier state, which a left_to_right topology cannot")
		}
	}
	return nil
}

func (m *markov) walk(random *rand.Rand, _ estimator.Given, length int) (iter.Seq2[int, int], error) {
	return drawPath(m.final, func(row, from int) []float64 {
		if row == 0 {
			return m.initial.Data
		}
		return m.transitions.Row(from)
	}, random, length)
}
