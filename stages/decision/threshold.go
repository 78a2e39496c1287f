package decision

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/baum-pipelines/baum/plugins"
	"github.com/baum-pipelines/baum/plugins/blame"
	"github.com/baum-pipelines/baum/plugins/data"
	"github.com/baum-pipelines/baum/plugins/kernel"
	"github.com/baum-pipelines/baum/plugins/memory"
	"github.com/baum-pipelines/baum/plugins/model"
	"github.com/baum-pipelines/baum/plugins/spec"
	"github.com/baum-pipelines/baum/plugins/trees"
	"github.com/baum-pipelines/baum/stages/score"
)

// Threshold is decision "threshold".
var Threshold = plugins.Declare("decision", "threshold",
	"Compares a score with a threshold. Alone, score is the mean log-likelihood a row, and prediction is normal or, under the threshold, novel. "+
		"With a background it verifies: each line has a claim, score is the mean log ratio a row, and prediction is accept or, under the threshold, reject.",
	threshold)

// The predictions of a threshold, for a score under it and for one that reaches it.
var (
	Novelty      = []string{"novel", "normal"}
	Verification = []string{"reject", "accept"}
)

type thresholdArguments struct {
	model.On
	spec.Per
	Threshold      *float64    `baum:"threshold" help:"The least score that is normal, or accepted."`
	FalseAlarmRate *float64    `baum:"false_alarm_rate" range:"0 1" help:"Sets the threshold so that at most this share of the calibration data is called novel, or of its false claims is accepted."`
	Calibration    *data.Set   `baum:"calibration" help:"Held-out data for false_alarm_rate: normal rows, or labelled rows to verify."`
	Background     spec.Usable `baum:"background" noun:"trained model" help:"The model of everyone else, for verification."`
	Claim          string      `baum:"claim" help:"A column with the class that each line claims. Without it, each line claims every class in turn."`
}

type thresholdResult struct {
	data.TableResult
	Threshold float64 `baum:"threshold" help:"The threshold used."`
}

// Validate implements [plugins.Validator].
func (a *thresholdArguments) Validate() error {
	switch {
	case (a.Threshold == nil) == (a.FalseAlarmRate == nil):
		return plugins.Invalid("threshold", "or false_alarm_rate is needed, and not both")
	case (a.FalseAlarmRate == nil) != (a.Calibration == nil):
		return plugins.Invalid("calibration", "and false_alarm_rate go together")
	case a.Claim != "" && a.Background == nil:
		return plugins.Invalid("claim", "is for verification, which needs a background")
	}
	return nil
}

func threshold(ctx context.Context, run *plugins.Run, a *thresholdArguments) (thresholdResult, error) {
	table, err := a.scores(ctx, run, a.Data)
	if err != nil {
		return thresholdResult{}, err
	}
	if a.Threshold == nil {
		calibration, err := a.scores(ctx, run, a.Calibration)
		if err != nil {
			return thresholdResult{}, fmt.Errorf("calibration: %w", err)
		}
		if calibration.Trained > 0 {
			run.Warnf("%d calibration rows also trained the model, so new data will raise more false alarms", calibration.Trained)
		}
		if a.Threshold, err = calibrate(calibration, *a.FalseAlarmRate); err != nil {
			return thresholdResult{}, err
		}
	}
	scores, verdicts := table.Find("score").Numbers, Novelty
	if a.Background != nil {
		verdicts = Verification
	}
	predictions := table.AddText("prediction", verdicts).Integers
	for line, s := range scores {
		if s >= *a.Threshold {
			predictions[line] = 1
		}
	}
	return thresholdResult{table.Result(), *a.Threshold}, nil
}

func (a *thresholdArguments) scores(ctx context.Context, run *plugins.Run, s *data.Set) (*data.Table, error) {
	trained, d, err := (&model.On{Model: a.Model, Data: s}).Prepare(ctx, run.Registry)
	if err != nil {
		return nil, err
	}
	perRow := a.PerRow(trained, d)
	if a.Background != nil {
		return a.verify(ctx, run, s, trained, d, perRow)
	}
	if d.Gaps {
		run.Warnf("some values are missing, and densities over different features do not compare, so the threshold means less for those rows")
	}
	table, err := meanScores(ctx, trained, d, perRow)
	if err == nil {
		table.Classes = trained.Classes
	}
	return table, err
}

