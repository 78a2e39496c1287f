package draft

import (
	"fmt"
	"slices"
	"strings"
)

func (d *draft) wantsLabel() bool {
	spoken := d.the(transcript) != nil || d.Transcript != ""
	regression := d.Model == "regression" || d.Model == "autoregression"
	alone := len(d.free()) < 2 && d.the(feature) == nil
	return !d.given("label") && d.the(label) == nil && !spoken && !regression && !alone
}

func (d *draft) findNamedLabel() {
	c := first(d.free(), func(c *column) bool {
		return c.called(labelName) && c.whole && c.repeats() && c.distinct > 1 && (c.text || c.distinct <= mostLevels)
	})
	if c != nil && d.wantsLabel() {
		c.is(label, "a class, by its name")
	}
}

// findLikelyLabel takes the last column of text, or the very last column, that has a few values.
func (d *draft) findLikelyLabel() {
	free := d.free()
	levels := where(free, (*column).hasLevels)
	// Among answers to a survey, or signals along time, no column stands out as the one to predict.
	unlikely := 2*len(levels) > len(free) || d.serial() && d.the(sequence) == nil || d.given("covariates")
	if !d.wantsLabel() || unlikely && d.Model != "classifier" {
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

func (d *draft) findTranscript() {
	by := d.the(sequence)
	if d.given("transcript") || d.given("label") || by == nil || d.Model != "" && d.Model != "network" {
		return
	}
	c := first(d.free(), func(c *column) bool {
		return c.text && c.runs() <= by.runs() && c.distinct <= by.distinct && (c.called(transcriptName) || recombined(c.cells.Symbols))
	})
	if c != nil {
		c.is(transcript, "the words of each sequence")
	}
}

// recombined reports whether many texts are made of far fewer words.
func recombined(texts []string) bool {
	words := strings.Fields(strings.Join(texts, " "))
	slices.Sort(words)
	return 2*len(slices.Compact(words)) <= len(texts)
}
