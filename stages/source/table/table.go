// Package table owns how tables of any format become data sets: which columns play which role, and how their parts
// are read on every core.
package table

import (
	"context"
	"fmt"
	"net/url"
	"sort"
	"strconv"
	"strings"

	"github.com/baum-pipelines/baum/plugins"
	"github.com/baum-pipelines/baum/plugins/data"
	"github.com/baum-pipelines/baum/plugins/parallel"
)

// A File is one file of a table, as its format describes it.
type File struct {
	Fields []Field
	Parts  []Part
	// Columnar says that a part's fields can be read apart at no extra cost.
	Columnar bool
	// Coded reports whether a field that was read as numbers had cells such as 01 or 1.10, and may hold codes. It may be nil.
	Coded    func(field int) bool
	Warnings []string
	// Earlier counts the rows that came before, if the file is a batch of a stream.
	Earlier int
}

// A Field is a column of a file.
type Field struct {
	Name string
	data.Type
	List    bool   // Each cell is a list of numbers.
	Loose   bool   // The format has no types, so the field is text that may spell numbers.
	Numeric bool   // A loose field mostly does.
	Long    bool   // Some have more digits than a float64 holds, or zeros in front.
	Unread  string // names a type that cannot be read
	Blank   bool   // The file has no value in it, and so says nothing of its type.
	Unit    string // of its numbers, if the file says

	firstFile string
	clash     string // how files disagree on what it holds
}

// A Part is consecutive rows of a file.
type Part struct {
	Rows int
	// Read hands out the rows a block at a time, with a column for each request, which it may then use again. A list's
	// column holds its cells one after another.
	Read func(requests []Request, take func(rows int, columns []*data.Column) error) error
	// Line gives a row's line in a text file. It may be nil.
	Line func(row int) int
}

// A Request asks for one field. A loose field comes as text, unless it is asked for as numbers.
type Request struct {
	Field   int
	Numbers bool
}

// A table is the files of one source.
type table struct {
	files   []*file // that have rows
	parts   []part
	fields  []Field // of all files, in order of appearance
	records int
}

type part struct {
	Part
	*file
	first, offset int // its first record in the table, and in its file
}

type file struct {
	File
	name      string
	places    map[string]int // by name, in Fields
	constants map[string]string
}

// open reads the files' descriptions.
func open(ctx context.Context, files []plugins.File, pattern *Pattern, describe func(path string) (File, error)) (*table, error) {
	opened := make([]*file, len(files))
	err := parallel.Each(ctx, len(files), func(i int) error {
		f := &file{name: files[i].Name, places: map[string]int{}}
		opened[i] = f
		return Guard(f.name, func() (err error) {
			if f.File, err = describe(files[i].Path); err != nil {
				return err
			}
			return f.index(pattern)
		})
	})
	if err != nil {
		return nil, err
	}
	t := new(table)
	for _, f := range opened {
		offset := 0
		for _, p := range f.Parts {
			if p.Rows < 0 || p.Rows > data.MostRows-t.records {
				return nil, fmt.Errorf("%s: the table would have more than the limit of %d rows", f.name, data.MostRows)
			}
			if p.Rows > 0 {
				t.parts, t.records, offset = append(t.parts, part{p, f, t.records, offset}), t.records+p.Rows, offset+p.Rows
			}
		}
		if offset > 0 {
			t.files = append(t.files, f)
			t.merge(f)
		}
	}
	if t.records == 0 {
		return nil, fmt.Errorf("%s has no rows", files[0].Name)
	}
	return t, nil
}

// Guard names a file in the error of reading it. Decoders panic on damaged files, so it catches that too.
func Guard(name string, read func() error) (err error) {
	defer func() {
		if fault := recover(); fault != nil {
			err = fmt.Errorf("%s is damaged: %v", name, fault)
		}
	}()
	if err := read(); err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return nil
}

const ambiguous = -1

// index adds the columns that the file's name gives, and notes each field's place.
func (f *file) index(pattern *Pattern) error {
	for i, field := range f.Fields {
		if _, twice := f.places[field.Name]; twice {
			i = ambiguous
		}
		f.places[field.Name] = i
	}
	names, values, err := NameColumns(f.name, pattern)
	f.constants = map[string]string{}
	for i, name := range names {
		if _, inFile := f.places[name]; !inFile {
			_, err := strconv.ParseFloat(values[i], 64)
			numeric := err == nil && !strings.Contains(values[i], "_")
			f.places[name], f.constants[name] = len(f.Fields), values[i]
			f.Fields = append(f.Fields, Field{Name: name, Type: data.Type{Kind: data.Text}, Loose: true, Numeric: numeric, Blank: values[i] == ""})
		}
	}
	return err
}

// NameColumns gives the columns that a file's name holds: those of folders named key=value, and a pattern's.
func NameColumns(name string, pattern *Pattern) (names, values []string, err error) {
	folders := strings.Split(name, "/")
	for _, folder := range folders[:len(folders)-1] {
		key, value, ok := strings.Cut(folder, "=")
		if value == "__HIVE_DEFAULT_PARTITION__" {
			value = ""
		}
		if ok {
			names, values = append(names, unescaped(key)), append(values, unescaped(value))
		}
	}
	if pattern == nil {
		return names, values, nil
	}
	matched, err := pattern.matchFile(name)
	return append(names, pattern.Names...), append(values, matched...), err
}

// unescaped undoes %-escapes. A name with a bare % was never escaped.
func unescaped(name string) string {
	if plain, err := url.PathUnescape(name); err == nil {
		return plain
	}
	return name
}

// warnings lists the first few that files gave.
func (t *table) warnings() (all []string) {
	const most = 5
	for _, f := range t.files {
		for _, warning := range f.Warnings {
			all = append(all, f.name+": "+warning)
		}
	}
	if len(all) > most {
		return append(all[:most], fmt.Sprintf("other files gave %d more warnings", len(all)-most))
	}
	return all
}

func (t *table) names() []string { return namesOf(t.fields) }

func namesOf(fields []Field) []string {
	names := make([]string, len(fields))
	for i, field := range fields {
		names[i] = field.Name
	}
	return names
}

// locate says where a user finds a record.
func (t *table) locate(record int) string {
	p := t.parts[sort.Search(len(t.parts), func(i int) bool { return t.parts[i].first > record })-1]
	if p.Line != nil {
		return fmt.Sprintf("%s, line %d", p.name, p.Line(record-p.first))
	}
	return fmt.Sprintf("%s, row %d", p.name, p.Earlier+p.offset+record-p.first+1)
}
