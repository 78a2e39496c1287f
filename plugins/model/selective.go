package model

import "github.com/baum-pipelines/baum/plugins/kernel"

// A Selective worker can work on a few members alone, so a beam pays only for the members that it holds. Row i of
// each matrix is for member first+i, and the memo and the statistics are the whole bank's.
type Selective interface {
	ScoreSome(tile *Tile, first int, dst kernel.Matrix)
	AccumulateSome(tile *Tile, first int, weights kernel.Matrix, statistics []float64)
}
