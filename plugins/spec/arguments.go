package spec

import (
	"github.com/baum-pipelines/baum/plugins/data"
	"github.com/baum-pipelines/baum/plugins/estimator"
)

// The arguments of a model block implement one of these.
type (
	// A Density is a model of single rows.
	Density interface {
		NewBank(estimator.Shape) (estimator.Bank, error)
	}
	// A Family is any other model.
	Family interface {
		NewModel(estimator.Shape) (estimator.Model, error)
	}
)

// The arguments of a model block may also implement these.
type (
	// A Measurer says how it reads features, by giving some of them symbols. It takes the training set, or one with
	// no rows. Any other model reads numbers.
	Measurer interface {
		Measure(s *data.Set) ([]data.Feature, error)
	}
	// A Sizer tells from given parameters how many features they are for, or 0 if they do not say. For any other
	// model, that is the length of the longest list of numbers.
	Sizer interface {
		Width(parameters map[string]any) int
	}
	// A Compound model has states or components that are interchangeable, so the search may split and merge them. It
	// builds as many as [estimator.Shape.Extra] says.
	Compound interface {
		// Part is the density of one state, or nil if the states have roles of their own.
		Part() *Definition
	}
	// A Sharer shares parameters between siblings, so classes must train together.
	Sharer interface{ Shares() bool }
)
