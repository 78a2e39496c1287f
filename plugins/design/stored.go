package design

import "github.com/baum-pipelines/baum/plugins/kernel"

// Measurements are what [Measure] adds to what [Assume] gives, in a form that another process can take.
type Measurements struct {
	Centres, Scales []float64
	Correlation     kernel.Matrix
}

// Measurements returns the catalogue's.
func (c *Catalogue) Measurements() Measurements {
	m := Measurements{Correlation: c.correlation}
	for _, t := range c.terms {
		m.Centres = append(m.Centres, t.centre)
		m.Scales = append(m.Scales, t.scale)
	}
	return m
}

// Remeasure gives a catalogue that has only its covariates the measurements that were made of them.
func (c *Catalogue) Remeasure(m Measurements) {
	*c = Assume(c.Covariates)
	c.correlation = m.Correlation
	for i := range c.terms {
		c.terms[i].centre, c.terms[i].scale = m.Centres[i], m.Scales[i]
	}
}
