package gaussian

import (
	"math"
	"math/rand/v2"

	"github.com/baum-pipelines/baum/plugins/data"
	"github.com/baum-pipelines/baum/plugins/kernel"
	"github.com/baum-pipelines/baum/plugins/law"
	"github.com/baum-pipelines/baum/plugins/model"
)

// Layout implements [model.Labeller].
func (a *Arguments) Layout(*model.Space) []model.Layout {
	return []model.Layout{model.Along("mean"), model.Along("lags", a.LagAxis())}
}

// LagAxis is what the list of lags runs along.
func (a *Arguments) LagAxis() model.Axis {
	return model.Axis{Noun: "lag", Names: data.Numerals(a.Lags + 1)[1:]}
}

// Law implements [model.Lawful].
func (b *bank) Law(k, feature int, at model.At) (law.Law, error) {
	m := b.members[k]
	joint := law.Joint{Features: b.Features, Covariance: m.spread.values}
	if r := b.regression; r != nil && r.lags > 0 {
		joint.Lags = kernel.Dense(m.coefficients, b.width, r.Len()).ColRange(r.written.Len(), r.lags*b.width)
	}
	return law.Normal{Centre: b.meanAt(k, feature, at.Given()), Feature: feature, Joint: joint}, nil
}

// DrawGiven implements [model.ConditionalDrawer]: x = μ + Lz, with Σ = LLᵀ.
func (b *bank) DrawGiven(k int, random *rand.Rand, given model.Given, values []float64, _ []int64) error {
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
