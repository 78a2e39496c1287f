package source

import (
	"fmt"
	"slices"

	"github.com/baum-pipelines/baum/plugins"
	"github.com/baum-pipelines/baum/plugins/blame"
	"github.com/baum-pipelines/baum/plugins/data"
	"github.com/baum-pipelines/baum/plugins/memory"
	"github.com/baum-pipelines/baum/stages/source/table"
)

// records collects a source whose every record is a sequence, with columns of text about it.
type records struct {
	places       []string
	starts       []int32
	columns      []*data.Column
	dictionaries []*data.Dictionary
}

// add notes a record of some rows.
func (r *records) add(place string, rows int, names, values []string) error {
	if r.starts == nil {
		r.starts = []int32{0}
	}
	if rows == 0 || rows > data.MostRows-r.rows() {
		return fmt.Errorf("%s has %d rows, but needs at least one, and a source takes at most %d", place, rows, data.MostRows)
	}
	for _, c := range r.columns {
		c.Integers = append(c.Integers, data.Null)
	}
	r.places, r.starts = append(r.places, place), append(r.starts, int32(r.rows()+rows))
	for i, name := range names {
		k := slices.IndexFunc(r.columns, func(c *data.Column) bool { return c.Name == name })
		if k < 0 {
			c := &data.Column{Name: name, Type: data.Type{Kind: data.Text}, Integers: slices.Repeat([]int64{data.Null}, len(r.places))}
			k, r.columns, r.dictionaries = len(r.columns), append(r.columns, c), append(r.dictionaries, new(data.Dictionary))
		}
		if values[i] != "" {
			r.columns[k].Integers[len(r.places)-1] = r.dictionaries[k].Code(values[i])
		}
	}
	return nil
}

func (r *records) rows() int { return int(r.starts[len(r.starts)-1]) }

// adopt finishes a set whose values are in place.
func (r *records) adopt(s data.Set, label string, reading map[string]any) (*data.Set, error) {
	for k, c := range r.columns {
		c.Symbols = r.dictionaries[k].Symbols
		r.columns[k] = table.Infer(c)
	}
	origin := data.NewOrigin(len(r.places), r.columns...).FromFiles()
	origin.Expands, origin.Reading, origin.Locate = true, reading, func(record int) string { return r.places[record] }
	if k := data.Match(label, origin.Carried); k >= 0 {
		origin.SetLabel(r.columns[k])
	} else if label != "" {
		return nil, plugins.Invalid("label", "names %q, which is not a column; a pattern makes columns of names.%s", label, blame.Suggest(label, origin.Carried))
	}
	s.Starts, s.Records = r.starts, memory.Allocate[int32](r.rows())
	for record := range r.places {
		for row, end := s.Sequence(record); row < end; row++ {
			s.Records[row] = int32(record)
		}
	}
	return origin.Adopt(s), nil
}
