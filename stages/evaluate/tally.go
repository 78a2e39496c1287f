package evaluate

import (
	"math"
	"slices"

	"github.com/baum-pipelines/baum/plugins/data"
	"github.com/baum-pipelines/baum/plugins/memory"
)

// A cell is a truth and a prediction, by their codes among the subject's names.
type cell [2]int64

// A tally is the weighted sums over some labelled lines.
type tally struct {
	pairs      map[cell]float64
	fractional bool // Some weight is no count of copies.

	count, decided, right, loss float64
	scored, logLoss             float64
	bins                        [10]Bin
	trials                      []trial

	ofWords                              bool
	words                                float64
	substitutions, deletions, insertions float64
}

// since is the chief measure of the lines that came after an earlier state of the tally.
func (t *tally) since(before *tally) float64 {
	if t.ofWords {
		return (t.edits() - before.edits()) / (t.words - before.words)
	}
	return (t.right - before.right) / (t.decided - before.decided)
}

func (t *tally) addPair(at cell, weight float64) {
	if t.pairs == nil {
		t.pairs = map[cell]float64{}
	}
	t.pairs[at] += weight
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

// likeliest finds each line's greatest posterior. It goes a column at a time, as they lie in memory.
func likeliest(posteriors [][]float64) (classes []int32) {
	if posteriors == nil {
		return nil
	}
	classes = memory.Allocate[int32](len(posteriors[0]))
	const block = 4096
	for first := 0; first < len(classes); first += block {
		own := classes[first:min(len(classes), first+block)]
		greatest := slices.Clone(posteriors[0][first:][:len(own)])
		for k, column := range posteriors {
			for i, p := range column[first:][:len(own)] {
				if p > greatest[i] {
					greatest[i], own[i] = p, int32(k)
				}
			}
		}
	}
	return classes
}

func (t *tally) addPosteriors(posteriors [][]float64, logOdds []float64, line, best, truth int, weight float64) {
	confidence, ofTruth := posteriors[best][line], 0.0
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
