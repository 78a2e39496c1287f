package cli

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/spf13/cobra"

	"github.com/baum-pipelines/baum/engine"
	"github.com/baum-pipelines/baum/plugins/disk"
	"github.com/baum-pipelines/baum/schema"
)

func fmtCommand() *cobra.Command {
	var check bool
	c := &cobra.Command{
		Use: "fmt [PATH...]", Short: "Lay pipelines out in the standard way, and list the files that change",
		RunE: func(c *cobra.Command, paths []string) error {
			if len(paths) == 0 {
				paths = []string{"."}
			}
			var outcome error
			for _, path := range paths {
				changed, err := format(c, path, check)
				if err != nil {
					return err
				}
				if changed && check {
					outcome = exit(3)
				}
			}
			return outcome
		},
	}
	c.Flags().BoolVar(&check, "check", false, "change nothing, and exit with status 3 if a file would change")
	return c
}

func format(c *cobra.Command, path string, check bool) (changed bool, err error) {
	dir, sources, err := schema.Sources(path)
	if err != nil {
		return false, usageError{err}
	}
	if pipeline, diagnostics := schema.Parse(dir, sources); diagnostics.HasErrors() {
		return false, new(pipelineFlags).finish(c, &engine.Job{Pipeline: pipeline}, engine.NewReport(diagnostics))
	}
	for _, name := range slices.Sorted(maps.Keys(sources)) {
		formatted := hclwrite.Format(sources[name])
		if bytes.Equal(formatted, sources[name]) {
			continue
		}
		fmt.Fprintln(c.OutOrStdout(), name)
		changed = true
		if !check {
			err = cmp.Or(err, disk.WriteBytes(name, formatted))
		}
	}
	return changed, err
}
