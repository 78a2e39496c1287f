// Package stages lists baum's built-in blocks. Each is a package below this one, written as a plugin would be.
package stages

import (
	"slices"

	"github.com/baum-pipelines/baum/plugins"
	"github.com/baum-pipelines/baum/stages/catalog"
	"github.com/baum-pipelines/baum/stages/command/draft"
	"github.com/baum-pipelines/baum/stages/command/predict"
	"github.com/baum-pipelines/baum/stages/command/serve"
	"github.com/baum-pipelines/baum/stages/decision"
	"github.com/baum-pipelines/baum/stages/decode"
	"github.com/baum-pipelines/baum/stages/evaluate"
	"github.com/baum-pipelines/baum/stages/export"
	"github.com/baum-pipelines/baum/stages/figure"
	"github.com/baum-pipelines/baum/stages/forecast"
	"github.com/baum-pipelines/baum/stages/residuals"
	"github.com/baum-pipelines/baum/stages/sample"
	"github.com/baum-pipelines/baum/stages/score"
	"github.com/baum-pipelines/baum/stages/show"
	"github.com/baum-pipelines/baum/stages/source"
	"github.com/baum-pipelines/baum/stages/split"
	"github.com/baum-pipelines/baum/stages/summary"
	"github.com/baum-pipelines/baum/stages/table"
	"github.com/baum-pipelines/baum/stages/train"
)

// All returns the built-in blocks, and then those of any plugins.
func All(more ...*plugins.Declaration) plugins.Registry {
	return slices.Concat(plugins.Registry{
		source.Parquet, source.Arrow, source.CSV.With(draft.Command), source.WAV, source.FASTA, source.CoNLLU, source.Model.With(predict.Command, serve.Command),
		split.Holdout, split.KFold,
	}, catalog.Blocks(), plugins.Registry{
		train.Declaration.Drawn(figure.Training).Shown(show.Fit), summary.Declaration.Shown(show.Summary), table.Declaration,
		residuals.Declaration.Drawn(figure.Residuals), forecast.Declaration.Drawn(figure.Forecast),
		decision.MAP.Drawn(figure.Regions(false)), decision.ML.Drawn(figure.Regions(true)),
		decision.MinRisk.Drawn(figure.Regions(false)), decision.Threshold.Drawn(figure.Scores),
		score.Declaration, decode.Viterbi.Drawn(figure.Decoding), decode.Posterior.Drawn(figure.Decoding), decode.Filter.Drawn(figure.Decoding),
		decode.Words.Drawn(figure.Alignment), decode.Align.Drawn(figure.Alignment),
		sample.Declaration, evaluate.Declaration.Drawn(figure.Evaluation),
		export.Parquet, export.Arrow, export.CSV, export.TextGrid, export.CTM, export.BED, export.Model,
	}).Plus(more...)
}
