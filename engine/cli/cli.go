// Package cli owns the command line.
package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime"
	"runtime/debug"
	"slices"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/baum-pipelines/baum/engine"
	"github.com/baum-pipelines/baum/engine/host"
	"github.com/baum-pipelines/baum/plugins/contract"
	"github.com/baum-pipelines/baum/plugins/kernel"
	"github.com/baum-pipelines/baum/schema"
)

// version is set when a release is built.
var version string

// Version names this build.
func Version() string {
	if info, ok := debug.ReadBuildInfo(); ok && version == "" && info.Main.Version != "" {
		return info.Main.Version
	}
	return version
}

// Main runs baum with some blocks. If another baum has started it as a plugin, it serves that one.
func Main(registry contract.Registry) {
	if host.IsPlugin() {
		host.Serve(registry)
		return
	}
	root := &cobra.Command{
		Use: "baum", Short: "Train Gaussians, mixtures and hidden Markov models from a pipeline in HCL",
		Example: "  baum init data.csv             write a pipeline for your data\n" +
			"  baum run --report report.html  run it, and draw the results\n" +
			"  baum docs model gmm            explain a block",
	}
	root.AddCommand(CacheCommands(registry, here)...)
	root.AddCommand(RunCommand(registry, here), validateCommand(registry), diffCommand(), fmtCommand(), graphCommand(registry), cacheCommand(),
		docsCommand(registry), reportCommand(registry), lspCommand(registry), pluginCommand(), versionCommand())
	for _, d := range registry {
		for _, command := range d.Commands {
			root.AddCommand(traced(command.(func(contract.Registry) *cobra.Command)(registry)))
		}
	}
	os.Exit(Execute(root))
}

// An exit ends a command that has already said why.
type exit int

func (e exit) Error() string { return fmt.Sprint("exit status ", int(e)) }

func exitWith(r *engine.Report) error {
	if code := r.ExitCode(); code != 0 {
		return exit(code)
	}
	return nil
}

// usageError is a mistake in the command line.
type usageError struct{ error }

// Usage marks an error as a mistake in the command line.
func Usage(err error) error { return usageError{err} }

// watched remembers that a write has failed, so that no command need check each line that it prints.
type watched struct {
	to  io.Writer
	err error
}

func (w *watched) Write(text []byte) (int, error) {
	n, err := w.to.Write(text)
	w.err = cmp.Or(w.err, err)
	return n, err
}

// Execute runs a command line, and returns the exit status.
func Execute(root *cobra.Command) int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // A second interrupt kills.
	started := false
	root.SilenceErrors, root.SilenceUsage, root.Version = true, true, Version()
	root.PersistentPreRunE = func(*cobra.Command, []string) error {
		err := kernel.UseEnvironment()
		started = err == nil
		return err
	}
	stdout := &watched{to: os.Stdout}
	root.SetOut(stdout)
	command, err := root.ExecuteContextC(ctx)
	if _, said := errors.AsType[exit](err); stdout.err != nil && (err == nil || said) {
		err = fmt.Errorf("the output cannot be written: %w", stdout.err)
	}
	if code, ok := errors.AsType[exit](err); ok || err == nil {
		return int(code)
	}
	if ctx.Err() != nil {
		return (&engine.Report{Status: engine.Interrupted}).ExitCode()
	}
	r, status := engine.NewReport(nil), engine.StageFailed
	fmt.Fprintln(os.Stderr, "Error:", err)
	if _, usage := errors.AsType[usageError](err); usage || !started {
		status = engine.Invalid
		fmt.Fprintf(os.Stderr, "Run '%s --help' for usage.\n", command.CommandPath())
	}
	r.Add(status, schema.Placeless("The command failed", "%v.", err))
	_, lines := command.Annotations[contract.JSONLines]
	if slices.Contains(os.Args, "--json") && command.Flag("json") != nil && !lines {
		_ = writeJSON(os.Stdout, r)
	}
	return r.ExitCode()
}

func versionCommand() *cobra.Command {
	return &cobra.Command{
		Use: "version", Short: "Print the version, and the kernels in use", Args: cobra.NoArgs,
		RunE: func(c *cobra.Command, _ []string) error {
			_, err := fmt.Fprintf(c.OutOrStdout(), "baum %s (%s, %s/%s, %s kernels)\n", Version(), runtime.Version(), runtime.GOOS, runtime.GOARCH, kernel.Active())
			return err
		},
	}
}
