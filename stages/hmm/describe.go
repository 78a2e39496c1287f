package hmm

import (
	"slices"

	"github.com/baum-pipelines/baum/plugins/data"
	"github.com/baum-pipelines/baum/plugins/model"
	"github.com/baum-pipelines/baum/plugins/survey"
)

// Layout implements [model.Labeller].
func (a *Arguments) Layout(space *model.Space) []model.Layout {
	names, _ := a.stateNames(space.States) // Training has checked them.
	states := model.Axis{Noun: "state", Names: names}
	from, to := model.Axis{Noun: "from", Names: names}, model.Axis{Noun: "to", Names: names}
	return []model.Layout{
		model.Along("initial", states),
		model.Along("transitions", from, to),
		model.Along(secondOrderName, model.Axis{Noun: "after", Names: names}, from, to),
		model.Along("durations", states.Of(a.Duration, survey.NewSpace(data.NumberFeatures("length")))),
		model.Along("emissions", states.Of(a.emission(), space)),
	}
}

// Emission implements [model.Emitter].
func (h *hmm) Emission(k, state int) (model.Bank, int) { return h.chains[k].emissions, state }

// Transitions implements [model.Chain].
func (h *hmm) Transitions(k int, at model.At) [][]float64 {
	return h.chains[k].process.transitionsAt(at)
}

func (m *markov) transitionsAt(model.At) [][]float64 {
	return slices.Collect(slices.Chunk(m.transitions.Data, m.n))
}
