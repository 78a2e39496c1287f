package gaussian

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/baum-pipelines/baum/plugins/chance"
	"github.com/baum-pipelines/baum/plugins/data"
	"github.com/baum-pipelines/baum/plugins/estimator"
	"github.com/baum-pipelines/baum/plugins/kernel"
	"github.com/baum-pipelines/baum/plugins/model"
	"github.com/baum-pipelines/baum/plugins/survey"
)

const members = 3

// A fixture is a bank on rows whose shares in its members are known.
type fixture struct {
	model.Model
	t      testing.TB
	data   *model.Data
	space  *model.Space
	shares kernel.Matrix
}

// clouds draws rows from three slanted clouds in turn, each with its own slope on a covariate.
func clouds(rows, width int, gaps float64) *data.Set {
	random := chance.NewRandom(uint64(rows), width)
	s := data.Set{Covariates: data.Named("z"), Gaps: gaps > 0}
	for d := range width {
		s.Features = append(s.Features, data.Feature{Name: fmt.Sprint("x", d)})
	}
	for row := range rows {
		k, z, last := float64(row%members), 10+random.NormFloat64(), 0.0
		s.CovariateValues = append(s.CovariateValues, z)
		for d := range width {
			last = (k-0.8)*0.7*last + (1+k+float64(d))*random.NormFloat64()
			s.Values = append(s.Values, 50+4*k+k*z+last)
			if random.Float64() < gaps {
				s.Values[len(s.Values)-1] = math.NaN()
			}
		}
	}
	return data.NewOrigin(rows).Adopt(s)
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func newFixture(t testing.TB, a Arguments, s *data.Set, frozen ...string) *fixture {
	s = must(s.Condition(t.Context(), a.Covariates(s.Features)))
	f := &fixture{t: t, data: &model.Data{Set: s}, space: must(survey.Measure(t.Context(), s))}
	f.Model = must((&model.Definition{Arguments: &a}).NewModel(model.Shape{Space: f.space, Size: members, Siblings: members, Frozen: frozen}))
	f.shares = kernel.NewMatrix(members, kernel.Padded(s.Rows()))
	groups := slices.Repeat([]model.Group{{Data: f.data}}, members)
	for row := range s.Rows() {
		groups[row/2%members].Rows = append(groups[row/2%members].Rows, row)
		for k := range members {
			f.shares.Set(k, row, 0.05)
		}
		f.shares.Set(row%members, row, 0.9)
	}
	if err := f.Initialize(t.Context(), groups, model.Start{}); err != nil {
		t.Fatal(err)
	}
	return f
}

func (f *fixture) chunk() *model.Chunk { return f.data.Cut(false, true)[0] }

// expect returns the objective and the statistics.
func (f *fixture) expect() (float64, []float64) {
	statistics := make([]float64, f.StatisticsSize())
	return must(f.Accumulate(f.t.Context(), f.chunk(), f.shares, statistics)) + f.LogPrior(), statistics
}

// climb takes EM steps, of which none may fall.
func (f *fixture) climb(steps int) {
	f.t.Helper()
	before, statistics := f.expect()
	for range steps {
		var update model.Update
		if err := f.Maximize(f.t.Context(), statistics, &update); err != nil {
			f.t.Fatal(err)
		}
		var after float64
		after, statistics = f.expect()
		if !(after >= before-1e-8) && !update.Restarted {
			f.t.Fatalf("the objective fell from %v to %v", before, after)
		}
		before = after
	}
}

func (f *fixture) scores() kernel.Matrix {
	scores := kernel.NewMatrix(members, f.data.Rows())
	if err := f.Score(f.t.Context(), f.chunk(), scores); err != nil {
		f.t.Fatal(err)
	}
	return scores
}

func (f *fixture) bank() *bank { return estimator.Unwrap(f.Model).(*bank) }
