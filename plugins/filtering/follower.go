package filtering

import (
	"errors"

	"github.com/baum-pipelines/baum/plugins/describe"
	"github.com/baum-pipelines/baum/plugins/estimator"
	"github.com/baum-pipelines/baum/plugins/law"
)

// A Follower goes along a sequence, and gives each row's distribution given the rows before it. It serves one goroutine.
type Follower struct {
	Model  estimator.Model // with one member
	Filter Filter          // nil for a model of single rows
	Taken  int             // rows since the sequence's start
}

// Follow returns a follower at a sequence's start.
func Follow(m estimator.Model) (*Follower, error) {
	f := &Follower{Model: m}
	if !m.Sequential() {
		return f, nil
	}
	f.Filter = NewFilter(m, 0)
	if _, emits := m.(describe.Emitter); f.Filter == nil || !emits {
		return nil, errors.New("this model cannot take a sequence one row at a time, and so gives no distribution of the next")
	}
	return f, nil
}

// Reset goes back to a sequence's start.
func (f *Follower) Reset() {
	f.Taken = 0
	if f.Filter != nil {
		f.Filter.Reset()
	}
}

// Step takes the next row. It returns the chances that the states had before it was seen, which hold until the next
// step, or nil for a model of single rows.
func (f *Follower) Step(at describe.At) []float64 {
	f.Taken++
	if f.Filter == nil {
		return nil
	}
	f.Filter.Step(at.Data, at.Row)
	return f.Filter.Predicted()
}

// Law returns a feature's distribution at a row whose states have some chances, as Step gives them.
func (f *Follower) Law(feature int, at describe.At, chances []float64) (law.Law, error) {
	if chances == nil {
		return describe.Law(f.Model, 0, feature, at)
	}
	return describe.MixedLaw(f.Model.(describe.Emitter), 0, feature, at, chances)
}
