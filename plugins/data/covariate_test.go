package data_test

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/baum-pipelines/baum/plugins/data"
)

func withSites(values, sites []float64, starts ...int32) *data.Set {
	return data.NewOrigin(len(values)).Adopt(data.Set{
		Features: data.NumberFeatures("x"), Values: values, Starts: starts, Gaps: true,
		Covariates: []data.Covariate{{Name: "site", Levels: []string{"a", "b", "c"}}}, CovariateValues: sites,
	})
}

// conditioned spells out each row's feature and covariates, or else the error.
func conditioned(t *testing.T, s *data.Set, wanted []data.Covariate) string {
	s, err := s.Condition(t.Context(), wanted)
	if err != nil {
		return err.Error()
	}
	var rows []string
	for row := range s.Rows() {
		rows = append(rows, fmt.Sprint(s.Row(row), s.CovariatesOf(row)))
	}
	return strings.Join(rows, ", ")
}

func TestLevelsAreThoseOfTheTrainingRows(t *testing.T) {
	s := withSites([]float64{1, 2, 3, 4}, []float64{2, 0, 1, math.NaN()})
	rows := func(list string) *data.Set {
		return s.Select(func(row int) bool { return strings.Contains(list, fmt.Sprint(row+1)) })
	}
	wanted := rows("13").MeasureCovariates(data.Named("site"))
	for list, want := range map[string]string{
		"13": "[1] [1], [3] [0]",
		"12": `row 2: the covariate "site" has the level "a", which the model does not know`,
		"14": `row 4 has no value of the covariate "site"`,
	} {
		if got := conditioned(t, rows(list), wanted); !strings.HasPrefix(got, want) {
			t.Errorf("the rows %s give %s, want %s", list, got, want)
		}
	}
}

func TestLagsStayWithinASequenceAndSkipGaps(t *testing.T) {
	s := withSites([]float64{1, 2, 3, 4, 5, 6, 7, math.NaN(), 9, 10, 11}, make([]float64, 11), 0, 3, 5, 11)
	want := "[3] [2 1], [NaN] [7 6], [NaN] [1 7], [NaN] [9 1], [11] [10 9]"
	if got := conditioned(t, s, data.Lagged(s.Features, 2)); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestCovariatesArePartOfTheDigest(t *testing.T) {
	if withSites([]float64{1}, []float64{0}).Digest() == withSites([]float64{1}, []float64{1}).Digest() {
		t.Error("two sets with other covariates have one digest")
	}
}
