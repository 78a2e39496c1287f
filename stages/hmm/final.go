package hmm

import (
	"fmt"
	"slices"

	"github.com/baum-pipelines/baum/plugins"
	"github.com/baum-pipelines/baum/plugins/blame"
	"github.com/baum-pipelines/baum/plugins/trees"
)

// validateFinal checks what it can before labels have named or counted the states.
func (a *Arguments) validateFinal(declared []string) error {
	var items []any
	switch {
	case a.Final == nil, a.Final == "last":
		return nil
	case trees.Bind(a.Final, &items) != nil || len(items) == 0:
		return plugins.Invalid("final", `must be "last" or a list of states, not %s`, trees.Brief(a.Final))
	}
	_, counted := a.States.(float64)
	_, numbered := a.Final.([]float64)
	if declared == nil || counted && !numbered {
		return nil
	}
	_, err := a.finalStates(declared)
	return err
}

// finalStates says whether a sequence may end in each state. It gives nil if no state is ruled out.
func (a *Arguments) finalStates(states []string) ([]bool, error) {
	if a.Final == nil {
		return nil, nil
	}
	final := make([]bool, len(states))
	if a.Final == "last" {
		final[len(states)-1] = true
		return final, nil
	}
	var items []any
	if err := trees.Bind(a.Final, &items); err != nil {
		return nil, blame.Under("final", err)
	}
	for i, item := range items {
		state, err := findState(item, states)
		if err != nil {
			return nil, blame.Under(fmt.Sprintf("final[%d]", i), err)
		}
		final[state] = true
	}
	return final, nil
}

// findState reads a state's name, or its place from 0.
func findState(item any, states []string) (state int, err error) {
	if name, ok := item.(string); ok {
		if !slices.Contains(states, name) {
			return 0, plugins.Invalid("", "is %q, which is not one of the states %s.%s", name, blame.Some(states), blame.Suggest(name, states))
		}
		return slices.Index(states, name), nil
	}
	if item == nil || trees.Bind(item, &state) != nil || state < 0 || state >= len(states) {
		return 0, plugins.Invalid("", "must be a state's name or a number from 0 to %d, not %s", len(states)-1, trees.Brief(item))
	}
	return state, nil
}
