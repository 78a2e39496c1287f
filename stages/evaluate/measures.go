package evaluate

import (
	"maps"
	"math"
	"slices"
)

// Measures are those of some lines. NaN marks one that does not apply.
type Measures struct {
	Count            float64                       `baum:"count" help:"The weighted number of lines that have a label."`
	Coverage         float64                       `baum:"coverage" help:"The share of those that were not rejected. The measures of predictions are over these."`
	Accuracy         float64                       `baum:"accuracy" help:"The share predicted right."`
	AccuracyInterval []float64                     `baum:"accuracy_interval" help:"Wilson's 95% confidence interval for the accuracy."`
	Errors           float64                       `baum:"errors" help:"The weighted number predicted wrong."`
	ErrorRate        float64                       `baum:"error_rate" help:"1 − accuracy."`
	Risk             float64                       `baum:"risk" help:"The mean loss, under the decision's own loss or else 0 if right and 1 if wrong."`
	Confusion        map[string]map[string]float64 `baum:"confusion,large" help:"{ truth = { predicted = count } }. With more than 128 classes, it leaves out the counts of 0."`
	Precision        map[string]float64            `baum:"precision" help:"For each class, the share of its predictions that are right."`
	Recall           map[string]float64            `baum:"recall" help:"For each class, the share of its lines that are found."`
	F1               map[string]float64            `baum:"f1" help:"For each class, the harmonic mean of precision and recall."`
	MacroF1          float64                       `baum:"macro_f1" help:"The mean of f1."`
	LogLoss          float64                       `baum:"log_loss" help:"The mean of −log p(label), with p no less than 2⁻⁵²."`
	CalibrationError float64                       `baum:"calibration_error" help:"The mean gap between confidence and accuracy over the bins of calibration."`
	Calibration      []Bin                         `baum:"calibration" help:"Ten bins of the greatest posterior, each with confidence, accuracy and count."`
	AUC              float64                       `baum:"auc" help:"The area under the ROC curve, for two classes or a threshold."`
	EER              float64                       `baum:"eer" help:"The rate at which misses equal false alarms, for two classes or a threshold."`
	ROC              *Curve                        `baum:"roc,large" help:"The curve's false_alarms and hits, thinned to a few hundred points."`
	AdjustedRand     float64                       `baum:"adjusted_rand" help:"The adjusted Rand index between states or components and the label."`

	WordErrorRate     float64 `baum:"word_error_rate" help:"The fewest edits that turn the transcripts into the predictions, over the transcripts' words."`
	Substitutions     float64 `baum:"substitutions" help:"The number of those edits that change a word."`
	Deletions         float64 `baum:"deletions" help:"The number that leave one out."`
	Insertions        float64 `baum:"insertions" help:"The number that add one."`
	Words             float64 `baum:"words" help:"The number of words in the transcripts."`
	SentenceErrorRate float64 `baum:"sentence_error_rate" help:"The share of sequences with any edit."`
}

func (t *tally) measure(s *subject) Measures {
	m := Measures{Count: t.count, Coverage: t.decided / t.count}
	for _, measure := range []*float64{
		&m.Accuracy, &m.Errors, &m.ErrorRate, &m.Risk, &m.MacroF1, &m.LogLoss, &m.CalibrationError, &m.AUC, &m.EER, &m.AdjustedRand,
		&m.WordErrorRate, &m.Substitutions, &m.Deletions, &m.Insertions, &m.Words, &m.SentenceErrorRate,
	} {
		*measure = math.NaN()
	}
	if t.ofWords {
		t.measureWords(&m)
		return m
	}
	c := t.confusion()
	m.Confusion = c.tree(s)
	if s.states {
		m.AdjustedRand = c.adjustedRand(t.decided, t.fractional)
	}
	if s.unnamed {
		return m
	}
	m.Errors = t.decided - t.right
	m.Accuracy, m.ErrorRate, m.Risk = t.right/t.decided, m.Errors/t.decided, t.loss/t.decided
	m.AccuracyInterval = wilson(m.Accuracy, t.decided)
	c.measureClasses(&m, s.names.Symbols)
	if t.scored > 0 {
		m.LogLoss = t.logLoss / t.scored
		m.Calibration, m.CalibrationError = t.calibration()
	}
	m.ROC, m.AUC, m.EER = roc(t.trials)
	return m
}

