package forecast

import (
	"context"
	"errors"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/baum-pipelines/baum/plugins/describe"
	"github.com/baum-pipelines/baum/plugins/filtering"
	"github.com/baum-pipelines/baum/plugins/law"
)

// With lags, a future row is normal given the regimes on the way to it: x = c + B·y + ε, where y is the rows before it.
// So its law is a mixture over those paths. Past some number of them, paths that differ only in their oldest regime
// are merged into one normal. That keeps the mean and the variance exact, and changes the quantiles very little.
const mostPaths, mostWork = 512, 1 << 22

// A regime is a Gaussian that a row may come from: a state's, or a component's within it.
type regime struct {
	state     int
	share     float64 // within the state
	intercept []float64
	law.Joint
}

// A path is the normal distribution of y, given the regimes so far.
type path struct {
	weight     float64
	state      int
	mean       []float64
	covariance *mat.Dense
}

// regress replaces the laws of the features that have lags. Until then, they take every earlier row as 0.
func regress(ctx context.Context, from *filtering.Follower, recent [][]float64, at describe.At, steps []Step) error {
	for feature := 0; feature < len(steps[0].Laws); feature++ {
		for part := range law.Parts(steps[0].Laws[feature]) {
			normal, ok := part.(law.Normal)
			if !ok || normal.Lags.Rows == 0 || normal.Lags.Cols == 0 {
				continue
			}
			p := process{from, feature, len(normal.Features), normal.Lags.Cols}
			if err := p.forecast(ctx, recent, at, steps); err != nil {
				return err
			}
			feature += p.width - 1
			break
		}
	}
	return nil
}

// A process is one autoregression, over some consecutive features.
type process struct {
	*filtering.Follower
	first, width int
	size         int // of y
}

func (p process) forecast(ctx context.Context, recent [][]float64, at describe.At, steps []Step) error {
	start := path{weight: 1, covariance: mat.NewDense(p.size, p.size, nil)}
	for _, row := range recent[:p.size/p.width] {
		start.mean = append(start.mean, row[p.first:][:p.width]...)
	}
	paths := []path{start}
	for i, step := range steps {
		regimes, err := p.regimes(step.Laws)
		if err != nil {
			return err
		}
		moves := [][]float64{{1}}
		if p.Filter != nil && i == 0 {
			moves[0] = step.Chances
		} else if p.Filter != nil {
			moves = transitions(p.Model, describe.At{Data: at.Data, Row: at.Row + i})
		}
		if moves == nil {
			return errors.New("a model with both lags and durations, or a chain of order 2, can forecast only one step")
		}
		if len(paths) > len(regimes) && len(paths)*len(regimes) > min(mostPaths, mostWork/(p.size*p.size)) {
			paths = mergeOldest(paths, len(regimes))
		}
		var next []path
		for _, earlier := range paths {
			for _, r := range regimes {
				next = append(next, p.extend(earlier, r, moves[earlier.state][r.state]))
			}
		}
		paths = next
		for d := range p.width {
			step.Laws[p.first+d] = marginal(paths, regimes[0].Joint, d)
		}
		if err := ctx.Err(); err != nil {
			return err
		}
	}
	return nil
}

// regimes reads the Gaussians from a row's laws.
func (p process) regimes(laws []law.Law) (all []regime, err error) {
	for d, l := range laws[p.first:][:p.width] {
		byState := []law.Law{l}
		if p.Filter != nil {
			byState = l.(law.Mixture).Laws
		}
		i := 0
		for state, own := range byState {
			for part, share := range law.Parts(own) {
				normal, ok := part.(law.Normal)
				if !ok {
					return nil, errors.New("a forecast needs a feature with lags to be Gaussian in every state and component")
				}
				if d == 0 {
					all = append(all, regime{state: state, share: share, Joint: normal.Joint})
				}
				all[i].intercept = append(all[i].intercept, normal.Centre)
				i++
			}
		}
	}
	return all, nil
}

// extend takes one step: y' = (c + B·y + ε, y without its oldest row).
func (p process) extend(from path, r regime, chance float64) path {
	kept := p.size - p.width
	next := path{from.weight * chance * r.share, r.state, make([]float64, p.size), mat.NewDense(p.size, p.size, nil)}
	copy(next.mean[p.width:], from.mean)
	for i := range kept {
		copy(next.covariance.RawRowView(p.width + i)[p.width:], from.covariance.RawRowView(i))
	}
	withPast := make([]float64, p.size) // a row of B·Cov(y)
	for a := range p.width {
		next.mean[a] = r.intercept[a] + floats.Dot(r.Lags.Row(a), from.mean)
		for i := range withPast {
			withPast[i] = floats.Dot(r.Lags.Row(a), from.covariance.RawRowView(i))
		}
		for b := range p.width {
			next.covariance.Set(a, b, r.At(a, b)+floats.Dot(r.Lags.Row(b), withPast))
		}
		for i, v := range withPast[:kept] {
			next.covariance.Set(a, p.width+i, v)
			next.covariance.Set(p.width+i, a, v)
		}
	}
	return next
}

// mergeOldest matches moments. Paths are in the order of their regimes, as digits with the oldest first.
func mergeOldest(paths []path, regimes int) []path {
	merged := make([]path, len(paths)/regimes)
	for i := range merged {
		size := len(paths[i].mean)
		m := path{0, paths[i].state, make([]float64, size), mat.NewDense(size, size, nil)}
		for j := i; j < len(paths); j += len(merged) {
			m.weight += paths[j].weight
		}
		total := max(m.weight, math.SmallestNonzeroFloat64)
		for j := i; j < len(paths); j += len(merged) {
			floats.AddScaled(m.mean, paths[j].weight/total, paths[j].mean)
		}
		for j := i; j < len(paths); j += len(merged) {
			offset := mat.NewVecDense(size, floats.SubTo(make([]float64, size), paths[j].mean, m.mean))
			floats.AddScaled(m.covariance.RawMatrix().Data, paths[j].weight/total, paths[j].covariance.RawMatrix().Data)
			m.covariance.RankOne(m.covariance, paths[j].weight/total, offset, offset)
		}
		merged[i] = m
	}
	return merged
}

func marginal(paths []path, joint law.Joint, d int) law.Law {
	var mixture law.Mixture
	for _, p := range paths {
		alone := law.Joint{Features: joint.Features[d : d+1], Covariance: []float64{p.covariance.At(d, d)}}
		mixture.Weights = append(mixture.Weights, p.weight)
		mixture.Laws = append(mixture.Laws, law.Normal{Centre: p.mean[d], Joint: alone})
	}
	return mixture
}
