package draft_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"
	"time"
)

func TestIdentifiersChecksumsAndConstantsAreNoFeatures(t *testing.T) {
	scattered := func(_ *rand.Rand, row int) any { return 100_000 + row*row*7919%100_003 }
	measured := func(_ *rand.Rand, row int) any { return row * row % 23 }
	for _, c := range []struct {
		names    string
		cell     cell
		modelled bool
	}{
		{"customerID,PassengerId,userid,id_client,Order No.,policy_number,STOREID,crc32,row_hash", scattered, false},
		{"site_id,subjectId", measured, false},
		{"sno,a", counter, false},
		{"shuffled", func(_ *rand.Rand, row int) any { return row * 7 % rows }, false},
		{"thinned", func(_ *rand.Rand, row int) any { return 3*row + row%3 }, false},
		{"frame", func(_ *rand.Rand, row int) any { return row % 10 }, false},
		{"word", func(r *rand.Rand, _ int) any { return r.Uint32() }, false},
		{"hex", func(r *rand.Rand, _ int) any { return fmt.Sprintf("%016x", r.Uint64()) }, false},
		{"constant", oneOf(2.5), false},
		{"empty", oneOf(""), false},
		{"acid,Paid,GRID,income,NumberOfVisits", scattered, true},
		{"atomic_number,glycemic index,snow", measured, true},
		{"NO,time,reaction time", func(r *rand.Rand, _ int) any { return r.ExpFloat64() }, true},
		{"sorted_income", func(_ *rand.Rand, row int) any { return 1000 * row * row }, true},
	} {
		for name := range strings.SplitSeq(c.names, ",") {
			want := `features = ["x"]`
			if c.modelled {
				want = fmt.Sprintf(`features = [%q, "x"]`, name)
			}
			initialize(t, []column{{name, c.cell}, {"x", normal}}).holds(t, want, "!order =")
		}
	}
}

func TestEachColumnGetsItsDensity(t *testing.T) {
	uniform := func(least, most float64) cell {
		return func(r *rand.Rand, _ int) any { return least + (most-least)*r.Float64() }
	}
	for _, c := range []struct {
		column
		density string
	}{
		{column{"a", oneOf(0, 1)}, "bernoulli"},
		{column{"a", oneOf(true, false)}, "bernoulli"},
		{column{"a", oneOf("red", "green", "blue")}, "categorical"},
		{column{"a", oneOf(1, 2, 3, 4, 5)}, "categorical"},
		{column{"a", poisson(2)}, "poisson"},
		{column{"n_calls", poisson(200)}, "poisson"},
		{column{"a", func(r *rand.Rand, _ int) any { return int(30 * r.ExpFloat64()) }}, "negative_binomial"},
		{column{"a", func(r *rand.Rand, _ int) any { return 170 + int(9*r.NormFloat64()) }}, "gaussian"},
		{column{"a", func(r *rand.Rand, _ int) any { return r.ExpFloat64() }}, "gamma"},
		{column{"a", func(r *rand.Rand, _ int) any { return max(0, r.NormFloat64()) }}, "zero_inflated"},
		{column{"a", func(_ *rand.Rand, row int) any { return math.Remainder(float64(row*row), 2*math.Pi) }}, "von_mises"},
		{column{"windDirection", uniform(0, 360)}, "von_mises"},
		{column{"tilt_angle", uniform(10, 40)}, "gaussian"},
		{column{"a", uniform(0, 360)}, "gaussian"},
		{column{"vote share", uniform(0, 1)}, "beta"},
		{column{"a", func(r *rand.Rand, _ int) any { return fmt.Sprintf("%.1f%%", r.ExpFloat64()+0.1) }}, "gamma"},
	} {
		initialize(t, []column{c.column, {"b", normal}}, "--label=").holds(t, "(feature: "+c.density+")", "# "+c.name)
	}
}

