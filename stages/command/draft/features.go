package draft

import "slices"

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
