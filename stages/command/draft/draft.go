// Package draft owns the command baum init, which writes a first pipeline for some data.
package draft

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/baum-pipelines/baum/plugins"
	"github.com/baum-pipelines/baum/plugins/contract"
	"github.com/baum-pipelines/baum/plugins/data"
	"github.com/baum-pipelines/baum/stages/source"
)

// Command is baum init.
func Command(registry plugins.Registry) *cobra.Command {
	d := draft{registry: registry}
	var output string
	c := &cobra.Command{
		Use: "init DATA", Short: "Write a pipeline for your data", Args: cobra.ExactArgs(1),
		Long: "Looks at the columns of a file or folder, says what it makes of each, and writes a commented pipeline that runs as it stands.\n" +
			"With a label it trains a classifier, with a time or a grouping column it looks for states, and otherwise for clusters.\n" +
			"A flag replaces a guess, and an empty value, as in --label '', means none.",
		Example: "  baum init penguins.csv\n  baum init sensors.parquet --label activity --sequence session\n" +
			"  baum init visits.csv --model regression --features visits --covariates age,sex\n" +
			"  baum init recordings/ --pattern '{word}_{speaker}.wav' --label word",
		RunE: func(c *cobra.Command, paths []string) error {
			d.Path = paths[0]
			d.given = c.Flags().Changed
			if err := d.study(c.Context()); err != nil {
				return err
			}
			if err := d.write(output); err != nil {
				return err
			}
			return d.explain(c.OutOrStdout(), output)
		},
	}
	flags := c.Flags()
	flags.StringVarP(&output, "output", "o", "main.hcl", "the `file` to write; it must not exist")
	flags.StringVar(&d.Model, "model", "", "the `analysis`: "+strings.Join(models, ", "))
	flags.StringSliceVar(&d.Features, "features", nil, "the `columns` to model: names or globs")
	flags.StringSliceVar(&d.Covariates, "covariates", nil, "the `columns` that a regression, an HMM's transitions or a mixture's weights follow")
	flags.StringArrayVar(&d.densities, "density", nil, "a `column=density`, such as visits=poisson; it may be repeated")
	flags.StringSliceVar(&d.returns, "returns", nil, "the `columns` of prices, whose log returns are modelled")
	flags.StringVar(&d.Label, "label", "", "the `column` to predict")
	flags.StringVar(&d.Sequence, "sequence", "", "the `column` that groups rows into sequences")
	flags.StringVar(&d.Order, "order", "", "the `column` that puts rows in order of time")
	flags.StringVar(&d.Weight, "weight", "", "the `column` that says how many times each row occurred")
	flags.StringVar(&d.Transcript, "transcript", "", "the `column` with the words of each sequence")
	flags.StringVar(&d.Metadata, "metadata", "", "a `table` with the label or transcript of each file or sequence")
	flags.StringVar(&d.Format, "format", "", "the data's `type` of source, if its files' endings do not say")
	flags.StringVar(&d.Pattern, "pattern", "", "make columns of the files' names by this `pattern`")
	flags.StringSliceVar(&d.Columns, "columns", nil, "the columns' `names`, for a CSV file with no header")
	flags.StringSliceVar(&d.Missing, "missing", nil, "`values` that stand for a missing one, such as ? or -999")
	return c
}

// A draft is a pipeline in the making. It starts as the flags, and the templates read its exported fields.
type draft struct {
	Format, Path, Pattern, Metadata, Tokens, Dates string
	Label, Sequence, Order, Weight, Transcript     string
	Columns, Features, Covariates                  []string
	Symbols, Missing                               []string
	Model                                          string
	Group                                          string // A split keeps the rows of each of these together.
	plan

	densities, returns []string
	given              func(flag string) bool
	registry           plugins.Registry
	columns            []*column
	walks              []*column // may be prices, though their names do not say so
	sorted             [][]int   // what timeline found
}

func (d *draft) study(ctx context.Context) (err error) {
	if d.Model != "" && !slices.Contains(models, d.Model) {
		return fmt.Errorf("--model is %q, and must be one of %s", d.Model, strings.Join(models, ", "))
	}
	if d.Format, err = source.FormatOf(d.Format, d.Path); err != nil {
		return err
	}
	switch d.Format {
	case "conllu":
		if !d.given("label") {
			d.Label = "upos"
		}
	case "wav", "fasta":
	default:
		if err := d.studyTable(ctx); err != nil {
			return err
		}
	}
	set, err := d.read(ctx, d.Source())
	if err != nil {
		return err
	}
	return d.design(set)
}

func (d *draft) studyTable(ctx context.Context) error {
	if err := d.survey(ctx); err != nil {
		return err
	}
	if err := d.assignRoles(); err != nil {
		return err
	}
	return d.pickDensities()
}

// An argument is one of the source block's.
type argument struct {
	Name  string
	Value any
}

// Source lists the source's arguments that have a value.
func (d *draft) Source() []argument {
	return withValues([]argument{
		{"path", d.Path}, {"pattern", d.Pattern}, {"metadata", d.Metadata}, {"columns", d.Columns},
		{"features", d.Features}, {"covariates", d.Covariates}, {"symbols", d.Symbols}, {"missing", d.Missing}, {"tokens", d.Tokens},
		{"label", d.Label}, {"transcript", d.Transcript}, {"weight", d.Weight},
		{"sequence", d.Sequence}, {"order", d.Order}, {"dates", d.Dates},
	})
}

func withValues(arguments []argument) []argument {
	return slices.DeleteFunc(arguments, func(a argument) bool {
		list, isList := a.Value.([]string)
		return a.Value == "" || isList && len(list) == 0
	})
}

func (d *draft) read(ctx context.Context, arguments []argument) (*data.Set, error) {
	object := map[string]any{}
	for _, a := range arguments {
		object[a.Name] = a.Value
	}
	set, _, err := d.registry.Call(ctx, contract.Unobserved{}, "source", d.Format, object)
	if err != nil {
		return nil, err
	}
	return set.(*data.Set), nil
}
