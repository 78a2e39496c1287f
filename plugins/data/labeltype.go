package data

import (
	"strconv"
	"time"
)

// labelTypes names the kinds of label that predictions keep. Any other gives text.
var labelTypes = map[Kind]string{Number: "number", Integer: "integer", Unsigned: "unsigned", Boolean: "boolean", Date: "date"}

// withLabelType returns a column of classes or states as the type that a name from labelTypes gives. It returns the
// column itself if that is text, or if one of its symbols is no such value.
func withLabelType(c *Column, name string) *Column {
	values := &Column{Name: c.Name, Type: Type{Kind: Text}}
	for kind, known := range labelTypes {
		if known == name {
			values.Kind = kind
		}
	}
	if values.Kind == Text || c.Kind != Text {
		return c
	}
	for _, symbol := range c.Symbols {
		if values.appendSpelt(symbol) != nil {
			return c
		}
	}
	typed := values.Take(c.Len(), func(i int) int { return int(max(-1, c.Integers[i])) })
	typed.Spelling = c
	return typed
}

func (c *Column) appendSpelt(text string) (err error) {
	var whole int64
	switch c.Kind {
	case Number:
		number, err := strconv.ParseFloat(text, 64)
		c.Numbers = append(c.Numbers, number)
		return err
	case Unsigned:
		var unsigned uint64
		unsigned, err = strconv.ParseUint(text, 10, 64)
		whole = int64(unsigned)
	case Boolean:
		var truth bool
		truth, err = strconv.ParseBool(Plain(text))
		if truth {
			whole = 1
		}
	case Date:
		var day time.Time
		day, err = time.Parse(time.DateOnly, text)
		whole = day.Unix() / (24 * 60 * 60)
	default:
		whole, err = strconv.ParseInt(text, 10, 64)
	}
	c.Integers = append(c.Integers, whole)
	return err
}
