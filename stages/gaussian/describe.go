package gaussian

import (
	"math"
	"math/rand/v2"

	"github.com/baum-pipelines/baum/plugins/data"
	"github.com/baum-pipelines/baum/plugins/describe"
	"github.com/baum-pipelines/baum/plugins/estimator"
	"github.com/baum-pipelines/baum/plugins/kernel"
	"github.com/baum-pipelines/baum/plugins/law"
	"github.com/baum-pipelines/baum/plugins/model"
)

// Layout implements [describe.Labeller].
func (a *Arguments) Layout(*model.Space) []describe.Layout {
	return []describe.Layout{describe.Along("mean"), describe.Along("lags", a.LagAxis())}
}

// LagAxis is what the list of lags runs along.
func (a *Arguments) LagAxis() describe.Axis {
	return describe.Axis{Noun: "lag", Names: data.Numerals(a.Lags + 1)[1:]}
}

// Law implements [describe.Lawful].
func (b *bank) Law(k, feature int, at describe.At) (law.Law, error) {
	m := b.members[k]
	joint := law.Joint{Features: b.Features, Covariance: m.spread.values}
	if r := b.regression; r != nil && r.lags > 0 {
		joint.Lags = kernel.Dense(m.coefficients, b.width, r.Len()).ColRange(r.written.Len(), r.lags*b.width)
	}
	return law.Normal{Centre: b.meanAt(k, feature, at.Given()), Feature: feature, Joint: joint}, nil
}

// DrawGiven implements [estimator.ConditionalDrawer]: x = μ + Lz, with Σ = LLᵀ.
func (b *bank) DrawGiven(k int, random *rand.Rand, given estimator.Given, values []float64, _ []int64) error {
	s := b.members[k].spread
	for row := range len(values) / b.width {
		x, covariates := values[row*b.width:][:b.width], given.At(row)
		for d := range x {
			x[d] = random.NormFloat64()
		}
		for d := b.width - 1; d >= 0; d-- {
			if b.full {
				x[d] = b.meanAt(k, d, covariates) + kernel.WeightedSum(x[:d+1], s.factor[d*b.width:])
			} else {
				x[d] = b.meanAt(k, d, covariates) + x[d]*math.Sqrt(s.values[d])
			}
		}
		for _, c := range b.constants {
			x[c.Feature] = c.Value
		}
	}
	return nil
}
