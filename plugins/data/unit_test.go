package data_test

import (
	"slices"
	"testing"

	"github.com/baum-pipelines/baum/plugins/data"
)

func TestValuesTakeTheUnitThatAModelLearnt(t *testing.T) {
	for _, c := range []struct {
		have, want string
		values     []float64 // nil for a refusal
	}{
		{"milliseconds", "seconds", []float64{-1.5, 0.002}},
		{"days", "seconds", []float64{-1500 * 86400, 2 * 86400}},
		{"", "seconds", []float64{-1500, 2}},
		{"%", "", []float64{-1500, 2}},
		{"€", "$", nil},
	} {
		set := data.Set{
			Features: []data.Feature{{Name: "x", Unit: c.have}}, Values: []float64{-1500, 2}, Origin: data.NewOrigin(2),
			Covariates: []data.Covariate{{Name: "z", Unit: c.have}}, CovariateValues: []float64{-1500, 2},
		}.Seal()
		conformed, err := set.Conform(t.Context(), []data.Feature{{Name: "x", Unit: c.want}})
		if (err != nil) != (c.values == nil) || err == nil && !slices.Equal(conformed.Values, c.values) {
			t.Errorf("a feature in %q, wanted in %q, gave %v, %v", c.have, c.want, conformed, err)
		}
		conditioned, err := set.Condition(t.Context(), []data.Covariate{{Name: "z", Unit: c.want}})
		if (err != nil) != (c.values == nil) || err == nil && !slices.Equal(conditioned.CovariateValues, c.values) {
			t.Errorf("a covariate in %q, wanted in %q, gave %v, %v", c.have, c.want, conditioned, err)
		}
	}
}
