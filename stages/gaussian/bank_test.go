package gaussian

import (
	"cmp"
	"fmt"
	"math"
	"reflect"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distmv"

	"github.com/baum-pipelines/baum/plugins/chance"
	"github.com/baum-pipelines/baum/plugins/describe"
	"github.com/baum-pipelines/baum/plugins/estimator"
	"github.com/baum-pipelines/baum/plugins/law"
	"github.com/baum-pipelines/baum/plugins/model"
	"github.com/baum-pipelines/baum/plugins/survey"
	"github.com/baum-pipelines/baum/plugins/trees"
	"github.com/baum-pipelines/baum/stages/gaussian/square"
)

var structures = []string{"EII", "VII", "EEI", "VEI", "EVI", "VVI", "EEE", "VEE", "EVE", "VVE", "EEV", "VEV", "EVV", "VVV"}

// eachKind tests every structure and every way to share a regression, with and without gaps.
func eachKind(t *testing.T, test func(t *testing.T, f *fixture, a Arguments)) {
	var kinds []Arguments
	for _, name := range structures {
		kinds = append(kinds, Arguments{Covariance: name})
	}
	for _, covariance := range []string{Full, Diagonal, Spherical, "VEV"} {
		kinds = append(kinds, Arguments{Covariance: covariance, Shared: []string{"mean"}})
		for _, shared := range [][]string{nil, {"lags"}, {"mean"}, {"lags", "covariance"}, {"mean", "lags"}} {
			kinds = append(kinds, Arguments{Covariance: covariance, MeanOn: []string{"z"}, Lags: 1, Shared: shared})
		}
	}
	for _, a := range kinds {
		for _, gaps := range []float64{0, 0.05} {
			t.Run(fmt.Sprint(a.Covariance, a.MeanOn, a.Shared, gaps), func(t *testing.T) { test(t, newFixture(t, a, clouds(150, 3, gaps)), a) })
		}
	}
}

func TestScoresAreTheMarginalDensityOfWhatIsObserved(t *testing.T) {
	eachKind(t, func(_ *testing.T, f *fixture, _ Arguments) { f.checkScores() })
}

func (f *fixture) checkScores() {
	scores := f.scores()
	for row := range 40 {
		var x, mean, covariance []float64
		values, k := f.data.Row(row), row%members
		for i, v := range values {
			if math.IsNaN(v) {
				continue
			}
			normal := must(describe.Law(f.Model, k, i, describe.At{Data: f.data, Row: row})).(law.Normal)
			x, mean = append(x, v), append(mean, normal.Centre)
			for j, other := range values {
				if !math.IsNaN(other) {
					covariance = append(covariance, normal.At(i, j))
				}
			}
		}
		want := 0.0
		if x != nil {
			normal, _ := distmv.NewNormal(mean, mat.NewSymDense(len(x), covariance), nil)
			want = normal.LogProb(x)
		}
		if got := scores.At(k, row); math.Abs(got-want) > 1e-9*(1+math.Abs(want)/100) {
			f.t.Fatalf("row %d scores %v, want %v", row, got, want)
		}
	}
}

func (f *fixture) checkGradient() {
	const step = 1e-5
	vector := must(estimator.Vector(f.Model))
	if vector.Len() != f.FreeParameters() {
		f.t.Fatalf("the vector has %d numbers, for %d free parameters", vector.Len(), f.FreeParameters())
	}
	at := func(x []float64) float64 {
		if err := vector.Set(x); err != nil {
			f.t.Fatal(err)
		}
		objective, _ := f.expect()
		return objective
	}
	centre := vector.Get()
	for i := range centre { // away from where the chart was made
		centre[i] += 0.02 * math.Sin(float64(i))
	}
	at(centre)
	if got := vector.Get(); !floats.EqualApprox(got, centre, 1e-8) {
		f.t.Fatalf("the numbers %v read back as %v", centre, got)
	}
	_, statistics := f.expect()
	for i, slope := range vector.Gradient(statistics) {
		up, down := slices.Clone(centre), slices.Clone(centre)
		up[i] += step
		down[i] -= step
		if want := (at(up) - at(down)) / (2 * step); math.Abs(slope-want) > 1e-4*(1+math.Abs(want)) {
			f.t.Fatalf("slope %d is %v, want %v", i, slope, want)
		}
	}
}

// checkSummit requires the gradient to be 0.
func (f *fixture) checkSummit() {
	f.t.Helper()
	_, statistics := f.expect()
	if steepest := floats.Norm(must(estimator.Vector(f.Model)).Gradient(statistics), math.Inf(1)); !(steepest < 1e-3) {
		f.t.Errorf("a slope of %v is left", steepest)
	}
}

func TestTheGradientIsTheSlope(t *testing.T) {
	eachKind(t, func(_ *testing.T, f *fixture, _ Arguments) {
		f.climb(1)
		f.checkGradient()
	})
}

func TestTheMStepReachesTheSummit(t *testing.T) {
	eachKind(t, func(_ *testing.T, f *fixture, a Arguments) {
		switch s := a.structure(3); {
		case f.data.Gaps || s.Coupled() && s.Axes == 'E':
			f.climb(60)
		default:
			f.climb(1)
		}
		f.checkSummit()
	})
}

