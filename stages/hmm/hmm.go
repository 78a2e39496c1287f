// Package hmm owns hidden Markov models: their arguments, their parameters and Baum-Welch's M-step. The passes are in
// the packages below it.
//
// In the formulas π is the initial distribution, A the transitions, γ the posterior of a state and ξ that of a
// transition.
package hmm

import (
	"cmp"
	"context"
	"math/rand/v2"
	"slices"

	"github.com/baum-pipelines/baum/plugins/data"
	"github.com/baum-pipelines/baum/plugins/estimator"
	"github.com/baum-pipelines/baum/plugins/filtering"
	"github.com/baum-pipelines/baum/plugins/kernel"
	"github.com/baum-pipelines/baum/plugins/model"
	"github.com/baum-pipelines/baum/plugins/parameter"
	"github.com/baum-pipelines/baum/stages/hmm/dense"
)

// hmm is a chain for each class. Their statistics follow each other.
type hmm struct {
	chains []*chain
	states []string
}

// NewModel implements [spec.Family].
func (a *Arguments) NewModel(shape model.Shape) (model.Model, error) {
	states, err := a.stateNames(shape.States)
	if err != nil {
		return nil, err
	}
	if shape.Extra != 0 {
		states = data.Numerals(len(states) + shape.Extra)
	}
	if err := shape.Fits(len(states) * len(states)); err != nil {
		return nil, err
	}
	h := &hmm{states: states}
	for k := range shape.Size {
		own := shape
		own.Space = shape.ForClasses(k, 1)
		c, err := newChain(a, own, states)
		if err != nil {
			return nil, err
		}
		h.chains = append(h.chains, c)
	}
	return h, nil
}

func (*hmm) Sequential() bool      { return true }
func (h *hmm) States() []string    { return h.states }
func (h *hmm) StatisticsSize() int { return len(h.chains) * h.chains[0].size() }

func (h *hmm) Parameters(k int) map[string]any { return h.chains[k].parameters() }

func (h *hmm) SetParameters(k int, tree map[string]any) error { return h.chains[k].setParameters(tree) }

func (h *hmm) LogPrior() (total float64) {
	for _, c := range h.chains {
		total += c.process.logPrior() + c.emissions.LogPrior()
	}
	return total
}

func (h *hmm) FreeParameters() (total int) {
	for _, c := range h.chains {
		total += c.process.freeParameters() + c.emissions.FreeParameters()
	}
	return total
}

func (h *hmm) each(visit func(k int, c *chain) error) error {
	for k, c := range h.chains {
		if err := visit(k, c); err != nil {
			return err
		}
	}
	return nil
}

// Vector implements [estimator.Smooth].
func (h *hmm) Vector() (all parameter.Vector, err error) {
	err = h.each(func(k int, c *chain) error {
		own, err := c.process.vector()
		if err != nil {
			return err
		}
		emissions, err := estimator.Vector(c.emissions)
		own = slices.Concat(own, emissions.At(c.process.StatisticsSize()))
		all = append(all, own.At(k*c.size())...)
		return err
	})
	return all, err
}

// Anchor implements [estimator.Adapter].
func (h *hmm) Anchor(relevance float64) error {
	return h.each(func(_ int, c *chain) error {
		return cmp.Or(c.process.anchor(relevance), estimator.Anchor(c.emissions, relevance))
	})
}

func (h *hmm) Initialize(ctx context.Context, groups []model.Group, start model.Start) error {
	return h.each(func(k int, c *chain) error { return c.initialize(ctx, groups[k], start) })
}

func (h *hmm) Maximize(ctx context.Context, statistics []float64, update *model.Update) error {
	return h.each(func(k int, c *chain) error { return c.reestimate(ctx, statistics[k*c.size():][:c.size()], update) })
}

// Score gives log p(sequence), or log p(row | earlier rows).
func (h *hmm) Score(ctx context.Context, chunk *model.Chunk, dst kernel.Matrix) error {
	return h.each(func(k int, c *chain) error {
		if chunk.PerRow {
			return h.scoreRows(ctx, k, chunk, dst.Row(k))
		}
		return c.process.Smooth(ctx, dense.Pass{Chunk: chunk, LogLikelihoods: dst.Row(k)})
	})
}

func (h *hmm) Accumulate(ctx context.Context, chunk *model.Chunk, shares kernel.Matrix, statistics []float64) (total float64, err error) {
	err = h.each(func(k int, c *chain) error {
		p := dense.Pass{Chunk: chunk, LogLikelihoods: make([]float64, len(chunk.Spans)), Statistics: statistics[k*c.size():][:c.size()]}
		for line, span := range chunk.Spans {
			p.Weights = append(p.Weights, chunk.Weight(span.First))
			if shares.Rows > 0 {
				p.Weights[line] *= shares.At(k, line)
			}
		}
		err := c.process.Smooth(ctx, p)
		total += kernel.WeightedSum(p.LogLikelihoods, p.Weights)
		return err
	})
	return total, err
}

// Decode implements [estimator.Decoder].
func (h *hmm) Decode(ctx context.Context, chunk *model.Chunk, dst *estimator.Decoding) (float64, error) {
	switch c := h.chains[0]; {
	case dst.Path != nil:
		return c.process.Viterbi(ctx, chunk, dst.Path)
	case dst.Filtered:
		return 0, h.filter(ctx, chunk, dst.Posteriors)
	default:
		return 0, c.process.Smooth(ctx, dense.Pass{Chunk: chunk, LogLikelihoods: make([]float64, len(chunk.Spans)), Posteriors: dst.Posteriors})
	}
}

// NewFilter implements [filtering.Filterer].
func (h *hmm) NewFilter(k int) filtering.Filter { return h.chains[k].process.NewFilter() }

// DrawGiven implements [estimator.ConditionalDrawer].
func (h *hmm) DrawGiven(k int, random *rand.Rand, given estimator.Given, values []float64, states []int64) error {
	c := h.chains[k]
	path, err := c.process.walk(random, given, len(states))
	if err != nil {
		return err
	}
	width := c.shape.Width()
	for row, state := range path {
		if err := estimator.DrawGiven(c.emissions, state, random, given.From(row), values[row*width:][:width], nil); err != nil {
			return err
		}
		states[row] = int64(state)
	}
	return nil
}
