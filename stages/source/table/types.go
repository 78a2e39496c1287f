package table

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/baum-pipelines/baum/plugins/data"
)

// merge adds a file's fields to the table's.
func (t *table) merge(f *file) {
	before := t.names()
	known := make(map[string]int, len(before))
	for i, name := range before {
		known[name] = i
	}
	for _, field := range f.Fields {
		i, found := known[field.Name]
		if !found {
			i = data.Match(field.Name, before)
			found = i >= 0 && !slices.Contains(namesOf(f.Fields), before[i])
		}
		field.firstFile = f.name
		if !found {
			t.fields = append(t.fields, field)
			continue
		}
		f.places[before[i]] = f.places[field.Name]
		field.Name = before[i]
		t.fields[i] = unite(t.fields[i], field)
	}
}

// unite gives the type that holds a column's cells in two files. Times take the finer unit, numbers of two types are
// judged by their digits, and the rest become text. What cannot mean the same in both is a clash.
func unite(a, b Field) Field {
	if b.Blank {
		return a
	}
	if a.Blank {
		return b
	}
	united := a
	united.Unread, united.Unit = cmp.Or(a.Unread, b.Unread), cmp.Or(a.Unit, b.Unit)
	united.Loose, united.Numeric, united.Long = a.Loose || b.Loose, a.Numeric || b.Numeric, a.Long || b.Long
	switch first, second := a.measure(), b.measure(); {
	case first != second && first != "" && second != "":
		united.clash = cmp.Or(a.clash, fmt.Sprintf("the column %q holds %s in %s, but %s in %s", a.Name, first, a.firstFile, second, b.firstFile))
		united.Type = data.Type{Kind: data.Text}
	case a.Type == b.Type:
	case first != second || first == "":
		united.Type = data.Type{Kind: data.Text}
	case a.Tick > 0 && (b.Tick == 0 || a.Tick < b.Tick):
	case b.Tick > 0:
		united.Type = b.Type
	case a.Kind == data.Boolean && b.Kind != data.Text, b.Kind == data.Boolean && a.Kind != data.Text:
		united.Type = data.Type{Kind: data.Number}
	default:
		united.Type = data.Type{Kind: data.Text}
		united.Loose, united.Numeric, united.Long = true, true, true
	}
	return united
}

// measure says what a field's cells count, in words. It is empty for text, which may spell anything.
func (f Field) measure() string {
	switch {
	case f.List:
		return "lists"
	case f.Unit != "":
		return fmt.Sprintf("numbers in %q", f.Unit)
	case f.Kind == data.Text && !f.Numeric:
		return ""
	case f.Kind == data.Time && f.UTC:
		return "times with a zone"
	case f.Kind == data.Time, f.Kind == data.Date:
		return "dates with no zone"
	case f.Tick > 0:
		return "durations or times of day"
	}
	return "plain numbers"
}

// inUnit returns one file's cells in the unit that the field has in the whole table.
func (f Field) inUnit(piece *data.Column) (*data.Column, error) {
	tick := piece.Tick
	if piece.Kind == data.Date {
		tick = 24 * time.Hour
	}
	if f.Tick == 0 || tick <= f.Tick {
		return piece, nil
	}
	factor := int64(tick / f.Tick)
	converted := &data.Column{Type: f.Type, Integers: slices.Clone(piece.Integers)}
	for i, ticks := range piece.Integers {
		if ticks == data.Null {
			continue
		}
		if max(ticks, -ticks) > math.MaxInt64/factor {
			return nil, fmt.Errorf("column %q: %s is too large to count in steps of %v, as other files do", f.Name, piece.Text(i), f.Tick)
		}
		converted.Integers[i] = ticks * factor
	}
	return converted, nil
}
