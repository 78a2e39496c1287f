// Package evaluate owns the measures of how well decisions agree with labels.
package evaluate

import (
	"context"
	"errors"
	"math"
	"slices"

	"github.com/baum-pipelines/baum/plugins"
	"github.com/baum-pipelines/baum/plugins/data"
)

// Declaration is the evaluate block.
var Declaration = plugins.Declare("evaluate", "", "Compares a table's prediction, or its state, with the label. A measure that does not apply is null.", Run)

// Arguments are those of the evaluate block.
type Arguments struct {
	Data     []*data.Table `baum:"data,required" help:"A table from decision or decode, or a list of folds to pool."`
	Positive string        `baum:"positive" help:"For novelty, the label of the novel rows. The default is any label that is not a class of the model or, without classes, novel, anomaly, outlier, true or 1."`
}

// Result is what the evaluate block returns. NaN marks a measure that does not apply.
type Result struct {
	Count            float64                       `baum:"count" help:"The weighted number of lines that have a label."`
	Coverage         float64                       `baum:"coverage" help:"The share of those that were not rejected. The measures of predictions are over these."`
	Accuracy         float64                       `baum:"accuracy" help:"The share predicted right."`
	AccuracyInterval []float64                     `baum:"accuracy_interval" help:"Wilson's 95% confidence interval for the accuracy."`
	Errors           float64                       `baum:"errors" help:"The weighted number predicted wrong."`
	ErrorRate        float64                       `baum:"error_rate" help:"1 − accuracy."`
	Risk             float64                       `baum:"risk" help:"The mean loss, under the decision's own loss or else 0 if right and 1 if wrong."`
	Confusion        map[string]map[string]float64 `baum:"confusion,large" help:"{ truth = { predicted = count } }."`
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
	Folds            []any                         `baum:"folds" help:"Each table's own accuracy."`
	Trained          int                           `baum:"trained_rows" help:"The number of rows that also trained the model."`
}

// Run evaluates tables.
func Run(_ context.Context, run *plugins.Run, a *Arguments) (Result, error) {
	t := tally{pairs: map[[2]int64]float64{}, positive: a.Positive, named: true}
	var r Result
	for _, table := range a.Data {
		right, decided := t.right, t.decided
		if err := t.add(table); err != nil {
			return Result{}, err
		}
		r.Folds, r.Trained = append(r.Folds, (t.right-right)/(t.decided-decided)), r.Trained+table.Trained
	}
	if t.count == 0 {
		return Result{}, errors.New("no line has a label to compare with; name a label column in the source")
	}
	if r.Trained > 0 && t.named {
		run.Warnf("%d of the evaluated rows also trained the model, so the measures are too hopeful; evaluate on held-out data", r.Trained)
	}
	if len(t.unknown) > 0 && t.named {
		run.Warnf("the model has no class for the labels %s, so they count as errors", plugins.Some(t.unknown))
	}
	if err := t.measure(&r); err != nil {
		return Result{}, err
	}
	return r, nil
}

func (t *tally) measure(r *Result) error {
	const mostCells = 1 << 22
	nan := math.NaN()
	r.Count, r.Coverage, r.AdjustedRand = t.count, t.decided/t.count, nan
	r.Accuracy, r.Errors, r.ErrorRate, r.Risk, r.MacroF1, r.LogLoss, r.CalibrationError, r.AUC, r.EER = nan, nan, nan, nan, nan, nan, nan, nan, nan
	names := t.names.Symbols
	if len(names)*len(names) > mostCells {
		return errors.New("there are more than 2048 labels and predictions to compare")
	}
	truths, predictions := t.margins()
	r.Confusion = map[string]map[string]float64{}
	for i, truth := range names {
		for j, predicted := range names {
			if truths[i] > 0 && predictions[j] > 0 || t.named && truths[i]+predictions[i] > 0 && truths[j]+predictions[j] > 0 {
				if r.Confusion[truth] == nil {
					r.Confusion[truth] = map[string]float64{}
				}
				r.Confusion[truth][predicted] = t.pairs[[2]int64{int64(i), int64(j)}]
			}
		}
	}
	if t.states {
		r.AdjustedRand = t.adjustedRand(truths, predictions)
	}
	if !t.named {
		r.Folds = nil
		return nil
	}
	r.Accuracy, r.Errors, r.ErrorRate, r.Risk = t.right/t.decided, t.decided-t.right, (t.decided-t.right)/t.decided, t.loss/t.decided
	r.AccuracyInterval = wilson(r.Accuracy, t.decided)
	r.Precision, r.Recall, r.F1, r.MacroF1 = map[string]float64{}, map[string]float64{}, map[string]float64{}, 0
	for i, name := range names {
		if truths[i]+predictions[i] > 0 {
			right := t.pairs[[2]int64{int64(i), int64(i)}]
			r.Precision[name], r.Recall[name], r.F1[name] = right/predictions[i], right/truths[i], 2*right/(truths[i]+predictions[i])
			r.MacroF1 += r.F1[name]
		}
	}
	r.MacroF1 /= float64(len(r.F1))
	if t.scored > 0 {
		r.LogLoss = t.logLoss / t.scored
		r.Calibration, r.CalibrationError = t.calibration()
	}
	r.ROC, r.AUC, r.EER = roc(t.trials)
	return nil
}

// cells lists the confusion matrix in a fixed order, so that sums over it have the same bits every time.
func (t *tally) cells() [][2]int64 {
	cells := make([][2]int64, 0, len(t.pairs))
	for cell := range t.pairs {
		cells = append(cells, cell)
	}
	slices.SortFunc(cells, func(a, b [2]int64) int { return slices.Compare(a[:], b[:]) })
	return cells
}

func (t *tally) margins() (truths, predictions []float64) {
	truths, predictions = make([]float64, len(t.names.Symbols)), make([]float64, len(t.names.Symbols))
	for _, cell := range t.cells() {
		truths[cell[0]] += t.pairs[cell]
		predictions[cell[1]] += t.pairs[cell]
	}
	return truths, predictions
}

// adjustedRand is (index − expected) / (most − expected), over pairs of lines.
func (t *tally) adjustedRand(truths, predictions []float64) float64 {
	pairs := func(counts ...float64) (total float64) {
		for _, n := range counts {
			total += n * n / 2
			if !t.fractional { // Fractions make no pairs, so they get the limit for large counts.
				total -= n / 2
			}
		}
		return total
	}
	index := 0.0
	for _, cell := range t.cells() {
		index += pairs(t.pairs[cell])
	}
	expected, most := pairs(truths...)*pairs(predictions...)/pairs(t.decided), (pairs(truths...)+pairs(predictions...))/2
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
