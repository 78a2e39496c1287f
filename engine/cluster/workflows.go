package cluster

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/google/uuid"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/baum-pipelines/baum/engine/wire"
)

// A Ticket is all that passes through Temporal: names in the bucket, and no data.
type Ticket struct {
	Call  string            // the stage to run
	Build string            // that it needs
	Lease string            // the client's
	Trace map[string]string // the parent span
	Queue string

	Part  int    // the number of a start, or of a part of an E-step
	Round string // a start's

	// For a part of an E-step:
	Step     string // its parameters
	Portions string // its data
	Parts    int
	Homes    homes
}

// These stand in the bucket.
type (
	call struct {
		Kind, Type string
		Arguments  []byte
		SplitAbove time.Duration
		Key        string // of its checkpoints
	}
	reply struct {
		Results  []byte
		Mistakes []wire.Mistake
		Warnings []string
	}
	step struct {
		Members []map[string]any
		Priors  []float64
	}
	// A share is the statistics of each chunk of a part. They stay apart, since a sum of sums would round differently.
	share struct {
		Statistics []byte
		Note       note
	}
	note struct {
		Failed  bool
		Worker  string
		Cramped bool // The worker's memory would not hold all the parts.
	}
)

const (
	stageWorkflow, stageActivity = "Stage", "RunStage"
	stepWorkflow, partActivity   = "Expectation", "RunChunks"
	startWorkflow, startActivity = "Start", "RunStart"

	silence = 8 * time.Second // after which a worker counts as lost
)

// withRetries leaves it to the attempts to give up; see [mostFruitless].
func withRetries(ctx workflow.Context, queue string) workflow.Context {
	return workflow.WithActivityOptions(ctx, workflow.ActivityOptions{
		TaskQueue: queue, StartToCloseTimeout: 30 * 24 * time.Hour, HeartbeatTimeout: silence,
		RetryPolicy: &temporal.RetryPolicy{InitialInterval: 100 * time.Millisecond, MaximumInterval: 2 * time.Second},
	})
}

// stage returns the name of the reply. Workers of any build run this workflow, so that they can say why they refuse.
func (n *node) stage(ctx workflow.Context, t Ticket) (name string, err error) {
	if _, said := n.refused.LoadOrStore(t.Build, true); !said && t.Build != n.build {
		fmt.Fprintf(n.log, "This worker refuses the work of a client with %s.\n", t.Build)
	}
	err = workflow.ExecuteActivity(withRetries(ctx, stageQueue(t.Queue, t.Build)), stageActivity, t).Get(ctx, &name)
	return name, err
}

// expectation is one E-step. Each is a workflow of its own, so no history grows with the iterations.
func expectation(ctx workflow.Context, t Ticket) (string, error) {
	h, ends := t.Homes, workflow.NewBufferedChannel(ctx, t.Parts)
	t.Homes = homes{} // No part needs the list.
	for part := range t.Parts {
		own := t
		own.Part = part
		workflow.Go(ctx, func(ctx workflow.Context) { ends.Send(ctx, h.run(ctx, own)) })
	}
	for range t.Parts {
		var err error
		if ends.Receive(ctx, &err); err != nil {
			return "", err
		}
	}
	return "", nil
}

// start is one start of a search.
func start(ctx workflow.Context, t Ticket) (string, error) {
	return "", workflow.ExecuteActivity(withRetries(ctx, startQueue(t.Queue, t.Build)), startActivity, t).Get(ctx, nil)
}

// A watcher gets a workflow's ID, and cancels it by failing.
type watcher func(ctx context.Context, id string) error

// await runs a workflow, through any restart of the server, and cancels it if interrupted. watch may be nil.
func (s *site) await(ctx context.Context, name string, t Ticket, watch watcher) (string, error) {
	options := client.StartWorkflowOptions{ID: "baum-" + uuid.NewString(), TaskQueue: s.queue, WorkflowTaskTimeout: silence / 2}
	if name != stageWorkflow {
		options.TaskQueue = stageQueue(s.queue, t.Build)
	}
	t.Queue = s.queue
	if watch != nil {
		var stop context.CancelCauseFunc
		ctx, stop = context.WithCancelCause(ctx)
		done := make(chan struct{})
		go func() { stop(watch(ctx, options.ID)); close(done) }()
		defer func() { stop(nil); <-done }()
	}
	var run client.WorkflowRun
	result, err := backoff.Retry(ctx, func() (result string, err error) {
		if run == nil {
			run, err = s.temporal.ExecuteWorkflow(ctx, options, name, t)
		}
		if err == nil {
			err = run.Get(ctx, &result)
		}
		_, down := errors.AsType[*serviceerror.Unavailable](err)
		_, slow := errors.AsType[*serviceerror.DeadlineExceeded](err)
		if err != nil && !down && !slow && !errors.Is(err, context.DeadlineExceeded) {
			err = backoff.Permanent(err)
		}
		return result, err
	}, backoff.WithBackOff(backoff.NewConstantBackOff(time.Second)), backoff.WithMaxElapsedTime(0))
	if ctx.Err() != nil {
		brief, stop := outlive(ctx)
		defer stop()
		_ = s.temporal.CancelWorkflow(brief, options.ID, "") // If this fails, the lease lapses.
		return "", context.Cause(ctx)
	}
	if cause, ok := errors.AsType[*temporal.ApplicationError](err); ok {
		err = errors.New(cause.Message())
		if cause.Type() == lostType {
			err = lost{err}
		}
	}
	return result, err
}
