package cli

import (
	"context"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/baum-pipelines/baum/engine"
	"github.com/baum-pipelines/baum/engine/report"
	"github.com/baum-pipelines/baum/engine/telemetry"
	"github.com/baum-pipelines/baum/plugins/contract"
	"github.com/baum-pipelines/baum/schema"
)

// A Placement changes where a run keeps its cache, and runs its stages. It returns what ends that.
type Placement func(ctx context.Context, options *engine.Options) (end func(), err error)

type runFlags struct {
	pipelineFlags
	limits               Limits
	junit, trace, report string
}

// RunCommand is baum run. With a placement, it is a cluster's.
func RunCommand(registry contract.Registry, place Placement) *cobra.Command {
	var f runFlags
	c := &cobra.Command{
		Use: "run [PATH]", Short: "Run a pipeline", Args: cobra.MaximumNArgs(1),
		Long: "Runs the stages that the cache lacks, prints the outputs, and writes the lock file. PATH is an .hcl file or a folder of them.\n\n" +
			"Exit status: 0 fine, 1 a stage failed, 2 the pipeline or the command line is invalid,\n3 a check failed or --locked found drift, 130 interrupted.",
		Example: "  baum run\n  baum run speech.hcl --var states=8 --report report.html\n  baum run --locked --junit results.xml",
		RunE:    func(c *cobra.Command, paths []string) error { return f.run(c, registry, paths, place) },
	}
	flags := c.Flags()
	f.addAll(flags)
	f.addTargets(flags)
	f.limits.Add(flags)
	flags.BoolVar(&f.noCache, "no-cache", false, "neither read nor write the cache")
	flags.BoolVar(&f.Locked, "locked", false, "recompute everything, and fail if a result differs from the lock file")
	flags.StringVar(&f.junit, "junit", "", "write the stages and checks to a JUnit XML `file`")
	flags.StringVar(&f.trace, "trace", "", "write the spans to a `file`, as a line of JSON each")
	flags.StringVar(&f.report, "report", "", "write a report with figures to an HTML `file`")
	return c
}

func (f *runFlags) run(c *cobra.Command, registry contract.Registry, paths []string, place Placement) error {
	if err := f.limits.Apply(f.locate(paths)); err != nil {
		return err
	}
	ctx, stopTelemetry, err := telemetry.Start(c.Context(), Version(), f.trace)
	if err != nil {
		return usageError{err}
	}
	if place != nil {
		end, err := place(ctx, &f.Options)
		if err != nil {
			return err
		}
		defer end()
	}
	began, progress := time.Now(), newProgress(c.ErrOrStderr(), f.json)
	f.Listener = progress
	job, r := f.withJob(c, registry, func(job *engine.Job) *engine.Report {
		r := job.Run(ctx)
		if f.report != "" && r.Status != engine.Interrupted {
			f.note(r, "The report cannot be written", report.Write(ctx, f.report, job, r, Version()))
		}
		return r
	})
	progress.stop()
	if f.junit != "" {
		f.note(r, "The JUnit file cannot be written", writeJUnit(f.junit, r))
	}
	patience := 1500 * time.Millisecond
	if r.Status == engine.Interrupted {
		patience = 200 * time.Millisecond
	}
	if err := stopTelemetry(patience); err != nil {
		r.Add(engine.OK, engine.Warning("Telemetry was not all sent", err))
	}
	if f.json {
		return f.finish(c, job, r)
	}
	newView(c, job).run(r, time.Since(began))
	if f.report != "" && (r.Status == engine.OK || r.Status == engine.CheckFailed) {
		fmt.Fprintf(c.ErrOrStderr(), "The report is in %s.\n", f.report)
	}
	return exitWith(r)
}

func (f *runFlags) note(r *engine.Report, summary string, err error) {
	if err != nil {
		r.Add(engine.StageFailed, schema.Placeless(summary, "%v.", err))
	}
}

// finish prints the diagnostics, as JSON or for people.
func (f *pipelineFlags) finish(c *cobra.Command, job *engine.Job, r *engine.Report) error {
	if !f.json {
		newView(c, job).diagnostics(r)
	} else if err := writeJSON(c.OutOrStdout(), r); err != nil {
		return err
	}
	return exitWith(r)
}

func reportCommand(registry contract.Registry) *cobra.Command {
	var f runFlags
	c := &cobra.Command{
		Use: "report [PATH]", Short: "Draw a pipeline's results in one HTML page", Args: cobra.MaximumNArgs(1),
		Long:    "Runs what the cache lacks, and writes a page that needs no network: the graph, the figures, the checks and the warnings.",
		Example: "  baum report\n  baum report speech.hcl --output speech.html",
		RunE:    func(c *cobra.Command, paths []string) error { return f.run(c, registry, paths, nil) },
	}
	f.addAll(c.Flags())
	f.addTargets(c.Flags())
	f.limits.Add(c.Flags())
	c.Flags().StringVarP(&f.report, "output", "o", "report.html", "the `file` to write")
	return c
}

func validateCommand(registry contract.Registry) *cobra.Command {
	var f pipelineFlags
	c := &cobra.Command{
		Use: "validate [PATH]", Short: "Find a pipeline's mistakes without reading data", Args: cobra.MaximumNArgs(1),
		RunE: func(c *cobra.Command, paths []string) error {
			f.noCache, f.Static = true, true
			f.locate(paths)
			job, r := f.withJob(c, registry, nil)
			if r.Status == engine.OK && !f.json {
				fmt.Fprintln(c.OutOrStdout(), "The pipeline is valid.")
			}
			return f.finish(c, job, r)
		},
	}
	f.addVariables(c.Flags())
	f.addJSON(c.Flags())
	return c
}

func planCommand(registry contract.Registry) *cobra.Command {
	var f pipelineFlags
	c := &cobra.Command{
		Use: "plan [PATH]", Short: "Say what would run, and why", Args: cobra.MaximumNArgs(1),
		Example: "  baum plan --var states=8",
		RunE: func(c *cobra.Command, paths []string) error {
			f.locate(paths)
			job, r := f.withJob(c, registry, func(job *engine.Job) *engine.Report { return job.Plan(c.Context()) })
			if r.Status != engine.Invalid && !f.json {
				newView(c, job).plan(r)
			}
			return f.finish(c, job, r)
		},
	}
	f.addAll(c.Flags())
	f.addTargets(c.Flags())
	return c
}
