package cli

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/baum-pipelines/baum/engine"
	"github.com/baum-pipelines/baum/engine/lock"
	"github.com/baum-pipelines/baum/plugins/blame"
	"github.com/baum-pipelines/baum/plugins/contract"
	"github.com/baum-pipelines/baum/plugins/trees"
	"github.com/baum-pipelines/baum/schema"
)

// recall plans a pipeline, which gives the results that the cache has.
func (f *pipelineFlags) recall(c *cobra.Command, registry contract.Registry) (*engine.Job, *engine.Report, error) {
	end, err := f.place(c.Context(), &f.Options)
	if err != nil {
		return nil, nil, err
	}
	defer end()
	job, r := f.withJob(c, registry, func(job *engine.Job) *engine.Report { return job.Plan(c.Context()) })
	if r.Status == engine.Invalid || r.Status == engine.Interrupted {
		return job, r, f.finish(c, job, r)
	}
	return job, r, nil
}

func (f *pipelineFlags) print(c *cobra.Command, job *engine.Job, names []string, values map[string]any, single bool) error {
	switch {
	case f.json && single:
		return writeJSON(c.OutOrStdout(), values[names[0]])
	case f.json:
		return writeJSON(c.OutOrStdout(), values)
	}
	newView(c, job).values(names, values)
	return nil
}

func showCommand(registry contract.Registry, place Placement) *cobra.Command {
	f := pipelineFlags{place: place}
	c := &cobra.Command{
		Use: "show ADDRESS [PATH]", Short: "Print a stage's results from the cache", Args: cobra.RangeArgs(1, 2),
		Example: "  baum show train.words\n  baum show 'train.sweep[\"4\"]' --json",
		RunE: func(c *cobra.Command, arguments []string) error {
			f.locate(arguments[1:])
			f.Targets = arguments[:1]
			job, r, err := f.recall(c, registry)
			if err != nil {
				return err
			}
			var stages []*engine.Stage
			var addresses []string
			results := map[string]any{}
			for _, stage := range r.Stages {
				if !engine.Names(arguments[0], stage.Address) {
					continue
				}
				if !trees.Known(stage.Results) {
					return fmt.Errorf("%s has no result for the pipeline as it stands (%s); run it first", stage.Address, stage.Reason)
				}
				stages = append(stages, stage)
				addresses, results[stage.Address] = append(addresses, stage.Address), trees.Plain(stage.Results)
			}
			if addresses == nil {
				return usageError{fmt.Errorf("%s is not a stage; baum output prints outputs", arguments[0])}
			}
			if f.json {
				return f.print(c, job, addresses, results, len(addresses) == 1)
			}
			for _, stage := range stages {
				if err := newView(c, job).stage(stage); err != nil {
					return err
				}
			}
			return nil
		},
	}
	f.addAll(c.Flags())
	return c
}

func outputCommand(registry contract.Registry, place Placement) *cobra.Command {
	f := pipelineFlags{place: place}
	c := &cobra.Command{
		Use: "output [NAME] [PATH]", Short: "Print the outputs without running anything", Args: cobra.MaximumNArgs(2),
		Long:    "Prints the outputs from the cache. If the cache lacks one, it prints those of the lock file, and says so.",
		Example: "  baum output\n  baum output accuracy --json",
		RunE: func(c *cobra.Command, arguments []string) error {
			name := ""
			if len(arguments) == 2 || len(arguments) == 1 && !isPipeline(arguments[0]) {
				name, arguments = arguments[0], arguments[1:]
			}
			f.locate(arguments)
			job, r, err := f.recall(c, registry)
			if err != nil {
				return err
			}
			var names []string
			for _, b := range job.Pipeline.Blocks {
				if b.Kind == schema.Output {
					names = append(names, b.Name)
				}
			}
			if name != "" && !slices.Contains(names, name) {
				return usageError{fmt.Errorf("the pipeline has no output %q.%s", name, blame.Suggest(name, names))}
			} else if name != "" {
				names = []string{name}
			}
			values, err := f.outputs(c, job, r, names)
			if err != nil {
				return err
			}
			return f.print(c, job, names, values, name != "")
		},
	}
	f.addAll(c.Flags())
	return c
}

func isPipeline(path string) bool {
	_, _, err := schema.Sources(path)
	return err == nil
}

func (f *pipelineFlags) outputs(c *cobra.Command, job *engine.Job, r *engine.Report, names []string) (map[string]any, error) {
	hasAll := func(values map[string]any) bool {
		return !slices.ContainsFunc(names, func(name string) bool { _, found := values[name]; return !found })
	}
	if hasAll(r.Outputs) {
		return r.Outputs, nil
	}
	locked, err := lock.Read(lock.PathFor(f.Path))
	if err != nil && !errors.Is(err, os.ErrNotExist) {
		return nil, err
	}
	if err != nil || !hasAll(locked.Outputs) || job.HasSettings() {
		return nil, errors.New("the pipeline has not run as it stands; run it first")
	}
	fmt.Fprintln(c.ErrOrStderr(), "The cache has no results for the pipeline as it stands, so these are the lock file's.")
	maps.DeleteFunc(locked.Outputs, func(name string, _ any) bool { return !slices.Contains(names, name) })
	return locked.Outputs, nil
}
