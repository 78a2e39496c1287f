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
		// A name that is not the table's may come from the files' names or the metadata; the source checks it.
		if c := first(d.free(), func(c *column) bool { return strings.EqualFold(c.name, *s.name) }); c != nil {
			c.is(s.role, "--"+s.role)
		}
	}
	if err := errors.Join(d.obey("covariates", covariate, d.Covariates), d.obey("features", feature, d.Features)); err != nil {
		return err
	}
	d.guessRoles()
	if d.the(feature) == nil {
		return errors.New("the data has no column of numbers, or of text, to model; --features names one")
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
	d.findGroup()
	for _, c := range d.free() {
		if why := useless(c); why != "" {
			c.is(leftOut, why)
		}
	}
	d.findWeight()
	d.findLabel()
	d.findRegression()
	d.findFeatures()
}

// serial reports whether the rows follow each other.
func (d *draft) serial() bool {
	return d.the(order) != nil || d.the(sequence) != nil || d.Sequence != "" || d.Model == "hmm" || d.Model == "autoregression"
}

func (d *draft) findTranscript() {
	by := d.the(sequence)
	if d.given("transcript") || d.given("label") || by == nil || d.Model != "" && d.Model != "network" {
		return
	}
	if c := first(d.free(), func(c *column) bool { return c.text && c.called(transcriptName) && c.distinct <= by.distinct }); c != nil {
		c.is(transcript, "the words of each sequence, by its name")
	}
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
	if len(answers) < 2 || slices.ContainsFunc(answers, func(a *column) bool { return !a.whole || 2*a.distinct > a.rows }) {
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

func (d *draft) findLabel() {
	if d.given("label") || d.the(transcript) != nil || d.Transcript != "" || d.Model == "regression" || d.Model == "autoregression" {
		return
	}
	free := d.free()
	if len(free) < 2 && d.the(feature) == nil {
		return
	}
	if c := first(free, func(c *column) bool {
		return c.called(labelName) && c.whole && c.repeats() && (c.text || c.distinct <= mostLevels)
	}); c != nil {
		c.is(label, "a class, by its name")
		return
	}
	// Among answers to a survey, or signals along time, no column stands out as the one to predict.
	levels := where(free, (*column).hasLevels)
	if d.Model != "classifier" && (2*len(levels) > len(free) || d.serial() && d.the(sequence) == nil || d.given("covariates")) {
		return
	}
	for _, c := range slices.Backward(levels) {
		if (c.text || c == free[len(free)-1] || d.Model == "classifier") && !c.called(traitName) && !c.called(countName) && d.steady(c) {
			c.is(label, fmt.Sprintf("%d kinds, beside measurements", c.distinct))
			return
		}
	}
}

// steady reports whether a column is constant along each sequence, or changes seldom, as a label does.
func (d *draft) steady(c *column) bool {
	const shortestStay = 8
	by := d.the(sequence)
	return by == nil || c.runs() <= by.runs() || c.text && shortestStay*c.runs() <= c.rows
}

// findRegression divides the columns into a response and its covariates.
func (d *draft) findRegression() {
	usable := where(d.free(), func(c *column) bool { return c.numeric() || c.hasLevels() })
	response := first(usable, func(c *column) bool { return c.numeric() && c.called(responseName) })
	mapped := slices.ContainsFunc(usable, func(c *column) bool { return c.words == "x" })
	if d.Model == "" && response != nil && !mapped && len(usable) > 1 && !d.serial() && d.the(label) == nil && !d.given("features") && !d.given("covariates") {
		d.Model = "regression"
	}
	if d.Model != "regression" {
		return
	}
	if numbers := where(usable, (*column).numeric); !d.given("features") && len(numbers) > 0 {
		if response != nil {
			response.is(feature, "the response, by its name")
		} else {
			numbers[len(numbers)-1].is(feature, "the response, as the last column of numbers")
		}
	}
	for _, c := range usable {
		if c.role == "" && !d.given("covariates") {
			c.is(covariate, "it may explain the response")
		}
	}
}

func (d *draft) findFeatures() {
	settled := d.the(feature) != nil
	for _, c := range d.free() {
		switch {
		case settled:
			c.is(leftOut, "not among the features")
		case c.mirrors(d.the(label)):
			c.is(leftOut, "it gives the label away")
		case c.text && !c.hasLevels():
			c.is(leftOut, manyTexts)
		default:
			c.is(feature, "")
		}
	}
	if settled {
		return
	}
	if d.serial() {
		d.dropPlaces()
	}
	d.dropNotes()
	texts := where(d.columns, func(c *column) bool { return c.why == manyTexts })
	if d.the(feature) == nil && len(texts) > 0 {
		slices.MaxFunc(texts, func(a, b *column) int { return a.distinct - b.distinct }).is(feature, "")
	}
}

const manyTexts = "text with too many values"

// dropPlaces leaves out a track's coordinates if anything else was measured: its states are in how it moves.
func (d *draft) dropPlaces() {
	features := d.with(feature)
	places := where(features, func(c *column) bool { return c.called(placeName) && c.numeric() && d.wanders(c) })
	if len(places) == 2 && len(features) > 2 && !slices.ContainsFunc(features, func(c *column) bool { return c.words == "z" }) {
		for _, c := range places {
			c.is(leftOut, "a position, which wanders and has no states")
		}
	}
}

// dropNotes leaves out the odd column of text in a table of measurements. It says where or of whom those were taken,
// and groups would only repeat it.
func (d *draft) dropNotes() {
	const fewest = 4
	notes := where(d.with(feature), func(c *column) bool { return c.text })
	if len(where(d.with(feature), measured)) >= max(fewest, 2*len(notes)) {
		for _, c := range notes {
			c.is(leftOut, "a note in a table of measurements")
		}
	}
}
