package em

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/baum-pipelines/baum/plugins/chance"
	"github.com/baum-pipelines/baum/plugins/estimator"
	"github.com/baum-pipelines/baum/plugins/model"
	"github.com/baum-pipelines/baum/plugins/partition"
	"github.com/baum-pipelines/baum/plugins/trees"
)

// A search runs independent starts on a sample, until enough of them agree on the best fit or its budget is spent.
type search struct {
	*Round // the next
	plan
	tally *tally
}

// fewestPasses is the least budget that is worth a search.
const fewestPasses = 150

// search moves a climb to the best start that it finds. found are the starts of an earlier run.
func (t *training) search(ctx context.Context, c *climb, found []*Fit) error {
	s := &search{Round: &Round{Task: *t.Task, probe: c.model}, plan: t.plan(c.model)}
	if s.most < fewestPasses || !c.model.Sequential() && isAFewPoints(c.sample, len(estimator.States(c.model))) {
		return nil
	}
	if varies, err := s.varies(ctx, c.sample); !varies || err != nil {
		return err
	}
	s.Data = excerpt(t.Data, s.plan.rows, s.stretch(), t.Seed)
	terms := Terms{Settings: t.Settings, Own: c.step.Parameters(), Grain: t.grain(s.Data.TotalWeight()), Count: s.wave}
	terms.Tolerance = nil
	var err error
	if s.Round, err = NewRound(s.Task, terms); err != nil {
		return err
	}
	if s.Data.Rows() > 2*s.plan.rows { // A few sequences that cannot be cut are too long.
		s.most *= float64(s.plan.rows) / float64(s.Data.Rows())
	}
	s.tally = &tally{training: t, most: s.most, weight: s.Data.TotalWeight(), best: math.Inf(-1)}
	s.note = s.tally.add
	best := &Fit{}
	for {
		if len(found) > 0 {
			best = judge(found, s.Grain)
			s.tally.reach(best)
		}
		if s.isDone(best, len(found)) {
			break
		}
		s.First, s.Allowance = len(found), (s.most-best.Passes)/float64(s.wave)
		wave, err := t.starter(ctx).RunRound(ctx, s.Round)
		if err != nil {
			if ctx.Err() != nil {
				t.save(checkpoint{Found: found})
			}
			return err
		}
		found = append(found, wave...)
		t.saveNowAndThen(func() checkpoint { return checkpoint{Found: found} })
	}
	s.tally.report(true)
	return s.handOver(ctx, c, best)
}

// isDone reports whether some starts, and what they came to, are enough.
func (s *search) isDone(best *Fit, starts int) bool {
	const mostWaves = 32
	agreed := best.Agreement >= s.agreeing && best.Passes >= s.least/s.near()
	spent := best.Passes > s.most-fewestPasses/2
	return agreed || spent || starts >= mostWaves*s.wave
}

// isAFewPoints reports whether rows take no more values than there are components. No fit of those is sound.
func isAFewPoints(g model.Group, components int) bool {
	seen := map[string]bool{}
	for _, row := range g.Rows {
		seen[string(trees.Bytes(g.Row(row)))+string(trees.Bytes(g.CovariatesOf(row)))] = true
		if len(seen) > components {
			return false
		}
	}
	return len(g.Features[0].Symbols) == 0
}

// varies reports whether there is anything to search for: a start that draws no random number is the only one.
func (s *search) varies(ctx context.Context, sample model.Group) (bool, error) {
	m, err := s.New()
	if err != nil {
		return false, err
	}
	return s.draws(ctx, m, sample, model.Start{Method: partition.Shares, Random: chance.NewRandom(s.Seed)})
}

// draws initializes a model, and reports whether that took a random number.
func (t *Task) draws(ctx context.Context, m model.Model, sample model.Group, start model.Start) (bool, error) {
	source := &watchedSource{Source: start.Random}
	start.Random = rand.New(source)
	err := t.initialize(ctx, m, sample, start)
	return source.used, err
}

type watchedSource struct {
	rand.Source
	used bool
}

func (w *watchedSource) Uint64() uint64 {
	w.used = true
	return w.Source.Uint64()
}

// stretch is the length to which the sample may cut sequences.
func (s *search) stretch() int {
	switch {
	case !s.probe.Sequential() && (s.Members == 1 || s.Data.Starts == nil):
		return 1
	case s.part() == nil || s.plan.rows == s.Data.Rows():
		return s.Data.Rows()
	}
	return max(64, s.plan.rows/32)
}

// handOver has the climb on all the data go on from the best fit of the sample.
func (s *search) handOver(ctx context.Context, c *climb, best *Fit) error {
	share := float64(s.Data.Rows()) / float64(c.Data.Rows())
	if share == 1 && c.accelerates { // It is the same climb, and only its last E-step is done again.
		free := c.FreeParameters
		c.Fit = *best
		c.History, c.FreeParameters = slices.Clone(best.History[:len(best.History)-1]), free
	}
	c.Starts, c.Agreement, c.Passes = best.Starts, best.Agreement, best.Passes*share
	if err := SetParameters(c.model, best.Members); err != nil || share == 1 {
		return err
	}
	err := c.expect(ctx)
	if errors.As(err, new(impossible)) { // Without smoothing, the sample's fit rules out a symbol that the sample lacks.
		c.Starts = nil
		return SetParameters(c.model, s.Own)
	}
	return err
}
