package data

import (
	"fmt"
	"math"
	"slices"

	"github.com/baum-pipelines/baum/plugins/memory"
)

// Lagged asks for the features' earlier rows as covariates: all features one row back, then two, up to count.
func Lagged(features []Feature, count int) []Covariate {
	var covariates []Covariate
	for lag := 1; lag <= count; lag++ {
		for _, f := range features {
			covariates = append(covariates, Covariate{Name: f.Name, Lag: lag})
		}
	}
	return covariates
}

// withLags adds the wanted lags that the set lacks to its covariates, and keeps the rows that have them all.
func (s *Set) withLags(wanted []Covariate) (*Set, error) {
	lags := slices.DeleteFunc(slices.Clone(wanted), func(c Covariate) bool { return c.Lag == 0 || c.In(s.Covariates) >= 0 })
	if len(lags) == 0 {
		return s, nil
	}
	if err := s.InOrder(); err != nil {
		return nil, err
	}
	features, longest := make([]int, len(lags)), 0
	for i, c := range lags {
		features[i] = Match(c.Name, FeatureNames(s.Features))
		if features[i] < 0 {
			return nil, fmt.Errorf("the model needs earlier rows of the feature %q, which the data lacks", c.Name)
		}
		longest = max(longest, c.Lag)
	}
	next := s.Recast(s.Features)
	next.Covariates = slices.Concat(s.Covariates, lags)
	next.CovariateValues = memory.Allocate[float64](s.Rows() * len(next.Covariates))
	kept, standIns := memory.Allocate[bool](s.Rows()), s.firstValues()
	for sequence := range s.Sequences() {
		first, end := s.Sequence(sequence)
		for row := first + longest; row < end; row++ {
			kept[row] = true
			copy(next.Row(row), s.Row(row))
			out := next.CovariatesOf(row)
			out = out[copy(out, s.CovariatesOf(row)):]
			for i, d := range features {
				out[i] = s.Row(row - lags[i].Lag)[d]
				if math.IsNaN(out[i]) { // Nothing can be said of a row that follows a gap, so it counts as one.
					out[i] = standIns[d]
					blankOut(next.Row(row), features)
				}
			}
		}
	}
	if !slices.Contains(kept, true) {
		return nil, fmt.Errorf("the model conditions on each sequence's first %d rows, and no sequence has more", longest)
	}
	return next.Seal().Select(func(row int) bool { return kept[row] }), nil
}

func blankOut(row []float64, features []int) {
	for _, d := range features {
		row[d] = math.NaN()
	}
}

// firstValues gives each feature's first value that is not missing, or 0.
func (s *Set) firstValues() []float64 {
	values := make([]float64, len(s.Features))
	for d := range values {
		for row := range s.Rows() {
			if v := s.Row(row)[d]; !math.IsNaN(v) {
				values[d] = v
				break
			}
		}
	}
	return values
}