// A confusion is a matrix in a fixed order, so that sums over it have the same bits every time.
type confusion struct {
	counts              map[cell]float64
	cells               []cell
	names               []int64 // that occur
	truths, predictions map[int64]float64
}

func (t *tally) confusion() confusion {
	c := confusion{counts: t.pairs, truths: map[int64]float64{}, predictions: map[int64]float64{}}
	c.cells = slices.SortedFunc(maps.Keys(t.pairs), func(a, b cell) int { return slices.Compare(a[:], b[:]) })
	for _, cell := range c.cells {
		c.truths[cell[0]] += t.pairs[cell]
		c.predictions[cell[1]] += t.pairs[cell]
	}
	c.names = slices.AppendSeq(slices.Collect(maps.Keys(c.truths)), maps.Keys(c.predictions))
	slices.Sort(c.names)
	c.names = slices.Compact(c.names)
	return c
}

// MostWhole is the most classes for which the confusion matrix has every cell.
const MostWhole = 128

// tree has every cell of a small matrix. A large one is nearly all zeros, and would cost the square of its classes.
func (c confusion) tree(s *subject) map[string]map[string]float64 {
	tree := map[string]map[string]float64{}
	put := func(at cell) {
		truth := s.names.Symbols[at[0]]
		if tree[truth] == nil {
			tree[truth] = map[string]float64{}
		}
		tree[truth][s.names.Symbols[at[1]]] = c.counts[at]
	}
	for _, at := range c.cells {
		put(at)
	}
	if len(c.names) > MostWhole {
		return tree
	}
	for _, i := range c.names {
		for _, j := range c.names {
			if !s.unnamed || c.truths[i] > 0 && c.predictions[j] > 0 {
				put(cell{i, j})
			}
		}
	}
	return tree
}

func (c confusion) measureClasses(m *Measures, names []string) {
	m.Precision, m.Recall, m.F1 = map[string]float64{}, map[string]float64{}, map[string]float64{}
	total := 0.0
	for _, i := range c.names {
		name, right := names[i], c.counts[cell{i, i}]
		m.Precision[name] = right / c.predictions[i]
		m.Recall[name] = right / c.truths[i]
		m.F1[name] = 2 * right / (c.truths[i] + c.predictions[i])
		total += m.F1[name]
	}
	m.MacroF1 = total / float64(len(c.names))
}

// adjustedRand is (index − expected) / (most − expected), over pairs of lines.
func (c confusion) adjustedRand(lines float64, fractional bool) float64 {
	pairs := func(n float64) float64 {
		if fractional { // Fractions make no pairs, so they get the limit for large counts.
			return n * n / 2
		}
		return n * (n - 1) / 2
	}
	var index, ofTruths, ofPredictions float64
	for _, at := range c.cells {
		index += pairs(c.counts[at])
	}
	for _, i := range c.names {
		ofTruths += pairs(c.truths[i])
		ofPredictions += pairs(c.predictions[i])
	}
	expected, most := ofTruths*ofPredictions/pairs(lines), (ofTruths+ofPredictions)/2
	if most == expected {
		return 1
	}
	return (index - expected) / (most - expected)
}

func wilson(share, count float64) []float64 {
	const z = 1.959963984540054
	middle, half := share+z*z/(2*count), z*math.Sqrt(share*(1-share)/count+z*z/(4*count*count))
	return []float64{max(0, (middle-half)/(1+z*z/count)), min(1, (middle+half)/(1+z*z/count))}
}
