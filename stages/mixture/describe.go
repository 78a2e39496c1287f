package mixture

import (
	"github.com/baum-pipelines/baum/plugins/describe"
	"github.com/baum-pipelines/baum/plugins/estimator"
	"github.com/baum-pipelines/baum/plugins/law"
	"github.com/baum-pipelines/baum/plugins/model"
	"github.com/baum-pipelines/baum/stages/gaussian"
)

func (c Count) axis(space *model.Space) describe.Axis {
	return describe.Axis{Noun: "component", Names: estimator.NameStates(space.States, c.Components)}
}

// Layout implements [describe.Labeller].
func (a *Arguments) Layout(space *model.Space) []describe.Layout {
	components := a.axis(space)
	return []describe.Layout{describe.Along("weights", components), describe.Along("components", components.Of(a.Component, space))}
}

// Layout implements [describe.Labeller].
func (a *gmmArguments) Layout(space *model.Space) []describe.Layout {
	components := a.axis(space)
	layouts := []describe.Layout{describe.Along("weights", components), describe.Along("means", components), describe.Along("lags", components, a.Gaussian.LagAxis())}
	if a.Gaussian.Covariance == gaussian.Tied {
		return layouts
	}
	return append(layouts, describe.Along("covariances", components))
}

// Emission implements [describe.Emitter].
func (b *bank) Emission(m, component int) (model.Bank, int) { return b.inner, m*b.count + component }

// Law implements [describe.Lawful].
func (b *bank) Law(m, feature int, at describe.At) (law.Law, error) {
	return describe.MixedLaw(b, m, feature, at, b.weights.Chances(m, at.Given()))
}
