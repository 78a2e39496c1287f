package estimator

import (
	"github.com/baum-pipelines/baum/plugins/kernel"
	"github.com/baum-pipelines/baum/plugins/tiling"
)

// A Discrete worker can also give plain probabilities, which saves an HMM their exponentials.
type Discrete interface {
	Probabilities(tile *tiling.Tile, dst kernel.Matrix)
}

// A Selective worker can work on a few members alone, so a beam pays only for the members that it holds. Row i of
// each matrix is for member first+i, and the memo and the statistics are the whole bank's.
type Selective interface {
	ScoreSome(tile *tiling.Tile, first int, dst kernel.Matrix)
	AccumulateSome(tile *tiling.Tile, first int, weights kernel.Matrix, statistics []float64)
}

// A Mixer is the worker of a [Stateful] bank.
type Mixer interface {
	// Joint sets dst[k][t] to the log-density of column t together with state k, under member 0.
	Joint(tile *tiling.Tile, dst kernel.Matrix)
}
