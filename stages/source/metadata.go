package source

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/baum-pipelines/baum/plugins"
	"github.com/baum-pipelines/baum/plugins/blame"
	"github.com/baum-pipelines/baum/plugins/data"
	"github.com/baum-pipelines/baum/stages/source/arrow"
	"github.com/baum-pipelines/baum/stages/source/csv"
	"github.com/baum-pipelines/baum/stages/source/parquet"
	"github.com/baum-pipelines/baum/stages/source/table"
)

// A reader is the arguments of a source of data.
type reader interface {
	plugins.Reader
	Common() *table.Files
	read(context.Context, *plugins.Run, []plugins.File) (*data.Set, error)
}

// readAnnotated reads a source's files, and adds what its metadata and transcript say about them.
func readAnnotated(ctx context.Context, run *plugins.Run, r reader) (*data.Set, error) {
	files, err := r.Reads(run.Dir)
	if err != nil {
		return nil, err
	}
	a, more := r.Common(), new(metadata)
	if left := passedOver(plugins.Resolve(run.Dir, a.Path), files); len(left) > 0 {
		run.Warnf("%d files in %s are not read, by their names: %s; a glob as path picks files exactly", len(left), a.Path, blame.Some(left))
	}
	if a.Metadata != "" {
		last := len(files) - 1
		if more, err = readMetadata(ctx, files[last]); err != nil {
			return nil, err
		}
		files = files[:last]
	}
	if more.find(a.Label) != nil {
		more.label = a.Label
		a.Label = "" // The files themselves need not have it.
	}
	set, err := r.read(ctx, run, files)
	if err == nil && a.Metadata != "" {
		err = more.join(ctx, run, set.Origin)
	}
	if err == nil && a.Transcript != "" {
		err = transcribe(ctx, set, a.Transcript)
	}
	return set, err
}

func transcribe(ctx context.Context, s *data.Set, name string) error {
	c, err := s.Origin.Column(ctx, name)
	if err != nil {
		return plugins.Invalid("transcript", "cannot be read: %v", err)
	}
	if row := data.Varies(s.AsSequences(), func(row int) int64 { return c.Key(s.Record(row)) }); row >= 0 {
		return fmt.Errorf("%s: the transcript changes within a sequence, but a sequence has one; check the source's sequence column", s.Place(row))
	}
	s.Origin.Transcript = c
	return nil
}

// metadata is a table with a line for each file or sequence of a source.
type metadata struct {
	name    string
	columns []*data.Column
	label   string // if the source's is among the columns
}

func readMetadata(ctx context.Context, file plugins.File) (*metadata, error) {
	describe := func(path string) (table.File, error) { return csv.Options{}.Describe(path, nil, nil) }
	switch ending := strings.ToLower(path.Ext(file.Name)); {
	case slices.Contains(Extensions["parquet"], ending):
		describe = parquet.Describe
	case slices.Contains(Extensions["arrow"], ending):
		describe = arrow.Describe
	}
	m := &metadata{name: file.Name}
	return m, table.EachColumn(ctx, []plugins.File{file}, nil, describe, func(_ table.Field, c *data.Column) {
		if c != nil {
			m.columns = append(m.columns, c)
		}
	})
}

func (m *metadata) names() []string {
	names := make([]string, len(m.columns))
	for i, c := range m.columns {
		names[i] = c.Name
	}
	return names
}

func (m *metadata) find(name string) *data.Column {
	if i := data.Match(name, m.names()); i >= 0 && name != "" {
		return m.columns[i]
	}
	return nil
}

// key picks the column that both tables have, and by which they are matched.
func (m *metadata) key(o *data.Origin) (*data.Column, error) {
	sequence, _ := o.Reading["sequence"].(string)
	for _, name := range []string{sequence, "id", "file"} {
		if c := m.find(name); c != nil && data.Match(name, o.Carried) >= 0 {
			return c, nil
		}
	}
	return nil, plugins.Invalid("metadata", "needs a column that the data has too: file, id, or the source's sequence column. %s has %s, and the data has %s",
		m.name, blame.Some(m.names()), blame.Some(o.Carried))
}

// join adds the columns to an origin's.
func (m *metadata) join(ctx context.Context, run *plugins.Run, o *data.Origin) error {
	key, err := m.key(o)
	if err != nil {
		return err
	}
	own, err := o.Column(ctx, key.Name)
	if err != nil {
		return err
	}
	groups, firsts := own.Groups()
	lines, err := m.match(run, key, own.Take(len(firsts), func(i int) int { return firsts[i] }))
	if err != nil {
		return err
	}
	for _, c := range m.columns {
		if c != key && slices.Contains(o.Carried, c.Name) {
			return plugins.Invalid("metadata", "has the column %q, which the data has too; rename one", c.Name)
		}
		if c == key {
			continue
		}
		o.Add(c.Take(o.Records, func(record int) int {
			if groups[record] < 0 {
				return -1
			}
			return lines[groups[record]]
		}))
	}
	if m.label == "" {
		return nil
	}
	label, err := o.Column(ctx, m.label)
	if err == nil {
		o.SetLabel(label)
	}
	return err
}

// match returns the line for each of the data's keys. One that has none gets -1.
func (m *metadata) match(run *plugins.Run, key, wanted *data.Column) ([]int, error) {
	index := newNameIndex(key)
	lines := make([]int, wanted.Len())
	var absent []string
	for i := range lines {
		name := wanted.Text(i)
		switch found := index.find(name); len(found) {
		case 0:
			lines[i] = -1
			absent = append(absent, name)
		case 1:
			lines[i] = found[0]
		default:
			return nil, fmt.Errorf("%s has several lines for the %s %q: rows %d and %d", m.name, key.Name, name, found[0]+1, found[1]+1)
		}
	}
	if len(absent) == len(lines) {
		return nil, plugins.Invalid("metadata", "matches none of the data: its column %q has %q, where the data has %s", key.Name, key.Text(0), blame.Some(absent))
	}
	if len(absent) > 0 {
		run.Warnf("%s has no line for %d of %d, whose cells are left empty: %s", m.name, len(absent), len(lines), blame.Some(absent))
	}
	return lines, nil
}
