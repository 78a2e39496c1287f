// Package export owns the export blocks, which write tables and models to files.
package export

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"io"

	"github.com/baum-pipelines/baum/plugins"
	"github.com/baum-pipelines/baum/plugins/data"
	"github.com/baum-pipelines/baum/plugins/disk"
	"github.com/baum-pipelines/baum/plugins/spec"
)

// The export blocks.
var (
	CSV     = declare("csv", "Writes a CSV file. Text that a spreadsheet would run as a formula gets a leading apostrophe.")
	Parquet = declare("parquet", "Writes a Parquet file.")
	Arrow   = declare("arrow", "Writes an Arrow IPC file.")
	Model   = plugins.Declare("export", "model", "Writes a model file, with the features, classes and transforms inside.", writeModel)
)

// Writers holds the function that writes each type of table.
var Writers = map[string]func(context.Context, io.Writer, []*data.Column) error{"csv": writeCSV, "parquet": writeParquet, "arrow": writeArrow}

type destination struct {
	Path string `baum:"path,required" help:"The file to write. It is replaced in one step, and its folder is made if need be."`
}

// Writes implements [plugins.Writer].
func (d *destination) Writes(dir string) string { return plugins.Resolve(dir, d.Path) }

type result struct {
	Path string `baum:"path" help:"The file written."`
}

func (d *destination) write(run *plugins.Run, write func(io.Writer) error) (result, error) {
	return result{d.Path}, WriteFile(d.Writes(run.Dir), d.Path, write)
}

// WriteFile replaces a file in one step. An error calls it by a name.
func WriteFile(path, name string, write func(io.Writer) error) error {
	err := disk.Write(path, func(w io.Writer) error {
		buffered := bufio.NewWriterSize(w, 1<<20)
		return cmp.Or(write(buffered), buffered.Flush())
	})
	if err != nil {
		return fmt.Errorf("%s cannot be written: %w", name, err)
	}
	return nil
}

type tableArguments struct {
	Data     data.Tabular `baum:"data,required" noun:"table or data set" help:"What to write."`
	Features bool         `baum:"features" help:"Adds to a table the features of its rows, as its model read them."`
	destination
}

// ReadsCarried implements [plugins.CarriedReader].
func (*tableArguments) ReadsCarried() bool { return true }

func declare(name, help string) *plugins.Declaration {
	return plugins.Declare("export", name, help, func(ctx context.Context, run *plugins.Run, a *tableArguments) (result, error) {
		if table, ok := a.Data.(*data.Table); ok && a.Features {
			if table.PerSequence {
				return result{}, plugins.Invalid("features", "needs a table with a line for each row, but this one's lines are about several; set per = \"row\" where it is made")
			}
			a.Data = table.WithFeatures()
		}
		columns, err := a.Data.Flatten(ctx)
		if err != nil {
			return result{}, err
		}
		return a.write(run, func(w io.Writer) error { return Writers[name](ctx, w, columns) })
	})
}

type modelArguments struct {
	Model spec.Usable `baum:"model,required" noun:"trained model" help:"The model to write."`
	destination
}

func writeModel(_ context.Context, run *plugins.Run, a *modelArguments) (result, error) {
	trained, err := a.Model.For(nil)
	if err != nil {
		return result{}, err
	}
	return a.write(run, trained.Write)
}
