package draft

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/baum-pipelines/baum/plugins/blame"
	"github.com/baum-pipelines/baum/stages/source/table"
)

func (d *draft) with(role string) []*column {
	return where(d.columns, func(c *column) bool { return c.role == role })
}

func (d *draft) free() []*column { return d.with("") }

// the returns the column that has a role, or nil.
func (d *draft) the(role string) *column {
	return first(d.columns, func(c *column) bool { return c.role == role })
}

func (d *draft) rows() int {
	rows := 0
	for _, c := range d.columns {
		rows = max(rows, c.rows)
	}
	return rows
}

// pick finds the columns that a flag names.
func (d *draft) pick(flag string, globs ...string) ([]*column, error) {
	var picked []*column
	names := namesOf(d.columns)
	for _, glob := range globs {
		found := table.Select(glob, names)
		if found == nil {
			return nil, fmt.Errorf("--%s names %q, which matches no column of %s.%s", flag, glob, d.Path, blame.Suggest(glob, names))
		}
		for _, i := range found {
			picked = append(picked, d.columns[i])
		}
	}
	return picked, nil
}

// assignRoles gives each column the role that a flag names, or else a guess.
func (d *draft) assignRoles() error {
	single := []struct {
		role string
		name *string
	}{{label, &d.Label}, {sequence, &d.Sequence}, {order, &d.Order}, {weight, &d.Weight}, {transcript, &d.Transcript}}
	for _, s := range single {
		// A name that is not the table's may come from the metadata; the source checks it.
		if c := first(d.free(), func(c *column) bool { return strings.EqualFold(c.name, *s.name) }); c != nil {
			c.is(s.role, "--"+s.role)
		}
	}
	if err := errors.Join(d.obey("covariates", covariate, d.Covariates), d.obey("features", feature, d.Features)); err != nil {
		return err
	}
	d.guessRoles()
	if d.the(feature) == nil {
		choices := strings.ReplaceAll(strings.Join(d.Choices(), "\n  "), "\t", ": ")
		return fmt.Errorf("the data has no column of numbers, or of text, to model; --features names one\n  %s", choices)
	}
	for _, s := range single {
		if c := d.the(s.role); c != nil {
			*s.name = c.name
		}
	}
	d.Covariates = namesOf(d.with(covariate))
	return nil
}

func (d *draft) obey(flag, role string, globs []string) error {
	picked, err := d.pick(flag, globs...)
	for _, c := range picked {
		if role == covariate && c.cells == nil {
			return fmt.Errorf("--%s names %q, which holds lists; name columns of single values", flag, c.name)
		}
		if c.role == "" {
			c.is(role, "--"+flag)
		} else if c.role != role && slices.Contains(globs, c.name) {
			return fmt.Errorf("--%s names %q, which %s names too; a column has one role", flag, c.name, c.why)
		}
	}
	return err
}

func (d *draft) guessRoles() {
	if !slices.Contains([]string{"mixture", "gmm", "regression"}, d.Model) && (d.Model != "classifier" || d.Sequence != "") {
		d.findTime()
	}
	d.findTranscript()
	d.findNamedLabel()
	d.findGroup()
	for _, c := range d.free() {
		if why := useless(c); why != "" {
			c.is(leftOut, why)
		}
	}
	d.findWeight()
	d.findLikelyLabel()
	d.findRegression()
	d.findFeatures()
}

// serial reports whether the rows follow each other.
func (d *draft) serial() bool {
	return d.the(order) != nil || d.the(sequence) != nil || d.Sequence != "" || d.Model == "hmm" || d.Model == "autoregression"
}

// findGroup looks for whose rows these are. A test on the people who trained the model would flatter it.
func (d *draft) findGroup() {
	const fewest = 5
	if c := first(d.free(), func(c *column) bool { return c.called(entityName) && groups(c) && c.distinct >= fewest }); c != nil {
		c.is(leftOut, "an id that groups the rows")
		if !d.serial() {
			d.Group = c.name
		}
	}
}

// findWeight knows a table of frequencies: each pattern of answers once, and how often it occurred.
func (d *draft) findWeight() {
	c := first(d.free(), func(c *column) bool {
		return c.called(weightName) && c.numeric() && c.whole && c.least >= 0 && c.complete()
	})
	if c == nil || d.given("weight") || d.serial() || d.Model == "regression" {
		return
	}
	answers := where(d.columns, func(a *column) bool { return a != c && a.role != leftOut })
	if len(answers) < 2 || slices.ContainsFunc(answers, func(a *column) bool { return !a.whole || a.distinct > min(mostCodes, a.rows/2) }) {
		return
	}
	seen := map[string]bool{}
	for row := range c.rows {
		var pattern []byte
		for _, a := range answers {
			pattern = fmt.Append(pattern, a.cells.Key(row), " ")
		}
		if seen[string(pattern)] {
			return
		}
		seen[string(pattern)] = true
	}
	c.is(weight, "it counts each pattern of the other columns")
}
