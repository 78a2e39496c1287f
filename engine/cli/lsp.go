package cli

import (
	"github.com/spf13/cobra"

	"github.com/baum-pipelines/baum/engine/lsp"
	"github.com/baum-pipelines/baum/plugins/contract"
)

func lspCommand(registry contract.Registry) *cobra.Command {
	c := &cobra.Command{
		Use: "lsp", Short: "Serve an editor over standard input and output", Args: cobra.NoArgs,
		Long: "A language server, with diagnostics, completion, hover help, go to definition and formatting. It starts no plugin.",
		RunE: func(*cobra.Command, []string) error { return lsp.Serve(registry, Version()) },
	}
	c.Flags().Bool("stdio", true, "accepted because some editors pass it")
	return c
}
