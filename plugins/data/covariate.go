package data

import (
	"context"
	"fmt"
	"math"
	"slices"
	"sync"

	"github.com/baum-pipelines/baum/plugins/blame"
	"github.com/baum-pipelines/baum/plugins/memory"
	"github.com/baum-pipelines/baum/plugins/parallel"
	"github.com/baum-pipelines/baum/plugins/trees"
)

// A Covariate is a number of a row that models condition on, and do not model.
type Covariate struct {
	Name   string   `baum:"name,required"`
	Levels []string `baum:"levels"` // of a factor, whose number is the index of one
	Lag    int      `baum:"lag"`    // Above 0, it is the feature of this name, that many rows earlier.
	Unit   string   `baum:"unit,sparse"`
}

// Named asks for covariates by name.
func Named(names ...string) []Covariate {
	covariates := make([]Covariate, len(names))
	for i, name := range names {
		covariates[i].Name = name
	}
	return covariates
}

// Label names a covariate for users.
func (c Covariate) Label() string {
	if c.Lag > 0 {
		return fmt.Sprintf("%s[t-%d]", c.Name, c.Lag)
	}
	return c.Name
}

// In returns the covariate's place in a list, or -1.
func (c Covariate) In(list []Covariate) int { return Match(c.Label(), CovariateLabels(list)) }

// CovariateLabels lists the labels of covariates.
func CovariateLabels(covariates []Covariate) []string {
	labels := make([]string, len(covariates))
	for i, c := range covariates {
		labels[i] = c.Label()
	}
	return labels
}

func (c Covariate) feature() Feature { return Feature{Name: c.Name, Symbols: c.Levels, Unit: c.Unit} }

// CovariatesOf returns a row's covariates.
func (s *Set) CovariatesOf(row int) []float64 {
	width := len(s.Covariates)
	return s.CovariateValues[s.Stored(row)*width:][:width]
}

// covariateSet views the covariates as features.
func (s *Set) covariateSet() *Set {
	view := &Set{Values: s.CovariateValues, Index: s.Index}
	for _, c := range s.Covariates {
		view.Features = append(view.Features, c.feature())
	}
	return view
}

// withCovariates adds the covariates, if there are any, to a digest.
func (s *Set) withCovariates(digest string) string {
	if len(s.Covariates) == 0 {
		return digest
	}
	return trees.Digest(digest, trees.Of(s.Covariates), trees.DigestOf(s.CovariateValues))
}

// compactCovariates copies the covariates of each row, in order.
func (s *Set) compactCovariates() []float64 {
	if len(s.Covariates) == 0 {
		return nil
	}
	values := memory.Allocate[float64](s.Rows() * len(s.Covariates))
	for row := range s.Rows() {
		copy(values[row*len(s.Covariates):], s.CovariatesOf(row))
	}
	return values
}

// MeasureCovariates gives each of the wanted covariates its unit or, if it is text, the levels that occur in the set.
func (s *Set) MeasureCovariates(wanted []Covariate) []Covariate {
	wanted = slices.Clone(wanted)
	for i, want := range wanted {
		from := want.In(s.Covariates)
		if from < 0 {
			continue
		}
		if len(s.Covariates[from].Levels) == 0 {
			wanted[i].Unit = s.Covariates[from].Unit
			continue
		}
		occurs := make([]bool, len(s.Covariates[from].Levels))
		for row := range s.Rows() {
			if code := s.CovariatesOf(row)[from]; code >= 0 {
				occurs[int(code)] = true
			}
		}
		for code, level := range s.Covariates[from].Levels {
			if occurs[code] {
				wanted[i].Levels = append(wanted[i].Levels, level)
			}
		}
	}
	return wanted
}

// Condition returns the set with just the wanted covariates, coded by the wanted levels, and none of them missing.
// It makes lagged features that the set lacks, and drops each sequence's rows that have too few before them.
func (s *Set) Condition(ctx context.Context, wanted []Covariate) (*Set, error) {
	s, err := s.withLags(wanted)
	if err != nil {
		return nil, err
	}
	next := *s
	next.Covariates, next.CovariateValues = wanted, nil
	if len(wanted) == 0 {
		return &next, nil
	}
	from, coders := make([]int, len(wanted)), make([]coder, len(wanted))
	for i, want := range wanted {
		if from[i], err = s.findCovariate(want); err != nil {
			return nil, err
		}
		if coders[i], err = newCoder(s.Covariates[from[i]].feature(), want.feature()); err != nil {
			return nil, err
		}
	}
	next.CovariateValues = memory.Allocate[float64](len(s.Values) / len(s.Features) * len(wanted))
	next.digest = sync.OnceValue(func() string { return trees.Digest(s.Digest(), trees.Of(wanted)) })
	return &next, parallel.Ranges(ctx, s.Rows(), 1<<14, func(first, end int) error {
		for row := first; row < end; row++ {
			in, out := s.CovariatesOf(row), next.CovariatesOf(row)
			for i, code := range coders {
				out[i] = in[from[i]]
				if math.IsNaN(out[i]) {
					return fmt.Errorf("%s has no value of the covariate %q; fill it in, or filter such rows out", s.Place(row), wanted[i].Name)
				}
				if code == nil {
					continue
				}
				out[i] = code(out[i])
				if out[i] < 0 && len(wanted[i].Levels) > 0 {
					return fmt.Errorf("%s: the covariate %q has the level %q, which the model does not know; it knows %s", s.Place(row),
						wanted[i].Name, s.Covariates[from[i]].feature().Symbol(in[from[i]]), blame.Some(wanted[i].Levels))
				}
			}
		}
		return nil
	})
}

func (s *Set) findCovariate(want Covariate) (int, error) {
	i := want.In(s.Covariates)
	if i < 0 {
		return 0, fmt.Errorf("the model needs the covariate %q, which the data lacks; list it in the source's covariates.%s",
			want.Name, blame.Suggest(want.Name, CovariateLabels(s.Covariates)))
	}
	if levels := s.Covariates[i].Levels; len(levels) > 0 && len(want.Levels) == 0 {
		return 0, fmt.Errorf("the covariate %q holds text, such as %q, where the model needs numbers", want.Name, levels[0])
	}
	return i, nil
}
