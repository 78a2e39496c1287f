package hmm

import (
	"slices"

	"github.com/baum-pipelines/baum/plugins/data"
	"github.com/baum-pipelines/baum/plugins/describe"
	"github.com/baum-pipelines/baum/plugins/model"
	"github.com/baum-pipelines/baum/plugins/survey"
)

// Layout implements [describe.Labeller].
func (a *Arguments) Layout(space *model.Space) []describe.Layout {
	names, _ := a.stateNames(space.States) // Training has checked them.
	states := describe.Axis{Noun: "state", Names: names}
	from, to := describe.Axis{Noun: "from", Names: names}, describe.Axis{Noun: "to", Names: names}
	return []describe.Layout{
		describe.Along("initial", states),
		describe.Along("transitions", from, to),
		describe.Along(secondOrderName, describe.Axis{Noun: "after", Names: names}, from, to),
		describe.Along("durations", states.Of(a.Duration, survey.NewSpace(data.NumberFeatures("length")))),
		describe.Along("emissions", states.Of(a.emission(), space)),
	}
}

// Emission implements [describe.Emitter].
func (h *hmm) Emission(k, state int) (model.Bank, int) { return h.chains[k].emissions, state }

// Transitions implements [describe.Chain].
func (h *hmm) Transitions(k int, at describe.At) [][]float64 {
	return h.chains[k].process.transitionsAt(at)
}

func (m *markov) transitionsAt(describe.At) [][]float64 {
	return slices.Collect(slices.Chunk(m.transitions.Data, m.n))
}
