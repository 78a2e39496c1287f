// Package stages lists baum's built-in blocks. Each is a package below this one, written as a plugin would be.
package stages

import (
	"github.com/baum-pipelines/baum/plugins"
	"github.com/baum-pipelines/baum/stages/categorical"
	"github.com/baum-pipelines/baum/stages/command"
	"github.com/baum-pipelines/baum/stages/decision"
	"github.com/baum-pipelines/baum/stages/decode"
	"github.com/baum-pipelines/baum/stages/density"
	"github.com/baum-pipelines/baum/stages/evaluate"
	"github.com/baum-pipelines/baum/stages/export"
	"github.com/baum-pipelines/baum/stages/figure"
	"github.com/baum-pipelines/baum/stages/gaussian"
	"github.com/baum-pipelines/baum/stages/hmm"
	"github.com/baum-pipelines/baum/stages/independent"
	"github.com/baum-pipelines/baum/stages/logistic"
	"github.com/baum-pipelines/baum/stages/mixture"
	"github.com/baum-pipelines/baum/stages/sample"
	"github.com/baum-pipelines/baum/stages/score"
	"github.com/baum-pipelines/baum/stages/source"
	"github.com/baum-pipelines/baum/stages/split"
	"github.com/baum-pipelines/baum/stages/train"
	"github.com/baum-pipelines/baum/stages/transform"
)

// All returns the built-in blocks, and then those of any plugins.
func All(more ...*plugins.Declaration) plugins.Registry {
	return append(plugins.Registry{
		source.Parquet, source.Arrow, source.CSV.With(command.Init), source.WAV, source.FASTA, source.Model.With(command.Predict),
		split.Holdout, split.KFold,
		transform.Filter, transform.Standardize, transform.PCA, transform.MFCC, transform.Deltas, transform.Quantize,
		gaussian.Declaration, mixture.GMM, hmm.Declaration, mixture.Declaration, logistic.Declaration,
		categorical.Declaration, density.Bernoulli, density.Poisson, density.Gamma, independent.Declaration,
		train.Declaration.Drawn(figure.Training),
		decision.MAP.Drawn(figure.Regions(false)), decision.ML.Drawn(figure.Regions(true)),
		decision.MinRisk.Drawn(figure.Regions(false)), decision.Threshold.Drawn(figure.Scores),
		score.Declaration, decode.Viterbi.Drawn(figure.Decoding), decode.Posterior.Drawn(figure.Decoding), decode.Filter.Drawn(figure.Decoding),
		sample.Declaration, evaluate.Declaration.Drawn(figure.Evaluation),
		export.Parquet, export.Arrow, export.CSV, export.Model,
	}, more...)
}
