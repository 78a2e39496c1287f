package cluster

import (
	"context"
	"errors"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/google/uuid"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/baum-pipelines/baum/plugins/wire"
)

// A Ticket is all that passes through Temporal: names in the bucket, and no data.
type Ticket struct {
	Call  string            // the stage to run
	Code  string            // the build and plugins that it needs
	Trace map[string]string // the parent span
	Queue string

	// For a part of an E-step:
	Step       string // its parameters
	First, End int    // its chunks
	Parts      int    // in the whole
}

// These stand in the bucket.
type (
	call struct {
		Kind, Type string
		Arguments  []byte
		SplitAbove time.Duration
		Salt       string // keeps a run that must recompute from resuming
	}
	reply struct {
		Results  []byte
		Mistakes []wire.Mistake
		Warnings []string
	}
	step struct {
		Task    int
		Members []map[string]any
		Priors  []float64
	}
)

const (
	stageWorkflow, stageActivity = "Stage", "RunStage"
	stepWorkflow, partActivity   = "Expectation", "RunChunks"

	// Chunks have a queue of their own, so that stages which wait for them cannot take every slot.
	chunksSuffix = "-chunks"
	silence      = 8 * time.Second // after which a worker counts as lost
)

func withRetries(ctx workflow.Context, queue string) workflow.Context {
	return workflow.WithActivityOptions(ctx, workflow.ActivityOptions{
		TaskQueue: queue, StartToCloseTimeout: 30 * 24 * time.Hour, HeartbeatTimeout: silence,
		RetryPolicy: &temporal.RetryPolicy{InitialInterval: 100 * time.Millisecond, MaximumInterval: 2 * time.Second, MaximumAttempts: 10},
	})
}

// runStage returns the name of the reply.
func runStage(ctx workflow.Context, t Ticket) (name string, err error) {
	err = workflow.ExecuteActivity(withRetries(ctx, t.Queue), stageActivity, t).Get(ctx, &name)
	return name, err
}

// runStep is one E-step. Each is a workflow of its own, so no history grows with the iterations.
func runStep(ctx workflow.Context, t Ticket) (string, error) {
	var parts []workflow.Future
	for i := range t.Parts {
		parts = append(parts, workflow.ExecuteActivity(withRetries(ctx, t.Queue+chunksSuffix), partActivity, t.part(i)))
	}
	for _, part := range parts {
		if err := part.Get(ctx, nil); err != nil {
			return "", err
		}
	}
	return "", nil
}

func (t Ticket) part(i int) Ticket {
	t.First, t.End = i*t.End/t.Parts, (i+1)*t.End/t.Parts
	return t
}

// await runs a workflow, through any restart of the server, and cancels it if interrupted. watch gets its ID.
func (s *site) await(ctx context.Context, name string, t Ticket, watch func(ctx context.Context, id string)) (string, error) {
	options := client.StartWorkflowOptions{ID: "baum-" + uuid.NewString(), TaskQueue: s.queue, WorkflowTaskTimeout: silence / 2}
	t.Queue = s.queue
	if watch != nil {
		watching, stop := context.WithCancel(ctx)
		done := make(chan struct{})
		go func() { watch(watching, options.ID); close(done) }()
		defer func() { stop(); <-done }()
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
		if _, slow := errors.AsType[*serviceerror.DeadlineExceeded](err); err != nil && !down && !slow && !errors.Is(err, context.DeadlineExceeded) {
			err = backoff.Permanent(err)
		}
		return result, err
	}, backoff.WithBackOff(backoff.NewConstantBackOff(time.Second)), backoff.WithMaxElapsedTime(0))
	if ctx.Err() != nil {
		brief, stop := context.WithTimeout(context.WithoutCancel(ctx), 400*time.Millisecond)
		defer stop()
		_ = s.temporal.CancelWorkflow(brief, options.ID, "") // If this fails, the work only runs to its end.
	}
	if cause, ok := errors.AsType[*temporal.ApplicationError](err); ok {
		err = errors.New(cause.Message())
	}
	return result, err
}
