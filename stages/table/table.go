// Package table owns the table block: a table made of a pipeline's own values.
package table

import (
	"context"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/baum-pipelines/baum/plugins"
	"github.com/baum-pipelines/baum/plugins/blame"
	"github.com/baum-pipelines/baum/plugins/data"
	"github.com/baum-pipelines/baum/plugins/trees"
)

// Declaration is the table block.
var Declaration = plugins.Declare("table", "", "Makes a table from values, so that a sweep's results can be exported and drawn.", run)

type arguments struct {
	Rows    []map[string]any `baum:"rows,required" help:"An object for each line, of numbers, text and truths. A key that one lacks is null there."`
	Columns []string         `baum:"columns" help:"The columns to keep, in order. The default is every key, sorted."`
}

// Validate implements [plugins.Validator].
func (a *arguments) Validate() error {
	_, err := a.table()
	return err
}

func run(_ context.Context, _ *plugins.Run, a *arguments) (data.TableResult, error) {
	t, err := a.table()
	if err != nil {
		return data.TableResult{}, err
	}
	return t.Result(), nil
}

func (a *arguments) table() (*data.Table, error) {
	names, err := a.names()
	if err != nil {
		return nil, err
	}
	t := data.NewPlainTable(len(a.Rows))
	for _, name := range names {
		kind, err := a.kind(name)
		if err != nil {
			return nil, err
		}
		a.fill(t.Add(name, kind))
	}
	return t, nil
}

func (a *arguments) names() ([]string, error) {
	all := map[string]any{}
	for _, row := range a.Rows {
		maps.Copy(all, row)
	}
	keys := slices.SortedFunc(maps.Keys(all), data.CompareText)
	switch {
	case a.Columns == nil && len(keys) == 0:
		return nil, plugins.Invalid("rows", "must have a key, unless columns names some")
	case a.Columns == nil:
		return keys, nil
	}
	for i, name := range a.Columns {
		if slices.Contains(a.Columns[:i], name) {
			return nil, plugins.Invalid("columns", "has %q twice", name)
		}
		if len(a.Rows) > 0 && !slices.Contains(keys, name) {
			return nil, plugins.Invalid("columns", "names %q, which no row has.%s", name, blame.Suggest(name, keys))
		}
	}
	return a.Columns, nil
}

// kind is that of all of a column's cells. Numbers that are all whole are integers.
func (a *arguments) kind(name string) (data.Kind, error) {
	var first any
	kind, whole := data.Number, true
	for line, row := range a.Rows {
		var own data.Kind
		place := fmt.Sprintf("rows[%d].%s", line, name)
		switch v := row[name].(type) {
		case nil:
			continue
		case float64:
			whole = whole && v == math.Trunc(v) && math.Abs(v) <= 1<<53
		case string:
			own = data.Text
		case bool:
			own = data.Boolean
		default:
			return 0, plugins.Invalid(place, "must be a number, text, a truth or null, not %s", trees.Brief(v))
		}
		if first == nil {
			first, kind = row[name], own
		}
		if own != kind {
			return 0, plugins.Invalid(place, "is %s, but an earlier line has %s there; a column holds one kind of value", trees.Brief(row[name]), trees.Brief(first))
		}
	}
	if kind == data.Number && whole && first != nil {
		return data.Integer, nil
	}
	return kind, nil
}

func (a *arguments) fill(c *data.Column) {
	var dictionary data.Dictionary
	for line, row := range a.Rows {
		number, integer := math.NaN(), int64(data.Null)
		switch v := row[c.Name].(type) {
		case float64:
			number, integer = v, int64(v)
		case string:
			integer = dictionary.Code(v)
		case bool:
			integer = 0
			if v {
				integer = 1
			}
		}
		if c.Kind == data.Number {
			c.Numbers[line] = number
		} else {
			c.Integers[line] = integer
		}
	}
	c.Symbols = dictionary.Symbols
}
