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

	// For a part of an E-step:
	Step        string // its parameters
	Portions    string // its data
	Part, Parts int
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
		Failed     bool
	}
)

const (
	stageWorkflow, stageActivity = "Stage", "RunStage"
	stepWorkflow, partActivity   = "Expectation", "RunChunks"

	silence = 8 * time.Second // after which a worker counts as lost
)

// withRetries leaves it to the attempts to give up; see [mostFruitless].
func withRetries(ctx workflow.Context, queue string) workflow.Context {
	return workflow.WithActivityOptions(ctx, workflow.ActivityOptions{
		TaskQueue: queue, StartToCloseTimeout: 30 * 24 * time.Hour, HeartbeatTimeout: silence,
		RetryPolicy: &temporal.RetryPolicy{InitialInterval: 100 * time.Millisecond, MaximumInterval: 2 * time.Second},
	})
}

// stage returns the name of the reply. Workers of any build run the workflows, which hold none of a stage's code.
func (n *node) stage(ctx workflow.Context, t Ticket) (name string, err error) {
	if _, said := n.refused.LoadOrStore(t.Build, true); !said && t.Build != n.build {
		fmt.Fprintf(n.log, "This worker refuses the work of a client with %s.\n", t.Build)
	}
	err = workflow.ExecuteActivity(withRetries(ctx, stageQueue(t.Queue, t.Build)), stageActivity, t).Get(ctx, &name)
	return name, err
}

// runStep is one E-step. Each is a workflow of its own, so no history grows with the iterations.
func runStep(ctx workflow.Context, t Ticket) (string, error) {
	var parts []workflow.Future
	for t.Part = range t.Parts {
		parts = append(parts, workflow.ExecuteActivity(withRetries(ctx, chunkQueue(t.Queue, t.Build)), partActivity, t))
	}
	for _, part := range parts {
		if err := part.Get(ctx, nil); err != nil {
			return "", err
		}
	}
	return "", nil
}

// await runs a workflow, through any restart of the server, and cancels it if interrupted. watch gets its ID,
// and cancels it by failing.
func (s *site) await(ctx context.Context, name string, t Ticket, watch func(ctx context.Context, id string) error) (string, error) {
	options := client.StartWorkflowOptions{ID: "baum-" + uuid.NewString(), TaskQueue: s.queue, WorkflowTaskTimeout: silence / 2}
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
