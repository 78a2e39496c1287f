package gaussian

import (
	"slices"

	"github.com/baum-pipelines/baum/plugins/kernel"
)

// An anchor is the prior of MAP adaptation: relevance rows drawn from each starting member.
type anchor struct {
	relevance float64
	members   []member
}

// Anchor implements [model.Adapter].
func (b *bank) Anchor(relevance float64) error {
	b.anchor = &anchor{relevance, slices.Clone(b.members)}
	// A few rows say nothing of the features' resolution, and the anchor already keeps every variance above 0.
	for d, variance := range b.diagonal(b.members[0].spread.values) {
		b.floor.overall[d] = variance
		if !b.floor.chosen || b.Variance[d] == 0 {
			b.floor.least[d] = 0
		}
	}
	b.floor.constant = false
	return nil
}

// anchorScatter returns the anchor's mean about a centre, and its second moment about the same.
func (b *bank) anchorScatter(k int, centre []float64) (offset, scatter []float64) {
	start := b.anchor.members[k]
	offset, scatter = differences(start.mean, centre), slices.Clone(start.spread.values)
	b.addOuter(scatter, 1, offset)
	return offset, scatter
}

func (b *bank) addAnchor(k int, sums *moments) {
	offset, scatter := b.anchorScatter(k, negated(b.members[k].shift))
	sums.weight += b.anchor.relevance
	for d, v := range offset {
		sums.first[d] += b.anchor.relevance * v
	}
	for i, v := range scatter {
		sums.second[i] += b.anchor.relevance * v
	}
}

// LogPrior is the expected log-density of the anchor's rows.
func (b *bank) LogPrior() float64 {
	if b.anchor == nil {
		return 0
	}
	total := 0.0
	for k, m := range b.members {
		_, scatter := b.anchorScatter(k, m.mean)
		total += m.spread.peak
		if b.full {
			total -= kernel.WeightedSum(scatter, m.spread.precision()) / 2
			continue
		}
		for d, v := range scatter {
			total -= v / m.spread.values[d] / 2
		}
	}
	return b.anchor.relevance * total
}
