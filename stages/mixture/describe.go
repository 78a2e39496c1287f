package mixture

import (
	"github.com/baum-pipelines/baum/plugins/law"
	"github.com/baum-pipelines/baum/plugins/model"
	"github.com/baum-pipelines/baum/stages/gaussian"
)

func (c Count) axis(space *model.Space) model.Axis {
	return model.Axis{Noun: "component", Names: model.NameStates(space.States, c.Components)}
}

// Layout implements [model.Labeller].
func (a *Arguments) Layout(space *model.Space) []model.Layout {
	components := a.axis(space)
	return []model.Layout{model.Along("weights", components), model.Along("components", components.Of(a.Component, space))}
}

// Layout implements [model.Labeller].
func (a *gmmArguments) Layout(space *model.Space) []model.Layout {
	components := a.axis(space)
	layouts := []model.Layout{model.Along("weights", components), model.Along("means", components), model.Along("lags", components, a.Gaussian.LagAxis())}
	if a.Gaussian.Covariance == gaussian.Tied {
		return layouts
	}
	return append(layouts, model.Along("covariances", components))
}

// Emission implements [model.Emitter].
func (b *bank) Emission(m, component int) (model.Bank, int) { return b.inner, m*b.count + component }

// Law implements [model.Lawful].
func (b *bank) Law(m, feature int, at model.At) (law.Law, error) {
	return model.MixedLaw(b, m, feature, at, b.weights.Chances(m, at.Given()))
}