func TestParametersRestoreEveryBit(t *testing.T) {
	eachKind(t, func(t *testing.T, f *fixture, a Arguments) {
		restored := newFixture(t, a, f.data.Set)
		f.climb(2)
		for k := range members {
			if err := restored.SetParameters(k, trees.Of(f.Parameters(k)).(map[string]any)); err != nil {
				t.Fatal(err)
			}
		}
		f.climb(1)
		restored.climb(1)
		if !reflect.DeepEqual(f.Parameters(1), restored.Parameters(1)) {
			t.Errorf("a step gives %v, and after a round trip %v", f.Parameters(1), restored.Parameters(1))
		}
		for _, name := range a.Shared {
			if !reflect.DeepEqual(f.Parameters(0)[name], f.Parameters(2)[name]) {
				t.Errorf("the members differ in their %s", name)
			}
		}
	})
}

func TestAPlainMeanHoldsForAllCovariates(t *testing.T) {
	f := newFixture(t, Arguments{Covariance: Diagonal, MeanOn: []string{"z"}}, clouds(150, 1, 0))
	f.climb(1)
	if err := f.SetParameters(1, map[string]any{"mean": []float64{60}, "covariance": []float64{4}}); err != nil {
		t.Fatal(err)
	}
	for row, score := range f.scores().Row(1) {
		residual := f.data.Row(row)[0] - 60
		if want := -math.Log(8*math.Pi)/2 - residual*residual/8; !(math.Abs(score-want) < 1e-10) {
			t.Fatalf("row %d scores %v, not %v", row, score, want)
		}
	}
}

func TestFrozenCoefficientsStay(t *testing.T) {
	for _, name := range []string{"mean", "lags", "covariance"} {
		f := newFixture(t, Arguments{Covariance: Full, MeanOn: []string{"z"}, Lags: 2}, clouds(150, 2, 0), name)
		before := f.Parameters(1)[name]
		f.climb(1)
		f.checkSummit()
		f.checkGradient()
		if after := f.Parameters(1)[name]; !reflect.DeepEqual(before, after) {
			t.Errorf("the frozen %s went from %v to %v", name, before, after)
		}
	}
}

func TestEveryStructureKeepsToTheFloorAndStillRises(t *testing.T) {
	const share = 0.3
	for _, name := range structures {
		f := newFixture(t, Arguments{Covariance: name, VarianceFloor: new(share)}, clouds(150, 3, 0))
		f.climb(10)
		b, under := f.bank(), negated(f.space.Variance)
		scale(under, share*(1-1e-9))
		for k, m := range b.members {
			if !b.definite(m.spread.values, under) {
				t.Errorf("%s: member %d has the covariance %v", name, k, m.spread.values)
			}
		}
	}
}

func TestShrinkageIsAPriorInTheObjective(t *testing.T) {
	for _, name := range structures {
		f := newFixture(t, Arguments{Covariance: name}, clouds(150, 3, 0))
		b, target := f.bank(), []float64{2, 3, 4}
		if b.full {
			target = square.FromDiagonal(target)
		}
		b.Shrinkage = &survey.Shrinkage{ClassRows: []float64{50, 50, 70}}
		b.shrinkage = survey.Pull{Target: target, Rows: 30, Below: 60}
		f.climb(30)
		f.checkSummit()
		f.checkGradient()
	}
}

func TestAMemberWithoutAGroupKeepsWhatItShares(t *testing.T) {
	eachKind(t, func(t *testing.T, f *fixture, _ Arguments) {
		before := f.Parameters(0)
		groups := make([]model.Group, members)
		groups[1] = model.Group{Data: f.data, Rows: []int{3, 5, 8, 13, 21, 34, 55, 89, 90, 91, 92, 93, 94, 95}}
		if err := f.Initialize(t.Context(), groups, model.Start{}); err != nil {
			t.Fatal(err)
		}
		if after := f.Parameters(0); !reflect.DeepEqual(before, after) {
			t.Errorf("its parameters went from %v to %v", before, after)
		}
		f.climb(2)
	})
}

func TestDrawsFollowTheCovariates(t *testing.T) {
	const rows = 4000
	f := newFixture(t, Arguments{Covariance: Full, MeanOn: []string{"z"}}, clouds(150, 1, 0))
	given := map[string]any{"mean": map[string]any{"intercept": []float64{1}, "z": []float64{-2}}, "covariance": []any{[]float64{4}}}
	values, at := make([]float64, rows), func(int) []float64 { return []float64{30} }
	if err := cmp.Or(f.SetParameters(1, given), estimator.DrawGiven(f.Model, 1, chance.NewRandom(1), at, values, nil)); err != nil {
		t.Fatal(err)
	}
	if mean, deviation := stat.MeanStdDev(values, nil); math.Abs(mean+59) > 0.1 || math.Abs(deviation-2) > 0.1 {
		t.Errorf("the draws have the mean %v and the deviation %v, want -59 and 2", mean, deviation)
	}
}

func BenchmarkStep(b *testing.B) {
	for _, name := range []string{"VVI", "VVV", "EEE", "VEV", "VVE"} {
		f := newFixture(b, Arguments{Covariance: name}, clouds(150, 4, 0))
		_, statistics := f.expect()
		start, vector := slices.Clone(f.bank().members), must(estimator.Vector(f.Model))
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				copy(f.bank().members, start)
				vector.Gradient(statistics)
				_ = f.Maximize(b.Context(), statistics, &model.Update{})
				_ = vector.Set(vector.Get())
			}
		})
	}
}
