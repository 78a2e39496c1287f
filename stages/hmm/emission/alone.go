package emission

import (
	"github.com/baum-pipelines/baum/plugins/estimator"
	"github.com/baum-pipelines/baum/plugins/kernel"
	"github.com/baum-pipelines/baum/plugins/model"
)

// selective returns the worker, if it can take one member alone on a tile.
func (s *Scorer) selective(tile *model.Tile) (estimator.Selective, bool) {
	worker, can := s.worker.(estimator.Selective)
	return worker, can && len(tile.States) == 0
}

// LogsOf gives one state's log b for the tile that Load gave. It scores no other member, if the bank allows.
func (s *Scorer) LogsOf(tile *model.Tile, state int) []float64 {
	s.logB.Cols = tile.X.Cols
	if worker, can := s.selective(tile); can {
		worker.ScoreSome(tile, s.Member(state), s.logB.RowRange(state, 1))
	} else {
		s.Logs(tile, s.logB)
	}
	return s.logB.Row(state)
}

// AccumulateTo follows LogsOf, and gives that state the tile's first rows, each with one weight.
func (s *Scorer) AccumulateTo(tile *model.Tile, state, rows int, weight float64, statistics []float64) {
	gamma := s.logB
	worker, can := s.selective(tile)
	if !can {
		gamma.Fill(0)
	}
	clear(gamma.Row(state))
	kernel.Repeat(gamma.Row(state)[:rows], 1).Fill(weight)
	if can {
		worker.AccumulateSome(tile, s.Member(state), gamma.RowRange(state, 1), statistics)
	} else {
		s.Accumulate(tile, gamma, statistics)
	}
}
