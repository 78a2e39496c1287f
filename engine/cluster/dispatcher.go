package cluster

import (
	"context"
	"fmt"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/google/uuid"
	"go.temporal.io/api/enums/v1"
	"go.temporal.io/sdk/converter"

	"github.com/baum-pipelines/baum/engine/telemetry"
	"github.com/baum-pipelines/baum/plugins"
	"github.com/baum-pipelines/baum/plugins/wire"
)

// A dispatcher is the client's side.
type dispatcher struct {
	*site
	code       func() (string, error)
	splitAbove time.Duration
	resumes    bool
	idle       sync.Once
}

// route sends stages to the workers. Those that touch the client's files or rules stay, as do those that are lighter
// than the trip.
func (d *dispatcher) route(registry plugins.Registry) plugins.Registry {
	routed := slices.Clone(registry)
	for i, own := range registry {
		if own.Pure || slices.Contains([]string{"source", "export", "split", "evaluate"}, own.Kind) || slices.ContainsFunc(own.Arguments, plugins.Field.IsRule) {
			continue
		}
		remote := *own
		remote.Run = func(ctx context.Context, run *plugins.Run, arguments map[string]any) (any, error) {
			return d.run(ctx, own, run, arguments)
		}
		routed[i] = &remote
	}
	return routed
}

func (d *dispatcher) run(ctx context.Context, own *plugins.Declaration, run *plugins.Run, arguments map[string]any) (results any, err error) {
	w := &wire.Wire{Registry: run.Registry, Arrays: arrays{d.bucket, ctx}, Carried: wire.ReadsCarried(own, arguments)}
	c, t := call{Kind: own.Kind, Type: own.Type, SplitAbove: d.splitAbove}, Ticket{Trace: telemetry.Carry(ctx)}
	if !d.resumes {
		c.Salt = uuid.NewString()
	}
	if t.Code, err = d.code(); err != nil {
		return nil, err
	}
	if c.Arguments, err = w.Encode(arguments); err != nil {
		return nil, err
	}
	t.Call = callsFolder + plugins.Digest(c, t.Code)
	if err := d.bucket.values().Put(ctx, t.Call, c); err != nil {
		return nil, err
	}
	name, err := d.await(ctx, stageWorkflow, t, func(ctx context.Context, id string) { d.follow(ctx, id, run.Observer) })
	var r reply
	if err == nil {
		err = d.bucket.read(ctx, name, &r)
	}
	if err != nil {
		return nil, err
	}
	d.bucket.values().Delete(ctx, name)
	for _, warning := range r.Warnings {
		run.Observer.Warn(warning)
	}
	if err := wire.Join(r.Mistakes, ""); err != nil {
		return nil, err
	}
	return w.Decode(r.Results)
}

// follow passes on the progress that a worker puts in its heartbeats.
func (d *dispatcher) follow(ctx context.Context, id string, observer plugins.Observer) {
	var last plugins.Progress
	for waited := 1; ; waited++ {
		select {
		case <-ctx.Done():
			return
		case <-time.After(time.Second):
		}
		if waited == 5 {
			d.idle.Do(func() { d.noteIfIdle(ctx) })
		}
		described, err := d.temporal.DescribeWorkflow(ctx, id, "")
		if err != nil {
			continue // A missed look is no loss.
		}
		for _, activity := range described.RawResponse.GetPendingActivities() {
			var p plugins.Progress
			if converter.GetDefaultDataConverter().FromPayloads(activity.GetHeartbeatDetails(), &p) == nil && p.Tasks > 0 && p != last {
				observer.Progress(p)
				last = p
			}
		}
	}
}

func (d *dispatcher) noteIfIdle(ctx context.Context) {
	if queue, err := d.temporal.DescribeTaskQueue(ctx, d.queue, enums.TASK_QUEUE_TYPE_WORKFLOW); err == nil && len(queue.GetPollers()) == 0 {
		fmt.Fprintf(os.Stderr, "Waiting for a worker on the queue %q; start one with baum-cluster worker.\n", d.queue)
	}
}
