package estimator

import (
	"context"
	"math"
	"math/rand/v2"

	"github.com/baum-pipelines/baum/plugins/data"
	"github.com/baum-pipelines/baum/plugins/kernel"
	"github.com/baum-pipelines/baum/plugins/parallel"
	"github.com/baum-pipelines/baum/plugins/parameter"
	"github.com/baum-pipelines/baum/plugins/tiling"
)

type rowModel struct {
	Bank
	scratch *parallel.Pool[*rowScratch]
}

type rowScratch struct {
	Worker
	*tiling.Tiler
	scores  kernel.Matrix
	weights []float64
}

// OfRows makes a bank a model whose rows are independent.
func OfRows(bank Bank, shape Shape) Model {
	return &rowModel{bank, parallel.NewPool(func() *rowScratch {
		return &rowScratch{bank.NewWorker(), tiling.NewTiler(shape.Width(), bank.MemoRows()), kernel.NewTile(shape.Size), make([]float64, kernel.TileWidth)}
	})}
}

// Unwrap returns the bank of a model that is only a bank, and any other estimator as it is.
func Unwrap(e Estimator) Estimator {
	if m, ok := e.(*rowModel); ok {
		return m.Bank
	}
	return e
}

func (*rowModel) Sequential() bool { return false }

// A rowOrder says whether tiles must take a chunk's rows as they come.
type rowOrder int

const (
	inOrder rowOrder = iota
	anyOrder
)

// eachTile scores a chunk's rows, and visits each tile while it is in cache. If order does not matter, rows with gaps
// get tiles of their own.
func (m *rowModel) eachTile(ctx context.Context, c *tiling.Chunk, order rowOrder, visit func(*rowScratch)) error {
	s := m.scratch.Get()
	defer m.scratch.Put(s)
	score := func() error {
		s.scores.Cols = s.Tile.X.Cols
		s.Score(s.Tile, s.scores)
		visit(s)
		return nil
	}
	if order == inOrder { // Through a function value, score would be allocated.
		return s.Each(ctx, c, score)
	}
	return s.EachApart(ctx, c, score)
}

func (m *rowModel) Score(ctx context.Context, c *tiling.Chunk, dst kernel.Matrix) error {
	if !c.PerRow {
		dst.Fill(0)
	}
	return m.eachTile(ctx, c, inOrder, func(s *rowScratch) {
		for k := range dst.Rows {
			if c.PerRow {
				copy(dst.Row(k)[s.Lines[0]:], s.scores.Row(k)[:len(s.Lines)])
			} else {
				s.AddTo(dst.Row(k), s.scores.Row(k), 0)
			}
		}
	})
}

func (m *rowModel) Accumulate(ctx context.Context, c *tiling.Chunk, shares kernel.Matrix, statistics []float64) (float64, error) {
	total := 0.0
	err := m.eachTile(ctx, c, anyOrder, func(s *rowScratch) {
		for k := range s.scores.Rows {
			weights, scores := s.weights[:len(s.Rows)], s.scores.Row(k)
			if c.Origin.Weights == nil && shares.Rows == 0 {
				weights = kernel.Ones[:len(s.Rows)]
				total += kernel.Sum(scores[:len(weights)])
			} else {
				for t, row := range s.Rows {
					weights[t] = c.Weight(row)
					if shares.Rows > 0 {
						weights[t] *= shares.At(k, s.Lines[t])
					}
				}
				total += kernel.WeightedSum(scores[:len(weights)], weights)
			}
			clear(scores[copy(scores, weights):])
		}
		s.Accumulate(s.Tile, s.scores, statistics)
	})
	return total, err
}

func (m *rowModel) Anchor(relevance float64) error { return Anchor(m.Bank, relevance) }

func (m *rowModel) DrawGiven(member int, random *rand.Rand, given Given, values []float64, states []int64) error {
	return DrawGiven(m.Bank, member, random, given, values, states)
}

func (m *rowModel) Vector() (parameter.Vector, error) { return Vector(m.Bank) }

func (m *rowModel) States() []string { return States(m.Bank) }

// Decode takes a mixture's component for its state.
func (m *rowModel) Decode(ctx context.Context, c *tiling.Chunk, dst *Decoding) (float64, error) {
	total, states := 0.0, len(m.States())
	joint, found := kernel.NewTile(states), kernel.NewTile(2)
	err := m.eachTile(ctx, c, anyOrder, func(s *rowScratch) {
		joint.Cols = s.Tile.X.Cols
		s.Worker.(Mixer).Joint(s.Tile, joint)
		best, which := found.Row(0), found.Row(1)
		if dst.Path != nil {
			kernel.MaxPlus(best, which, joint, kernel.Zeros(states), 0)
			for t, row := range s.Rows {
				dst.Path[row] = int64(which[t])
				s.weights[t] = c.Weight(row)
				if math.IsInf(best[t], -1) {
					dst.Path[row] = data.Null
				}
			}
			total += kernel.WeightedSum(best[:len(s.Rows)], s.weights)
			return
		}
		sums := which
		kernel.Softmax(joint, kernel.Zeros(states), best, sums, kernel.LeastCutoff)
		for k, posteriors := range dst.Posteriors {
			for t, row := range s.Rows {
				posteriors[row] = joint.At(k, t) / sums[t]
			}
		}
	})
	return total, err
}
