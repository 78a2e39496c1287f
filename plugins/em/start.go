package em

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"os"

	"github.com/baum-pipelines/baum/plugins/chance"
	"github.com/baum-pipelines/baum/plugins/model"
	"github.com/baum-pipelines/baum/plugins/partition"
)

// A start is one of a search's independent tries. It races a few short climbs from different kinds of partition, and then
// moves the winner's states about for as long as that helps.
type start struct {
	*search
	number      int
	random      *rand.Rand
	spent, told float64 // passes, and those of them that the tally has
}

// setUp is what it costs to make a partition and start from it, in passes.
const setUp = 8

// settled is the search's rule for stopping, which need only tell fits apart.
var settled = littleLeft(alike)

func (s *search) start(ctx context.Context, number int, passes float64) (*Fit, error) {
	t := &start{search: s, number: number, random: chance.NewRandom(s.Seed, -1, number)}
	best, err := t.race(ctx, passes/3)
	if best == nil || err != nil {
		return nil, err
	}
	if err := t.climb(ctx, best, settled, int(passes-t.spent)); err != nil {
		return nil, t.fatal(ctx, err)
	}
	t.log("settled", best)
	for doubt := Patience; t.movable() && doubt > 0 && t.spent+4*setUp < passes; {
		moved, err := t.move(ctx, best)
		if err == nil {
			err = t.climb(ctx, moved, t.unlessBehind(best), int(passes-t.spent))
			t.log("moved", moved)
		}
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		if err != nil {
			doubt--
			continue
		}
		switch gap := best.objective() - moved.objective(); {
		case moved.beats(&best.Fit):
			best = moved
			if math.Abs(gap) > 0.5 {
				doubt = Patience
			}
		case gap > 1 && gap < T("near", 2)*float64(best.FreeParameters/len(model.States(t.probe))):
			doubt -= T("rugged", 0.3) // Where there are other tops nearly as high, there may be a higher one.
		case math.Abs(gap) <= 1:
			doubt -= 1.5 // It came back to the same top.
		default:
			doubt--
		}
	}
	fit := best.result()
	fit.Passes = t.spent
	return fit, nil
}

func (t *start) log(what string, c *climb) {
	if Debug > 1 && len(c.History) > 0 {
		fmt.Fprintf(os.Stderr, "%d %s %.2f it %d passes %.0f deg %d spent %.0f\n", t.number, what, c.objective(), c.Iterations, c.Passes, c.Degenerate, t.spent)
	}
}

func (t *start) unlessBehind(rival *climb) rule {
	if rival.Degenerate > 0 {
		return settled
	}
	return settled.orBehind(rival.objective())
}

// fatal passes on the errors of the model's own start. Any other may well be impossible, and is only dropped.
func (t *start) fatal(ctx context.Context, err error) error {
	if t.number == 0 {
		return err
	}
	return ctx.Err()
}

// kinds lists the partitions to start from, the likeliest to help first.
func (s *search) kinds() []string {
	switch {
	case !s.probe.Sequential() && len(s.Data.Covariates) > 0:
		return []string{partition.Joint, partition.Shares, partition.Joint, partition.Niche, partition.Shares, partition.Radii, partition.Random}
	case !s.probe.Sequential():
		return []string{partition.Plain, partition.Whitened, partition.Salient, partition.Shares, partition.Plain, partition.Random, partition.Radii}
	case s.part() == nil:
		return []string{partition.Uneven, partition.Uneven, partition.Levels, partition.KMeans, partition.Uneven, partition.Swings, partition.Random}
	}
	return []string{partition.Levels, partition.Swings, partition.Levels, partition.Whitened, partition.Random, partition.Salient, partition.Plain}
}

func (t *start) race(ctx context.Context, passes float64) (best *climb, err error) {
	racers, kinds := int(Racers), t.kinds()
	for i := 0; i < racers && (best == nil || t.spent < passes); i++ {
		var c *climb
		own, kind := t.number == 0 && i == 0, kinds[(t.number*racers+i+len(kinds)-1)%len(kinds)]
		if own {
			c, err = t.resume(t.own)
		} else {
			c, err = t.begin(ctx, 0, t.rows, kind)
		}
		if err == nil {
			err = t.climb(ctx, c, settled, int(Short))
			t.log(kind, c)
		}
		switch {
		case ctx.Err() != nil || err != nil && own:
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
	err = t.Start(ctx, m, rows, model.Start{Method: method, Random: t.random})
	return newClimb(&task, t.Settings, m, t.rows, t.number), err
}

// climb takes some more steps at most.
func (t *start) climb(ctx context.Context, c *climb, converged rule, steps int) error {
	before := c.Passes
	err := c.run(ctx, converged, min(t.Limit(), c.Iterations+max(1, steps)))
	size := 1.0
	if states := len(model.States(t.probe)); states > 0 {
		size += float64(c.Shape.Extra) / float64(states)
	}
	t.spent += (c.Passes - before) * size
	if err == nil && c.Shape.Extra == 0 {
		t.tally.add(t.spent-t.told, c.objective())
		t.told = t.spent
	}
	return err
}
