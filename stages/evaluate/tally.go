package evaluate

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/baum-pipelines/baum/plugins"
	"github.com/baum-pipelines/baum/plugins/data"
	"github.com/baum-pipelines/baum/stages/decision"
)

// A tally is the weighted sums over the labelled lines of some tables.
type tally struct {
	positive   string
	names      data.Dictionary      // of truths and predictions
	pairs      map[[2]int64]float64 // by truth and prediction
	unknown    []string             // labels that the model cannot predict
	states     bool                 // The predictions are states.
	fractional bool                 // Some weight is no count of copies.
	named      bool                 // They are named as the labels are.

	count, decided, right, loss float64
	scored, logLoss             float64
	bins                        [10]Bin
	trials                      []trial
}

func (t *tally) add(table *data.Table) error {
	predictions, set := table.Find("prediction"), table.Set
	if predictions == nil {
		predictions, t.states = table.Find("state"), true
	}
	switch {
	case predictions == nil || table.Find("start") != nil:
		return plugins.Invalid("data", "must be a table from decision, or from decode with a line for each row")
	case table.PerSequence:
		if row := data.Varies(set.AsSequences(), set.Label); row >= 0 {
			return fmt.Errorf(`%s: the label changes within a sequence, but the table has one line for it; decide with per = "row"`, set.Place(row))
		}
	}
	truthOf, err := t.truths(table, predictions)
	if err != nil {
		return err
	}
	codes, counts := make([]int64, len(predictions.Symbols)), map[[2]int32]float64{}
	for k, name := range predictions.Symbols {
		codes[k] = t.names.Code(name)
	}
	posteriors, scores := posteriorsOf(table), table.Find("score")
	for line, predicted := range predictions.Integers {
		label, weight := set.Label(table.Row(line)), set.Weight(table.Row(line))
		if label < 0 || weight == 0 {
			continue
		}
		truth := truthOf(line, label)
		t.fractional = t.fractional || weight != math.Trunc(weight)
		t.count += weight
		if predicted != data.Null {
			counts[[2]int32{int32(truth), int32(predicted)}] += weight
			t.addDecision(table, truth, int(predicted), weight)
		}
		if scores != nil {
			t.trials = append(t.trials, trial{scores.Numbers[line], weight, truth == 1})
		} else if posteriors != nil {
			t.addPosteriors(posteriors, table.LogOdds, line, truth, weight)
		}
	}
	for _, class := range set.Classes() { // In order, so that the names get the same codes every time.
		if scores == nil && truthOf(0, class) < 0 {
			t.noteUnknown(set.Origin.Classes[class])
		}
	}
	for cell, count := range counts {
		if cell[0] >= 0 {
			t.pairs[[2]int64{codes[cell[0]], codes[cell[1]]}] += count
		} else {
			t.pairs[[2]int64{t.names.Code(set.Origin.Classes[-1-cell[0]]), codes[cell[1]]}] += count
		}
	}
	return nil
}

func (t *tally) noteUnknown(label string) {
	t.names.Code(label)
	if !slices.Contains(t.unknown, label) {
		t.unknown = append(t.unknown, label)
	}
}

// truths returns a function that gives a line's right prediction, or −1−label if the model cannot make it.
func (t *tally) truths(table *data.Table, predictions *data.Column) (func(line, label int) int, error) {
	labels := table.Set.Origin.Classes
	places, choices := make([]int, len(labels)), predictions.Symbols
	claims, isNovelty := table.Find("claim"), table.Find("score") != nil && slices.Equal(choices, decision.Novelty)
	if claims != nil {
		choices = claims.Symbols
	}
	for label, name := range labels {
		places[label] = slices.Index(choices, name)
		if isNovelty {
			places[label] = t.normality(name, table.Classes)
		} else if places[label] < 0 {
			places[label] = -1 - label
		}
	}
	switch {
	case claims != nil:
		return func(line, label int) int {
			if int64(places[label]) == claims.Integers[line] {
				return 1
			}
			return 0
		}, nil
	case isNovelty && len(labels) > 0 && !slices.Contains(places, 0) && (t.positive != "" || len(labels) > 1 && len(table.Classes) == 0):
		return nil, errors.New("no label marks the novel rows; set positive to one of " + plugins.Some(labels))
	case t.states && (table.Unnamed || !slices.ContainsFunc(places, func(place int) bool { return place >= 0 })):
		t.named = false
	}
	return func(_, label int) int { return places[label] }, nil
}

// normality is 0 for a novel label and 1 for a normal one.
func (t *tally) normality(label string, classes []string) int {
	novel := label == t.positive
	if t.positive == "" && len(classes) > 0 {
		novel = !slices.Contains(classes, label)
	} else if t.positive == "" {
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

func (t *tally) addDecision(table *data.Table, truth, predicted int, weight float64) {
	t.decided += weight
	if truth == predicted {
		t.right += weight
	}
	switch {
	case table.Loss != nil && truth >= 0:
		t.loss += weight * table.Loss[truth][predicted]
	case truth != predicted:
		t.loss += weight
	}
}

func (t *tally) addPosteriors(posteriors [][]float64, logOdds []float64, line, truth int, weight float64) {
	best, ofTruth := 0, 0.0
	for k, column := range posteriors {
		if column[line] > posteriors[best][line] {
			best = k
		}
	}
	confidence := posteriors[best][line]
	if math.IsNaN(confidence) {
		return
	}
	if truth >= 0 {
		ofTruth = posteriors[truth][line]
	}
	t.scored, t.logLoss = t.scored+weight, t.logLoss-weight*math.Log(max(ofTruth, 0x1p-52))
	bin := &t.bins[min(len(t.bins)-1, int(confidence*float64(len(t.bins))))]
	bin.Count, bin.Confidence = bin.Count+weight, bin.Confidence+weight*confidence
	if best == truth {
		bin.Accuracy += weight
	}
	if len(posteriors) == 2 && truth >= 0 {
		score := math.Log(posteriors[1][line]) - math.Log(posteriors[0][line])
		if logOdds != nil {
			score = logOdds[line]
		}
		t.trials = append(t.trials, trial{score, weight, truth == 1})
	}
}

// A Bin is the lines whose greatest posterior lies in one tenth.
type Bin struct {
	Confidence float64 `baum:"confidence"`
	Accuracy   float64 `baum:"accuracy"`
	Count      float64 `baum:"count"`
}

func (t *tally) calibration() (bins []Bin, gap float64) {
	for _, b := range t.bins {
		if b.Count > 0 {
			bins, gap = append(bins, Bin{b.Confidence / b.Count, b.Accuracy / b.Count, b.Count}), gap+math.Abs(b.Confidence-b.Accuracy)
		}
	}
	return bins, gap / t.scored
}
