package hmm

import (
	"context"
	"maps"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/baum-pipelines/baum/plugins"
	"github.com/baum-pipelines/baum/plugins/chance"
	"github.com/baum-pipelines/baum/plugins/describe"
	"github.com/baum-pipelines/baum/plugins/kernel"
	"github.com/baum-pipelines/baum/plugins/model"
	"github.com/baum-pipelines/baum/plugins/parameter"
)

func (a *Arguments) validateStationary() error {
	switch {
	case !a.Stationary:
	case a.Topology == leftToRight:
		return plugins.Invalid("stationary", "cannot hold for a left_to_right chain, which never returns to its first state")
	case len(a.InitialOn) > 0:
		return plugins.Invalid("stationary", "and initial_on both say how a sequence starts; leave one out")
	case len(a.TransitionsOn) > 0:
		return plugins.Invalid("stationary", "cannot hold for transitions that follow covariates; leave it out, or use initial_on")
	}
	return nil
}

// stationary is a process whose π is the δ with δA = δ. So the first rows also bear on A: with f their Σγ, the M-step
// maximizes Σ ξ_ij log A_ij + Σ f_k log δ_k, which has no closed form.
type stationary struct{ *markov }

func newStationary(m *markov) (stationary, error) {
	if m.initial.Frozen && !m.transitions.Frozen {
		return stationary{}, plugins.Invalid("stationary", "makes initial follow transitions, so initial cannot be frozen alone")
	}
	m.initial.Frozen = true // It has no prior, and no free parameters.
	return stationary{m}, nil
}

// derive sets π from A.
func (s stationary) derive() error {
	delta := chance.Stationary(s.transitionsAt(describe.At{}))
	if delta == nil {
		return plugins.Invalid("transitions", "has more than one stationary distribution, since some states never lead to each other")
	}
	s.initial.Normalize(0, delta)
	return nil
}

func (s stationary) initialize(ctx context.Context, g model.Group, parts []model.Group, start model.Start) error {
	defer s.prepare()
	if err := s.markov.initialize(ctx, g, parts, start); err != nil {
		return err
	}
	return s.derive()
}

// pull is what the first rows add to the counts of A's gradient: A_ij δ_i (h_j − Σ_k A_ik h_k). It comes from
// dδ = δ dA M⁻¹ with M = I − A + 1, where 1 is all ones, and h = M⁻¹(f/δ). Its rows sum to 0.
func (s stationary) pull(firsts []float64) []float64 {
	system, ratios := mat.NewDense(s.n, s.n, nil), mat.NewVecDense(s.n, nil)
	for i, delta := range s.initial.Data {
		for j, p := range s.transitions.Row(i) {
			system.Set(i, j, 1-p)
		}
		system.Set(i, i, 2-s.transitions.At(i, i))
		if delta > 0 {
			ratios.SetVec(i, firsts[i]/delta)
		}
	}
	var h mat.VecDense
	_ = h.SolveVec(system, ratios) // δ came from the same system.
	pull := make([]float64, 0, s.n*s.n)
	for i, delta := range s.initial.Data {
		mean := kernel.WeightedSum(h.RawVector().Data, s.transitions.Row(i))
		for j, p := range s.transitions.Row(i) {
			pull = append(pull, p*delta*(h.AtVec(j)-mean))
		}
	}
	return pull
}

// objective is what the M-step maximizes, or −∞ if A has no one δ.
func (s stationary) objective(firsts, moves []float64) float64 {
	if s.derive() != nil {
		return math.Inf(-1)
	}
	return kernel.WeightedSum(s.transitions.Logs(nil), moves) + kernel.WeightedSum(s.initial.Logs(nil), firsts) + s.logPrior()
}

// maximize repeats the usual M-step on the counts and their pull. Where that goes too far, it holds each row back by
// adding its present values as counts. That moves no fixed point, and those are where the gradient is 0.
func (s stationary) maximize(_ context.Context, statistics []float64, revived []int, _ *model.Update) error {
	const mostTries = 100
	defer s.prepare()
	counts := s.Counts(statistics)
	openWays(counts.Transitions, s.Visits(statistics), revived)
	firsts, moves := counts.Initial, counts.Transitions.Data
	best, kept := s.objective(firsts, moves), slices.Clone(s.transitions.Data)
	pull, holding, pulled := s.pull(firsts), 0.0, make([]float64, len(moves))
	for try := 0; try < mostTries && !s.transitions.Frozen; try++ {
		for i := range s.n {
			s.holdRow(pulled, i, kept, moves, pull, holding)
		}
		s.transitions.Maximize(pulled)
		reached := s.objective(firsts, moves)
		gain := reached - best
		if gain >= 0 {
			best, pull, holding = reached, s.pull(firsts), holding/2
			copy(kept, s.transitions.Data)
		} else {
			holding = max(4*holding, kernel.Sum(firsts)/4)
			copy(s.transitions.Data, kept)
		}
		if math.Abs(gain) <= 1e-14*math.Abs(best) {
			break
		}
	}
	return s.derive()
}

// holdRow sets a row of counts to ξ + pull + h·A, where h is holding, or more if that keeps each count above half its ξ.
func (s stationary) holdRow(dst []float64, i int, present, moves, pull []float64, holding float64) {
	for at := i * s.n; at < (i+1)*s.n; at++ {
		if present[at] > 0 {
			holding = max(holding, (-2*pull[at]-moves[at])/present[at])
		}
	}
	for at := i * s.n; at < (i+1)*s.n; at++ {
		dst[at] = moves[at] + pull[at] + float64(holding*present[at])
	}
}

func (s stationary) vector() (parameter.Vector, error) {
	rows := s.transitions.Vector()
	return parameter.Vector{{
		Size: rows.Len(),
		Get:  func(x []float64) { copy(x, rows.Get()) },
		Set: func(x []float64) error {
			defer s.prepare()
			if err := rows.Set(x); err != nil {
				return err
			}
			return s.derive()
		},
		Gradient: func(dst, statistics []float64) {
			counts := s.Counts(statistics)
			pulled := s.pull(counts.Initial)
			for at, count := range counts.Transitions.Data {
				pulled[at] += count
			}
			copy(dst, rows.Gradient(pulled))
		},
	}}, nil
}

func (s stationary) parameters() map[string]any {
	tree := s.markov.parameters()
	tree[parameter.Derived] = []any{"initial"}
	return tree
}

// setParameters checks an initial that it is given, and replaces it.
func (s stationary) setParameters(tree map[string]any) error {
	defer s.prepare()
	tree = maps.Clone(tree)
	delete(tree, parameter.Derived)
	if err := s.markov.setParameters(tree); err != nil {
		return err
	}
	return s.derive()
}
