// Package draft owns the command baum init, which writes a first pipeline for some data.
package draft

import (
	"bytes"
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"text/template"

	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/spf13/cobra"
	"github.com/zclconf/go-cty/cty"

	"github.com/baum-pipelines/baum/plugins"
	"github.com/baum-pipelines/baum/plugins/contract"
	"github.com/baum-pipelines/baum/plugins/data"
	"github.com/baum-pipelines/baum/stages/source"
)

// Command is baum init.
func Command(registry plugins.Registry) *cobra.Command {
	var d draft
	var output string
	c := &cobra.Command{
		Use: "init DATA", Short: "Write a pipeline for your data", Args: cobra.ExactArgs(1),
		Long: "Looks at the columns of a file or folder, and writes a commented pipeline that runs as it stands.\n" +
			"With a label it trains and evaluates a classifier, and without one it looks for clusters or states.",
		Example: "  baum init penguins.csv\n  baum init sensors.parquet --label activity --sequence session\n  baum init recordings/ --pattern '{word}_{speaker}.wav' --label word",
		RunE: func(c *cobra.Command, paths []string) error {
			d.guessLabel, d.guessSequence = !c.Flag("label").Changed, !c.Flag("sequence").Changed
			if err := d.study(c.Context(), registry, paths[0]); err != nil {
				return err
			}
			if err := d.write(paths[0], output); err != nil {
				return err
			}
			next := "baum run"
			if output != "main.hcl" {
				next += " " + output
			}
			fmt.Fprintf(c.OutOrStdout(), "Wrote %s: %s.\nNext: %s --report report.html\n", output, d.summary(), next)
			return nil
		},
	}
	c.Flags().StringVarP(&output, "output", "o", "main.hcl", "the `file` to write; it must not exist")
	c.Flags().StringVar(&d.Format, "format", "", "the data's `type` of source, if its files' endings do not say")
	c.Flags().StringVar(&d.Label, "label", "", "the `column` to predict; empty for none (default: a guess)")
	c.Flags().StringVar(&d.Sequence, "sequence", "", "the `column` that groups rows into sequences; empty for none (default: a guess)")
	c.Flags().StringVar(&d.Pattern, "pattern", "", "make columns of the files' names by this `pattern`")
	c.Flags().StringSliceVar(&d.Columns, "columns", nil, "the columns' `names`, for a CSV file with no header")
	c.Flags().StringSliceVar(&d.Missing, "missing", nil, "`values` that stand for a missing one, such as ? or -999")
	return c
}

// A draft is what the template needs to know.
type draft struct {
	Format, Path, Pattern      string
	Label, Sequence, Tokens    string
	Columns, Features, Ignored []string
	Missing                    []string
	Categorical                bool // Every feature is text.
	Symbolic                   bool // The one feature is text.
	Tagged                     bool // The label changes along sequences.
	Classes, Units, Rows       int
	Sequential                 bool

	guessLabel, guessSequence bool
}

func (d *draft) read(ctx context.Context, registry plugins.Registry, path string, features ...string) (*data.Set, error) {
	arguments := map[string]any{"path": path, "pattern": d.Pattern, "label": d.Label}
	if features != nil {
		arguments["features"], arguments["sequence"] = features, d.Sequence
	}
	if d.Columns != nil {
		arguments["columns"] = d.Columns
	}
	if d.Missing != nil {
		arguments["missing"] = d.Missing
	}
	if d.Tokens != "" {
		arguments["tokens"] = d.Tokens
	}
	set, _, err := registry.Call(ctx, contract.Unobserved{}, "source", d.Format, arguments)
	if err != nil {
		return nil, err
	}
	return set.(*data.Set), nil
}

func (d *draft) study(ctx context.Context, registry plugins.Registry, path string) (err error) {
	if d.Format, err = source.FormatOf(d.Format, path); err != nil {
		return err
	}
	d.Symbolic = d.Format == "fasta"
	if d.Format != "wav" && d.Format != "fasta" {
		columns, err := source.Columns(ctx, d.Format, path, d.Columns)
		if err != nil {
			return err
		}
		if err := d.assign(columns); err != nil {
			return err
		}
	}
	set, err := d.read(ctx, registry, path, d.Features...)
	if err != nil {
		return err
	}
	d.Classes, d.Units, d.Rows, d.Sequential = len(set.Classes()), set.Units(), set.Rows(), set.Starts != nil || d.Symbolic
	if d.Units == 1 && d.Sequence != "" { // One sequence is split in time.
		d.Sequence, d.Units = "", d.Rows
	}
	d.Tagged = d.Label != "" && d.Sequential && data.Varies(set.AsSequences(), set.Label) >= 0
	return nil
}

func (d *draft) summary() string {
	switch {
	case d.Tagged:
		return fmt.Sprintf("it tags each row of a sequence with %q (--label picks another column)", d.Label)
	case d.Label != "":
		return fmt.Sprintf("it predicts the %d classes of %q (--label picks another column)", d.Classes, d.Label)
	}
	return "there is no label, so it looks for groups in the data (--label names one)"
}

//go:embed init.hcl.tmpl
var pipelineTemplate string

// literal writes text or a list of it as HCL, so that no name can become an expression.
func literal(value any) string {
	if names, ok := value.([]string); ok {
		quoted := make([]string, len(names))
		for i, name := range names {
			quoted[i] = literal(name)
		}
		return "[" + strings.Join(quoted, ", ") + "]"
	}
	return string(hclwrite.TokensForValue(cty.StringVal(value.(string))).Bytes())
}

func (d *draft) write(dataPath, output string) error {
	d.Path = dataPath
	from, fromErr := filepath.Abs(filepath.Dir(output))
	to, toErr := filepath.Abs(dataPath)
	if relative, err := filepath.Rel(from, to); cmp.Or(fromErr, toErr, err) == nil && !filepath.IsAbs(dataPath) {
		d.Path = filepath.ToSlash(relative)
	}
	var text bytes.Buffer
	if err := template.Must(template.New("").Funcs(template.FuncMap{"hcl": literal}).Parse(pipelineTemplate)).Execute(&text, d); err != nil {
		return err
	}
	file, err := os.OpenFile(output, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if errors.Is(err, os.ErrExist) {
		return fmt.Errorf("%s already exists; move it, or name another file with --output", output)
	}
	if err != nil {
		return err
	}
	_, err = file.Write(hclwrite.Format(text.Bytes()))
	return errors.Join(err, file.Close())
}
