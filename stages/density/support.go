package density

import (
	"fmt"
	"math"

	"github.com/baum-pipelines/baum/plugins/data"
	"github.com/baum-pipelines/baum/plugins/trees"
)

// A support is the values that a density takes.
type support struct {
	holds func(x float64) bool
	words string
}

var (
	counts    = support{isCount, "whole numbers from 0"}
	positives = support{func(x float64) bool { return x > 0 }, "numbers above 0"}
)

func isCount(x float64) bool { return x >= 0 && x == math.Trunc(x) }

// measure reads features as numbers, and refuses a value that the named density cannot give.
func (u support) measure(density string, s *data.Set) ([]data.Feature, error) {
	for row := range s.Rows() {
		for d, x := range s.Row(row) {
			if !u.holds(x) && !math.IsNaN(x) && s.Features[d].Symbols == nil { // Text has an error of its own.
				return nil, u.refuse(density, s, row, d)
			}
		}
	}
	return data.NumberFeatures(data.FeatureNames(s.Features)...), nil
}

func (u support) refuse(density string, s *data.Set, row, d int) error {
	x, advice := s.Row(row)[d], ""
	if x == 0 {
		advice = `; for exact zeros, wrap the density in model "zero_inflated"`
	}
	return fmt.Errorf("%s: %s in column %q is impossible under a %s density, which takes %s%s",
		s.Place(row), trees.FormatNumber(x), s.Features[d].Name, density, u.words, advice)
}
