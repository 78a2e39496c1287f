package data_test

import (
	"slices"
	"testing"
	"time"

	"github.com/baum-pipelines/baum/plugins/data"
	"github.com/baum-pipelines/baum/plugins/trees"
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

// isThreeTenths is the rule row.NAME == 0.3.
type isThreeTenths struct {
	trees.Rule
	name string
}

func (r isThreeTenths) Columns() []string              { return []string{r.name} }
func (isThreeTenths) Holds(values []any) (bool, error) { return values[0] == 0.3, nil }

func TestRulesCountDurationsInSeconds(t *testing.T) {
	wait := &data.Column{Name: "wait", Type: data.Type{Kind: data.Integer, Tick: time.Microsecond}, Integers: []int64{3e5, 3, data.Null}}
	set := data.NewOrigin(3, wait).Adopt(data.Set{Features: []data.Feature{{Name: "x", Unit: "milliseconds"}}, Values: []float64{300, 0.3, 3}})
	for _, name := range []string{"wait", "x"} {
		if holds, err := set.Holds(t.Context(), isThreeTenths{name: name}); err != nil || !slices.Equal(holds, []bool{true, false, false}) {
			t.Errorf("%s gives %v, %v", name, holds, err)
		}
	}
}
