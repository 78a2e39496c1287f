package hmm

import (
	"fmt"
	"iter"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/baum-pipelines/baum/plugins"
	"github.com/baum-pipelines/baum/plugins/blame"
	"github.com/baum-pipelines/baum/plugins/chance"
	"github.com/baum-pipelines/baum/plugins/kernel"
	"github.com/baum-pipelines/baum/plugins/trees"
)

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
	if trees.Bind(a.Final, &items) != nil || len(items) == 0 {
		return nil, plugins.Invalid("final", `must be "last" or a list of states, not %s`, trees.Brief(a.Final))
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

// walkTo draws a path given that it ends in a final state, by weighing each move with the chance of then getting
// there. chances(row) is π for row 0, as one row, and A for any other.
func walkTo(final []bool, chances func(row int) kernel.Matrix, random *rand.Rand, length int) (iter.Seq2[int, int], error) {
	n := len(final)
	reach, terms := kernel.NewMatrix(length, n), make([]float64, n) // log P(the end is final | the state at a row)
	for j, allowed := range final {
		if !allowed {
			reach.Set(length-1, j, math.Inf(-1))
		}
	}
	// weigh sets terms in proportion to the weighed moves into a row, and returns the log of their sum.
	weigh := func(moves []float64, row int) float64 {
		peak := math.Inf(-1)
		for j, p := range moves {
			if p > 0 {
				peak = max(peak, reach.At(row, j))
			}
		}
		for j, p := range moves {
			terms[j] = 0
			if p > 0 && peak > math.Inf(-1) {
				terms[j] = p * math.Exp(reach.At(row, j)-peak)
			}
		}
		return peak + math.Log(floats.Sum(terms))
	}
	for row := length - 1; row > 0; row-- {
		moves := chances(row)
		for i := range n {
			reach.Set(row-1, i, weigh(moves.Row(i), row))
		}
	}
	if math.IsInf(weigh(chances(0).Row(0), 0), -1) {
		return nil, fmt.Errorf("no path of %d rows ends in a final state; draw longer sequences", length)
	}
	return func(yield func(row, state int) bool) {
		state := 0
		for row := range length {
			weigh(chances(row).Row(state), row)
			state = chance.Pick(terms, random)
			if !yield(row, state) {
				return
			}
		}
	}, nil
}
