// Package survey owns what is known of the features before a model is fitted: their moments and their resolution.
package survey

import (
	"context"
	"math"
	"slices"

	"github.com/baum-pipelines/baum/plugins/chance"
	"github.com/baum-pipelines/baum/plugins/data"
	"github.com/baum-pipelines/baum/plugins/design"
	"github.com/baum-pipelines/baum/plugins/parallel"
)

// A Space is what is known of the features before EM starts. Outside training, its statistics are those of a
// standard normal.
type Space struct {
	Features       []data.Feature
	Mean, Variance []float64
	Step           []float64 // the least gap between a feature's values; 0 if it has only one
	Median, Spread []float64 // of a bounded sample; the spread is the distance between the quartiles
	Gaps           bool      // Values may be missing.
	States         []string  // the names that labels give to the states, if they do

	Counts map[string][]float64 // the weight of each symbol, by the name of each feature that is open

	Shrinkage *Shrinkage // nil unless classes have few rows

	design.Catalogue // of the covariates
}

// NewSpace returns the space of features whose values are not known.
func NewSpace(features []data.Feature) *Space {
	width := len(features)
	all := func(value float64) []float64 { return slices.Repeat([]float64{value}, width) }
	return &Space{Features: features, Mean: all(0), Variance: all(1), Step: all(0), Median: all(0), Spread: all(1)}
}

// Width counts the features.
func (s *Space) Width() int { return len(s.Features) }

// Range returns the space of some consecutive features.
func (s *Space) Range(first, end int) *Space {
	part := *s
	part.Features, part.States = s.Features[first:end], nil
	for _, list := range []*[]float64{&part.Mean, &part.Variance, &part.Step, &part.Median, &part.Spread} {
		*list = (*list)[first:end]
	}
	return &part
}

// Measure measures a set's features: their weighted moments over all rows, and their steps over a bounded sample.
func Measure(ctx context.Context, s *data.Set) (*Space, error) {
	space := NewSpace(s.Features)
	space.Gaps = s.Gaps
	space.Counts = countOpenAlphabets(s)
	extremes, err := space.measureMoments(ctx, s)
	if err != nil {
		return nil, err
	}
	if space.Catalogue, err = design.Measure(ctx, s); err != nil {
		return nil, err
	}
	return space, space.measureSteps(ctx, s, extremes)
}

// moments are a feature's weight, mean, summed squared deviation and extremes.
type moments struct{ weight, mean, squares, least, most float64 }

func (m *moments) add(other moments) {
	if other.weight == 0 {
		return
	}
	if m.weight == 0 {
		*m = other
		return
	}
	gap, share := other.mean-m.mean, other.weight/(m.weight+other.weight)
	m.squares += other.squares + gap*gap*m.weight*share
	m.weight, m.mean = m.weight+other.weight, m.mean+gap*share
	m.least, m.most = min(m.least, other.least), max(m.most, other.most)
}

// momentsOf measures each feature over a few rows. Sums are about a feature's first value, so they stay small.
func momentsOf(s *data.Set, count int, row func(i int) int) []moments {
	all, origins := make([]moments, len(s.Features)), make([]float64, len(s.Features))
	for i := range count {
		weight := s.Weight(row(i))
		for d, v := range s.Row(row(i)) {
			m := &all[d]
			if math.IsNaN(v) || weight == 0 {
				continue
			}
			if m.weight == 0 {
				origins[d], m.least, m.most = v, v, v
			}
			if v < m.least {
				m.least = v
			} else if v > m.most {
				m.most = v
			}
			v -= origins[d]
			m.weight, m.mean, m.squares = m.weight+weight, m.mean+weight*v, m.squares+weight*v*v
		}
	}
	for d := range all {
		if m := &all[d]; m.weight > 0 {
			shift := m.mean / m.weight
			m.mean, m.squares = origins[d]+shift, max(0, m.squares-shift*m.mean)
		}
	}
	return all
}

// Moments returns each feature's mean and variance over some rows. For a feature with no value there, both are the space's.
func (s *Space) Moments(set *data.Set, rows []int) (mean, variance []float64) {
	mean, variance = slices.Clone(s.Mean), slices.Clone(s.Variance)
	for d, m := range momentsOf(set, len(rows), func(i int) int { return rows[i] }) {
		if m.weight > 0 {
			mean[d], variance[d] = m.mean, m.squares/m.weight
		}
	}
	return mean, variance
}

func (s *Space) measureMoments(ctx context.Context, set *data.Set) ([]moments, error) {
	const block = 8192
	total := make([]moments, s.Width())
	err := parallel.Ordered(ctx, (set.Rows()+block-1)/block, func(b int) ([]moments, error) {
		return momentsOf(set, min(block, set.Rows()-b*block), func(i int) int { return b*block + i }), nil
	}, func(part []moments) error {
		for d := range total {
			total[d].add(part[d])
		}
		return nil
	})
	for d, m := range total {
		s.Mean[d], s.Variance[d] = m.mean, 0
		if m.weight > 0 {
			s.Variance[d] = m.squares / m.weight
		}
	}
	return total, err
}

// SampleRows picks at most some rows, in order: at random from each of many equal stretches. From very many rows it
// takes a few adjacent ones at a time, since each place may cost a read from disk.
func SampleRows(rows, most int, seed uint64) []int {
	const mostPlaces, sparse = 4096, 64
	each := 1
	if rows > sparse*most {
		each = max(1, most/mostPlaces)
	}
	picked, random := make([]int, min(rows, most)), chance.NewRandom(seed)
	for i := 0; i < len(picked); i += each {
		run := picked[i:min(i+each, len(picked))]
		first, end := i*rows/len(picked), (i+len(run))*rows/len(picked)
		first += random.IntN(end - first - len(run) + 1)
		for j := range run {
			run[j] = first + j
		}
	}
	return picked
}
