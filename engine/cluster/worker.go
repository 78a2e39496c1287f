package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"sync"
	"time"

	"github.com/google/uuid"
	"github.com/hashicorp/golang-lru/v2/expirable"
	"github.com/spf13/cobra"
	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/codes"
	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"
	"golang.org/x/sync/singleflight"

	"github.com/baum-pipelines/baum/engine/cache"
	"github.com/baum-pipelines/baum/engine/cli"
	"github.com/baum-pipelines/baum/engine/host"
	"github.com/baum-pipelines/baum/engine/telemetry"
	"github.com/baum-pipelines/baum/engine/wire"
	"github.com/baum-pipelines/baum/plugins/contract"
	"github.com/baum-pipelines/baum/plugins/em"
)

// A node is one worker process.
type node struct {
	*site
	registry    contract.Registry
	executables []string // of its plugins
	build       string
	log         io.Writer
	leases      leases
	refused     sync.Map // builds

	preparing singleflight.Group
	tasks     *expirable.LRU[string, []*em.Task] // by call, so that data stays here between iterations
}

func workerCommand(s *site, registry contract.Registry) *cobra.Command {
	var limits cli.Limits
	var executables []string
	var trace string
	c := &cobra.Command{
		Use: "worker", Short: "Run stages for clients until interrupted", Args: cobra.NoArgs,
		RunE: func(c *cobra.Command, _ []string) error {
			scratch, _ := os.UserCacheDir()
			if err := limits.Apply(cache.Dir(cmp.Or(os.Getenv("BAUM_CACHE"), filepath.Join(cmp.Or(scratch, os.TempDir()), "baum")))); err != nil {
				return err
			}
			ctx, stopTelemetry, err := telemetry.Start(c.Context(), cli.Version(), trace)
			if err != nil {
				return cli.Usage(err)
			}
			defer stopTelemetry(time.Second) //nolint:errcheck // The worker is ending anyway.
			n := &node{site: s, registry: registry, executables: executables, log: c.ErrOrStderr()}
			var hosted host.Host
			_, n.build, err = n.startPlugins(ctx, &hosted)
			hosted.Close()
			if err != nil {
				return err
			}
			return n.serve(ctx)
		},
	}
	limits.Add(c.Flags())
	c.Flags().StringArrayVar(&executables, "plugin", nil, "start the plugin at this `path`; a worker needs just those of the pipeline")
	c.Flags().StringVar(&trace, "trace", "", "write the spans to a `file`, as a line of JSON each")
	return c
}

func (n *node) startPlugins(ctx context.Context, hosted *host.Host) (registry contract.Registry, build string, err error) {
	registry, checksums := n.registry, make([]string, len(n.executables))
	for i, path := range n.executables {
		if registry, checksums[i], err = hosted.Start(registry, filepath.Base(path), ".", contract.Executable{Path: path, Timeout: 600}); err != nil {
			return nil, "", err
		}
	}
	build, err = buildOf(ctx, checksums)
	return registry, build, err
}

func (n *node) serve(ctx context.Context) error {
	if err := n.open(ctx); err != nil {
		return err
	}
	defer n.close()
	if n.temporal == nil {
		return cli.Usage(errors.New("--temporal is needed"))
	}
	n.tasks, n.leases = expirable.NewLRU[string, []*em.Task](8, nil, 10*time.Minute), newLeases(n.bucket)
	options := worker.Options{
		MaxConcurrentActivityExecutionSize: runtime.GOMAXPROCS(0), MaxHeartbeatThrottleInterval: time.Second / 2, DisableEagerActivities: true,
		StickyScheduleToStartTimeout: time.Second, DeadlockDetectionTimeout: silence / 2, Identity: identity(n.build),
	}
	workflows := worker.New(n.temporal, n.queue, options)
	workflows.RegisterWorkflowWithOptions(n.stage, workflow.RegisterOptions{Name: stageWorkflow})
	workflows.RegisterWorkflowWithOptions(runStep, workflow.RegisterOptions{Name: stepWorkflow})
	options.DisableWorkflowWorker = true
	stages := worker.New(n.temporal, stageQueue(n.queue, n.build), options)
	stages.RegisterActivityWithOptions(n.guarded("stage", n.runStage), activity.RegisterOptions{Name: stageActivity})
	options.MaxConcurrentActivityExecutionSize = 2 // One part fills the cores. A second keeps them busy while the first talks to the servers.
	chunks := worker.New(n.temporal, chunkQueue(n.queue, n.build), options)
	chunks.RegisterActivityWithOptions(n.guarded("chunks", n.runChunks), activity.RegisterOptions{Name: partActivity})
	for _, w := range []worker.Worker{workflows, stages, chunks} {
		if err := w.Start(); err != nil {
			return err
		}
		defer w.Stop()
	}
	fmt.Fprintf(n.log, "The worker is ready on the queue %q, with %s.\n", n.queue, n.build)
	<-ctx.Done()
	return nil
}

