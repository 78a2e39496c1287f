// Package score owns the score block: how likely data is under a model.
package score

import (
	"context"
	"math"

	"github.com/baum-pipelines/baum/plugins"
	"github.com/baum-pipelines/baum/plugins/chance"
	"github.com/baum-pipelines/baum/plugins/data"
	"github.com/baum-pipelines/baum/plugins/kernel"
	"github.com/baum-pipelines/baum/plugins/model"
	"github.com/baum-pipelines/baum/plugins/spec"
)

// Declaration is the score block.
var Declaration = plugins.Declare("score", "", "Adds the column log_likelihood. For each row of an HMM's sequence, that is log p(row | earlier rows).", Run)

// Arguments are those of the score block.
type Arguments struct {
	model.On
	spec.Per
	Class string `baum:"class" help:"The class whose model scores. Without it, the classes are mixed by their priors."`
}

// Result is what the score block returns.
type Result struct {
	data.TableResult
	LogLikelihood float64 `baum:"log_likelihood" help:"The total, with each line counted as often as its weight says."`
	Mean          float64 `baum:"mean" help:"The total divided by the number of rows."`
}

// Run scores data.
func Run(ctx context.Context, run *plugins.Run, a *Arguments) (Result, error) {
	trained, d, err := a.Prepare(ctx, run.Registry)
	if err == nil && a.Class != "" {
		trained, err = trained.Class(a.Class)
	}
	if err != nil {
		return Result{}, err
	}
	perRow := a.PerRow(trained, d)
	table := trained.NewTable(d, !perRow)
	scores := table.Add("log_likelihood", data.Number).Numbers
	if err := Lines(ctx, trained, d, perRow, scores); err != nil {
		return Result{}, err
	}
	total := 0.0
	for line, score := range scores {
		if weight := d.Weight(table.Row(line)); weight > 0 {
			total += weight * score
		}
	}
	return Result{table.Result(), total, total / d.TotalWeight()}, nil
}

// Lines sets each line's log-likelihood. With classes, it is log Σ_c prior_c · p(line | c).
func Lines(ctx context.Context, trained *model.Trained, d *model.Data, perRow bool, dst []float64) error {
	if len(trained.Members) < len(trained.Classes) {
		return plugins.Invalid("model", "is a %s model, which gives classes a probability, but not data", trained.Definition.Type)
	}
	m, err := trained.Model()
	if err != nil {
		return err
	}
	logPriors := chance.Logs(trained.Priors)
	return trained.Score(ctx, d, perRow, func(chunk *model.Chunk, scores kernel.Matrix) {
		logs := scores.Row(0)
		if scores.Rows > 1 {
			logs = mix(chunk, scores, logPriors, perRow && m.Sequential())
		}
		chunk.EachLine(func(line, _, at int) { dst[at] = logs[line] })
	})
}

// mix sums the classes out. Along a sequence, the earlier rows also tell which class it has.
func mix(chunk *model.Chunk, scores kernel.Matrix, logPriors []float64, running bool) []float64 {
	continues := func(visit func(line int)) {
		for end, i := chunk.Lines(), len(chunk.Spans)-1; running && i >= 0; end, i = end-chunk.Spans[i].Len(), i-1 {
			for line := end - chunk.Spans[i].Len() + 1; line < end; line++ {
				visit(line)
			}
		}
	}
	continues(func(line int) {
		for k := range scores.Rows {
			scores.Row(k)[line] += scores.At(k, line-1)
		}
	})
	scratch := kernel.NewMatrix(3, scores.Cols)
	logs, totals := scratch.Row(0), scratch.Row(1)
	kernel.LogSumExp(logs, scores, logPriors, scratch.Row(2), totals, kernel.Negligible)
	copy(totals, logs)
	continues(func(line int) {
		if !math.IsInf(totals[line], -1) {
			logs[line] -= totals[line-1]
		}
	})
	return logs
}
