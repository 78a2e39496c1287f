// Package predict owns the command baum predict, which applies a model file to new data.
package predict

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/baum-pipelines/baum/plugins"
	"github.com/baum-pipelines/baum/plugins/contract"
	"github.com/baum-pipelines/baum/plugins/data"
	"github.com/baum-pipelines/baum/plugins/disk"
	"github.com/baum-pipelines/baum/plugins/model"
	"github.com/baum-pipelines/baum/plugins/stamp"
	"github.com/baum-pipelines/baum/plugins/trees"
	"github.com/baum-pipelines/baum/stages/decode"
	"github.com/baum-pipelines/baum/stages/export"
	"github.com/baum-pipelines/baum/stages/source"
)

// Command is baum predict.
func Command(registry plugins.Registry) *cobra.Command {
	var p prediction
	c := &cobra.Command{
		Use: "predict MODEL DATA", Short: "Apply a model file to new data", Args: cobra.ExactArgs(2),
		Long: "Applies a model file to a file, glob or folder of raw data, and writes CSV to standard output.\n" +
			"A model with classes picks the likeliest, one with states decodes them, and any other scores.\n" +
			"The data is read as the training data was, unless a flag says otherwise.",
		Example: "  baum predict digits.model recordings/ > digits.csv\n  baum predict species.model new.csv --output species.parquet",
		RunE: func(c *cobra.Command, paths []string) error {
			p.registry, p.given = registry, map[string]any{}
			for _, name := range []string{"sequence", "order", "pattern", "metadata", "dates", "separator", "decimal"} {
				if flag := c.Flag(name); flag.Changed {
					p.given[name] = flag.Value.String()
				}
			}
			if c.Flag("columns").Changed {
				p.given["columns"] = p.columns
			}
			return p.run(c.Context(), paths[0], paths[1], c.OutOrStdout(), c.ErrOrStderr())
		},
	}
	c.Flags().StringVarP(&p.output, "output", "o", "", "write to a .csv, .parquet or .arrow `file`")
	c.Flags().StringVar(&p.format, "format", "", "the data's `type` of source, if its files' endings do not say")
	c.Flags().StringSliceVar(&p.columns, "columns", nil, "the columns' `names`, for a CSV file with no header; empty if it has one")
	c.Flags().String("separator", "", "the `character` between a CSV file's cells")
	c.Flags().String("decimal", "", "a CSV file's decimal `mark`")
	c.Flags().String("sequence", "", "the `column` that groups rows into sequences; empty for none")
	c.Flags().String("order", "", "the `column` that orders each sequence; empty for file order")
	c.Flags().String("dates", "", "the `way` to read dates such as 01/02/03: day_first, month_first or year_first")
	c.Flags().String("metadata", "", "a `file` of more columns, such as the speakers that a model standardizes within")
	c.Flags().String("pattern", "", "make columns of the files' names by this `pattern`")
	return c
}

type prediction struct {
	registry       plugins.Registry
	output, format string
	columns        []string
	given          map[string]any
	guard          disk.Guard
}

// warnings prints what stages warn of.
type warnings struct {
	contract.Unobserved
	to io.Writer
}

func (w warnings) Warn(message string) { fmt.Fprintln(w.to, "Warning:", message) }

func (p *prediction) run(ctx context.Context, modelPath, dataPath string, stdout, stderr io.Writer) error {
	trained, err := model.Read(p.registry, modelPath)
	if err != nil {
		return err
	}
	p.guard.Reads(modelPath, "is the model")
	observer := warnings{to: stderr}
	set, err := p.read(ctx, observer, trained, dataPath)
	if err != nil {
		return err
	}
	kind, name := "score", ""
	if m, _ := trained.Model(); len(trained.Classes) > 0 {
		kind, name = "decision", "map"
	} else if decode.HasWords(m) {
		kind, name = "decode", "words"
	} else if model.States(m) != nil {
		kind, name = "decode", "viterbi"
	}
	table, _, err := p.registry.Call(ctx, observer, kind, name, map[string]any{"model": trained, "data": set})
	if err != nil {
		return err
	}
	if p.output != "" {
		_, _, err = p.registry.Call(ctx, observer, "export", p.outputFormat(), map[string]any{"data": table, "path": p.output})
		return err
	}
	columns, err := table.(data.Tabular).Flatten(ctx)
	if err != nil {
		return err
	}
	buffered := bufio.NewWriter(stdout)
	return cmp.Or(export.Writers["csv"](ctx, buffered, columns), buffered.Flush())
}

func (p *prediction) outputFormat() string {
	return strings.TrimPrefix(strings.ToLower(filepath.Ext(p.output)), ".")
}

// checkOutput refuses one that cannot be written, or that would replace an input.
func (p *prediction) checkOutput(data []plugins.File) error {
	if p.output == "" {
		return nil
	}
	if export.Writers[p.outputFormat()] == nil {
		return errors.New("--output must end in .csv, .parquet or .arrow")
	}
	for _, file := range data {
		p.guard.Reads(file.Path, "holds the data")
	}
	if err := p.guard.Writes(p.output, "--output writes"); err != nil {
		return fmt.Errorf("--output %w", err)
	}
	return nil
}

// load runs a source once the output is known to spare its files, and fails if those change while they are in use.
func (p *prediction) load(ctx context.Context, observer contract.Observer, format string, arguments map[string]any) (trees.Product, error) {
	var files []plugins.File
	if d := p.registry.Find("source", format); d != nil {
		bound, _ := d.Bind(trees.Of(arguments).(map[string]any)) // The source reports its own mistakes.
		if reader, ok := bound.(plugins.Reader); ok {
			files, _ = reader.Reads(".")
		}
	}
	before, err := stamp.Of(files)
	if err := cmp.Or(err, p.checkOutput(files)); err != nil {
		return nil, err
	}
	set, _, err := p.registry.Call(ctx, observer, "source", format, arguments)
	if lazy, ok := set.(contract.Lazy); ok {
		lazy.Watch(func() error { return before.Check(files) })
	}
	return set, cmp.Or(before.Check(files), err)
}

func (p *prediction) read(ctx context.Context, observer contract.Observer, trained *model.Trained, path string) (trees.Product, error) {
	format, err := source.FormatOf(p.format, path)
	if err != nil {
		return nil, err
	}
	arguments := map[string]any{"features": data.FeatureNames(trained.Inputs())}
	maps.Copy(arguments, trained.Reading)
	arguments["covariates"] = trained.InputCovariates()
	arguments["symbols"] = textInputs(trained)
	if d := p.registry.Find("source", format); d != nil {
		known := trees.Names(d.Arguments)
		maps.DeleteFunc(arguments, func(name string, value any) bool { return value == "" || !slices.Contains(known, name) })
	}
	maps.Copy(arguments, p.given)
	arguments["path"] = path
	return p.load(ctx, observer, format, arguments)
}

// textInputs lists the columns that were text in training. They stay so, though a new file's cells may all look like numbers.
func textInputs(trained *model.Trained) (names []string) {
	for _, f := range trained.Inputs() {
		if !f.Numbered() && trained.Reading["tokens"] == "" && !strings.HasSuffix(f.Name, "]") { // A list holds only numbers.
			names = append(names, f.Name)
		}
	}
	for _, c := range trained.Covariates {
		if len(c.Levels) > 0 && slices.Contains(trained.InputCovariates(), c.Name) {
			names = append(names, c.Name)
		}
	}
	return names
}
