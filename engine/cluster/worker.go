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
	"sync/atomic"
	"time"

	"github.com/google/uuid"
	"github.com/hashicorp/golang-lru/v2/expirable"
	"github.com/spf13/cobra"
	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/codes"
	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"

	"github.com/baum-pipelines/baum/engine/cache"
	"github.com/baum-pipelines/baum/engine/cli"
	"github.com/baum-pipelines/baum/engine/telemetry"
	"github.com/baum-pipelines/baum/plugins"
	"github.com/baum-pipelines/baum/plugins/em"
	"github.com/baum-pipelines/baum/plugins/host"
	"github.com/baum-pipelines/baum/plugins/wire"
)

// A node is one worker process.
type node struct {
	*site
	registry plugins.Registry
	code     string
	log      io.Writer

	mutex sync.Mutex
	tasks *expirable.LRU[string, []*em.Task] // by call, so that data stays here between iterations
}

func workerCommand(s *site, registry plugins.Registry) *cobra.Command {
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
			var hosted host.Host
			defer hosted.Close()
			n, checksums := &node{site: s, registry: registry, log: c.ErrOrStderr()}, make([]string, len(executables))
			for i, path := range executables {
				if n.registry, checksums[i], err = hosted.Start(n.registry, filepath.Base(path), ".", plugins.Executable{Path: path, Timeout: 600}); err != nil {
					return err
				}
			}
			if n.code, err = codeOf(ctx, checksums)(); err != nil {
				return err
			}
			return n.serve(ctx)
		},
	}
	limits.Add(c.Flags())
	c.Flags().StringArrayVar(&executables, "plugin", nil, "start the plugin at this `path`; a worker needs the same ones as the pipeline")
	c.Flags().StringVar(&trace, "trace", "", "write the spans to a `file`, as a line of JSON each")
	return c
}

func (n *node) serve(ctx context.Context) error {
	if err := n.open(ctx); err != nil {
		return err
	}
	defer n.close()
	if n.temporal == nil {
		return cli.Usage(errors.New("--temporal is needed"))
	}
	n.tasks = expirable.NewLRU[string, []*em.Task](8, nil, 10*time.Minute)
	options := worker.Options{
		MaxConcurrentActivityExecutionSize: runtime.GOMAXPROCS(0), MaxHeartbeatThrottleInterval: time.Second / 2, DisableEagerActivities: true,
		StickyScheduleToStartTimeout: time.Second, DeadlockDetectionTimeout: silence / 2,
	}
	stages := worker.New(n.temporal, n.queue, options)
	stages.RegisterWorkflowWithOptions(runStage, workflow.RegisterOptions{Name: stageWorkflow})
	stages.RegisterWorkflowWithOptions(runStep, workflow.RegisterOptions{Name: stepWorkflow})
	stages.RegisterActivityWithOptions(n.guarded("stage", n.runStage), activity.RegisterOptions{Name: stageActivity})
	// One part fills the cores. A second keeps them busy while the first talks to the servers.
	options.MaxConcurrentActivityExecutionSize, options.DisableWorkflowWorker = 2, true
	chunks := worker.New(n.temporal, n.queue+chunksSuffix, options)
	chunks.RegisterActivityWithOptions(n.guarded("chunks", n.runChunks), activity.RegisterOptions{Name: partActivity})
	for _, w := range []worker.Worker{stages, chunks} {
		if err := w.Start(); err != nil {
			return err
		}
		defer w.Stop()
	}
	fmt.Fprintf(n.log, "The worker is ready on the queue %q, with build %.12s.\n", n.queue, n.code)
	<-ctx.Done()
	return nil
}

// guarded refuses another build's work, joins the client's trace, and shows Temporal that the worker lives.
func (n *node) guarded(name string, work func(context.Context, Ticket, *reporter) (string, error)) func(context.Context, Ticket) (string, error) {
	return func(ctx context.Context, t Ticket) (string, error) {
		if t.Code != n.code {
			err := fmt.Errorf("a worker refuses the work: it has build %.12s, and the client has %.12s; they need the same executable and plugins", n.code, t.Code)
			fmt.Fprintln(n.log, "Error:", err)
			return "", err
		}
		ctx, span := otel.Tracer("github.com/baum-pipelines/baum/engine/cluster").Start(telemetry.Continue(ctx, t.Trace), "worker "+name)
		defer span.End()
		ctx, stop := context.WithCancel(ctx)
		defer stop()
		r := &reporter{node: n, ctx: ctx, call: t.Call}
		go r.beat()
		result, err := work(ctx, t, r)
		if err != nil {
			span.SetStatus(codes.Error, "the work failed")
		}
		return result, err
	}
}

// run runs the stage of a call. A failure of the stage is in the reply, and so is neither retried nor in any history.
func (n *node) run(ctx context.Context, t Ticket, observer plugins.Observer, executor func(call) em.Executor) (r reply, err error) {
	var c call
	if err := n.bucket.read(ctx, t.Call, &c); err != nil {
		return r, err
	}
	w := &wire.Wire{Registry: n.registry, Arrays: arrays{n.bucket, ctx}, Carried: true}
	arguments, err := w.Decode(c.Arguments)
	if err != nil {
		return r, err
	}
	results, err := n.registry.Find(c.Kind, c.Type).Run(em.WithExecutor(ctx, executor(c)), &plugins.Run{Registry: n.registry, Observer: observer}, arguments.(map[string]any))
	if r.Mistakes = wire.Mistakes(err); err == nil {
		r.Results, err = w.Encode(results)
	} else if _, passing := errors.AsType[outage](err); !passing {
		err = nil
	}
	return r, cmp.Or(ctx.Err(), err)
}

// An outage is a failure of the cluster and not of the stage, so another attempt may do better.
type outage struct{ error }

func (n *node) runStage(ctx context.Context, t Ticket, observer *reporter) (string, error) {
	r, err := n.run(ctx, t, observer, func(c call) em.Executor { return &spreader{node: n, ticket: t, above: c.SplitAbove} })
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

// A reporter is a stage's observer on a worker.
type reporter struct {
	*node
	ctx  context.Context
	call string

	latest   atomic.Pointer[plugins.Progress]
	saved    sync.Map
	warned   sync.Mutex
	warnings []string
}

func (r *reporter) beat() {
	for r.ctx.Err() == nil {
		time.Sleep(time.Second / 4)
		if r.ctx.Err() == nil {
			activity.RecordHeartbeat(r.ctx, r.latest.Load())
		}
	}
}

func (r *reporter) Progress(p plugins.Progress) { r.latest.Store(&p) }

func (r *reporter) Warn(message string) {
	r.warned.Lock()
	defer r.warned.Unlock()
	r.warnings = append(r.warnings, message)
}

func (r *reporter) checkpoint(name string) string {
	return cache.Checkpoints + plugins.Digest(r.call, name)
}

func (r *reporter) Save(name string, tree any) {
	r.saved.Store(r.checkpoint(name), true)
	_ = r.bucket.values().Put(context.WithoutCancel(r.ctx), r.checkpoint(name), tree) // Without it, another attempt only starts earlier.
}

func (r *reporter) Load(name string) (tree any) {
	if !r.bucket.values().Get(r.ctx, r.checkpoint(name), &tree) {
		return nil
	}
	r.saved.Store(r.checkpoint(name), true)
	return plugins.Tree(tree)
}
