package draft

import (
	"cmp"
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/baum-pipelines/baum/stages/source"
)

var (
	labelName    = regexp.MustCompile(`(?i)^(label|class|target|species|category|y|outcome|tag|state|diagnosis|type)$`)
	sequenceName = regexp.MustCompile(`(?i)^(sequence|seq|utterance|sentence|session|trial|series|recording|episode)(_?id)?$`)
)

// assign guesses the columns' roles.
func (d *draft) assign(columns []source.Column) error {
	named := func(pattern *regexp.Regexp) string {
		if i := slices.IndexFunc(columns, func(c source.Column) bool { return pattern.MatchString(c.Name) && c.Repeats() && c.Discrete }); i >= 0 {
			return columns[i].Name
		}
		return ""
	}
	if d.guessSequence {
		d.Sequence = named(sequenceName)
	}
	if d.guessLabel {
		d.Label = cmp.Or(named(labelName), likelyLabel(columns, d.Sequence))
	}
	var texts []source.Column
	for _, c := range columns {
		switch {
		case c.Name != "" && (strings.EqualFold(c.Name, d.Label) || strings.EqualFold(c.Name, d.Sequence)):
		case c.Numeric && !identifies(c) && c.Distinct > 1:
			d.Features = append(d.Features, c.Name)
		case c.Name != "":
			d.Ignored = append(d.Ignored, c.Name)
			if c.Text && !identifies(c) {
				texts = append(texts, c)
			}
		}
	}
	if d.Features != nil {
		return nil
	}
	if texts == nil {
		return errors.New("the data has no column of numbers, or of text, to model")
	}
	for _, c := range texts {
		if d.Sequence == "" && c.Repeats() {
			d.Features, d.Categorical = append(d.Features, c.Name), true
		}
	}
	if d.Categorical {
		d.Ignored = slices.DeleteFunc(d.Ignored, func(name string) bool { return slices.Contains(d.Features, name) })
		return nil
	}
	text := slices.MaxFunc(texts, func(a, b source.Column) int { return a.Distinct - b.Distinct })
	d.Features, d.Symbolic, d.Ignored = []string{text.Name}, true, slices.DeleteFunc(d.Ignored, func(name string) bool { return name == text.Name })
	if d.Sequence == "" {
		d.Tokens = "characters"
	}
	return nil
}

// likelyLabel is the last column, or else any of text, that has a few values which repeat.
func likelyLabel(columns []source.Column, sequence string) string {
	const mostClasses = 50
	for i, c := range slices.Backward(columns) {
		if c.Name != sequence && c.Discrete && c.Repeats() && c.Distinct > 1 && c.Distinct <= mostClasses && !identifies(c) &&
			(c.Text || i == len(columns)-1 && c.Distinct <= 12) && len(columns) > 1 {
			return c.Name
		}
	}
	return ""
}
