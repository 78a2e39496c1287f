package cli

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"html"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/baum-pipelines/baum/engine/lock"
)

func diffCommand() *cobra.Command {
	var asJSON, asMarkdown bool
	c := &cobra.Command{
		Use: "diff [OLD] [PATH]", Short: "Compare the outputs with those of another lock file or git revision", Args: cobra.MaximumNArgs(2),
		Long:    "Compares the outputs in the pipeline's lock file with those in OLD: a lock file, or a git revision (default: HEAD).\nPATH is the pipeline, or a lock file.",
		Example: "  baum diff\n  baum diff origin/main --markdown >> \"$GITHUB_STEP_SUMMARY\"\n  baum diff ../other/baum.lock",
		RunE: func(c *cobra.Command, arguments []string) error {
			if len(arguments) == 1 && isPipeline(arguments[0]) {
				arguments = []string{"HEAD", arguments[0]}
			}
			arguments = append(arguments, []string{"HEAD", "."}[len(arguments):]...)
			path := arguments[1]
			if filepath.Ext(path) != ".lock" {
				path = lock.PathFor(path)
			}
			after, err := lock.Read(path)
			if err != nil {
				return fmt.Errorf("%w; baum run writes the lock file", err)
			}
			before, err := readOld(c, arguments[0], path)
			if err != nil {
				return err
			}
			differences := lock.Compare(before.Outputs, after.Outputs, 0)
			if asJSON {
				return writeJSON(c.OutOrStdout(), differences)
			}
			return writeDifferences(c.OutOrStdout(), differences, asMarkdown)
		},
	}
	c.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	c.Flags().BoolVar(&asMarkdown, "markdown", false, "print a Markdown table")
	c.MarkFlagsMutuallyExclusive("json", "markdown")
	return c
}

// readOld reads a lock file, or a revision's. A revision from before the first lock file has no outputs.
func readOld(c *cobra.Command, old, path string) (*lock.File, error) {
	if info, err := os.Stat(old); err == nil && !info.IsDir() {
		return lock.Read(old)
	}
	dir, name := filepath.Dir(path), "./"+filepath.Base(path)
	listed, err := git(c.Context(), dir, "ls-tree", "--end-of-options", old, name)
	if err != nil {
		return nil, fmt.Errorf("%s is neither a lock file nor a git revision (%w)", old, err)
	}
	if len(listed) == 0 {
		fmt.Fprintf(c.ErrOrStderr(), "%s has no %s, so every output is new.\n", old, filepath.Base(path))
		return &lock.File{}, nil
	}
	text, err := git(c.Context(), dir, "cat-file", "blob", "--end-of-options", old+":"+name)
	if err != nil {
		return nil, err
	}
	return lock.Parse(old, text)
}

func git(ctx context.Context, dir string, arguments ...string) ([]byte, error) {
	var complaint bytes.Buffer
	command := exec.CommandContext(ctx, "git", append([]string{"-C", dir}, arguments...)...)
	command.Stderr = &complaint
	output, err := command.Output()
	if err != nil {
		return nil, fmt.Errorf("%s: %w", strings.TrimSpace(complaint.String()), err)
	}
	return output, nil
}

func writeDifferences(w io.Writer, differences []lock.Difference, markdown bool) error {
	if len(differences) == 0 {
		_, err := fmt.Fprintln(w, "The outputs are the same.")
		return err
	}
	table, row, cell := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0), "%s\t%s\t%s\t%s\n", printable
	if markdown {
		row, cell = "| %s | %s | %s | %s |\n", markdownText
	}
	fmt.Fprintf(table, row, "Output", "Old", "New", "Change")
	if markdown {
		fmt.Fprintf(table, row, "---", "--:", "--:", "--:")
	}
	for _, d := range differences {
		change := ""
		before, wasNumber := d.Old.(float64)
		if after, isNumber := d.New.(float64); wasNumber && isNumber {
			change = fmt.Sprintf("%+.4g", after-before)
		}
		old, _ := json.Marshal(d.Old)
		current, _ := json.Marshal(d.New)
		fmt.Fprintf(table, row, cell(d.Name), cell(string(old)), cell(string(current)), change)
	}
	return table.Flush()
}

// markdownText keeps a user's text from becoming markup.
func markdownText(text string) string {
	return strings.NewReplacer("|", `\|`, "*", `\*`, "`", "\\`", "[", `\[`, "]", `\]`, `\`, `\\`, "~", `\~`, "@", "@&#8203;").
		Replace(strings.ReplaceAll(html.EscapeString(printable(text)), "&#34;", `"`))
}
