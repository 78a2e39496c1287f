package hmm

import (
	"errors"
	"fmt"
	"iter"
	"maps"
	"slices"

	"github.com/baum-pipelines/baum/plugins"
	"github.com/baum-pipelines/baum/plugins/model"
	"github.com/baum-pipelines/baum/plugins/spec"
	"github.com/baum-pipelines/baum/stages/hmm/emission"
)

// Memory is the arguments by which a state depends on more than the one before it.
type Memory struct {
	Duration    *model.Definition `baum:"duration" help:"Makes the model semi-Markov: a density of counts, for the length of a stay less 1, or less min_duration. Its parameters are the list durations, and transitions has a zero diagonal."`
	MaxDuration int               `baum:"max_duration" range:"0 1048576" help:"With duration, makes longer stays impossible, which bounds the work. By default a stay is dropped only where its chance is negligible."`
	MinDuration int               `baum:"min_duration" range:"0 65536" help:"No stay has fewer rows, except a sequence's last. The forced steps cost nothing."`
	Order       int               `baum:"order" range:"0 2" help:"2 makes a state depend on the two before it, by the parameter second_order. That is backed off to transitions, which also leads to a sequence's second state. The default is 1."`
}

func (m *Memory) remembers() bool { return m.Duration != nil || m.MinDuration > 1 || m.Order == 2 }

func (a *Arguments) validateMemory() error {
	switch m := a.Memory; {
	case m.remembers() && (a.Stationary || len(a.InitialOn)+len(a.TransitionsOn) > 0):
		return plugins.Invalid("", "a chain with duration, min_duration or order = 2 does not work with stationary, initial_on or transitions_on, which need each step to depend on one state alone")
	case m.Order == 2 && (m.Duration != nil || m.MinDuration > 1):
		return plugins.Invalid("order", "cannot be 2 beside duration or min_duration, since both say how long stays are; leave one out")
	case m.Duration == nil && m.MaxDuration > 0:
		return plugins.Invalid("max_duration", "needs duration, the density of the stays' lengths")
	case m.MaxDuration > 0 && m.MaxDuration < m.MinDuration:
		return plugins.Invalid("max_duration", "cannot be less than min_duration")
	case m.Duration == nil || m.Duration.Arguments == nil:
		return nil
	}
	if err := a.Duration.AsPart("duration"); err != nil {
		return err
	}
	lengths, err := a.newLengths(model.Shape{Size: 1}, 1)
	if errors.Is(err, spec.ErrForeign) { // Its own process checks it.
		return nil
	}
	if err == nil && !lengths.AreCounts() {
		return plugins.Invalid("duration", `must be a density of counts, such as "poisson" or "negative_binomial", which model %q is not`, a.Duration.Type)
	}
	return err
}

// extend builds on the plain process.
func (m *Memory) extend(plain *markov, shape model.Shape, pool emission.Pool) (process, error) {
	switch {
	case m.Duration != nil:
		return newSemiMarkov(plain, shape, pool)
	case m.Order == 2:
		return newSecondOrder(plain, shape, pool)
	}
	return newLingering(plain, pool)
}

// Stays implements [describe.Stayer].
func (h *hmm) Stays(k int) (next [][]float64, lengths []float64) {
	if p, ok := h.chains[k].process.(interface {
		stays() ([][]float64, []float64)
	}); ok && h.chains[k].Topology != leftToRight {
		return p.stays()
	}
	return nil, nil
}

// without returns the parameters but one.
func without(tree map[string]any, name string) map[string]any {
	rest := maps.Clone(tree)
	delete(rest, name)
	return rest
}

// drawUntilFinal draws paths until one ends in a final state. next appends at least one state to a path.
func (m *markov) drawUntilFinal(length int, next func(path []int) []int) (iter.Seq2[int, int], error) {
	const mostRows = 1 << 22
	tries := 100 + mostRows/length
	var path []int
	for range tries {
		for path = path[:0]; len(path) < length; {
			path = next(path)
		}
		if m.final == nil || m.final[path[length-1]] {
			return slices.All(path[:length]), nil
		}
	}
	return nil, fmt.Errorf("none of %d paths of %d rows ended in a final state; draw longer sequences", tries, length)
}

// after gives the chances of the state that follows a path, in a plain chain.
func (m *markov) after(path []int) []float64 {
	if len(path) == 0 {
		return m.initial.Data
	}
	return m.transitions.Row(path[len(path)-1])
}
