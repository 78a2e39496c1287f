// Package predict owns the command baum predict, which applies a model file to new data.
package predict

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/spf13/cobra"

	"github.com/baum-pipelines/baum/plugins"
	"github.com/baum-pipelines/baum/plugins/contract"
	"github.com/baum-pipelines/baum/plugins/data"
	"github.com/baum-pipelines/baum/plugins/disk"
	"github.com/baum-pipelines/baum/stages/command/exchange"
	"github.com/baum-pipelines/baum/stages/export"
	"github.com/baum-pipelines/baum/stages/predict"
)

// Command is baum predict.
func Command(registry plugins.Registry) *cobra.Command {
	p := prediction{registry: registry, given: map[string]any{}}
	c := &cobra.Command{
		Use: "predict MODEL DATA", Short: "Apply a model file to new data, or to a stream", Args: cobra.ExactArgs(2),
		Long: "Applies a model file to a file, glob or folder of raw data, and writes CSV to standard output.\n" +
			"A model with classes picks the likeliest, one with states decodes them, and any other scores.\n" +
			"The data is read as the training data was, unless a flag says otherwise.\n\n" +
			"If DATA is -, it is CSV, JSON lines or an Arrow stream on standard input. Each row is answered as it arrives,\n" +
			"and an HMM filters. A task that needs whole sequences is answered when the input ends.",
		Example: "  baum predict digits.model recordings/ > digits.csv\n  baum predict species.model new.csv --output species.parquet\n" +
			"  tail -f -n +1 sensor.jsonl | baum predict machine.model - --json",
		Annotations: map[string]string{contract.JSONLines: ""},
		RunE: func(c *cobra.Command, paths []string) error {
			for _, name := range []string{"sequence", "order", "pattern", "metadata", "dates", "separator", "decimal"} {
				if flag := c.Flag(name); flag.Changed {
					p.given[name] = flag.Value.String()
				}
			}
			if c.Flag("columns").Changed {
				p.given["columns"] = p.columns
			}
			if sequence, ok := p.given["sequence"].(string); ok {
				p.request.Sequence = &sequence
			}
			if order, ok := p.given["order"].(string); ok {
				p.request.Order = &order
			}
			p.stdin, p.stdout, p.request.Warn = c.InOrStdin(), c.OutOrStdout(), warnOn(c.ErrOrStderr())
			return p.run(c.Context(), paths[0], paths[1])
		},
	}
	flags := c.Flags()
	flags.StringVar((*string)(&p.request.Task), "task", "", "the `task`: classify, score, viterbi, posterior, filter, words or forecast")
	flags.StringVar(&p.request.Per, "per", "", "`what` a line is about, as the task's block takes it: row, sequence, segment, word or unit")
	flags.StringVar(&p.request.Class, "class", "", "the `class` whose model scores, decodes or forecasts")
	flags.IntVar(&p.request.Steps, "steps", 0, "how many `rows` to forecast (default 1)")
	flags.StringVar(&p.future, "future", "", "a `file` with the covariates of the rows to forecast")
	flags.BoolVar(&p.json, "json", false, "print JSON lines")
	flags.BoolVar(&p.arrow, "arrow", false, "print an Arrow stream")
	flags.StringVarP(&p.output, "output", "o", "", "write to a .csv, .parquet or .arrow `file`")
	c.MarkFlagsMutuallyExclusive("json", "arrow", "output")
	flags.StringVar(&p.format, "format", "", "the data's `type` of source, or json, if its name or its first bytes do not say")
	flags.StringSliceVar(&p.columns, "columns", nil, "the columns' `names`, for a CSV file with no header; empty if it has one")
	flags.String("separator", "", "the `character` between a CSV file's cells")
	flags.String("decimal", "", "a CSV file's decimal `mark`")
	flags.String("sequence", "", "the `column` that groups rows into sequences; empty for none")
	flags.String("order", "", "the `column` that orders each sequence; empty for file order")
	flags.String("dates", "", "the `way` to read dates such as 01/02/03: day_first, month_first or year_first")
	flags.String("metadata", "", "a `file` of more columns, such as the speakers that a model standardizes within")
	flags.String("pattern", "", "make columns of the files' names by this `pattern`")
	return c
}

type prediction struct {
	registry               plugins.Registry
	model                  *predict.Model
	request                predict.Request
	output, format, future string
	json, arrow            bool
	columns                []string
	given                  map[string]any
	guard                  disk.Guard
	stdin                  io.Reader
	stdout                 io.Writer
}

// warnOn prints the first few warnings that differ, since a stream may give one with every row.
func warnOn(stderr io.Writer) func(string) {
	const most = 20
	var mutex sync.Mutex
	said := map[string]bool{}
	return func(message string) {
		mutex.Lock()
		defer mutex.Unlock()
		if !said[message] && len(said) < most {
			said[message] = true
			fmt.Fprintln(stderr, "Warning:", message)
		}
	}
}

func (p *prediction) run(ctx context.Context, modelPath, dataPath string) (err error) {
	if p.model, err = predict.LoadWith(p.registry, modelPath); err != nil {
		return err
	}
	p.guard.Reads(modelPath, "is the model")
	if dataPath == "-" {
		p.guard.ReadsStream(p.stdin, "the file on standard input", "holds the data")
	}
	if err := p.readFuture(ctx); err != nil {
		return err
	}
	if err := cmp.Or(p.model.Check(p.request), p.checkOutput(nil)); err != nil {
		return err
	}
	switch ending := strings.ToLower(filepath.Ext(dataPath)); {
	case dataPath == "-":
		return interruptibly(ctx, func() error { return p.fromStream(ctx, "standard input", p.stdin, true) })
	case p.format == exchange.JSON, p.format == "" && slices.Contains([]string{".json", ".jsonl", ".ndjson"}, ending):
		return p.fromJSON(ctx, dataPath)
	}
	return p.fromFiles(ctx, dataPath)
}

// answer does the task on a whole set.
func (p *prediction) answer(ctx context.Context, set *data.Set) error {
	table, err := p.model.PredictSet(ctx, p.request, set)
	if err != nil {
		return err
	}
	if p.output != "" {
		return export.WriteFile(p.output, p.output, func(w io.Writer) error { return export.Writers[p.outputFormat()](ctx, w, table) })
	}
	buffered := bufio.NewWriter(p.stdout)
	out := &export.Stream{To: buffered, Format: p.printed()}
	return cmp.Or(out.Write(ctx, table), out.Close(), buffered.Flush())
}

// printed is the format of standard output.
func (p *prediction) printed() string {
	switch {
	case p.json:
		return exchange.JSON
	case p.arrow:
		return exchange.Arrow
	}
	return exchange.CSV
}

func (p *prediction) outputFormat() string {
	return strings.TrimPrefix(strings.ToLower(filepath.Ext(p.output)), ".")
}
