// Package describe owns how a model tells of itself, for residuals, forecasts, summaries and figures: the distribution
// of each member, the moves among its states, and a label for each number among its parameters.
package describe

import (
	"errors"

	"github.com/baum-pipelines/baum/plugins/estimator"
	"github.com/baum-pipelines/baum/plugins/law"
	"github.com/baum-pipelines/baum/plugins/tiling"
)

// At is a row that a model conditions on: its covariates and the rows before it, but not its own features.
type At struct {
	*tiling.Data
	Row   int
	First int // where the bank's own features start among the data's
}

// Given returns the row's covariates, or nil if there are none or there is no row.
func (at At) Given() []float64 {
	if at.Data == nil || len(at.Covariates) == 0 {
		return nil
	}
	return at.CovariatesOf(at.Row)
}

// A bank or a model describes its members by these, for residuals, forecasts, summaries and figures. Their methods
// run on many goroutines at once.
type (
	// A Lawful bank gives the distribution of each of its features under each member.
	Lawful interface {
		Law(member, feature int, at At) (law.Law, error)
	}
	// An Emitter has a density for each state or component, which is a member of a bank.
	Emitter interface {
		estimator.Stateful
		Emission(member, state int) (estimator.Bank, int)
	}
	// A Chain has states that follow each other.
	Chain interface {
		Emitter
		// Transitions gives P(state at the row | state at the row before), by the earlier state and then the later.
		// It gives nil if that depends on more of the past, or on covariates when at has no data.
		Transitions(member int, at At) [][]float64
	}
	// A Stayer is a chain whose stays need not be geometric.
	Stayer interface {
		// Stays gives the chance of each state after a stay in each, and the mean length of a stay; or nil for a chain
		// whose transitions say it all.
		Stays(member int) (next [][]float64, lengths []float64)
	}
)

// ErrNoLaw says that a density is not [Lawful].
var ErrNoLaw = errors.New("the model has a density that gives no distribution function; a plugin gives one by implementing model.Lawful")

// Law returns the distribution of a feature under a member. For a mixture it is a [law.Mixture] of the components.
func Law(e estimator.Estimator, member, feature int, at At) (law.Law, error) {
	if lawful, ok := estimator.Unwrap(e).(Lawful); ok {
		return lawful.Law(member, feature, at)
	}
	return nil, ErrNoLaw
}

// MixedLaw returns the distribution of a feature when each of a member's states has some chance.
func MixedLaw(e Emitter, member, feature int, at At, chances []float64) (law.Law, error) {
	mixture := law.Mixture{Weights: chances, Laws: make([]law.Law, len(chances))}
	for state := range chances {
		bank, inner := e.Emission(member, state)
		own, err := Law(bank, inner, feature, at)
		if err != nil {
			return nil, err
		}
		mixture.Laws[state] = own
	}
	return mixture, nil
}
