package cluster

import (
	"slices"
	"time"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"
)

// A step's parts go to whichever worker is free, so in time each worker has loaded them all. If that is more than a
// worker's memory holds, each part goes back to the worker that had it last: its home.
type homes struct {
	Of       []string      // by part; nil while parts go anywhere
	Patience time.Duration // for a home to begin a part
}

// settle gives the homes for the iteration after one that took some time.
func settle(notes []note, took time.Duration) (h homes) {
	if !slices.ContainsFunc(notes, func(one note) bool { return one.Cramped }) {
		return h
	}
	for _, one := range notes {
		h.Of = append(h.Of, one.Worker)
	}
	h.Patience = took + silence
	return h
}

// run runs a part at its home, or anywhere if it has none or that one is lost.
func (h homes) run(ctx workflow.Context, t Ticket) error {
	anywhere := withRetries(ctx, chunkQueue(t.Queue, t.Build))
	if h.Of != nil {
		home := workflow.WithTaskQueue(anywhere, homeQueue(t.Queue, h.Of[t.Part]))
		home = workflow.WithScheduleToStartTimeout(home, h.Patience)
		home = workflow.WithRetryPolicy(home, temporal.RetryPolicy{MaximumAttempts: 1})
		if workflow.ExecuteActivity(home, partActivity, t).Get(ctx, nil) == nil {
			return nil
		}
	}
	return workflow.ExecuteActivity(anywhere, partActivity, t).Get(ctx, nil)
}

// A roll is the workers that a training has seen.
type roll map[string]bool

// add reports whether any of some workers is new.
func (r roll) add(workers []string) (grew bool) {
	before := len(r)
	for _, w := range workers {
		r[w] = true
	}
	return len(r) > before
}
