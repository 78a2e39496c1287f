// Package catalog lists the built-in blocks that a model file can hold. It links no reader, figure or command.
package catalog

import (
	"slices"

	"github.com/baum-pipelines/baum/plugins"
	"github.com/baum-pipelines/baum/stages/categorical"
	"github.com/baum-pipelines/baum/stages/density"
	"github.com/baum-pipelines/baum/stages/derive"
	"github.com/baum-pipelines/baum/stages/gaussian"
	"github.com/baum-pipelines/baum/stages/hmm"
	"github.com/baum-pipelines/baum/stages/independent"
	"github.com/baum-pipelines/baum/stages/logistic"
	"github.com/baum-pipelines/baum/stages/mixture"
	"github.com/baum-pipelines/baum/stages/network"
	"github.com/baum-pipelines/baum/stages/transform"
)

// Blocks returns the built-in transforms and models, and then the blocks of any plugins.
func Blocks(more ...*plugins.Declaration) plugins.Registry {
	return slices.Concat(plugins.Registry{
		transform.Filter, derive.Declaration, transform.Standardize, transform.PCA, transform.MFCC, transform.Deltas, transform.Quantize,
		gaussian.Declaration, mixture.GMM, hmm.Declaration, network.Declaration, mixture.Declaration, logistic.Declaration,
		categorical.Declaration, independent.Declaration,
	}, density.All).Plus(more...)
}
