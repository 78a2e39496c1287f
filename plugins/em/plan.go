package em

import (
	"github.com/baum-pipelines/baum/plugins/estimator"
	"github.com/baum-pipelines/baum/plugins/model"
)

// A plan is what a search may spend. Work is counted in passes over the sample and never in seconds, so that every
// machine finds the same fit.
type plan struct {
	rows           int
	least, most    float64 // passes
	agreeing, wave int     // starts that must agree, and that run side by side
}

// plan weighs a pass of a model against the budget.
func (t *training) plan(m model.Model) plan {
	const (
		mostRows, rowsEach = 1 << 15, 100
		budget             = 2e9 // in units of about a nanosecond of one core
		mostPasses         = 3000
		rowsForAParameter  = 20 // On fewer, the best fit of the sample is one of its noise.
		enoughPasses       = 1200
	)
	p, effort := plan{agreeing: 2, wave: 2}, 1.0
	if t.Effort == Thorough {
		p, effort = plan{agreeing: 6, wave: 8}, 20
	}
	work := budget * effort * t.share
	// A pass costs something whatever its rows, and something for each.
	states, numbers := float64(max(1, len(estimator.States(m)))), float64(m.StatisticsSize())
	fixed := 2e4 + 2e3*states + 40*numbers
	for _, f := range t.Data.Features {
		numbers -= min(numbers, states*float64(len(f.Symbols)))
	}
	each := 3 + 2*states + numbers/16
	if m.Sequential() {
		each += 3*states + states*states/8
	}
	p.rows = max(min(mostRows, int(work/enoughPasses/each)), rowsEach*int(states), rowsForAParameter*m.FreeParameters())
	if t.Data.Rows() < p.rows*3/2 {
		p.rows = t.Data.Rows()
	}
	p.most = min(work/(fixed+each*float64(p.rows)), mostPasses*effort)
	p.least = min(p.most/2, work/32/(fixed+each*float64(p.rows)))
	return p
}
