package hmm

import (
	"context"
	"fmt"
	"iter"
	"math/rand/v2"
	"slices"
	"sync"

	"github.com/baum-pipelines/baum/plugins"
	"github.com/baum-pipelines/baum/plugins/blame"
	"github.com/baum-pipelines/baum/plugins/chance"
	"github.com/baum-pipelines/baum/plugins/describe"
	"github.com/baum-pipelines/baum/plugins/estimator"
	"github.com/baum-pipelines/baum/plugins/kernel"
	"github.com/baum-pipelines/baum/plugins/model"
	"github.com/baum-pipelines/baum/plugins/parameter"
	"github.com/baum-pipelines/baum/plugins/trees"
	"github.com/baum-pipelines/baum/stages/hmm/emission"
	"github.com/baum-pipelines/baum/stages/hmm/unfolded"
)

const secondOrderName = "second_order"

// secondOrder draws a sequence's second state from A, and each later one from the row of B for the two before it. Its
// places are the states at the first row, and then the pairs of states. The counts for B follow those for π and A.
type secondOrder struct {
	*markov
	passes
	backOff
	search func() *unfolded.Pairs
}

func newSecondOrder(plain *markov, shape model.Shape, pool emission.Pool) (*secondOrder, error) {
	n := plain.n
	if n*n*n > unfolded.MostArcs {
		return nil, plugins.Invalid("order", "cannot be 2 with %d states, since its cube exceeds the limit of %d transitions", n, unfolded.MostArcs)
	}
	b := backOff{single: plain.transitions, pairs: chance.NewTable(n*n, n, 0, shape.IsFrozen(secondOrderName)), smoothing: plain.Discrete.Smoothing}
	plan := unfolded.Plan{Statistics: n + n*n + n*n*n, Final: plain.final}
	for place := range n + n*n {
		plan.Members = append(plan.Members, place%n)
	}
	for j := range n {
		plan.Add(unfolded.Start, j, &plain.initial.Data[j], j)
		for k := range n {
			next := n + j*n + k
			plan.Add(j, next, &plain.transitions.Row(j)[k], next)
			for pair := j; pair < n*n; pair += n {
				plan.Add(n+pair, next, &b.pairs.Row(pair)[k], n+n*n+pair*n+k)
			}
		}
	}
	g := unfolded.NewGraph(pool, plan)
	m := &secondOrder{markov: plain, passes: g, backOff: b}
	m.prepare = func() {
		g.Update()
		m.search = sync.OnceValue(func() *unfolded.Pairs {
			return unfolded.NewPairs(pool, m.initial.Data, m.transitions.Data, m.pairs.Data, m.final)
		})
	}
	m.forget()
	return m, nil
}

// Viterbi implements [passes].
func (m *secondOrder) Viterbi(ctx context.Context, chunk *model.Chunk, path []int64) (float64, error) {
	return m.search().Viterbi(ctx, chunk, path)
}

// forget makes the chain one of the first order.
func (m *secondOrder) forget() {
	for pair := range m.pairs.Rows {
		copy(m.pairs.Row(pair), m.transitions.Row(pair%m.n))
	}
	m.prepare()
}

func (m *secondOrder) initialize(ctx context.Context, g model.Group, parts []model.Group, start model.Start) error {
	defer m.forget()
	return m.markov.initialize(ctx, g, parts, start)
}

func (m *secondOrder) maximize(_ context.Context, statistics []float64, revived []int, _ *model.Update) error {
	n := m.n
	for _, k := range revived {
		for row := range slices.Chunk(statistics[n:], n) {
			row[k] += kernel.Sum(row) / float64(10*n)
		}
	}
	m.initial.Maximize(statistics[:n])
	m.fit(statistics[n:])
	m.prepare()
	return nil
}

func (m *secondOrder) logPrior() float64 { return m.markov.logPrior() + m.penalty() }

func (m *secondOrder) freeParameters() int {
	return m.markov.freeParameters() + m.pairs.FreeParameters()
}

func (m *secondOrder) vector() (parameter.Vector, error) {
	return slices.Concat(m.initial.Vector(), m.chart().At(m.n)).Then(m.prepare), nil
}

// anchor backs off to the model that is adapted, in place of A.
func (m *secondOrder) anchor(relevance float64) error {
	m.smoothing = 0
	m.pairs.Anchor(relevance)
	return m.markov.anchor(relevance)
}

func (m *secondOrder) parameters() map[string]any {
	byFirst := make([]any, m.n)
	for i := range byFirst {
		byFirst[i] = m.pairs.Tree(i*m.n, m.n)
	}
	tree := m.markov.parameters()
	tree[secondOrderName] = byFirst
	return tree
}

func (m *secondOrder) setParameters(tree map[string]any) error {
	defer m.prepare()
	if err := m.markov.setParameters(without(tree, secondOrderName)); err != nil {
		return err
	}
	var byFirst [][][]float64
	switch err := trees.Bind(tree[secondOrderName], &byFirst); {
	case err != nil:
		return blame.Under(secondOrderName, err)
	case byFirst == nil && tree["transitions"] != nil:
		m.forget()
	case byFirst != nil && len(byFirst) != m.n:
		return plugins.Invalid(secondOrderName, "has %d matrices, but needs one for each of the %d states", len(byFirst), m.n)
	}
	for i, rows := range byFirst {
		path := fmt.Sprintf("%s[%d]", secondOrderName, i)
		if err := m.pairs.GiveRows(i*m.n, m.n, rows, path); err != nil {
			return err
		}
	}
	for at, p := range m.pairs.Data {
		if i, j, k := at/(m.n*m.n), at/m.n%m.n, at%m.n; p > 0 && m.transitions.At(j, k) == 0 {
			return plugins.Invalid(fmt.Sprintf("%s[%d][%d]", secondOrderName, i, j), "allows the move to state %d, which transitions or the topology rules out", k)
		}
	}
	return nil
}

func (*secondOrder) transitionsAt(describe.At) [][]float64 { return nil }

func (m *secondOrder) walk(random *rand.Rand, _ estimator.Given, length int) (iter.Seq2[int, int], error) {
	return m.drawUntilFinal(length, func(path []int) []int {
		chances := m.after(path)
		if t := len(path); t >= 2 {
			chances = m.pairs.Row(path[t-2]*m.n + path[t-1])
		}
		return append(path, chance.Pick(chances, random))
	})
}
