package evaluate

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/baum-pipelines/baum/plugins"
	"github.com/baum-pipelines/baum/plugins/blame"
	"github.com/baum-pipelines/baum/plugins/data"
	"github.com/baum-pipelines/baum/stages/decision"
)

// openLabels compares a table's classes or states with the labels.
func (e *evaluation) openLabels(table *data.Table) (adder, error) {
	predictions, set := table.Find("prediction"), table.Set
	if predictions == nil {
		predictions, e.states = table.Find("state"), true
	}
	switch {
	case predictions == nil || table.Find("start") != nil:
		return nil, plugins.Invalid("data", `must be a table from decision, or from decode with a line for each row; from decode "words", for each sequence`)
	case table.PerSequence:
		if row := data.Varies(set.AsSequences(), set.Label); row >= 0 {
			return nil, fmt.Errorf(`%s: the label changes within a sequence, but the table has one line for it; decide with per = "row"`, set.Place(row))
		}
	}
	truthOf, err := e.truths(table, predictions)
	if err != nil {
		return nil, err
	}
	codes := make([]int64, len(predictions.Symbols))
	for k, name := range predictions.Symbols {
		codes[k] = e.names.Code(name)
	}
	codeOf := func(truth int) int64 {
		if truth >= 0 {
			return codes[truth]
		}
		return e.names.Code(set.Origin.Classes[-1-truth])
	}
	posteriors, scores := posteriorsOf(table), table.Find("score")
	best := likeliest(posteriors)
	for _, class := range set.Classes() { // In order, so that the names get the same codes every time.
		if scores == nil && truthOf(0, class) < 0 {
			e.names.Code(set.Origin.Classes[class])
			e.unknown.Code(set.Origin.Classes[class])
		}
	}
	return func(t *tally, line int, weight float64) {
		label := set.Label(table.Row(line))
		if label < 0 {
			return
		}
		truth := truthOf(line, label)
		t.fractional = t.fractional || weight != math.Trunc(weight)
		t.count += weight
		if predicted := predictions.Integers[line]; predicted != data.Null {
			t.addPair(cell{codeOf(truth), codes[predicted]}, weight)
			t.addDecision(table, truth, int(predicted), weight)
		}
		if scores != nil {
			t.trials = append(t.trials, trial{scores.Numbers[line], weight, truth == 1})
		} else if posteriors != nil {
			t.addPosteriors(posteriors, table.LogOdds, line, int(best[line]), truth, weight)
		}
	}, nil
}

// truths returns a function that gives a line's right prediction, or −1−label if the model cannot make it.
func (e *evaluation) truths(table *data.Table, predictions *data.Column) (func(line, label int) int, error) {
	labels := table.Set.Origin.Classes
	places, choices := make([]int, len(labels)), predictions.Symbols
	claims, isNovelty := table.Find("claim"), table.Find("score") != nil && slices.Equal(choices, decision.Novelty)
	if claims != nil {
		choices = claims.Symbols
	}
	placeOf := map[string]int{}
	for place, name := range choices {
		placeOf[name] = place
	}
	for label, name := range labels {
		place, known := placeOf[name]
		if isNovelty {
			place = e.normality(name, table.Classes)
		} else if !known {
			place = -1 - label
		}
		places[label] = place
	}
	switch {
	case claims != nil:
		return func(line, label int) int {
			if int64(places[label]) == claims.Integers[line] {
				return 1
			}
			return 0
		}, nil
	case isNovelty && len(labels) > 0 && !slices.Contains(places, 0) && (e.Positive != "" || len(labels) > 1 && len(table.Classes) == 0):
		return nil, errors.New("no label marks the novel rows; set positive to one of " + blame.Some(labels))
	case e.states && (table.Unnamed || !slices.ContainsFunc(places, func(place int) bool { return place >= 0 })):
		e.unnamed = true
	}
	return func(_, label int) int { return places[label] }, nil
}

// normality is 0 for a novel label and 1 for a normal one.
func (e *evaluation) normality(label string, classes []string) int {
	novel := label == e.Positive
	if e.Positive == "" && len(classes) > 0 {
		novel = !slices.Contains(classes, label)
	} else if e.Positive == "" {
		novel = slices.Contains([]string{"novel", "anomaly", "outlier", "true", "1"}, strings.ToLower(label))
	}
	if novel {
		return 0
	}
	return 1
}

func posteriorsOf(table *data.Table) [][]float64 {
	var posteriors [][]float64
	for _, c := range table.Columns {
		if strings.HasPrefix(c.Name, "p_") {
			posteriors = append(posteriors, c.Numbers)
		}
	}
	return posteriors
}
