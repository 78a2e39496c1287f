package train

import (
	"slices"

	"github.com/baum-pipelines/baum/plugins/blame"
	"github.com/baum-pipelines/baum/plugins/em"
	"github.com/baum-pipelines/baum/plugins/estimator"
)

// note says that no second start confirms a fit. That is usual among a sweep's sizes or a classifier's models, so it is
// no warning.
func (j *job) note(r Result) *string {
	hidden := len(estimator.States(j.probe)) > 1 && j.Labels != states
	if r.Agreement > 1 || !hidden || j.EM.Counted() {
		return nil
	}
	note := "agreement is 1: only one start reached this fit, so there may be a better one"
	if len(r.Restarts) > 1 && j.EM.Restarts == nil && j.EM.Effort != em.Thorough {
		note += `; em { effort = "thorough" } looks further`
	}
	return &note
}

// warn says what is doubtful about a fit.
func (j *job) warn(r Result, fits []*em.Fit) {
	if r.Degenerate > 0 {
		j.run.Warnf("degenerate components or states: %d. Each is empty, hugs a handful of rows, or has constant "+
			"or collinear features; fewer components or features would avoid that", r.Degenerate)
	}
	if r.Stop == ranOut && !j.EM.Counted() {
		j.run.Warnf("EM reached max_iterations = %d before it converged", r.Iterations)
	}
	var unbounded []string
	alike := false
	for _, fit := range fits {
		unbounded = append(unbounded, fit.Unbounded...)
		alike = alike || fit.Twins > 0 && fit.Iterations > 0
	}
	if alike && (j.from != nil || len(j.Model.Initialization.Parameters) > 0) {
		j.run.Warnf("some components or states are still alike: EM can never part those that start alike. " +
			"Give them different parameters, or leave those out of the initialization")
	}
	if unbounded != nil {
		slices.Sort(unbounded)
		j.run.Warnf("the data puts no real bound on the coefficients of %s: the covariates separate the outcomes perfectly, or nearly "+
			"so, and those coefficients are large and arbitrary; drop or coarsen them", blame.Some(slices.Compact(unbounded)))
	}
}
