package estimator

import (
	"errors"
	"math/rand/v2"
)

// Given returns the covariates of a row that is about to be drawn, in the order of the space's. Those may depend on the
// rows drawn before it. It is nil for a model without covariates.
type Given func(row int) []float64

// At returns a row's covariates, if there are any.
func (g Given) At(row int) []float64 {
	if g == nil {
		return nil
	}
	return g(row)
}

// From is for drawing the rows from one on.
func (g Given) From(first int) Given {
	if g == nil {
		return nil
	}
	return func(row int) []float64 { return g(first + row) }
}

// A Drawer draws a sequence of rows from a member into values. If it has states, it stores those too.
type Drawer interface {
	Draw(member int, random *rand.Rand, values []float64, states []int64) error
}

// A ConditionalDrawer is a [Drawer] that depends on covariates, or that holds a bank which may.
type ConditionalDrawer interface {
	DrawGiven(member int, random *rand.Rand, given Given, values []float64, states []int64) error
}

// DrawGiven draws rows from a member, given their covariates.
func DrawGiven(e Estimator, member int, random *rand.Rand, given Given, values []float64, states []int64) error {
	switch drawer := e.(type) {
	case ConditionalDrawer:
		return drawer.DrawGiven(member, random, given, values, states)
	case Drawer:
		return drawer.Draw(member, random, values, states)
	}
	return errors.New("this model cannot draw samples")
}