var errAbandoned = temporal.NewNonRetryableApplicationError("the stage was dropped, since its client went silent", "abandoned", nil)

// guarded joins the client's trace, shows Temporal that the worker lives, and stops if the client does not.
func (n *node) guarded(name string, work func(context.Context, Ticket, *reporter) (string, error)) func(context.Context, Ticket) (string, error) {
	return func(ctx context.Context, t Ticket) (string, error) {
		ctx, span := otel.Tracer("github.com/baum-pipelines/baum/engine/cluster").Start(telemetry.Continue(ctx, t.Trace), "worker "+name)
		defer span.End()
		ctx, stop := context.WithCancelCause(ctx)
		defer stop(nil)
		r := &reporter{bucket: n.bucket, ctx: ctx}
		go r.beat()
		go func() {
			for ctx.Err() == nil && !n.leases.lapsed(ctx, t.Lease) {
				time.Sleep(time.Second)
			}
			stop(errAbandoned)
		}()
		result, err := work(ctx, t, r)
		if err != nil && errors.Is(context.Cause(ctx), errAbandoned) {
			err = errAbandoned
		}
		if err != nil {
			span.SetStatus(codes.Error, "the work failed")
		}
		return result, err
	}
}

// run runs the stage of a call. A failure of the stage is in the reply, and so is neither retried nor in any history.
func (n *node) run(ctx context.Context, t Ticket, attend func(call) (contract.Observer, em.Executor)) (r reply, err error) {
	var c call
	if err := n.bucket.read(ctx, t.Call, &c); err != nil {
		return r, err
	}
	registry := n.registry
	if len(n.executables) > 0 { // Each stage has processes of its own, so a crash harms no other.
		var hosted host.Host
		defer hosted.Close()
		var build string
		if registry, build, err = n.startPlugins(ctx, &hosted); err != nil || build != n.build {
			return r, cmp.Or(err, errors.New("a worker's executable or plugin has changed since it started; restart it"))
		}
	}
	w := &wire.Wire{Registry: registry, Arrays: arrays{n.bucket, ctx}, Carried: true, Serving: true}
	arguments, err := w.Decode(c.Arguments)
	if err != nil {
		return r, err
	}
	observer, executor := attend(c)
	results, err := registry.Find(c.Kind, c.Type).Run(em.WithExecutor(ctx, executor), &contract.Run{Registry: registry, Observer: observer}, arguments.(map[string]any))
	r.Mistakes = wire.Mistakes(err)
	if err == nil {
		r.Results, err = w.Encode(results)
	} else if _, passing := errors.AsType[outage](err); !passing {
		err = nil
	}
	return r, cmp.Or(ctx.Err(), err)
}

// An outage is a failure of the cluster and not of the stage, so another attempt may do better.
type outage struct{ error }

func (n *node) runStage(ctx context.Context, t Ticket, observer *reporter) (string, error) {
	r, err := n.run(ctx, t, func(c call) (contract.Observer, em.Executor) {
		observer.key = c.Key
		return observer, &spreader{node: n, ticket: t, above: c.SplitAbove}
	})
	if err != nil {
		return "", err
	}
	name := callsFolder + uuid.NewString()
	r.Warnings = observer.warnings
	if err := n.bucket.values().Put(ctx, name, r); err != nil {
		return "", err
	}
	observer.saved.Range(func(item, _ any) bool { n.bucket.values().Delete(ctx, item.(string)); return true })
	return name, nil
}
