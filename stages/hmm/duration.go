package hmm

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/baum-pipelines/baum/plugins"
	"github.com/baum-pipelines/baum/plugins/blame"
	"github.com/baum-pipelines/baum/plugins/chance"
	"github.com/baum-pipelines/baum/plugins/data"
	"github.com/baum-pipelines/baum/plugins/describe"
	"github.com/baum-pipelines/baum/plugins/estimator"
	"github.com/baum-pipelines/baum/plugins/kernel"
	"github.com/baum-pipelines/baum/plugins/model"
	"github.com/baum-pipelines/baum/plugins/parameter"
	"github.com/baum-pipelines/baum/plugins/partition"
	"github.com/baum-pipelines/baum/plugins/survey"
	"github.com/baum-pipelines/baum/plugins/trees"
	"github.com/baum-pipelines/baum/stages/hmm/emission"
	"github.com/baum-pipelines/baum/stages/hmm/stays"
)

const longestStay = 1 << 20

// semiMarkov draws the length of each stay from its state's density, and then another state from A. The last state of
// a left-to-right chain is never left, so it has no such density.
type semiMarkov struct {
	*markov
	passes
	graph   *stays.Graph
	lengths stays.Lengths
}

// newLengths builds the densities of some states' stays.
func (m *Memory) newLengths(shape model.Shape, states int) (stays.Lengths, error) {
	l := stays.Lengths{Least: max(1, m.MinDuration), Most: cmp.Or(m.MaxDuration, longestStay)}
	features, err := m.Duration.Measure(&data.Set{Features: data.NumberFeatures("length"), Origin: &data.Origin{}})
	switch {
	case err != nil:
		return l, blame.Under("duration", err)
	case len(features) != 1 || m.Duration.Covariates(features) != nil:
		return l, plugins.Invalid("duration", "must be a density of one count, with no covariates, since a stay spans many rows")
	case !slices.Equal(features[0].Symbols, data.Numerals(len(features[0].Symbols))):
		return l, plugins.Invalid("duration", "needs alphabet = n in its model, for the n lengths that a stay may have")
	case features[0].Symbols != nil:
		l.Most = min(l.Most, l.Least+len(features[0].Symbols)-1)
	}
	shape.Size, shape.Space = 1, survey.NewSpace(features)
	l.Shape = shape.Inner("durations", states)
	l.Bank, err = m.Duration.NewBank(l.Shape)
	return l, err
}

func newSemiMarkov(plain *markov, shape model.Shape, pool emission.Pool) (*semiMarkov, error) {
	if plain.n < 2 {
		return nil, plugins.Invalid("duration", "needs at least two states, since a stay ends by going to another")
	}
	leaving := plain.n
	if plain.Topology == leftToRight {
		leaving--
	}
	lengths, err := plain.newLengths(shape, leaving)
	if err != nil {
		return nil, err
	}
	g := stays.NewGraph(pool, lengths, plain.final)
	m := &semiMarkov{plain, g, g, lengths}
	m.prepare = func() { g.Set(m.initial.Data, m.transitions.Matrix) }
	m.clearDiagonal()
	return m, nil
}

// clearDiagonal turns a plain chain's A into the chances of each state after a stay.
func (m *semiMarkov) clearDiagonal() {
	for i := range m.lengths.Shape.Size {
		m.transitions.Set(i, i, 0)
		m.transitions.Normalize(i, m.transitions.Row(i))
	}
	m.prepare()
}

// initialize starts a plain chain, and takes its stays for those of this one.
func (m *semiMarkov) initialize(ctx context.Context, g model.Group, parts []model.Group, start model.Start) error {
	m.setTopology(0.5)
	if err := m.markov.initialize(ctx, g, parts, start); err != nil {
		return err
	}
	moves := m.transitions.Matrix
	if m.Topology != leftToRight && start.Method != partition.Exact && start.Method != partition.Flat && !parts[0].Arbitrary {
		moves = countMoves(parts) // A only leans toward these, which would make every stay short.
	}
	groups := make([]model.Group, m.lengths.Shape.Size)
	for i := range groups {
		total := kernel.Sum(moves.Row(i))
		leaves := max(total-moves.At(i, i), min(1, total/100))
		groups[i] = m.someStays(max(1, total/max(leaves, 1e-9)))
	}
	defer m.clearDiagonal()
	return m.Duration.Initialize(ctx, m.lengths.Bank, groups, model.Start{Random: start.Random, Given: parameter.First(start.Given["durations"])})
}