// meanScores makes a table whose score is the mean log-likelihood a row.
func meanScores(ctx context.Context, trained *model.Trained, d *model.Data, perRow bool) (*data.Table, error) {
	table := trained.NewTable(d, !perRow)
	scores := table.Add("score", data.Number).Numbers
	if err := score.Lines(ctx, trained, d, perRow, scores); err != nil {
		return nil, err
	}
	for line := 0; !perRow && line < len(scores); line++ {
		first, end := d.Sequence(line)
		scores[line] /= float64(end - first)
	}
	return table, nil
}

func (a *thresholdArguments) verify(ctx context.Context, run *plugins.Run, s *data.Set, trained *model.Trained, d *model.Data, perRow bool) (*data.Table, error) {
	if len(trained.Classes) == 0 || len(trained.Members) < len(trained.Classes) {
		return nil, plugins.Invalid("model", "must have a density for each class that can be claimed; train it on data with a label")
	}
	background, own, err := (&model.On{Model: a.Background, Data: s}).Prepare(ctx, run.Registry)
	if err != nil {
		return nil, fmt.Errorf("background: %w", err)
	}
	if trees.Digest(trees.Of(background.Lineage), trees.Of(background.Features)) != trees.Digest(trees.Of(trained.Lineage), trees.Of(trained.Features)) {
		return nil, plugins.Invalid("background", "must have the same features and transforms as the model, or their likelihoods cannot be compared")
	}
	others, err := meanScores(ctx, background, own, perRow)
	if err != nil {
		return nil, err
	}
	claimed, each, err := a.claims(ctx, others, trained.Classes)
	if err != nil {
		return nil, err
	}
	table := trained.NewTable(d, !perRow)
	table.Classes, table.Rows = trained.Classes, memory.Allocate[int32](others.Lines()*each)
	claims, scores := table.AddText("claim", trained.Classes).Integers, table.Add("score", data.Number).Numbers
	return table, trained.Score(ctx, d, perRow, func(chunk *model.Chunk, logs kernel.Matrix) {
		chunk.EachLine(func(line, row, at int) {
			rows := 1
			if !perRow {
				rows = chunk.Spans[line].Len()
			}
			for i := range each {
				k, out := claimed(at, i), at*each+i
				table.Rows[out], claims[out], scores[out] = int32(row), int64(k), logs.At(k, line)/float64(rows)
				if !math.IsInf(scores[out], -1) {
					scores[out] -= others.Columns[0].Numbers[at]
				}
			}
		})
	})
}

// claims says how many classes each line claims, and which.
func (a *thresholdArguments) claims(ctx context.Context, lines *data.Table, classes []string) (claimed func(line, i int) int, each int, err error) {
	if a.Claim == "" {
		return func(_, i int) int { return i }, len(classes), nil
	}
	column, err := lines.Set.Column(ctx, a.Claim)
	if err != nil {
		return nil, 0, err
	}
	claims := make([]int, lines.Lines())
	for line := range claims {
		name := column.Text(lines.Row(line))
		if claims[line] = slices.Index(classes, name); claims[line] < 0 {
			return nil, 0, fmt.Errorf("%s claims %q, which is not a class of the model.%s", lines.Set.Place(lines.Row(line)), name, blame.Suggest(name, classes))
		}
	}
	return func(line, _ int) int { return claims[line] }, 1, nil
}

// ReadsCarried implements [plugins.CarriedReader].
func (a *thresholdArguments) ReadsCarried() bool { return a.Claim != "" }

// calibrate finds the threshold that gives the most alarms within a rate.
func calibrate(t *data.Table, rate float64) (*float64, error) {
	type trial struct{ score, weight float64 }
	var trials []trial
	claims, total := t.Find("claim"), 0.0
	for line, s := range t.Find("score").Numbers {
		row := t.Row(line)
		if label := t.Set.Label(row); claims != nil && (label < 0 || t.Set.Origin.Classes[label] == claims.Text(line)) {
			continue
		}
		trials, total = append(trials, trial{s, t.Set.Weight(row)}), total+t.Set.Weight(row)
	}
	if total == 0 {
		return nil, errors.New("the calibration data has nothing that could be a false alarm; to verify, it needs labels and false claims")
	}
	// Alarms are the lowest scores for novelty, and the highest for verification.
	slices.SortFunc(trials, func(a, b trial) int { return cmp.Compare(a.score, b.score) })
	if claims != nil {
		slices.Reverse(trials)
	}
	i, allowed := 0, rate*total*(1+1e-12)
	for ; i+1 < len(trials) && trials[i].weight <= allowed; i++ {
		allowed -= trials[i].weight
	}
	if claims != nil {
		return new(math.Nextafter(trials[i].score, math.Inf(1))), nil
	}
	return &trials[i].score, nil
}
