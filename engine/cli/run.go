package cli

import (
	"bytes"
	"fmt"
	"io"
	"maps"
	"time"

	"github.com/spf13/cobra"

	"github.com/baum-pipelines/baum/engine"
	"github.com/baum-pipelines/baum/engine/report"
	"github.com/baum-pipelines/baum/engine/telemetry"
	"github.com/baum-pipelines/baum/plugins/contract"
	"github.com/baum-pipelines/baum/plugins/disk"
	"github.com/baum-pipelines/baum/schema"
)

type runFlags struct {
	pipelineFlags
	limits               Limits
	junit, trace, report string
	reportFlag           string
}

// RunCommand is baum run, in a place.
func RunCommand(registry contract.Registry, place Placement) *cobra.Command {
	f := runFlags{pipelineFlags: pipelineFlags{place: place}, reportFlag: "--report"}
	c := &cobra.Command{
		Use: "run [PATH]", Short: "Run a pipeline", Args: cobra.MaximumNArgs(1),
		Long: "Runs the stages that the cache lacks, prints the outputs, and writes the lock file. PATH is an .hcl file or a folder of them.\n\n" +
			"Exit status: 0 fine, 1 a stage failed, 2 the pipeline or the command line is invalid,\n3 a check failed or --locked found drift, 130 interrupted.",
		Example: "  baum run\n  baum run speech.hcl --var states=8 --report report.html\n  baum run --locked --junit results.xml",
		RunE:    func(c *cobra.Command, paths []string) error { return f.run(c, registry, paths) },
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

func (f *runFlags) run(c *cobra.Command, registry contract.Registry, paths []string) error {
	if err := f.limits.Apply(f.locate(paths)); err != nil {
		return err
	}
	f.Outputs = map[string]string{f.reportFlag: f.report, "--junit": f.junit, "--trace": f.trace}
	maps.DeleteFunc(f.Outputs, func(_, path string) bool { return path == "" })
	var spans bytes.Buffer // Its file is written last, once every input is known.
	var traced io.Writer
	if f.trace != "" {
		traced = &spans
	}
	ctx, session := telemetry.Start(c.Context(), Version(), traced)
	end, err := f.place(ctx, &f.Options)
	if err != nil {
		return err
	}
	defer end()
	began, progress := time.Now(), newProgress(c.ErrOrStderr(), f.json)
	f.Listener = progress
	reported := false
	writeReport := func(job *engine.Job, r *engine.Report) {
		f.write(job, r, f.reportFlag, func(path string) error { return report.Write(ctx, path, job, r, Version()) })
	}
	job, r := f.withJob(c, registry, func(job *engine.Job) *engine.Report {
		r := job.Run(ctx)
		reported = r.Status != engine.Interrupted && r.Status != engine.Invalid
		if reported {
			writeReport(job, r) // Its figures may need the plugins' processes.
		}
		return r
	})
	if !reported && holdsOnly(f.report, report.Signature) { // An earlier run's report would pass for this one's.
		writeReport(job, r)
	}
	progress.stop()
	stopTelemetry(session, r)
	if r.Status != engine.Invalid {
		f.write(job, r, "--trace", func(path string) error { return disk.WriteBytes(path, spans.Bytes()) })
	}
	if r.Status != engine.Invalid || holdsOnly(f.junit, "<testsuites") { // An invalid pipeline may not have said what it reads.
		f.write(job, r, "--junit", func(path string) error { return writeJUnit(path, r) })
	}
	if err := job.MayPrint(); err != nil { // Even the refusal must not go there, as JSON would.
		fmt.Fprintf(c.ErrOrStderr(), "Error: %v.\n", err)
		return exitWith(&engine.Report{Status: engine.Invalid})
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

func stopTelemetry(session *telemetry.Session, r *engine.Report) {
	patience := 1500 * time.Millisecond
	if r.Status == engine.Interrupted {
		patience = 200 * time.Millisecond
	}
	for _, err := range session.Ignored {
		r.Add(engine.OK, engine.Warning("A telemetry setting is ignored", err))
	}
	if err := session.Stop(patience); err != nil {
		r.Add(engine.OK, engine.Warning("Telemetry was not all sent", err))
	}
}

// write writes the file that a flag names, if it does, unless that has turned out to be an input.
func (f *runFlags) write(job *engine.Job, r *engine.Report, flag string, write func(path string) error) {
	path := f.Outputs[flag]
	if path == "" {
		return
	}
	if err := job.MayWrite(path, flag+" writes"); err != nil {
		if r.Status != engine.Invalid { // Or the run has said so.
			r.Add(engine.StageFailed, schema.Placeless("Invalid output", "%s %v.", flag, err))
		}
		return
	}
	if err := write(path); err != nil {
		r.Add(engine.StageFailed, schema.Placeless("The file of "+flag+" cannot be written", "%v.", err))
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
	f := runFlags{pipelineFlags: pipelineFlags{place: here}, reportFlag: "--output"}
	c := &cobra.Command{
		Use: "report [PATH]", Short: "Draw a pipeline's results in one HTML page", Args: cobra.MaximumNArgs(1),
		Long:    "Runs what the cache lacks, and writes a page that needs no network: the graph, the figures, the checks and the warnings.",
		Example: "  baum report\n  baum report speech.hcl --output speech.html",
		RunE:    func(c *cobra.Command, paths []string) error { return f.run(c, registry, paths) },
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

// CacheCommands are those that only read a cache, in a place: plan, show and output.
func CacheCommands(registry contract.Registry, place Placement) []*cobra.Command {
	return []*cobra.Command{planCommand(registry, place), showCommand(registry, place), outputCommand(registry, place)}
}

func planCommand(registry contract.Registry, place Placement) *cobra.Command {
	f := pipelineFlags{place: place}
	c := &cobra.Command{
		Use: "plan [PATH]", Short: "Say what would run, and why", Args: cobra.MaximumNArgs(1),
		Example: "  baum plan --var states=8",
		RunE: func(c *cobra.Command, paths []string) error {
			f.locate(paths)
			job, r, err := f.recall(c, registry)
			if err != nil {
				return err
			}
			if !f.json {
				newView(c, job).plan(r)
			}
			return f.finish(c, job, r)
		},
	}
	f.addAll(c.Flags())
	f.addTargets(c.Flags())
	return c
}
