// Package exchange owns the reading of a model's input from a pipe or a request: CSV, JSON lines or Arrow.
package exchange

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/baum-pipelines/baum/plugins"
	"github.com/baum-pipelines/baum/plugins/data"
	"github.com/baum-pipelines/baum/plugins/trees"
	"github.com/baum-pipelines/baum/stages/predict"
	"github.com/baum-pipelines/baum/stages/source/arrow"
	"github.com/baum-pipelines/baum/stages/source/csv"
	"github.com/baum-pipelines/baum/stages/source/jsonl"
	"github.com/baum-pipelines/baum/stages/source/table"
)

// The formats.
const (
	CSV   = "csv"
	JSON  = "json"
	Arrow = "arrow"
)

// Sniff tells a format by its first bytes.
func Sniff(start []byte) string {
	text := string(bytes.Join(bytes.Fields(start[:min(len(start), 64)]), nil))
	switch {
	case bytes.HasPrefix(start, []byte("\xff\xff")), bytes.HasPrefix(start, []byte("ARROW1")):
		return Arrow
	case strings.HasPrefix(text, "{"), strings.HasPrefix(text, "[{"):
		return JSON
	}
	return CSV
}

// Arguments returns those with which a source reads data as a model's training data was read, unless some are given.
// Known lists the ones that the source takes.
func Arguments(m *predict.Model, known []string, given map[string]any) map[string]any {
	arguments := map[string]any{"features": m.Features()}
	maps.Copy(arguments, m.Trained().Reading)
	arguments["covariates"] = m.Covariates()
	arguments["symbols"] = textInputs(m)
	maps.DeleteFunc(arguments, func(name string, value any) bool { return value == "" || !slices.Contains(known, name) })
	maps.Copy(arguments, given)
	return arguments
}

// textInputs lists the columns that were text in training. They stay so, though new cells may all look like numbers.
func textInputs(m *predict.Model) (names []string) {
	for _, f := range m.Trained().Inputs() {
		if !f.Numbered() && m.Reading().Tokens == "" && !strings.HasSuffix(f.Name, "]") { // A list holds only numbers.
			names = append(names, f.Name)
		}
	}
	for _, c := range m.Trained().Covariates {
		if len(c.Levels) > 0 && slices.Contains(m.Covariates(), c.Name) {
			names = append(names, c.Name)
		}
	}
	return names
}

// A Reader makes data sets for one model. A copy of it may be changed.
type Reader struct {
	table.Arguments
	csv.Options
	numeric []string
}

// NewReader returns a reader whose messages call the input by a name. It takes any arguments of source "csv".
func NewReader(m *predict.Model, name string, given map[string]any) (Reader, error) {
	r := Reader{numeric: m.Numeric()}
	arguments := Arguments(m, trees.Names(trees.FieldsOf(reflect.TypeOf(r))), given)
	arguments["path"] = name
	err := trees.Bind(trees.Of(arguments), &r)
	return r, err
}

// Validate implements [plugins.Validator].
func (r *Reader) Validate() error {
	if r.Metadata != "" {
		return plugins.Invalid("metadata", "is for the files of a source; put its columns into the rows")
	}
	return cmp.Or(r.Check(), r.Arguments.Validate())
}

// Whole reads all the input as a file would be.
func (r *Reader) Whole(ctx context.Context, run *plugins.Run, format string, input []byte) (*data.Set, error) {
	return r.read(ctx, run, func() (table.File, error) {
		switch format {
		case JSON:
			return jsonl.Describe(input)
		case Arrow:
			return arrow.DescribeBytes(input)
		}
		return r.DescribeText(input, r.Wanted(), r.Missing)
	})
}

// Each visits rows as they arrive, those that came together as one set. It leaves them in that order, and so makes no
// sequences.
func (r Reader) Each(ctx context.Context, run *plugins.Run, format string, input io.Reader, visit func(*data.Set) error) error {
	wanted := r.Wanted()
	r.Sequence, r.Order = "", ""
	var failure error // that names its own place
	take := func(file table.File) error {
		file.Fields = settled(file.Fields)
		set, err := r.read(ctx, run, func() (table.File, error) { return file, nil })
		if err == nil {
			err = visit(set)
		}
		failure = err
		return err
	}
	err := table.Guard(r.Path, func() error {
		switch format {
		case JSON:
			return jsonl.Stream(input, take)
		case Arrow:
			return arrow.Stream(input, take)
		}
		return r.Stream(input, wanted, r.Missing, take)
	})
	return cmp.Or(failure, err)
}

// settled keeps a column that started with text so, though the cells that later arrive together may all be numbers.
func settled(fields []table.Field) []table.Field {
	fields = slices.Clone(fields)
	for i := range fields {
		fields[i].Loose = fields[i].Loose && fields[i].Numeric
	}
	return fields
}

// read holds a column to numbers where the model does, so that a wrong cell is named and not taken for a symbol.
func (r *Reader) read(ctx context.Context, run *plugins.Run, describe func() (table.File, error)) (*data.Set, error) {
	return r.Read(ctx, run, []plugins.File{{Name: r.Path}}, func(string) (table.File, error) {
		file, err := describe()
		for i, field := range file.Fields {
			if field.Kind == data.Text && r.Tokens == "" && data.Match(field.Name, r.numeric) >= 0 {
				file.Fields[i].Numeric = true
			}
		}
		return file, err
	})
}
