package em

import (
	"context"
	"math"
	"math/rand/v2"

	"github.com/baum-pipelines/baum/plugins/chance"
	"github.com/baum-pipelines/baum/plugins/estimator"
	"github.com/baum-pipelines/baum/plugins/model"
	"github.com/baum-pipelines/baum/plugins/partition"
)

// A start is one of a search's independent tries. It races a few short climbs from different kinds of partition, and then
// moves the winner's states about for as long as that helps.
type start struct {
	*Round
	number      int
	random      *rand.Rand
	spent, told float64 // passes, and those of them that the tally has
	unsplit     []int   // the states that a shift has yet to try
}

const (
	setUp      = 8  // what it costs to make a partition and start from it, in passes
	shortClimb = 10 // steps, which show whether a start is promising
	racers     = 3
	patience   = 3.0 // moves that fail before a start gives up
)

// settled is the search's rule for stopping, which need only tell fits apart.
func (t Terms) settled() rule { return littleLeft(2*t.Grain, glance) }

// near is the distance within which a move has only come back to the same top.
func (t Terms) near() float64 { return max(1, t.Grain) }

// Run runs one of the round's starts, counted from 0. Its fit has failed if none of its partitions is possible.
func (r *Round) Run(ctx context.Context, i int) (*Fit, error) {
	number := r.First + i
	t := &start{Round: r, number: number, random: chance.NewRandom(r.Seed, -1, number)}
	best, err := t.race(ctx)
	if best == nil || err != nil {
		return &Fit{Passes: t.spent}, err
	}
	if err := t.climb(ctx, best, t.settled(), t.Limit()); err != nil {
		return &Fit{Passes: t.spent}, t.fatal(ctx, err)
	}
	for doubt := patience; t.movable() && doubt > 0 && t.spent+4*setUp < t.Allowance; {
		moved, err := t.move(ctx, best)
		switch {
		case ctx.Err() != nil:
			return nil, ctx.Err()
		case err != nil:
			doubt--
		case moved.beats(&best.Fit) && math.Abs(moved.objective()-best.objective()) > t.near():
			best, doubt = moved, patience
		default:
			doubt -= t.evidence(best.objective() - moved.objective())
			if moved.beats(&best.Fit) {
				best = moved
			}
		}
	}
	fit := best.result()
	fit.Passes = t.spent
	return fit, nil
}

// evidence says how much a move that ended some way below the best fit speaks for that fit.
func (t *start) evidence(gap float64) float64 {
	states := len(estimator.States(t.probe))
	switch eachState := t.probe.FreeParameters() / states; {
	case t.part() == nil: // A shift tries only one state.
		return 1.5 / float64(states)
	case math.Abs(gap) <= t.near():
		return 1.5
	case gap > 0 && gap < 2*float64(eachState): // Where other tops are nearly as high, one may be higher.
		return 0.3
	}
	return 1
}

// fatal passes on the errors of the model's own start. Any other may well be impossible, and is only dropped.
func (t *start) fatal(ctx context.Context, err error) error {
	if t.number == 0 {
		return err
	}
	return ctx.Err()
}

// kinds lists the partitions to start from, the likeliest to help first.
func (r *Round) kinds() []string {
	switch {
	case !r.probe.Sequential() && len(r.Data.Covariates) > 0:
		return []string{partition.Joint, partition.Shares, partition.Joint, partition.Niche, partition.Shares, partition.Radii, partition.Random}
	case !r.probe.Sequential():
		return []string{partition.Plain, partition.Whitened, partition.Salient, partition.Shares, partition.Plain, partition.Random, partition.Radii}
	case r.part() == nil:
		return []string{partition.Uneven, partition.Uneven, partition.Levels, partition.KMeans, partition.Uneven, partition.Swings, partition.Random}
	}
	return []string{partition.Levels, partition.Swings, partition.Levels, partition.Whitened, partition.Random, partition.Salient, partition.Plain}
}

// race returns the best of a few short climbs. The very first is from the model's own start.
func (t *start) race(ctx context.Context) (best *climb, err error) {
	kinds := t.kinds()
	for i := 0; i < racers && (best == nil || t.spent < t.Allowance/3); i++ {
		var c *climb
		own, kind := t.number == 0 && i == 0, kinds[(t.number*racers+i+len(kinds)-1)%len(kinds)]
		if own {
			c, err = t.resume(t.Own)
		} else {
			c, err = t.begin(ctx, 0, t.rows, kind)
		}
		if err == nil {
			err = t.climb(ctx, c, t.settled(), shortClimb)
		}
		switch {
		case ctx.Err() != nil:
			return nil, ctx.Err()
		case err != nil && own:
			return nil, err
		case err == nil && (best == nil || c.beats(&best.Fit)):
			best = c
		}
	}
	return best, nil
}

func (t *start) resume(members []map[string]any) (*climb, error) {
	m, err := t.New()
	if err != nil {
		return nil, err
	}
	return newClimb(&t.Task, t.Settings, m, t.rows, t.number), SetParameters(m, members)
}

// begin starts a model with some extra states from a partition of the rows.
func (t *start) begin(ctx context.Context, extra int, rows model.Group, method string) (*climb, error) {
	t.spent += setUp
	task := t.Task
	task.Shape.Extra = extra
	m, err := task.New()
	if err != nil {
		return nil, err
	}
	err = t.initialize(ctx, m, rows, model.Start{Method: method, Random: t.random})
	return newClimb(&task, t.Settings, m, t.rows, t.number), err
}

// climb takes some more steps at most, and no more than the start can afford.
func (t *start) climb(ctx context.Context, c *climb, converged rule, steps int) error {
	before := c.Passes
	steps = max(1, min(steps, int(t.Allowance-t.spent)))
	err := c.run(ctx, converged, min(t.Limit(), c.Iterations+steps))
	size := 1.0
	if states := len(estimator.States(t.probe)); states > 0 {
		size += float64(c.Shape.Extra) / float64(states)
	}
	t.spent += (c.Passes - before) * size
	if err == nil && c.Shape.Extra == 0 {
		t.note(t.spent-t.told, c.objective())
		t.told = t.spent
	}
	return err
}
