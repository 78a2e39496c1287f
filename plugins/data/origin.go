package data

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/baum-pipelines/baum/plugins/blame"
	"github.com/baum-pipelines/baum/plugins/trees"
)

// An Origin is the table that a source read. Each row of a data set derives from one of its records.
type Origin struct {
	Records int
	Expands bool     // Each record is a whole sequence.
	Carried []string // the columns that are not features
	// Read loads some carried columns.
	Read func(ctx context.Context, names []string) ([]*Column, error)
	// Locate says where a user finds a record. It may be nil.
	Locate func(record int) string

	// Reading holds the source's arguments that say how to read more data of the same kind.
	Reading map[string]any

	// Spellings has the text of the features whose numbers may be codes, such as 01 or 1.10, for models of symbols.
	Spellings []*Column

	Label     string // the column that Labels came from
	LabelType string // of that column: number, integer, unsigned, boolean or date; "" for text
	Labels    []int32
	Classes   []string
	Weights   []float64

	Transcript *Column // the words of each record's sequence; nil if the source names none

	digest func() string
	made   []*Column   // carried columns that no file's digest covers
	mutex  *sync.Mutex // guards loaded, which the origins that Relabel makes share
	loaded map[string]*Column
}

// NewOrigin makes an origin of columns that are already loaded.
func NewOrigin(records int, columns ...*Column) *Origin {
	o := &Origin{Records: records, made: columns, mutex: new(sync.Mutex), loaded: map[string]*Column{}}
	for _, c := range columns {
		o.Carried, o.loaded[c.Name] = append(o.Carried, c.Name), c
	}
	return o
}

// Add carries one more column, which comes from a file. Only the source may call it.
func (o *Origin) Add(c *Column) {
	o.Carried = append(o.Carried, c.Name)
	o.loaded[c.Name] = c
}

// FromFiles says that the origin's columns come from files, so that how those are named changes no result's digest.
func (o *Origin) FromFiles() *Origin {
	o.made = nil
	return o
}

// Adopt finishes the set that a source made from this origin.
func (o *Origin) Adopt(s Set) *Set {
	s.Origin = o
	if o.mutex == nil {
		o.mutex, o.loaded = new(sync.Mutex), map[string]*Column{}
	}
	values := sync.OnceValue(func() string { return s.withCovariates(trees.DigestOf(s.Values)) })
	o.digest = sync.OnceValue(func() string {
		covered := slices.Concat(o.made, o.Spellings)
		if o.Transcript != nil {
			covered = append(covered, o.Transcript)
		}
		return trees.Digest(values(), trees.DigestOf(o.Labels), o.Classes, trees.DigestOf(o.Weights), digestColumns(covered))
	})
	s.digest = sync.OnceValue(func() string { return trees.Digest(trees.Of(s.Features), s.shape()) })
	return &s
}

// Digest hashes the features, labels and weights that the source read.
func (o *Origin) Digest() string { return o.digest() }

// WithDigest gives the origin the digest that it had in another process.
func (o *Origin) WithDigest(digest string) *Origin {
	o.digest = func() string { return digest }
	return o
}

// Column returns a carried column, and loads it only once.
func (o *Origin) Column(ctx context.Context, name string) (*Column, error) {
	i := Match(name, o.Carried)
	if i < 0 {
		return nil, fmt.Errorf("the data has no column %q.%s", name, blame.Suggest(name, o.Carried))
	}
	columns, err := o.Columns(ctx, o.Carried[i:i+1])
	if err != nil {
		return nil, err
	}
	return columns[0], nil
}

// Columns is Column for several exact names, in one pass over the files.
func (o *Origin) Columns(ctx context.Context, names []string) (columns []*Column, err error) {
	if len(names) == 0 {
		return nil, nil
	}
	o.mutex.Lock()
	defer o.mutex.Unlock()
	if absent := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return o.loaded[name] != nil }); len(absent) > 0 {
		if columns, err = o.Read(ctx, absent); err != nil {
			return nil, err
		}
	}
	for _, c := range columns {
		o.loaded[c.Name] = c
	}
	columns = make([]*Column, len(names))
	for i, name := range names {
		columns[i] = o.loaded[name]
	}
	return columns, nil
}

func digestColumns(columns []*Column) string {
	var parts []any
	for _, c := range columns {
		parts = append(parts, c.Name, trees.Of(c.Symbols), trees.DigestOf(c.Numbers), trees.DigestOf(c.Integers))
	}
	return trees.Digest(parts...)
}

// SetLabel makes a column the label.
func (o *Origin) SetLabel(c *Column) {
	o.Label = c.Name
	o.Labels, o.Classes = c.Categories()
	o.LabelType = labelTypes[c.Kind]
}

// Place says where a user finds a record.
func (o *Origin) Place(record int) string {
	if o.Locate == nil {
		return fmt.Sprintf("row %d", record+1)
	}
	return o.Locate(record)
}

// Place says where a user finds a row.
func (s *Set) Place(row int) string { return s.Origin.Place(s.Record(row)) }

// Column returns a feature or a carried column, with a cell for each row.
func (s *Set) Column(ctx context.Context, name string) (*Column, error) {
	names := FeatureNames(s.Features)
	switch i := Match(name, slices.Concat(names, s.Origin.Carried)); {
	case slices.Contains(names, name):
		return s.feature(slices.Index(names, name)), nil
	case i < 0 && Match(name, CovariateLabels(s.Covariates)) >= 0:
		return s.covariateSet().feature(Match(name, CovariateLabels(s.Covariates))), nil
	case i < 0:
		return nil, fmt.Errorf("the data has no column %q.%s", name, blame.Suggest(name, slices.Concat(s.Origin.Carried, names)))
	case i < len(names):
		return s.feature(i), nil
	}
	c, err := s.Origin.Column(ctx, name)
	if err != nil {
		return nil, err
	}
	return c.Take(s.Rows(), s.Record), nil
}

func (s *Set) feature(d int) *Column {
	f := s.Features[d]
	if f.Symbols == nil {
		c := NewColumn(f.Name, Type{}, s.Rows())
		for row := range c.Numbers {
			c.Numbers[row] = s.Row(row)[d]
		}
		return c
	}
	c := NewText(f.Name, f.Symbols, s.Rows())
	for row := range c.Integers {
		c.Integers[row] = Null
		if code := s.Row(row)[d]; code >= 0 {
			c.Integers[row] = int64(code)
		}
	}
	return c
}

// Varies returns a row whose key differs from that of its sequence's first row, or -1.
func Varies[K comparable](s *Set, key func(row int) K) int {
	for sequence := range len(s.Starts) - 1 {
		first, end := s.Sequence(sequence)
		for row, want := first+1, key(first); row < end; row++ {
			if key(row) != want {
				return row
			}
		}
	}
	return -1
}
