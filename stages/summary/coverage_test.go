package summary_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/baum-pipelines/baum/plugins/chance"
	"github.com/baum-pipelines/baum/plugins/data"
	"github.com/baum-pipelines/baum/plugins/describe"
	"github.com/baum-pipelines/baum/plugins/spec"
	"github.com/baum-pipelines/baum/plugins/trees"
	"github.com/baum-pipelines/baum/stages/gaussian"
	"github.com/baum-pipelines/baum/stages/hmm"
	"github.com/baum-pipelines/baum/stages/internal/stagetest"
	"github.com/baum-pipelines/baum/stages/mixture"
)

// covers requires the intervals of each true parameter to hold it in 92% to 98% of 200 data sets, taken together. One
// parameter's share has a deviation of 1.5 points, so each alone is held to three of those. EM starts at the truth,
// which keeps the states in its order.
func covers(t *testing.T, m trees.Product, simulate func(*rand.Rand) *data.Set) {
	const sets = 200
	truth, err := m.(spec.Usable).For(simulate(chance.NewRandom(0)))
	if err != nil {
		t.Fatal(err)
	}
	covered := map[string]float64{}
	for i := range sets {
		s := summarize(t, m, simulate(chance.NewRandom(1, i)), object{})
		for _, p := range describe.Numbers(truth, truth.Members[0]) {
			if s.number(p.Path, "lower") <= p.Value && p.Value <= s.number(p.Path, "upper") {
				covered[p.Path] += 1.0 / sets
			} else if s.lines[p.Path]["note"] != "fixed" {
				covered[p.Path] += 0
			}
		}
	}
	mean := 0.0
	for path, share := range covered {
		stagetest.Near(t, "the coverage of "+path, share, 0.95, 0.046)
		mean += share / float64(len(covered))
	}
	stagetest.Near(t, "the coverage", mean, 0.95, 0.03)
	t.Logf("%.3f in all: %v", mean, covered)
}

func logistic(x float64) float64 { return 1 / (1 + math.Exp(-x)) }

func TestIntervalsCoverAMixtureWithCovariates(t *testing.T) {
	line := func(intercept, slope, variance float64) object {
		return object{"mean": object{"intercept": []float64{intercept}, "x": []float64{slope}}, "covariance": [][]float64{{variance}}}
	}
	m := stagetest.Define(t, mixture.Declaration, object{
		"components": 2, "component": stagetest.Define(t, gaussian.Declaration, object{"mean_on": []string{"x"}}), "weights_on": []string{"x"},
		"initialization": object{
			"weights":    object{"intercept": []float64{0, -0.5}, "x": []float64{0, 0.8}},
			"components": []any{line(0, 1, 1), line(4, -0.5, 0.49)},
		},
	})
	covers(t, m, func(random *rand.Rand) *data.Set {
		rows := make([][]float64, 500)
		for i := range rows {
			x, noise := random.NormFloat64(), random.NormFloat64()
			rows[i] = []float64{x + noise, x}
			if random.Float64() < logistic(-0.5+0.8*x) {
				rows[i][0] = 4 - 0.5*x + 0.7*noise
			}
		}
		return stagetest.Read("y,x", rows, stagetest.Roles{Covariate: "x"})
	})
}

func TestIntervalsCoverAnHMMWithCovariates(t *testing.T) {
	intercepts, slopes, means := []float64{-1.5, -1}, []float64{0.8, -0.5}, []float64{0, 2.5}
	state := func(mean float64) object { return object{"mean": []float64{mean}, "covariance": [][]float64{{1}}} }
	m := stagetest.Define(t, hmm.Declaration, object{
		"states": 2, "emission": stagetest.Define(t, gaussian.Declaration, object{}), "transitions_on": []string{"x"},
		"initialization": object{
			"initial": []float64{0.5, 0.5}, "emissions": []any{state(means[0]), state(means[1])},
			"transitions": object{"intercept": [][]float64{{0, intercepts[0]}, {intercepts[1], 0}}, "x": [][]float64{{0, slopes[0]}, {slopes[1], 0}}},
		},
	})
	covers(t, m, func(random *rand.Rand) *data.Set {
		const sequences, length = 32, 20
		rows, s := make([][]float64, sequences*length), 0
		for i := range rows {
			x := random.NormFloat64()
			if i%length == 0 {
				s = random.IntN(2)
			} else if random.Float64() < logistic(intercepts[s]+slopes[s]*x) {
				s = 1 - s
			}
			rows[i] = []float64{means[s] + random.NormFloat64(), x, float64(i / length)}
		}
		return stagetest.Read("y,x,id", rows, stagetest.Roles{Covariate: "x", Sequence: "id"})
	})
}
