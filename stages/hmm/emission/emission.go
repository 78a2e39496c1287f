// Package emission owns the densities of an HMM's states, as the passes see them. It knows no graph.
package emission

import (
	"github.com/baum-pipelines/baum/plugins/estimator"
	"github.com/baum-pipelines/baum/plugins/kernel"
	"github.com/baum-pipelines/baum/plugins/model"
	"github.com/baum-pipelines/baum/plugins/tiling"
)

// A Pool is a bank whose members serve states. A member is scored once for all the states that share it. Labels,
// paths and posteriors name members.
type Pool struct {
	Bank  model.Bank
	Shape model.Shape // of the bank
	Of    []int       // each state's member; nil if each state has its own
}

// States counts the states.
func (p Pool) States() int {
	if p.Of == nil {
		return p.Shape.Size
	}
	return len(p.Of)
}

// Member returns the member that serves a state.
func (p Pool) Member(state int) int {
	if p.Of == nil {
		return state
	}
	return p.Of[state]
}

// NewTile allocates a tile for the bank.
func (p Pool) NewTile() *model.Tile { return tiling.NewTile(p.Shape.Width(), p.Bank.MemoRows()) }

// A Scorer is one goroutine's use of a pool. Its matrices have a row for each state, and a column for each of a tile's.
type Scorer struct {
	Pool
	worker  model.Worker
	members kernel.Matrix // if states share them
	lines   kernel.Matrix

	tile *model.Tile // for Rows
	logB kernel.Matrix
	rows []int
}

// NewScorer allocates a scorer, which follows later changes of the bank's parameters.
func (p Pool) NewScorer() *Scorer {
	s := &Scorer{Pool: p, worker: p.Bank.NewWorker(), lines: kernel.NewTile(2)}
	if p.Of != nil {
		s.members = kernel.NewTile(p.Shape.Size)
	}
	return s
}

// Rows is Load, and also gives the rows' log b, which lasts as long.
func (s *Scorer) Rows(d *model.Data, first, count int) (*model.Tile, kernel.Matrix) {
	tile := s.Load(d, first, count)
	s.logB.Cols = tile.X.Cols
	s.Logs(tile, s.logB)
	return tile, s.logB
}

// Steps gives log b of the next rows of some runs, as [tiling.Tile.LoadSteps] lays them out.
func (s *Scorer) Steps(d *model.Data, runs *tiling.Runs, steps int) kernel.Matrix {
	s.makeTile()
	s.tile.LoadSteps(d, runs, steps)
	s.logB.Cols = s.tile.X.Cols
	s.Logs(s.tile, s.logB)
	return s.logB
}

func (s *Scorer) makeTile() {
	if s.tile == nil {
		s.tile, s.logB, s.rows = s.NewTile(), kernel.NewTile(s.States()), make([]int, kernel.TileWidth)
	}
}

// Load gives a tile of consecutive rows, which lasts until the next call.
func (s *Scorer) Load(d *model.Data, first, count int) *model.Tile {
	s.makeTile()
	for i := range count {
		s.rows[i] = first + i
	}
	s.tile.Load(d, s.rows[:count])
	if count == kernel.TileWidth {
		s.tile.Prefetch(1)
	}
	return s.tile
}

// Logs sets dst to log b, and rules out the states that labels do.
func (s *Scorer) Logs(tile *model.Tile, dst kernel.Matrix) {
	s.score(tile, s.byMember(dst))
	s.share(dst)
}

// Scaled sets dst to b over a scale for each column, or to 0 where the log of that is under cutoff. It returns the
// logs of the scales.
func (s *Scorer) Scaled(tile *model.Tile, dst kernel.Matrix, cutoff float64) (logScales []float64) {
	b := s.byMember(dst)
	logScales = kernel.Zeros(b.Cols)
	if discrete, ok := s.worker.(estimator.Discrete); ok && len(tile.States) == 0 {
		discrete.Probabilities(tile, b)
	} else {
		logScales = s.lines.Row(0)
		s.score(tile, b)
		tile.PrefetchMore()
		kernel.Softmax(b, kernel.Zeros(b.Rows), logScales, s.lines.Row(1), cutoff)
	}
	s.share(dst)
	return logScales
}

// Accumulate adds a scored tile to the bank's statistics, under the weights γ. It may overwrite them.
func (s *Scorer) Accumulate(tile *model.Tile, gamma kernel.Matrix, statistics []float64) {
	s.worker.Accumulate(tile, s.Fold(gamma), statistics)
}

// Fold sums the rows of the states that share a member. The result has a row for each member.
func (s *Scorer) Fold(states kernel.Matrix) kernel.Matrix {
	sums := s.byMember(states)
	if s.Of != nil {
		sums.Fill(0)
	}
	for state, member := range s.Of {
		sum := sums.Row(member)
		for col, v := range states.Row(state) {
			sum[col] += v
		}
	}
	return sums
}

func (s *Scorer) score(tile *model.Tile, dst kernel.Matrix) {
	known := tile.States
	tile.States = nil // They are no states of the bank's own.
	s.worker.Score(tile, dst)
	tile.States = known
	tile.Constrain(dst)
}

// byMember returns room for the members' rows of a matrix of states.
func (s *Scorer) byMember(states kernel.Matrix) kernel.Matrix {
	if s.Of == nil {
		return states
	}
	return s.members.Narrow(states.Cols)
}

// share gives each state its member's row.
func (s *Scorer) share(states kernel.Matrix) {
	for state, member := range s.Of {
		copy(states.Row(state), s.members.Row(member))
	}
}
