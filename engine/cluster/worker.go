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
	"github.com/spf13/cobra"
	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"

	"github.com/baum-pipelines/baum/engine/cache"
	"github.com/baum-pipelines/baum/engine/cli"
	"github.com/baum-pipelines/baum/engine/host"
	"github.com/baum-pipelines/baum/engine/telemetry"
	"github.com/baum-pipelines/baum/engine/wire"
	"github.com/baum-pipelines/baum/plugins/blame"
	"github.com/baum-pipelines/baum/plugins/contract"
	"github.com/baum-pipelines/baum/plugins/disk"
	"github.com/baum-pipelines/baum/plugins/em"
	"github.com/baum-pipelines/baum/plugins/memory"
)

// A node is one worker process.
type node struct {
	*site
	registry    contract.Registry
	executables []string // of its plugins
	build       string
	name        string // that no other process has had
	log         io.Writer
	leases      leases
	refused     sync.Map // builds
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
			spans, err := openTrace(trace, executables)
			if err != nil {
				return cli.Usage(err)
			}
			ctx, session := telemetry.Start(c.Context(), cli.Version(), spans)
			defer func() {
				for _, err := range append(session.Ignored, blame.Each(session.Stop(time.Second))...) {
					fmt.Fprintln(c.ErrOrStderr(), "Warning:", err)
				}
			}()
			n := &node{site: s, registry: registry, executables: executables, name: uuid.NewString(), log: c.ErrOrStderr()}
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

// openTrace opens the file of --trace, if there is one, for as long as the process lasts.
func openTrace(path string, plugins []string) (io.Writer, error) {
	if path == "" {
		return nil, nil
	}
	var guard disk.Guard
	for _, plugin := range plugins {
		guard.Reads(plugin, "is a plugin")
	}
	if err := guard.Writes(path, "--trace writes"); err != nil {
		return nil, fmt.Errorf("--trace %w", err)
	}
	return os.Create(path)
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
	n.leases = newLeases(n.bucket)
	options := worker.Options{
		MaxConcurrentActivityExecutionSize: runtime.GOMAXPROCS(0), MaxHeartbeatThrottleInterval: time.Second / 2, DisableEagerActivities: true,
		StickyScheduleToStartTimeout: time.Second, DeadlockDetectionTimeout: silence / 2, Identity: identity(n.build),
	}
	workflows := worker.New(n.temporal, n.queue, options)
	workflows.RegisterWorkflowWithOptions(n.stage, workflow.RegisterOptions{Name: stageWorkflow})
	stages := worker.New(n.temporal, stageQueue(n.queue, n.build), options)
	stages.RegisterActivityWithOptions(n.guarded("stage", n.runStage), activity.RegisterOptions{Name: stageActivity})
	stages.RegisterWorkflowWithOptions(expectation, workflow.RegisterOptions{Name: stepWorkflow})
	stages.RegisterWorkflowWithOptions(start, workflow.RegisterOptions{Name: startWorkflow})
	options.DisableWorkflowWorker = true
	starts := worker.New(n.temporal, startQueue(n.queue, n.build), options)
	starts.RegisterActivityWithOptions(n.guarded("start", n.runStart), activity.RegisterOptions{Name: startActivity})
	options.MaxConcurrentActivityExecutionSize = 2 // One part fills the cores. A second keeps them busy while the first talks to the servers.
	chunks := worker.New(n.temporal, chunkQueue(n.queue, n.build), options)
	home := worker.New(n.temporal, homeQueue(n.queue, n.name), options)
	for _, w := range []worker.Worker{chunks, home} {
		w.RegisterActivityWithOptions(n.guarded("chunks", n.runChunks), activity.RegisterOptions{Name: partActivity})
	}
	for _, w := range []worker.Worker{home, chunks, starts, stages, workflows} { // The last tells others that it is there.
		if err := w.Start(); err != nil {
			return err
		}
		defer w.Stop()
	}
	fmt.Fprintf(n.log, "The worker is ready on the queue %q, with %s.\n", n.queue, n.build)
	<-ctx.Done()
	return nil
}

// runStage runs the stage of a call, and returns the name of its reply.
func (n *node) runStage(ctx context.Context, t Ticket, observer *reporter) (string, error) {
	var c call
	if err := n.bucket.read(ctx, t.Call, &c); err != nil {
		return "", err
	}
	observer.checkpoints = &cache.Progress{Cache: n.bucket.values(), Key: c.Key}
	r, err := n.run(ctx, t, c, observer)
	if err := cmp.Or(ctx.Err(), err); err != nil {
		return "", err
	}
	name := callsFolder + uuid.NewString()
	r.Warnings = observer.warnings
	if err := n.bucket.values().Put(ctx, name, r); err != nil {
		return "", err
	}
	observer.checkpoints.Drop(ctx)
	return name, nil
}

// run puts a failure of the stage into the reply, so that it is neither retried nor in any history.
func (n *node) run(ctx context.Context, t Ticket, c call, observer contract.Observer) (r reply, err error) {
	registry := n.registry
	if len(n.executables) > 0 { // Each stage has processes of its own, so a crash harms no other.
		var hosted host.Host
		defer hosted.Close()
		var build string
		if registry, build, err = n.startPlugins(ctx, &hosted); err != nil || build != n.build {
			return r, cmp.Or(err, errors.New("a worker's executable or plugin has changed since it started; restart it"))
		}
	}
	defer memory.Own().Free()
	w := &wire.Wire{Registry: registry, Arrays: arrays{n.bucket, ctx, t.Call}, Carried: true, Serving: true}
	arguments, err := w.Decode(c.Arguments)
	if err != nil {
		return r, err
	}
	executor := n.newSpreader(t, c.SplitAbove, nil)
	defer executor.close(ctx)
	run := &contract.Run{Registry: registry, Observer: observer}
	results, err := registry.Find(c.Kind, c.Type).Run(em.WithExecutor(ctx, executor), run, arguments.(map[string]any))
	if _, passing := errors.AsType[outage](err); passing {
		return r, err
	}
	if r.Mistakes = wire.Mistakes(err); r.Mistakes != nil {
		return r, nil
	}
	r.Results, err = w.Encode(results)
	return r, err
}
