package jsonl

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/baum-pipelines/baum/plugins/data"
	"github.com/baum-pipelines/baum/stages/source/table"
)

// fieldOf describes a column by its cells. Numbers are loose text, so that they keep every digit. A mix is text.
func fieldOf(name string, cells []cell) table.Field {
	allStartWith := func(firsts string) bool {
		return !slices.ContainsFunc(cells, func(c cell) bool { return strings.IndexByte(firsts, c.raw[0]) < 0 })
	}
	field := table.Field{Name: name, Type: data.Type{Kind: data.Text}}
	switch {
	case allStartWith("-0123456789"):
		field.Loose, field.Numeric = true, true
		field.Long = slices.ContainsFunc(cells, func(c cell) bool { return len(c.raw) > table.MostDigits && !strings.Contains(c.raw, ".") })
	case allStartWith("tf"):
		field.Kind = data.Boolean
	case allStartWith("["):
		field.Kind, field.List = data.Number, true
	}
	return field
}

func (s *sheet) read(requests []table.Request, take func(int, []*data.Column) error) error {
	columns := make([]*data.Column, len(requests))
	for i, request := range requests {
		name, cells := s.names[request.Field], s.columns[request.Field]
		if !request.Numbers {
			columns[i] = s.texts(cells, fieldOf(name, cells).Kind)
			continue
		}
		numbers, row, err := s.numbers(cells)
		if err != nil {
			return fmt.Errorf("%s, column %q: %w", s.place(row), name, err)
		}
		columns[i] = &data.Column{Numbers: numbers}
	}
	return take(s.rows, columns)
}

func (s *sheet) place(row int) string {
	if s.lines == nil {
		return fmt.Sprint("row ", row+1)
	}
	return fmt.Sprint("line ", s.lines[row])
}

// texts returns cells as text, or as truths if they are of that kind.
func (s *sheet) texts(cells []cell, kind data.Kind) *data.Column {
	var dictionary data.Dictionary
	column := &data.Column{Type: data.Type{Kind: kind}, Integers: slices.Repeat([]int64{data.Null}, s.rows)}
	for _, c := range cells {
		if kind == data.Boolean {
			column.Integers[c.row] = table.Bit(c.raw == "true")
		} else if text := unquoted(c.raw); text != "" {
			column.Integers[c.row] = dictionary.Code(text)
		}
	}
	column.Symbols = dictionary.Symbols
	return column
}

func unquoted(raw string) string {
	if raw[0] == '"' {
		return gjson.Parse(raw).Str
	}
	return raw
}

// numbers returns cells as numbers, those of lists one after another. With an error it gives the row at fault.
func (s *sheet) numbers(cells []cell) (numbers []float64, row int, err error) {
	width, isList := 1, len(cells) > 0 && !slices.ContainsFunc(cells, func(c cell) bool { return c.raw[0] != '[' })
	if isList {
		width = len(gjson.Parse(cells[0].raw).Array())
	}
	if width == 0 || width*s.rows > s.mostCells() {
		return nil, cells[0].row, fmt.Errorf("a list of %d values is too short or too long", width)
	}
	numbers = slices.Repeat([]float64{math.NaN()}, width*s.rows)
	for _, c := range cells {
		items := []gjson.Result{{Raw: c.raw}}
		if isList {
			items = gjson.Parse(c.raw).Array()
		}
		if len(items) != width {
			return nil, c.row, fmt.Errorf("the list has %d values, where others have %d", len(items), width)
		}
		for i, item := range items {
			if numbers[c.row*width+i], err = number(item.Raw); err != nil {
				return nil, c.row, err
			}
		}
	}
	return numbers, 0, nil
}

func number(raw string) (float64, error) {
	text := unquoted(raw)
	value, err := strconv.ParseFloat(text, 64)
	switch {
	case err == nil:
		return value, nil
	case raw == "true", raw == "false":
		return float64(table.Bit(raw == "true")), nil
	case table.IsGap(text):
		return math.NaN(), nil
	}
	return 0, fmt.Errorf("%.40s is not a number", raw)
}
