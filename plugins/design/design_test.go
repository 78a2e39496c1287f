package design_test

import (
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/baum-pipelines/baum/plugins/data"
	"github.com/baum-pipelines/baum/plugins/design"
)

var weights = []float64{1, 2, 1, 3, 1}

func measured(t *testing.T) (*data.Set, design.Catalogue) {
	s := data.Set{
		Features: data.NumberFeatures("x"), Values: make([]float64, 5),
		Covariates: append(data.Named("time", "hours", "constant"), data.Covariate{Name: "site", Levels: []string{"a", "b", "c"}}),
	}
	for row, hours := range []float64{0, 1, 5, 2, 9} {
		s.CovariateValues = append(s.CovariateValues, 1.7e9+3600*hours, hours, 0.1, float64(row%3))
	}
	origin := data.NewOrigin(5)
	origin.Weights = weights
	set := origin.Adopt(s)
	catalogue, err := design.Measure(t.Context(), set)
	if err != nil {
		t.Fatal(err)
	}
	return set, catalogue
}

func TestTermsAreStandardized(t *testing.T) {
	s, catalogue := measured(t)
	d, err := catalogue.Design("on", data.Named("site", "time"))
	if err != nil || !slices.Equal(d.Names(), []string{"intercept", "site=b", "site=c", "time"}) {
		t.Fatal(d, err)
	}
	for term := 1; term < d.Len(); term++ {
		var values []float64
		for row := range s.Rows() {
			values = append(values, d.Row(nil, s.CovariatesOf(row))[term])
		}
		if mean, variance := stat.PopMeanVariance(values, weights); !floats.EqualApprox([]float64{mean, variance}, []float64{0, 1}, 1e-9) {
			t.Errorf("%s has the mean %v and the variance %v", d.Names()[term], mean, variance)
		}
	}
}

func TestTermsThatCannotBeToldApartAreRefused(t *testing.T) {
	_, catalogue := measured(t)
	for want, names := range map[string][]string{
		`"hours" is collinear`:   {"time", "site", "hours"},
		`"constant" is constant`: {"hours", "constant"},
		`"site" twice`:           {"site", "site"},
	} {
		if _, err := catalogue.Design("on", data.Named(names...)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%v gives %v, want %s", names, err, want)
		}
	}
}
