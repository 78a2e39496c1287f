package stagetest

import (
	"slices"
	"strings"

	"github.com/baum-pipelines/baum/plugins/data"
)

// Roles names columns as a source's arguments do. The others are features.
type Roles struct{ Covariate, Sequence, Label, Weight string }

// Read makes a data set from rows under a header such as "x,y,id". The rows of a sequence must be adjacent.
func Read(header string, rows [][]float64, roles Roles) *data.Set {
	names := strings.Split(header, ",")
	var features []string
	var carried []*data.Column
	values := make([][]float64, len(rows))
	column := func(name string) *data.Column {
		c := &data.Column{Name: name}
		for _, row := range rows {
			c.Numbers = append(c.Numbers, row[slices.Index(names, name)])
		}
		return c
	}
	for d, name := range names {
		if slices.Contains([]string{roles.Covariate, roles.Sequence, roles.Label, roles.Weight}, name) {
			carried = append(carried, column(name))
			continue
		}
		features = append(features, name)
		for i, row := range rows {
			values[i] = append(values[i], row[d])
		}
	}
	s, origin := *Set(values), data.NewOrigin(len(rows), carried...)
	s.Features = data.NumberFeatures(features...)
	if roles.Covariate != "" {
		s.Covariates, s.CovariateValues = data.Named(roles.Covariate), column(roles.Covariate).Numbers
	}
	if roles.Sequence != "" {
		_, firsts := column(roles.Sequence).Groups()
		for _, first := range append(firsts, len(rows)) {
			s.Starts = append(s.Starts, int32(first))
		}
		origin.Reading = Object{"sequence": roles.Sequence}
	}
	if roles.Label != "" {
		origin.SetLabel(column(roles.Label))
	}
	if roles.Weight != "" {
		origin.Weights = column(roles.Weight).Numbers
	}
	return origin.Adopt(s)
}
