// Package source owns the source blocks, which bring data and models into a pipeline.
package source

import (
	"cmp"
	"context"
	"reflect"

	"github.com/baum-pipelines/baum/plugins"
	"github.com/baum-pipelines/baum/plugins/data"
	"github.com/baum-pipelines/baum/plugins/model"
	"github.com/baum-pipelines/baum/plugins/spec"
	"github.com/baum-pipelines/baum/stages/source/arrow"
	"github.com/baum-pipelines/baum/stages/source/csv"
	"github.com/baum-pipelines/baum/stages/source/parquet"
	"github.com/baum-pipelines/baum/stages/source/table"
)

// The sources of tables and of models.
var (
	Parquet = declare[parquetArguments]("parquet", "Reads Parquet files.")
	Arrow   = declare[arrowArguments]("arrow", "Reads Arrow IPC files or streams, and Feather files.")
	CSV     = declare[csvArguments]("csv", "Reads delimited text, which may be packed by gzip. Empty cells, NA and NaN are missing.")
	Model   = plugins.Declare("source", "model", `Reads a model file that export "model" wrote.`, readModel)
)

func declare[A any, PA interface {
	*A
	reader
}](name, help string) *plugins.Declaration {
	return plugins.Declare("source", name, help, func(ctx context.Context, run *plugins.Run, a *A) (data.Result, error) {
		set, err := readAnnotated(ctx, run, PA(a))
		if err != nil {
			return data.Result{}, err
		}
		return set.Result(), nil
	})
}

type parquetArguments struct{ table.Arguments }

func (a *parquetArguments) Reads(dir string) ([]plugins.File, error) {
	return a.Find(dir, Extensions["parquet"]...)
}

func (a *parquetArguments) read(ctx context.Context, run *plugins.Run, files []plugins.File) (*data.Set, error) {
	return a.Read(ctx, run, files, parquet.Describe)
}

type arrowArguments struct{ table.Arguments }

func (a *arrowArguments) Reads(dir string) ([]plugins.File, error) {
	return a.Find(dir, Extensions["arrow"]...)
}

func (a *arrowArguments) read(ctx context.Context, run *plugins.Run, files []plugins.File) (*data.Set, error) {
	return a.Read(ctx, run, files, arrow.Describe)
}

type csvArguments struct {
	table.Arguments
	csv.Options
}

// Validate implements [plugins.Validator].
func (a *csvArguments) Validate() error { return cmp.Or(a.Check(), a.Arguments.Validate()) }

func (a *csvArguments) Reads(dir string) ([]plugins.File, error) {
	return a.Find(dir, Extensions["csv"]...)
}

func (a *csvArguments) read(ctx context.Context, run *plugins.Run, files []plugins.File) (*data.Set, error) {
	set, err := a.Read(ctx, run, files, func(path string) (table.File, error) { return a.Describe(path, a.Wanted(), a.Missing) })
	for name, value := range map[string]any{"columns": a.Columns, "decimal": a.Decimal, "quotes": a.Quotes} {
		if err == nil && !reflect.ValueOf(value).IsZero() {
			set.Origin.Reading[name] = value
		}
	}
	return set, err
}

type modelArguments struct {
	Path string `baum:"path,required" help:"The model file."`
}

type modelResult struct {
	Model    *model.Trained `baum:",product"`
	Type     string         `baum:"type" help:"The type of model."`
	Features []string       `baum:"features" help:"The features that the model reads, after its transforms."`
	Classes  []string       `baum:"classes" help:"The classes."`
}

func (a *modelArguments) Reads(dir string) ([]plugins.File, error) {
	files, err := plugins.FindFiles(dir, a.Path)
	if len(files) > 1 {
		return nil, plugins.Invalid("path", "must be one file, but matches %d", len(files))
	}
	return files, err
}

func readModel(_ context.Context, run *plugins.Run, a *modelArguments) (modelResult, error) {
	files, err := a.Reads(run.Dir)
	if err != nil {
		return modelResult{}, err
	}
	t, err := spec.Read(run.Registry, files[0].Path)
	if err != nil {
		return modelResult{}, err
	}
	return modelResult{t, t.Definition.Type, data.FeatureNames(t.Features), t.Classes}, nil
}
