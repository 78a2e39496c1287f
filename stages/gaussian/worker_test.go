package gaussian

import (
	"fmt"
	"math"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/baum-pipelines/baum/plugins/model"
	"github.com/baum-pipelines/baum/plugins/tiling"
)

// eachWay tests the widths and the places of members for which a worker takes different kernels.
func eachWay(t *testing.T, gaps float64, test func(t *testing.T, f *fixture)) {
	for _, covariance := range []string{Full, Diagonal, Tied} {
		for _, width := range []int{2, 11, 75} {
			for _, distance := range []float64{0, 1e5} {
				t.Run(fmt.Sprint(covariance, width, " ", distance), func(t *testing.T) {
					s := clouds(600, width, gaps/float64(width))
					for row := 0; row < s.Rows(); row += 2 * members { // The rows of member 0's group.
						floats.AddConst(distance, s.Values[row*width:][:2*width])
					}
					test(t, newFixture(t, Arguments{Covariance: covariance}, s))
				})
			}
		}
	}
}

func TestEveryWayOfScoringGivesTheMarginalDensity(t *testing.T) {
	eachWay(t, 0.8, func(_ *testing.T, f *fixture) { f.checkScores() })
}

func TestEveryWayOfSummingGivesTheWeightedMoments(t *testing.T) {
	eachWay(t, 0, func(t *testing.T, f *fixture) {
		_, statistics := f.expect()
		b, got, want := f.bank(), 0.0, 0.0
		for k, m := range b.members {
			seconds := b.momentsOf(k, statistics).second
			got += floats.Sum(seconds)
			for row := range f.data.Rows() {
				r := floats.AddTo(make([]float64, b.width), f.data.Row(row), m.shift)
				if b.full {
					want += f.shares.At(k, row) * math.Pow(floats.Sum(r), 2)
				} else {
					want += f.shares.At(k, row) * floats.Dot(r, r)
				}
			}
		}
		if math.Abs(got-want) > 1e-10*want {
			t.Errorf("the second moments add up to %v, want %v", got, want)
		}
	})
}

func TestGapsCountTheSameAmongCompleteRowsAsApartFromThem(t *testing.T) {
	eachWay(t, 0.8, func(t *testing.T, f *fixture) {
		_, apart := f.expect()
		// A chunk of several spans keeps its rows in order.
		halves := &model.Chunk{Data: f.data, Spans: []tiling.Span{{End: 100}, {First: 100, End: f.data.Rows()}}, PerRow: true}
		mixed := make([]float64, len(apart))
		must(f.Accumulate(t.Context(), halves, f.shares, mixed))
		b := f.bank()
		for k := range members {
			got, want := b.pooledScatter(k, mixed).sums, b.pooledScatter(k, apart).sums
			if distance := floats.Distance(got, want, 2); !(distance <= 1e-9*floats.Norm(want, 2)) {
				t.Errorf("member %d's scatters lie %v apart", k, distance)
			}
		}
	})
}
