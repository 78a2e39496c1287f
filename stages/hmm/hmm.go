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
	"strings"

	"github.com/baum-pipelines/baum/plugins"
	"github.com/baum-pipelines/baum/plugins/blame"
	"github.com/baum-pipelines/baum/plugins/data"
	"github.com/baum-pipelines/baum/plugins/estimator"
	"github.com/baum-pipelines/baum/plugins/filtering"
	"github.com/baum-pipelines/baum/plugins/kernel"
	"github.com/baum-pipelines/baum/plugins/model"
	"github.com/baum-pipelines/baum/plugins/parameter"
	"github.com/baum-pipelines/baum/stages/categorical"
	"github.com/baum-pipelines/baum/stages/hmm/dense"
)

// Declaration is model "hmm".
var Declaration = model.Declare[Arguments]("hmm", "A hidden Markov model, trained by Baum-Welch. Its parameters are initial, transitions and emissions: a row of probabilities for each state or, with emission, a list of that density's parameters.")

const (
	leftToRight = "left_to_right"
	mostStates  = 2048
)

// Arguments are those of an HMM.
type Arguments struct {
	States   any                   `baum:"states" noun:"whole number or list(string)" help:"A count, or the states' names. With labels = \"states\" it may be left out."`
	Topology string                `baum:"topology" default:"ergodic" choices:"ergodic left_to_right" help:"Whether any state may follow any other, or the chain starts in the first and only stays or moves to the next."`
	Final    any                   `baum:"final" noun:"string or list" help:"The states in which a sequence may end, by name or by number from 0, or \"last\". The default is any."`
	Emission *model.Definition     `baum:"emission" help:"The density of a row in each state. Without it the HMM is discrete."`
	Discrete categorical.Arguments `baum:",inline"`
	Memory

	Stationary    bool     `baum:"stationary" help:"Whether initial is the stationary distribution of transitions, and no parameter of its own."`
	InitialOn     []string `baum:"initial_on" help:"Covariates of a sequence's first row on which initial depends, as log-odds against the first state."`
	TransitionsOn []string `baum:"transitions_on" help:"Covariates on which transitions depends, as log-odds against staying. The step into a row uses that row's."`
}

// Validate implements [plugins.Validator].
func (a *Arguments) Validate() error {
	states, err := categorical.Names(a.States, "states", mostStates)
	if err != nil {
		return err
	}
	if err := cmp.Or(a.validateFinal(states), a.validateStationary(), a.validateCovariates(), a.validateMemory()); err != nil {
		return err
	}
	if a.Emission == nil {
		return a.Discrete.Validate()
	}
	if a.Discrete.Alphabet != nil {
		return plugins.Invalid("alphabet", "is for a discrete HMM; leave out either it or emission")
	}
	return a.Emission.AsPart("emission")
}

func (a *Arguments) emission() *model.Definition {
	if a.Emission != nil {
		return a.Emission
	}
	return &model.Definition{Type: "categorical", Arguments: &a.Discrete}
}

// Part implements [spec.Compound].
func (a *Arguments) Part() *model.Definition {
	if a.Topology == leftToRight || a.Final != nil {
		return nil
	}
	return a.emission()
}

// Measure implements [spec.Measurer].
func (a *Arguments) Measure(s *data.Set) ([]data.Feature, error) { return a.emission().Measure(s) }

// Width implements [spec.Sizer].
func (a *Arguments) Width(parameters map[string]any) int {
	return a.emission().Width(parameter.First(parameters["emissions"]))
}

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

// stateNames joins the declared states with those that labels name.
func (a *Arguments) stateNames(labelled []string) ([]string, error) {
	declared, err := categorical.Names(a.States, "states", mostStates)
	_, counted := a.States.(float64)
	switch {
	case err != nil:
		return nil, err
	case declared == nil && len(labelled) == 0:
		return nil, plugins.Invalid("states", `is needed: give the HMM a count or names, or train it with labels = "states"`)
	case len(labelled) > mostStates:
		return nil, plugins.Invalid("labels", "name %d states, and the limit is %d", len(labelled), mostStates)
	case a.Topology == leftToRight && (counted || declared == nil) && slices.ContainsFunc(labelled, isWord):
		return nil, plugins.Invalid("states", "must list the labels %s in the order in which a left_to_right chain visits them", blame.Some(labelled))
	case declared == nil:
		return labelled, nil
	case counted && len(labelled) <= len(declared) && slices.ContainsFunc(labelled, func(name string) bool { return !slices.Contains(declared, name) }):
		return estimator.NameStates(labelled, len(declared)), nil
	}
	return declared, nil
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

func isWord(label string) bool { return !strings.ContainsAny(label, "0123456789") }