// someStays makes a sample with about a mean length, from the quantiles of an exponential distribution.
func (m *semiMarkov) someStays(mean float64) model.Group {
	const size = 64
	counts, rows := make([]float64, size), make([]int, size)
	for i := range counts {
		rows[i] = i
		count := -max(1, mean-float64(m.lengths.Least)) * math.Log((float64(i)+0.5)/size)
		counts[i] = min(math.Round(count), float64(m.lengths.Most-m.lengths.Least))
	}
	return model.Group{Data: m.lengths.Counts(counts), Rows: rows}
}

func (m *semiMarkov) maximize(ctx context.Context, statistics []float64, revived []int, update *model.Update) error {
	own := *update
	own.Sample, own.MayReseed = m.someStays(2), false // The rows of the data are no lengths.
	if err := m.lengths.Bank.Maximize(ctx, statistics[m.graph.LengthsAt():], &own); err != nil {
		return err
	}
	own.Sample, own.MayReseed = update.Sample, update.MayReseed
	*update = own
	return m.markov.maximize(ctx, statistics, revived, update)
}

func (m *semiMarkov) logPrior() float64 { return m.markov.logPrior() + m.lengths.Bank.LogPrior() }

func (m *semiMarkov) freeParameters() int {
	return m.markov.freeParameters() + m.lengths.Bank.FreeParameters()
}

func (m *semiMarkov) vector() (parameter.Vector, error) {
	lengths, err := estimator.Vector(m.lengths.Bank)
	if err != nil {
		return nil, err
	}
	plain, err := m.markov.vector()
	return slices.Concat(plain, lengths.At(m.graph.LengthsAt())).Then(m.prepare), err
}

func (m *semiMarkov) anchor(relevance float64) error {
	return cmp.Or(m.markov.anchor(relevance), estimator.Anchor(m.lengths.Bank, relevance))
}

func (m *semiMarkov) parameters() map[string]any {
	tree := m.markov.parameters()
	tree["durations"] = estimator.InnerParameters(m.lengths.Bank, 0, m.lengths.Shape.Size)
	return tree
}

func (m *semiMarkov) setParameters(tree map[string]any) error {
	defer m.prepare()
	if err := m.markov.setParameters(without(tree, "durations")); err != nil {
		return err
	}
	leaving := m.lengths.Shape.Size
	for i := range leaving {
		if stay := m.transitions.At(i, i); stay > 0 {
			return plugins.Invalid(fmt.Sprintf("transitions[%d]", i), "stays with the probability %v, but with duration the diagonal must be 0", stay)
		}
	}
	var durations []map[string]any
	if err := trees.Bind(tree["durations"], &durations); err != nil {
		return blame.Under("durations", err)
	}
	if leaving < m.n && len(durations) == m.n {
		return plugins.Invalid("durations", "has an entry for the last state, which a left_to_right chain never leaves; leave that one out")
	}
	return estimator.SetInnerParameters(m.lengths.Bank, 0, leaving, durations, "durations")
}

func (*semiMarkov) transitionsAt(describe.At) [][]float64 { return nil }

func (m *semiMarkov) stays() (next [][]float64, lengths []float64) {
	for i := range m.n {
		lengths = append(lengths, m.graph.MeanLength(i))
	}
	return m.markov.transitionsAt(describe.At{}), lengths
}

func (m *semiMarkov) walk(random *rand.Rand, _ estimator.Given, length int) (iter.Seq2[int, int], error) {
	return m.drawUntilFinal(length, func(path []int) []int {
		state := chance.Pick(m.after(path), random)
		for range min(length, m.graph.DrawLength(state, random)) {
			path = append(path, state)
		}
		return path
	})
}
