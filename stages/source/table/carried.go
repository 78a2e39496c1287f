package table

import (
	"context"
	"fmt"
	"slices"

	"github.com/baum-pipelines/baum/plugins"
	"github.com/baum-pipelines/baum/plugins/data"
)

// origin carries the fields that are not features. It returns a warning for each that cannot go along as it is.
func (t *table) origin(features []Field) (o *data.Origin, warnings []string) {
	o = &data.Origin{Records: t.records, Read: t.columns, Locate: t.locate}
	skipped := map[string]bool{"": true}
	for _, field := range features {
		skipped[field.Name] = true
	}
	for _, field := range t.fields {
		twice := slices.IndexFunc(t.files, func(f *file) bool { return f.places[field.Name] == ambiguous })
		switch {
		case skipped[field.Name]:
		case field.Unread != "":
			warnings = append(warnings, fmt.Sprintf("the column %q holds %s, which baum cannot read, so results leave it out", field.Name, field.Unread))
		case field.List:
		case twice >= 0:
			warnings = append(warnings, fmt.Sprintf("%s has two columns named %q, so results leave both out", t.files[twice].name, field.Name))
		case field.clash != "":
			warnings = append(warnings, field.clash+", so results carry it as text")
			fallthrough
		default:
			o.Carried = append(o.Carried, field.Name)
		}
		skipped[field.Name] = true
	}
	return o, warnings
}

// columns reads some carried columns.
func (t *table) columns(ctx context.Context, names []string) ([]*data.Column, error) {
	return t.readWhole(ctx, names, (*assembly).finish)
}

func (t *table) readWhole(ctx context.Context, names []string, finish func(*assembly) *data.Column) ([]*data.Column, error) {
	if len(names) == 0 {
		return nil, nil
	}
	var assemblies []*assembly
	var batches []batch
	all := t.names()
	for _, name := range names {
		a, s := t.assemble(t.fields[slices.Index(all, name)], false)
		s.optional = true
		assemblies = append(assemblies, a)
		batches = append(batches, batch{sinks: []sink{s}})
	}
	if err := t.read(ctx, batches); err != nil {
		return nil, err
	}
	columns := make([]*data.Column, len(names))
	for i, a := range assemblies {
		columns[i] = finish(a)
	}
	return columns, nil
}

// spellings reads once more, as text, the features whose numbers may be codes such as 01 or 1.10.
func (t *table) spellings(ctx context.Context, features []Field) ([]*data.Column, error) {
	var names []string
	for _, field := range features {
		isCoded := func(f *file) bool { return f.Coded != nil && f.Coded(f.places[field.Name]) }
		if field.Numeric && slices.ContainsFunc(t.files, isCoded) {
			names = append(names, field.Name)
		}
	}
	return t.readWhole(ctx, names, (*assembly).text)
}

// EachColumn visits every field that can be read, with its cells unless it is a list.
func EachColumn(ctx context.Context, files []plugins.File, pattern *Pattern, describe func(string) (File, error), visit func(Field, *data.Column)) error {
	t, err := open(ctx, files, pattern, describe)
	if err != nil {
		return err
	}
	origin, _ := t.origin(nil)
	columns, err := t.columns(ctx, origin.Carried)
	if err != nil {
		return err
	}
	for _, field := range t.fields {
		if i := slices.Index(origin.Carried, field.Name); i >= 0 {
			visit(field, columns[i])
		} else if _, ragged := (&layout{table: t}).listWidth(ctx, field); field.List && ragged == nil {
			visit(field, nil)
		}
	}
	return nil
}
