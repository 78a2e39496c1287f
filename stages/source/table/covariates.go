package table

import (
	"context"
	"slices"

	"github.com/baum-pipelines/baum/plugins"
	"github.com/baum-pipelines/baum/plugins/data"
	"github.com/baum-pipelines/baum/plugins/memory"
)

// covariates are read as a second set of features. They stay carried columns too.
type covariates struct {
	*layout
	fields  []Field
	batches []batch
}

func (a *Arguments) planCovariates(ctx context.Context, t *table, roles []string) (c covariates, err error) {
	if len(a.Covariates) == 0 {
		return c, nil
	}
	if c.fields, err = t.pick("covariates", a.Covariates, roles); err != nil {
		return c, err
	}
	c.layout = a.newLayout(t)
	c.batches, err = c.plan(ctx, c.fields)
	return c, err
}

// checkApart refuses a column that is among the features too.
func (c covariates) checkApart(features []Field) error {
	for _, name := range namesOf(c.fields) {
		if slices.Contains(namesOf(features), name) {
			return plugins.Invalid("covariates", "has the feature %q among them; a column is modelled or conditioned on, not both", name)
		}
	}
	return nil
}

// attach gives each stored row of a set the covariates of its record.
func (c covariates) attach(s *data.Set, missing []string) {
	if c.layout == nil {
		return
	}
	c.storeTexts(missing)
	for _, f := range c.set.Features {
		s.Covariates = append(s.Covariates, data.Covariate{Name: f.Name, Levels: f.Symbols, Unit: f.Unit})
	}
	s.CovariateValues, s.Origin.Reading["covariates"] = c.set.Values, namesOf(c.fields)
	if s.Records == nil {
		return
	}
	s.CovariateValues = memory.Allocate[float64](len(s.Records) * len(s.Covariates))
	for row, record := range s.Records {
		copy(s.CovariateValues[row*len(s.Covariates):], c.set.Row(int(record)))
	}
}
