// Package independent owns the product of densities over different columns, for data of mixed kinds.
package independent

import (
	"context"
	"fmt"
	"slices"

	"github.com/baum-pipelines/baum/plugins"
	"github.com/baum-pipelines/baum/plugins/data"
	"github.com/baum-pipelines/baum/plugins/model"
)

// Declaration is model "independent".
var Declaration = model.Declare[arguments]("independent", "Joins densities over different features, as if those were independent. Its parameter is parts, a list of each density's parameters.")

type arguments struct {
	Parts []struct {
		Model    *model.Definition `baum:"model,required"`
		Features []string          `baum:"features,required"`
	} `baum:"parts,required" help:"A list of { model = model.x, features = [names] }. Each feature of the data belongs to one."`
}

// Validate implements [plugins.Validator].
func (a *arguments) Validate() error {
	var names []string
	for i, part := range a.Parts {
		path := fmt.Sprintf("parts[%d]", i)
		if len(part.Features) == 0 || slices.ContainsFunc(part.Features, func(name string) bool { return slices.Contains(names, name) }) {
			return plugins.Invalid(path, "must have features, and none that another part has")
		}
		if err := part.Model.AsPart(path); err != nil {
			return err
		}
		names = append(names, part.Features...)
	}
	if names == nil {
		return plugins.Invalid("parts", "must have at least one part")
	}
	return nil
}

// Measure implements [spec.Measurer]. It puts the features in the order of the parts.
func (a *arguments) Measure(s *data.Set) (all []data.Feature, err error) {
	names := data.FeatureNames(s.Features)
	for _, part := range a.Parts {
		own := &data.Set{Features: data.NumberFeatures(part.Features...), Origin: s.Origin}
		if s.Rows() > 0 {
			for d, name := range part.Features {
				if i := data.Match(name, names); i >= 0 {
					own.Features[d] = s.Features[i]
				}
			}
			if own, err = s.Conform(context.Background(), own.Features); err != nil {
				return nil, err
			}
		}
		features, err := part.Model.Measure(own)
		if err != nil {
			return nil, err
		}
		all = append(all, features...)
	}
	for _, name := range names {
		if s.Rows() > 0 && data.Match(name, data.FeatureNames(all)) < 0 {
			return nil, fmt.Errorf("the feature %q belongs to no part of the independent model; give it one, or leave it out of the source", name)
		}
	}
	return all, nil
}

// Covariates implements [spec.Conditioner].
func (a *arguments) Covariates([]data.Feature) (all []data.Covariate) {
	for _, part := range a.Parts {
		all = append(all, part.Model.Covariates(data.NumberFeatures(part.Features...))...)
	}
	return all
}

// Shares implements [spec.Sharer].
func (a *arguments) Shares() bool {
	for _, part := range a.Parts {
		if part.Model.Shares() {
			return true
		}
	}
	return false
}
