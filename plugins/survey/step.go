package survey

import (
	"context"
	"math"
	"slices"

	"github.com/baum-pipelines/baum/plugins/data"
	"github.com/baum-pipelines/baum/plugins/parallel"
)

const stepSample = 4096 // values of each feature

// measureSteps finds the least gap between each feature's values, and their quartiles, over a sample and its extremes.
func (s *Space) measureSteps(ctx context.Context, set *data.Set, extremes []moments) error {
	const few = 64
	rows := SampleRows(set.Rows(), stepSample, 0)
	sample, sparse := set.Excerpt(rows), make([][]float64, s.Width())
	err := parallel.Each(ctx, s.Width(), func(d int) error {
		values := append(make([]float64, 0, len(rows)+2), extremes[d].least, extremes[d].most)
		for _, row := range rows {
			if v := sample.Row(row)[d]; !math.IsNaN(v) {
				values = append(values, v)
			}
		}
		s.Step[d] = leastGap(values)
		usual := values[len(values)/2]
		s.Median[d], s.Spread[d] = usual, values[len(values)-1-len(values)/4]-values[len(values)/4]
		others := slices.DeleteFunc(values, func(v float64) bool { return v == usual })
		if len(others) < few && len(others) > 0 && len(rows) < set.Rows() {
			sparse[d] = append([]float64{usual}, others...)
		}
		return nil
	})
	if err != nil {
		return err
	}
	for d, values := range addUnusual(set, sparse) {
		if values != nil {
			s.Step[d] = leastGap(values)
		}
	}
	return nil
}

// addUnusual serves features that seldom leave one value, so that a sample says nothing of their resolution. To each
// list, which starts with that value, it adds the feature's other values.
func addUnusual(set *data.Set, lists [][]float64) [][]float64 {
	var open []int
	for d, list := range lists {
		if list != nil {
			open = append(open, d)
		}
	}
	for row := 0; row < set.Rows() && len(open) > 0; row++ {
		values := set.Row(row)
		for _, d := range open {
			if v := values[d]; v != lists[d][0] && !math.IsNaN(v) && len(lists[d]) < stepSample {
				lists[d] = append(lists[d], v)
			}
		}
	}
	return lists
}

// leastGap sorts the values. It is 0 if they are all equal.
func leastGap(values []float64) (least float64) {
	slices.Sort(values)
	for i := 1; i < len(values); i++ {
		if gap := values[i] - values[i-1]; gap > 0 && (gap < least || least == 0) {
			least = gap
		}
	}
	return least
}
