package filtering_test

import (
	"testing"

	"github.com/baum-pipelines/baum/plugins/describe"
	"github.com/baum-pipelines/baum/plugins/estimator"
	"github.com/baum-pipelines/baum/plugins/filtering"
	"github.com/baum-pipelines/baum/plugins/law"
	"github.com/baum-pipelines/baum/plugins/tiling"
)

// A drift has states at 0 and at 8. Each row halves the chance of the first.
type drift struct {
	estimator.Model
	filtering.Filter
	first float64
}

func (*drift) Sequential() bool                            { return true }
func (*drift) States() []string                            { return []string{"0", "8"} }
func (*drift) Emission(_, state int) (estimator.Bank, int) { return points{}, state }
func (d *drift) NewFilter(int) filtering.Filter            { return d }
func (d *drift) Reset()                                    { d.first = 1 }
func (d *drift) Predicted() []float64                      { return []float64{d.first, 1 - d.first} }

func (d *drift) Step(*tiling.Data, int) float64 {
	d.first /= 2
	return 0
}

type points struct{ estimator.Bank }

func (points) Law(member, _ int, _ describe.At) (law.Law, error) { return law.Point(8 * member), nil }

func TestARowsLawMixesTheStatesByTheirChances(t *testing.T) {
	f, err := filtering.Follow(&drift{})
	if err != nil {
		t.Fatal(err)
	}
	for range 2 {
		f.Reset()
		for row, mean := range []float64{4, 6, 7} {
			l, err := f.Law(0, describe.At{}, f.Step(describe.At{Row: row}))
			if err != nil || l.Mean() != mean || f.Taken != row+1 {
				t.Errorf("row %d, as number %d, has the law %v and the error %v", row, f.Taken, l, err)
			}
		}
	}
}

func TestAChainWithNoFilterIsRefused(t *testing.T) {
	if _, err := filtering.Follow(struct{ estimator.Model }{&drift{}}); err == nil {
		t.Error("it is followed")
	}
}
