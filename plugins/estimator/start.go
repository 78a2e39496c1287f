package estimator

import (
	"math/rand/v2"

	"github.com/baum-pipelines/baum/plugins/data"
	"github.com/baum-pipelines/baum/plugins/kernel"
	"github.com/baum-pipelines/baum/plugins/survey"
	"github.com/baum-pipelines/baum/plugins/tiling"
)

// A Start says how to initialize.
type Start struct {
	Method string // empty for the model's default
	Random *rand.Rand
	Given  map[string]any // parameters that will replace the ones found
}

// A Group is some rows of a bounded sample.
type Group struct {
	*tiling.Data
	Rows      []int
	Arbitrary bool // Nothing about the rows put them together.
	// Source is the data that [Sample] picked from. Only the picked rows of Data may be read, but any of this.
	Source *tiling.Data
}

// Sample picks the rows that initialization sees.
func Sample(d *tiling.Data, seed uint64) Group {
	rows := survey.SampleRows(d.Rows(), min(1<<15, max(1<<12, 1<<22/len(d.Features))), seed)
	return Group{Data: &tiling.Data{Set: d.Excerpt(rows), StateOf: d.StateOf}, Rows: rows, Source: d}
}

// Weights lists the rows' weights.
func (g Group) Weights() []float64 {
	weights := make([]float64, len(g.Rows))
	for i, row := range g.Rows {
		weights[i] = g.Weight(row)
	}
	return weights
}

// Total sums the rows' weights.
func (g Group) Total() float64 { return kernel.Sum(g.Weights()) }

// Moments returns each feature's mean and variance. For a feature with no value in the group, both are those of the space.
func (g Group) Moments(space *survey.Space) (mean, variance []float64) {
	return space.Moments(g.Set, g.Rows)
}

// Range copies some consecutive features of the group's rows into a group of their own.
func (g Group) Range(first, end int) Group {
	if len(g.Rows) == 0 {
		return Group{}
	}
	set := &data.Set{Features: g.Features[first:end], Covariates: g.Covariates, Gaps: g.Gaps, Origin: &data.Origin{Weights: g.Weights()}}
	part := Group{Data: &tiling.Data{Set: set}, Rows: make([]int, len(g.Rows)), Arbitrary: g.Arbitrary}
	for i, row := range g.Rows {
		part.Rows[i] = i
		part.Values = append(part.Values, g.Row(row)[first:end]...)
		part.CovariateValues = append(part.CovariateValues, g.CovariatesOf(row)...)
	}
	return part
}

// Leader picks, among siblings that start from some groups, the one whose shared parameters all take: one that keeps
// its parameters, or else the one with the most rows.
func Leader(groups []Group) int {
	leader := 0
	for k, g := range groups {
		if len(g.Rows) == 0 {
			return k
		}
		if g.Total() > groups[leader].Total() {
			leader = k
		}
	}
	return leader
}
