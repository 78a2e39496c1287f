package cli

import (
	"fmt"
	"io"

	"github.com/emicklei/dot"
	"github.com/spf13/cobra"

	"github.com/baum-pipelines/baum/engine"
	"github.com/baum-pipelines/baum/plugins/contract"
	"github.com/baum-pipelines/baum/schema"
)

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
