package cli

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"
	"github.com/emicklei/dot"
	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/spf13/cobra"

	"github.com/baum-pipelines/baum/engine"
	"github.com/baum-pipelines/baum/engine/cache"
	"github.com/baum-pipelines/baum/engine/lsp"
	"github.com/baum-pipelines/baum/plugins/contract"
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

func graphCommand(registry contract.Registry) *cobra.Command {
	var f pipelineFlags
	var language string
	c := &cobra.Command{
		Use: "graph [PATH]", Short: "Print the graph of stages, as DOT or Mermaid", Args: cobra.MaximumNArgs(1),
		Example: "  baum graph | dot -Tsvg > pipeline.svg\n  baum graph --format mermaid",
		RunE: func(c *cobra.Command, paths []string) error {
			if language != "dot" && language != "mermaid" {
				return usageError{fmt.Errorf("--format must be dot or mermaid, not %q", language)}
			}
			f.noCache, f.Static = true, true
			f.locate(paths)
			job, r := f.withJob(c, registry, nil)
			if r.Status != engine.OK {
				return f.finish(c, job, r)
			}
			graph := dot.NewGraph(dot.Directed)
			graph.Attr("rankdir", "LR")
			for _, b := range job.Pipeline.Blocks {
				if b.Kind == schema.Local || b.Kind == schema.Variable {
					continue
				}
				node := graph.Node(b.Address)
				for _, need := range b.StagesNeeded() {
					graph.Edge(graph.Node(need.Address), node)
				}
			}
			text := graph.String()
			if language == "mermaid" {
				text = dot.MermaidFlowchart(graph, dot.MermaidLeftToRight)
			}
			_, err := io.WriteString(c.OutOrStdout(), text)
			return err
		},
	}
	f.addVariables(c.Flags())
	c.Flags().StringVar(&language, "format", "dot", "dot or mermaid")
	return c
}

func cacheCommand() *cobra.Command {
	var f pipelineFlags
	c := &cobra.Command{
		Use: "cache [PATH]", Short: "Show or prune the cache", Args: cobra.MaximumNArgs(1),
		RunE: func(c *cobra.Command, paths []string) error {
			folder := f.locate(paths)
			items, stages := folder.Items(), map[string][]cache.Item{}
			for _, item := range items {
				var entry struct{ Address string }
				if strings.HasPrefix(item.Name, cache.Results) && (cache.Cache{Store: cache.Quiet{Dir: folder}}).Get(c.Context(), item.Name, &entry) {
					block, _, _ := strings.Cut(entry.Address, "[")
					stages[block] = append(stages[block], item)
				}
			}
			fmt.Fprintf(c.OutOrStdout(), "%s holds %s.\n", folder, describeItems(items))
			for _, address := range slices.Sorted(maps.Keys(stages)) {
				fmt.Fprintf(c.OutOrStdout(), "  %s: %s\n", address, describeItems(stages[address]))
			}
			return nil
		},
	}
	f.addCache(c.PersistentFlags())
	c.AddCommand(pruneCommand(&f))
	return c
}

func describeItems(items []cache.Item) string {
	size := int64(0)
	for _, item := range items {
		size += item.Size
	}
	return english.Plural(len(items), "item", "") + ", " + humanize.IBytes(uint64(size))
}

func pruneCommand(f *pipelineFlags) *cobra.Command {
	var days float64
	var all bool
	var keep string
	c := &cobra.Command{
		Use: "prune [PATH]", Short: "Remove what has not been used lately", Args: cobra.MaximumNArgs(1),
		Example: "  baum cache prune --days 7\n  baum cache prune --keep 1GiB\n  baum cache prune --all",
		RunE: func(c *cobra.Command, paths []string) error {
			room, err := humanize.ParseBytes(cmp.Or(keep, "1EiB"))
			if err != nil {
				return usageError{fmt.Errorf("--keep must be a size, such as 1GiB, not %q", keep)}
			}
			folder, size := f.locate(paths), uint64(0)
			var removed []cache.Item
			for _, item := range slices.SortedFunc(slices.Values(folder.Items()), func(a, b cache.Item) int { return b.Used.Compare(a.Used) }) {
				size += uint64(item.Size)
				if all || size > room || time.Since(item.Used).Hours() > 24*days {
					err = cmp.Or(err, folder.Delete(c.Context(), item.Name))
					removed = append(removed, item)
				}
			}
			if err == nil {
				fmt.Fprintf(c.OutOrStdout(), "Removed %s.\n", describeItems(removed))
			}
			return err
		},
	}
	c.Flags().Float64Var(&days, "days", 30, "remove what no run has used for this `many` days")
	c.Flags().StringVar(&keep, "keep", "", "also remove the least lately used beyond this `size`")
	c.Flags().BoolVar(&all, "all", false, "remove everything")
	return c
}

func lspCommand(registry contract.Registry) *cobra.Command {
	c := &cobra.Command{
		Use: "lsp", Short: "Serve an editor over standard input and output", Args: cobra.NoArgs,
		Long: "A language server, with diagnostics, completion, hover help, go to definition and formatting. It starts no plugin.",
		RunE: func(*cobra.Command, []string) error { return lsp.Serve(registry, Version()) },
	}
	c.Flags().Bool("stdio", true, "accepted because some editors pass it")
	return c
}
