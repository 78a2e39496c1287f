package hmm

import (
	"iter"
	"math/rand/v2"
	"slices"

	"github.com/baum-pipelines/baum/plugins"
	"github.com/baum-pipelines/baum/plugins/chance"
	"github.com/baum-pipelines/baum/plugins/describe"
	"github.com/baum-pipelines/baum/plugins/estimator"
	"github.com/baum-pipelines/baum/plugins/kernel"
	"github.com/baum-pipelines/baum/stages/hmm/emission"
	"github.com/baum-pipelines/baum/stages/hmm/unfolded"
)

// lingering is a plain chain that consults A only once a stay has its least length. Each state unfolds into that many
// places in a row, of which the last may be stayed in.
type lingering struct {
	*markov
	passes
}

func newLingering(plain *markov, pool emission.Pool) (*lingering, error) {
	n, least := plain.n, plain.MinDuration
	if n*n*least > 8*unfolded.MostArcs {
		return nil, plugins.Invalid("min_duration", "must be at most %d for %d states", 8*unfolded.MostArcs/(n*n), n)
	}
	plan := unfolded.Plan{Statistics: n + n*n, Final: plain.final}
	for i := range n {
		first, last := i*least, (i+1)*least-1
		plan.Members = append(plan.Members, slices.Repeat([]int{i}, least)...)
		plan.Add(unfolded.Start, first, &plain.initial.Data[i], i)
		for place := first; place < last; place++ {
			plan.Force(place, place+1)
		}
		for j := range n {
			to := j * least
			if j == i {
				to = last
			}
			plan.Add(last, to, &plain.transitions.Row(i)[j], n+i*n+j)
		}
	}
	g := unfolded.NewGraph(pool, plan)
	plain.prepare = g.Update
	g.Update()
	return &lingering{plain, g}, nil
}

func (*lingering) transitionsAt(describe.At) [][]float64 { return nil }

func (m *lingering) stays() (next [][]float64, lengths []float64) {
	for i := range m.n {
		leaving := slices.Clone(m.transitions.Row(i))
		leaving[i] = 0
		if kernel.Sum(leaving) == 0 {
			return nil, nil
		}
		next = append(next, chance.Normalized(leaving))
		lengths = append(lengths, float64(m.MinDuration-1)+1/kernel.Sum(leaving))
	}
	return next, lengths
}

func (m *lingering) walk(random *rand.Rand, _ estimator.Given, length int) (iter.Seq2[int, int], error) {
	return m.drawUntilFinal(length, func(path []int) []int {
		state := chance.Pick(m.after(path), random)
		if len(path) > 0 && path[len(path)-1] == state {
			return append(path, state)
		}
		return append(path, slices.Repeat([]int{state}, m.MinDuration)...)
	})
}
