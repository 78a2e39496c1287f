package cli

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/mitchellh/go-wordwrap"
	"github.com/spf13/cobra"

	"github.com/baum-pipelines/baum/plugins/blame"
	"github.com/baum-pipelines/baum/plugins/contract"
	"github.com/baum-pipelines/baum/plugins/trees"
	"github.com/baum-pipelines/baum/schema"
)

func docsCommand(registry contract.Registry) *cobra.Command {
	var markdown bool
	var f pipelineFlags
	c := &cobra.Command{
		Use: "docs [BLOCK]", Short: "Explain a block's arguments and results", Args: cobra.MaximumNArgs(2),
		Long:    "BLOCK is a kind, a type, or both. Without one, it lists the blocks and the functions.",
		Example: "  baum docs train\n  baum docs gmm\n  baum docs source csv",
		ValidArgsFunction: func(_ *cobra.Command, words []string, _ string) ([]string, cobra.ShellCompDirective) {
			if len(words) > 0 {
				return registry.Types(words[0]), cobra.ShellCompDirectiveNoFileComp
			}
			return slices.Concat(schema.Language, registry).Kinds(), cobra.ShellCompDirectiveNoFileComp
		},
		RunE: func(c *cobra.Command, words []string) error {
			f.Static = true
			if f.Path != "" {
				job, r := f.withJob(c, registry, nil)
				registry = job.Registry
				if len(job.Pipeline.Files) == 0 {
					return f.finish(c, job, r)
				}
			}
			found, err := findBlocks(slices.Concat(schema.Language, registry), words)
			if err != nil {
				return err
			}
			writeDocs(c.OutOrStdout(), found, len(words) == 0, markdown)
			return nil
		},
	}
	c.Flags().BoolVar(&markdown, "markdown", false, "print Markdown; with no BLOCK, the whole reference")
	c.Flags().StringVar(&f.Path, "plugins", "", "start the plugins of the pipeline at this `path`, and explain their blocks too")
	return c
}

func findBlocks(all contract.Registry, words []string) (contract.Registry, error) {
	words = strings.FieldsFunc(strings.Join(words, " "), func(r rune) bool { return r == ' ' || r == '.' || r == '"' })
	var names []string
	found := slices.DeleteFunc(slices.Clone(all), func(d *contract.Declaration) bool {
		names = append(names, cmp.Or(d.Type, d.Kind))
		if len(words) == 1 && all.Types(words[0]) == nil {
			return d.Type != words[0]
		}
		return len(words) > 0 && d.Kind != words[0] || len(words) > 1 && d.Type != words[1]
	})
	if len(found) == 0 {
		return nil, usageError{fmt.Errorf("there is no block %s.%s For a plugin's, add --plugins PATH", strings.Join(words, " "), blame.Suggest(words[len(words)-1], names))}
	}
	return found, nil
}

const referenceHeading = `# Reference

Every block's arguments and results. ` + "`baum docs BLOCK`" + ` prints the same, and ` + "`make generate`" + ` writes this page from the
blocks' declarations. Every stage also takes ` + "`for_each`" + `; see [the language](language.md).
`

func writeDocs(w io.Writer, blocks contract.Registry, all, markdown bool) {
	wrap := func(indent, text string) string {
		return indent + strings.ReplaceAll(wordwrap.WrapString(text, 100), "\n", "\n"+indent) + "\n"
	}
	functions := strings.Join(schema.FunctionNames(), ", ")
	switch {
	case markdown:
		if all {
			fmt.Fprint(w, referenceHeading, "\n")
		}
		for _, d := range blocks {
			fmt.Fprintln(w, schema.Reference(d))
		}
		if all {
			fmt.Fprintf(w, "## Functions\n\n%s", wrap("", functions))
		}
	case all:
		for _, kind := range blocks.Kinds() {
			fmt.Fprintln(w, strings.TrimSpace(fmt.Sprintf("%-10s %s", kind, strings.Join(blocks.Types(kind), ", "))))
		}
		fmt.Fprintf(w, "\nFunctions:\n%s", wrap("  ", functions))
	default:
		for _, d := range blocks {
			fmt.Fprintf(w, "%s\n%s\nArguments:\n", d, wrap("  ", d.Help))
			schema.Flatten(d.Arguments, "", func(name string, f trees.Field) {
				fmt.Fprintf(w, "  %s (%s)\n%s", name, schema.Signature(f), wrap("      ", schema.Meaning(f)))
			})
			if len(d.Results) > 0 {
				fmt.Fprintln(w, "\nResults:")
			}
			schema.Flatten(d.Results, "", func(name string, f trees.Field) { fmt.Fprintf(w, "  %s\n%s", name, wrap("      ", f.Help)) })
			fmt.Fprintln(w)
		}
	}
}