func TestRoles(t *testing.T) {
	signal := column{"a", normal}
	date := column{"date", day(time.DateOnly, daily)}
	answer := oneOf("yes", "no")
	bit := func(place int) cell { return func(_ *rand.Rand, row int) any { return row >> place & 3 } }
	gappy := func(mark any) cell {
		return func(r *rand.Rand, row int) any { return []any{mark, r.Float64(), r.Float64()}[row%3] }
	}
	for name, c := range map[string]struct {
		columns []column
		flags   string
		pieces  []string
	}{
		"latest first":      {[]column{{"when", day("02/01/2006", func(row int) int { return -row })}, signal}, "", []string{`order = "when"`}},
		"shuffled days":     {[]column{{"when", day("Jan 2, 2006", func(row int) int { return row * 7 % rows })}, signal}, "", []string{`order = "when"`}},
		"scattered dates":   {[]column{{"joined", day(time.DateOnly, func(row int) int { return row * row * row % 9973 })}, signal}, "", []string{"!order ="}},
		"a year for a wave": {[]column{{"year", oneOf(2007, 2008, 2009)}, signal}, "", []string{"!order =", `features = ["a"]`}},
		"year and month": {
			[]column{{"year", func(_ *rand.Rand, row int) any { return 1990 + row/12 }}, {"month", func(_ *rand.Rand, row int) any { return 1 + row%12 }}, signal},
			"", []string{`order = "year"`, `features = ["a"]`, "!sequence ="},
		},
		"interleaved panel": {
			[]column{{"day", day(time.DateOnly, func(row int) int { return row / 3 })}, {"shop", func(_ *rand.Rand, row int) any { return string(rune('p' + row%3)) }}, signal},
			"", []string{`order = "day"`, `sequence = "shop"`, "!label ="},
		},
		"ids in stretches": {[]column{{"ID", stretches(7, 3, 9)}, signal}, "", []string{`sequence = "ID"`}},
		"tags":             {[]column{{"seal", stretches("s-104", "s-311", "s-27")}, signal}, "", []string{`sequence = "seal"`}},
		"sorted classes":   {[]column{{"sort", stretches("type1", "type2", "type3")}, signal}, "", []string{`label = "sort"`, "!sequence ="}},
		"people":           {[]column{{"patient", oneOf(1, 2, 3, 4, 5, 6)}, signal, {"class", answer}}, "", []string{`group = "patient"`}},
		"survey":           {[]column{{"q1", answer}, {"q2", answer}, {"q3", answer}}, "", []string{"!label =", `model "mixture"`}},
		"frequencies": {
			[]column{{"q1", bit(0)}, {"q2", bit(2)}, {"q3", bit(4)}, {"q4", bit(6)}, {"freq", poisson(9)}}, "", []string{`weight = "freq"`},
		},
		"classes by turns": {[]column{{"y", func(_ *rand.Rand, row int) any { return 1 + row%10 }}, signal}, "", []string{`label = "y"`}},
		"label twice":      {[]column{signal, {"name", stretches("p", "q")}, {"target", stretches(0, 1)}}, "", []string{`features = ["a"]`}},
		"quote": {
			[]column{date, {"Open", price()}, {"Close", price()}, {"Volume", poisson(500)}}, "", []string{`features = ["Close"]`, `"Close_log_return" = log(row["Close"] / previous["Close"])`},
		},
		"prices of goods":  {[]column{date, {"price", func(r *rand.Rand, _ int) any { return 5 + r.Float64() }}}, "", []string{"!previous"}},
		"marks for gaps":   {[]column{{"a", gappy("?")}, {"b", gappy(-999)}}, "", []string{`missing = ["-999", "?"]`, `features = ["a", "b"]`}},
		"transcript":       {[]column{{"utterance", stretches(1, 2, 3)}, {"words", stretches("a b", "b a", "a")}, signal}, "", []string{`decode "words"`}},
		"levels, by flag":  {[]column{date, {"Close", price()}}, "--returns=", []string{"!previous"}},
		"no time, by flag": {[]column{date, signal}, "--order=", []string{`model "gmm"`, `features = ["a"]`}},
		"order, by flag":   {[]column{{"n", counter}, signal}, "--order N", []string{`order = "n"`, `model "hmm"`}},
		"transitions":      {[]column{date, signal, {"b", gappy("")}}, "--covariates b", []string{`transitions_on = ["b"]`, `row["b"] != null`}},
		"weights":          {[]column{{"q1", answer}, {"q2", answer}, signal}, "--covariates a", []string{`weights_on = ["a"]`}},
		"counts explained": {[]column{signal, {"b", poisson(2)}}, "--model regression", []string{`rate_on = ["a"]`}},
		"density, by flag": {[]column{signal}, "--density a=student_t", []string{"component = model.student_t"}},
	} {
		t.Run(name, func(t *testing.T) { initialize(t, c.columns, strings.Fields(c.flags)...).holds(t, c.pieces...) })
	}
}

func TestAWalkWithNoNameIsOnlyOfferedReturns(t *testing.T) {
	o := initialize(t, []column{{"day", counter}, {"ACME", price()}, {"noise", normal}})
	o.holds(t, "!previous")
	if !strings.Contains(o.said, "wander as prices do: ACME.") {
		t.Error(o.said)
	}
}
