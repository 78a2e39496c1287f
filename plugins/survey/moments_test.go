package survey

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/baum-pipelines/baum/plugins/data"
)

func TestMomentsFarFromZeroAreThoseOfTheWeightedValuesThatArePresent(t *testing.T) {
	const rows, far = 20000, 1e9
	random, origin := rand.New(rand.NewPCG(1, 2)), data.NewOrigin(rows)
	set := data.Set{Features: data.NumberFeatures("x"), Gaps: true}
	var values, weights []float64
	for row := range rows {
		value, weight := float64(random.IntN(40))/4, random.Float64()
		if row%5 == 0 {
			value = math.NaN()
		} else {
			values, weights = append(values, value), append(weights, weight)
		}
		set.Values = append(set.Values, far+value)
		origin.Weights = append(origin.Weights, weight)
	}
	space, err := Measure(t.Context(), origin.Adopt(set))
	if err != nil {
		t.Fatal(err)
	}
	mean, variance := stat.PopMeanVariance(values, weights)
	if math.Abs(space.Mean[0]-far-mean) > 1e-6 || math.Abs(space.Variance[0]/variance-1) > 1e-8 || space.Step[0] != 0.25 {
		t.Errorf("got the mean %v, variance %v and step %v; want %v, %v and 0.25", space.Mean[0]-far, space.Variance[0], space.Step[0], mean, variance)
	}
}

func TestASampleIsDistinctRowsInOrderFromTheWholeRange(t *testing.T) {
	for _, c := range []struct{ rows, most int }{{10, 100}, {1000, 100}, {1 << 22, 1 << 14}} {
		picked := SampleRows(c.rows, c.most, 1)
		last := picked[len(picked)-1]
		if !slices.IsSorted(picked) || len(slices.Compact(picked)) != min(c.rows, c.most) || last >= c.rows || last < c.rows*9/10 {
			t.Errorf("%v: %d rows, up to %d", c, len(picked), last)
		}
	}
}
