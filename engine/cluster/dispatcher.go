package cluster

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/google/uuid"
	"go.temporal.io/api/common/v1"
	"go.temporal.io/api/enums/v1"
	"go.temporal.io/sdk/converter"

	"github.com/baum-pipelines/baum/engine/telemetry"
	"github.com/baum-pipelines/baum/engine/wire"
	"github.com/baum-pipelines/baum/plugins/contract"
	"github.com/baum-pipelines/baum/plugins/em"
	"github.com/baum-pipelines/baum/plugins/trees"
)

// A dispatcher is the client's side.
type dispatcher struct {
	*site
	build      func() (string, error)
	lease      string
	splitAbove time.Duration
	resumes    bool
	leads      bool // It runs every stage itself, and hands out only parts and starts.
	idle       sync.Once
}

// route sends stages to the workers. Those that touch the client's files or rules stay, as do those that are lighter
// than the trip.
func (d *dispatcher) route(registry contract.Registry) contract.Registry {
	routed := slices.Clone(registry)
	for i, own := range registry {
		if own.Pure || slices.Contains([]string{"source", "export", "split", "evaluate"}, own.Kind) || slices.ContainsFunc(own.Arguments, trees.Field.IsRule) {
			continue
		}
		remote := *own
		remote.Run = func(ctx context.Context, run *contract.Run, arguments map[string]any) (any, error) {
			return d.run(ctx, own, run, arguments)
		}
		routed[i] = &remote
	}
	return routed
}

// run sends a stage again, with its data, if the bucket has lost a part of that meanwhile.
func (d *dispatcher) run(ctx context.Context, own *contract.Declaration, run *contract.Run, arguments map[string]any) (any, error) {
	const mostSendings = 3
	build, err := d.build()
	if err != nil {
		return nil, err
	}
	attempt := d.send
	if d.leads {
		attempt = d.lead
	}
	for sent := 1; ; sent++ {
		t := Ticket{Call: callsFolder + uuid.NewString(), Build: build, Lease: d.lease, Trace: telemetry.Carry(ctx)}
		results, err := attempt(ctx, t, own, run, arguments)
		if _, isLost := errors.AsType[lost](err); !isLost || sent == mostSendings {
			return results, err
		}
	}
}

// lead runs a stage here, so that no worker loads more of its rows than some parts or a sample.
func (d *dispatcher) lead(ctx context.Context, t Ticket, own *contract.Declaration, run *contract.Run, arguments map[string]any) (any, error) {
	executor := d.newSpreader(t, d.splitAbove, d.follower(t, contract.Unobserved{}))
	defer executor.close(ctx)
	results, err := own.Run(em.WithExecutor(ctx, executor), run, arguments)
	if failure, ok := errors.AsType[outage](err); ok {
		return nil, failure.error
	}
	return results, err
}

func (d *dispatcher) send(ctx context.Context, t Ticket, own *contract.Declaration, run *contract.Run, arguments map[string]any) (results any, err error) {
	c := call{Kind: own.Kind, Type: own.Type, SplitAbove: d.splitAbove}
	w := &wire.Wire{Registry: run.Registry, Arrays: arrays{d.bucket, ctx, t.Call}, Carried: wire.ReadsCarried(own, arguments)}
	if c.Arguments, err = w.Encode(arguments); err != nil {
		return nil, err
	}
	c.Key = t.Call
	if d.resumes {
		c.Key = trees.Digest(c.Kind, c.Type, c.Arguments, t.Build)
	}
	if err := d.bucket.values().Put(ctx, t.Call, c); err != nil {
		return nil, err
	}
	defer d.bucket.discard(ctx, t.Call)
	name, err := d.await(ctx, stageWorkflow, t, d.follower(t, run.Observer))
	var r reply
	if err == nil {
		err = d.bucket.read(ctx, name, &r)
	}
	if err != nil {
		return nil, err
	}
	d.bucket.discard(ctx, name)
	for _, warning := range r.Warnings {
		run.Observer.Warn(w.Locate(warning))
	}
	if err := w.Blame(r.Mistakes, ""); err != nil {
		return nil, err
	}
	return w.Decode(r.Results)
}

func (d *dispatcher) follower(t Ticket, observer contract.Observer) watcher {
	return func(ctx context.Context, id string) error { return d.follow(ctx, id, t.Build, observer) }
}

// follow passes on the progress that a worker puts in its heartbeats. It fails if no worker will take the stage.
func (d *dispatcher) follow(ctx context.Context, id, build string, observer contract.Observer) error {
	last := map[int]string{}
	for waited := 1; ; waited++ {
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(time.Second):
		}
		described, err := d.temporal.DescribeWorkflow(ctx, id, "")
		if err != nil {
			continue // A missed look is no loss.
		}
		started := false
		for _, activity := range described.RawResponse.GetPendingActivities() {
			for _, p := range pulseOf(activity.GetHeartbeatDetails()).Recent {
				if digest := trees.Digest(p); last[p.Task] != digest { // A NaN does not equal itself.
					observer.Progress(p)
					last[p.Task] = digest
				}
			}
			started = activity.GetState() == enums.PENDING_ACTIVITY_STATE_STARTED
		}
		if started || waited%5 != 0 {
			continue
		}
		if err := d.findWorker(ctx, build); errors.Is(err, errNoWorker) {
			d.idle.Do(func() {
				fmt.Fprintf(os.Stderr, "Waiting for a worker on the queue %q; start one with baum-cluster worker.\n", d.queue)
			})
		} else if err != nil {
			return err
		}
	}
}

// pulseOf reads a heartbeat. There is none before the first.
func pulseOf(details *common.Payloads) (p pulse) {
	var encoded []byte
	if converter.GetDefaultDataConverter().FromPayloads(details, &encoded) == nil {
		_ = trees.Decode(encoded, &p)
	}
	return p
}
