// Package filtering owns how a model takes a sequence one row at a time, as streams, residuals and forecasts need.
package filtering

import (
	"github.com/baum-pipelines/baum/plugins/estimator"
	"github.com/baum-pipelines/baum/plugins/tiling"
)

// A Filterer is a model that can follow a sequence as its rows arrive.
type Filterer interface {
	// NewFilter returns a filter at a sequence's start, or nil if the member has none.
	NewFilter(member int) Filter
}

// A Filter takes one row at a time, and allocates nothing. It serves one goroutine. It does not know where a sequence
// ends, so a chain's final states mean nothing to it.
type Filter interface {
	// Reset goes back to a sequence's start.
	Reset()
	// Step takes a row of d as the sequence's next, and returns log p(row | earlier rows). It reads no other row.
	Step(d *tiling.Data, row int) float64
	// Steps is Step on consecutive rows, with the same bits but faster. It visits each row once it has taken it.
	Steps(d *tiling.Data, first, end int, visit func(row int, logLikelihood float64))
	// Fork returns a small filter at another sequence's start. It shares this one's room, and so its goroutine.
	Fork() Filter
	// Predicted is P(state at the last row taken | the rows before it). It holds until the next step.
	Predicted() []float64
	// Posterior is P(state at the last row taken | the rows up to it), or NaN from an impossible row on. It holds
	// until the next step.
	Posterior() []float64
}

// NewFilter returns a filter for a member, or nil if it has none.
func NewFilter(e estimator.Estimator, member int) Filter {
	if filterer, ok := e.(Filterer); ok {
		return filterer.NewFilter(member)
	}
	return nil
}

// An Ender is a model that may score where a sequence ends, which no filter knows.
type Ender interface{ Ends() bool }
