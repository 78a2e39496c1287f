package spec

import (
	"maps"
	"slices"
	"strings"

	"github.com/baum-pipelines/baum/plugins/data"
	"github.com/baum-pipelines/baum/plugins/design"
	"github.com/baum-pipelines/baum/plugins/estimator"
	"github.com/baum-pipelines/baum/plugins/survey"
	"github.com/baum-pipelines/baum/plugins/trees"
)

// A Conditioner is the arguments of a model that depends on covariates. It lists those, with the ones of the models
// inside it. Any other model needs just what those inside it do.
type Conditioner interface {
	Covariates(features []data.Feature) []data.Covariate
}

// Covariates lists what a model of some features conditions on, each once and without its levels.
func (d *Definition) Covariates(features []data.Feature) (distinct []data.Covariate) {
	if d == nil {
		return nil
	}
	var all []data.Covariate
	if conditioner, ok := d.Arguments.(Conditioner); ok {
		all = conditioner.Covariates(features)
	} else {
		for _, inner := range trees.Leaves[*Definition](trees.Of(d.Arguments)) {
			all = append(all, inner.Covariates(features)...)
		}
	}
	for _, c := range all {
		if c.In(distinct) < 0 {
			distinct = append(distinct, c)
		}
	}
	return distinct
}

// givenCovariates takes each factor's levels from the names of the given coefficients. The base is the first of the
// set's levels that has none.
func (d *Definition) givenCovariates(features []data.Feature, s *data.Set) []data.Covariate {
	var keys []string
	for _, object := range trees.Leaves[map[string]any](d.Initialization.Parameters) {
		keys = slices.AppendSeq(keys, maps.Keys(object))
	}
	slices.SortFunc(keys, data.CompareText)
	keys = slices.Compact(keys)
	covariates := d.Covariates(features)
	for i, measured := range s.MeasureCovariates(covariates) {
		var named []string
		for _, key := range keys {
			if level, ok := strings.CutPrefix(key, measured.Name+"="); ok {
				named = append(named, level)
			}
		}
		if named != nil {
			base := ""
			if at := slices.IndexFunc(measured.Levels, func(level string) bool { return !slices.Contains(named, level) }); at >= 0 {
				base = measured.Levels[at]
			}
			covariates[i].Levels = append([]string{base}, named...)
		}
	}
	return covariates
}

// InputCovariates names the source's covariates that the model uses.
func (t *Trained) InputCovariates() []string {
	var read []string
	_ = trees.Bind(trees.Of(t.Reading["covariates"]), &read) // A model that read none has no list.
	return slices.DeleteFunc(read, func(name string) bool {
		return !slices.ContainsFunc(t.Covariates, func(c data.Covariate) bool {
			column, _, _ := strings.Cut(c.Name, "[") // of a list
			return data.Match(c.Name, []string{name}) == 0 || column == name
		})
	})
}

// newSpace returns the space of features and covariates whose values are not known.
func newSpace(features []data.Feature, covariates []data.Covariate) *survey.Space {
	space := survey.NewSpace(features)
	space.Catalogue = design.Assume(covariates)
	return space
}

// Feed gives the covariates of a sequence whose rows are being drawn into values. The table has a row of covariates
// for each row. Feed fills in its lags, but for those of the first row, which say what came before the sequence.
func (t *Trained) Feed(table, values []float64) estimator.Given {
	count, width := len(t.Covariates), len(t.Features)
	if count == 0 {
		return nil
	}
	return func(row int) []float64 {
		own := table[row*count:][:count]
		for i, c := range t.Covariates {
			switch {
			case c.Lag == 0:
			case c.Lag <= row:
				own[i] = values[(row-c.Lag)*width+slices.IndexFunc(t.Features, func(f data.Feature) bool { return f.Name == c.Name })]
			default:
				own[i] = table[slices.IndexFunc(t.Covariates, func(other data.Covariate) bool { return other.Name == c.Name && other.Lag == c.Lag-row })]
			}
		}
		return own
	}
}
