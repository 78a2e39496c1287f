package em

import (
	"math"

	"github.com/baum-pipelines/baum/plugins/estimator"
	"github.com/baum-pipelines/baum/plugins/parameter"
)

// A stepper lengthens EM's steps, and shortens those that overshoot. For a model without a vector it does nothing.
// Its tagged fields go into a checkpoint.
type stepper struct {
	// Chart holds the parameters around which the vector was made.
	Chart   []map[string]any `baum:"chart"`
	Secants secants          `baum:"secants"`
	// Retreat says where to go if the objective falls; nil after a step that cannot lower it.
	Retreat *retreat `baum:"retreat"`
	Newton  bool     `baum:"newton"` // The model's M-step is not exact.

	accelerates bool
	saves       bool // The climb keeps checkpoints, which need the chart.
	vector      parameter.Vector
}

// A retreat counts the tries since the last point, and holds where the latest ended.
type retreat struct {
	Tries int       `baum:"tries"`
	From  []float64 `baum:"from"`
	Leapt bool      `baum:"leapt"`
}

// survey notes the place and its gradient before an M-step, if the step may have to be changed.
func (c *climb) survey(statistics []float64) *point {
	if c.vector == nil && c.Chart == nil {
		c.chart()
	}
	switch {
	case c.vector == nil:
		return nil
	case c.accelerates:
		return &point{X: c.vector.Get(), Gradient: c.vector.Gradient(statistics)}
	case c.Newton || len(c.History) == 1:
		return &point{X: c.vector.Get()}
	}
	return nil
}

// chart makes the vector around the present parameters.
func (c *climb) chart() {
	c.Chart = []map[string]any{}
	if c.saves {
		c.Chart = c.step.Parameters()
	}
	if vector, err := estimator.Vector(c.model); err == nil {
		c.vector = vector
	}
}

// extend follows an M-step, and leaps beyond it if the points so far show where it is heading.
func (c *climb) extend(before *point, newton bool) error {
	c.Retreat, c.Newton = nil, c.Newton || newton
	if before == nil {
		return nil
	}
	after := c.vector.Get()
	before.Step = minus(after, before.X)
	if c.Newton {
		c.Retreat = &retreat{From: after}
	}
	if !c.accelerates {
		c.Secants.Last = before
		return nil
	}
	curved := c.Secants.add(*before)
	promise := dot(before.Gradient, before.Step)
	if len(c.History) > 1 && promise > 1e-15*math.Abs(c.objective()) {
		leap := c.Secants.leap()
		if c.vector.Set(leap) == nil {
			c.Retreat = &retreat{From: leap, Leapt: true}
			promise = max(promise, dot(before.Gradient, minus(c.vector.Get(), before.X)))
		} else if err := c.vector.Set(after); err != nil {
			return err
		}
	}
	// Away from a top, a small step promises nothing.
	if !curved && promise > 1e-12*math.Abs(c.objective()) || math.IsNaN(promise) {
		promise = math.MaxFloat64
	}
	c.Promises = append(c.Promises, promise)
	return nil
}

// distrust follows a fall. If EM's own step caused it, rounding has made the M-step inexact, as it does on ill-conditioned
// data, and an accelerated climb from then on shortens it as it would a Newton step.
func (c *climb) distrust() {
	if c.accelerates && !c.Newton && c.Retreat == nil && c.Secants.Last != nil {
		c.Newton = true
		c.Retreat = &retreat{From: c.Secants.plain()}
	}
}

// retreat shortens a step after which the objective fell: a leap is cut short and then goes back to EM's step, and a
// Newton step is halved until it is nothing. It reports whether there was anywhere left to go.
func (c *climb) retreat() bool {
	const mostHalvings = 12
	r := c.Retreat
	if r == nil {
		return false
	}
	r.Tries++
	c.Secants.Trust /= 4
	switch {
	case r.Leapt && r.Tries == 1:
		r.From = between(c.Secants.plain(), r.From, 0.3)
	case r.Leapt:
		*r = retreat{From: c.Secants.plain()}
		c.Secants.Changes = nil
		if !c.Newton {
			c.Retreat = nil
		}
	case r.Tries <= mostHalvings:
		r.From = between(c.Secants.Last.X, r.From, 0.5)
	default:
		r.From, c.Retreat = c.Secants.Last.X, nil
	}
	return c.vector.Set(r.From) == nil || c.retreat()
}
