package gaussian

import (
	"errors"
	"slices"
)

// An anchor is the prior of MAP adaptation: relevance rows drawn from each starting member.
type anchor struct {
	relevance float64
	members   []member
}

// Anchor implements [estimator.Adapter].
func (b *bank) Anchor(relevance float64) error {
	if b.span > b.width {
		return errors.New("a Gaussian with mean_on or lags has no MAP adaptation; leave out relevance")
	}
	b.anchor = &anchor{relevance, slices.Clone(b.members)}
	// A few rows say nothing of the features' resolution, and the anchor already keeps every variance above 0.
	for d, variance := range b.diagonal(b.members[0].spread.values) {
		b.floor.overall[d] = variance
		if !b.floor.chosen || b.Variance[d] == 0 {
			b.floor.least[d] = 0
		}
	}
	// Nor do they show that a feature is constant, unless it was so before.
	b.floor.constants = slices.DeleteFunc(slices.Clone(b.floor.constants), func(c constant) bool { return !slices.Contains(b.inherited, c) })
	return nil
}

// anchorScatter returns the anchor's mean about a centre, and its second moment about the same.
func (b *bank) anchorScatter(k int, centre []float64) (offset, scatter []float64) {
	start := b.anchor.members[k]
	offset, scatter = differences(start.mean, centre), slices.Clone(start.spread.values)
	addOuter(scatter, 1, offset)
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

// anchorPrior is the expected log-density of the anchor's rows.
func (b *bank) anchorPrior() float64 {
	if b.anchor == nil {
		return 0
	}
	total := 0.0
	for k, m := range b.members {
		_, scatter := b.anchorScatter(k, m.mean)
		total += m.spread.expect(scatter)
	}
	return b.anchor.relevance * total
}

func differences(a, b []float64) []float64 {
	gaps := make([]float64, len(a))
	for i := range a {
		gaps[i] = a[i] - b[i]
	}
	return gaps
}
