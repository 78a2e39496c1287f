package table

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/baum-pipelines/baum/plugins/data"
	"github.com/baum-pipelines/baum/plugins/memory"
)

// IsGap knows the words that stand for a missing number.
func IsGap(text string) bool {
	return slices.Contains([]string{"", "na", "n/a", "#n/a", "nan", "null"}, strings.ToLower(text))
}

// plainNumber reads text that is a number and nothing more. 007 is not: its zeros would be lost.
func plainNumber(text string) (float64, bool) {
	digits := strings.TrimPrefix(text, "-")
	number, err := strconv.ParseFloat(text, 64)
	padded := len(digits) > 1 && digits[0] == '0' && digits[1] != '.'
	tooLong := math.Abs(number) >= 1<<53 && !strings.ContainsAny(text, ".eE")
	return number, err == nil && !padded && !tooLong && digits[0] != '+' && digits[0] <= '9'
}

// parsed reads every symbol of a column that is no gap. It gives nil if one cannot be read, or all are gaps.
func parsed[T int64 | float64](c *data.Column, null T, parse func(string) (T, bool)) []T {
	values, found := make([]T, len(c.Symbols)), false
	for i, symbol := range c.Symbols {
		value, ok := parse(symbol)
		values[i], found = value, found || ok
		if !ok && !IsGap(symbol) {
			return nil
		} else if !ok {
			values[i] = null
		}
	}
	if !found {
		return nil
	}
	cells := memory.Allocate[T](c.Len())
	for i, code := range c.Integers {
		cells[i] = null
		if code != data.Null {
			cells[i] = values[code]
		}
	}
	return cells
}

// Infer turns a column of text into one of whole numbers, numbers or truths, if that loses nothing.
func Infer(c *data.Column) *data.Column {
	if cells := parsed(c, data.Null, func(text string) (int64, bool) {
		whole, _ := strconv.ParseInt(text, 10, 64)
		return whole, strconv.FormatInt(whole, 10) == text
	}); cells != nil {
		return &data.Column{Name: c.Name, Type: data.Type{Kind: data.Integer}, Integers: cells}
	}
	fractions := map[float64]bool{}
	if cells := parsed(c, math.NaN(), func(text string) (float64, bool) {
		number, ok := plainNumber(text)
		ok = ok && !fractions[number] // 1.1 and 1.10 may be two things, though 1 and 1.0 are not.
		fractions[number] = number != math.Trunc(number)
		return number, ok
	}); cells != nil {
		return &data.Column{Name: c.Name, Numbers: cells}
	}
	if cells := parsed(c, data.Null, func(text string) (int64, bool) {
		return Bit(strings.EqualFold(text, "true")), strings.EqualFold(text, "true") || strings.EqualFold(text, "false")
	}); cells != nil {
		return &data.Column{Name: c.Name, Type: data.Type{Kind: data.Boolean}, Integers: cells}
	}
	return c
}

var localDate = regexp.MustCompile(`^\d{1,2}[-/.](\d{1,2}|[A-Za-z]{3})[-/.]\d{2,4}\b`)

// orderOf makes a column of text sort as what it spells.
func orderOf(c *data.Column) (*data.Column, error) {
	if c.Kind != data.Text {
		return c, nil
	}
	if numbers, err := Numbers(c); err == nil {
		return &data.Column{Name: c.Name, Numbers: numbers}, nil
	}
	if cells := parsed(c, data.Null, func(text string) (int64, bool) {
		for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05", "2006-01-02T15:04:05Z07", time.DateOnly, time.TimeOnly} {
			if moment, err := time.Parse(layout, strings.Replace(text, " ", "T", 1)); err == nil {
				return moment.UnixMicro(), true
			}
		}
		return 0, false
	}); cells != nil {
		return &data.Column{Name: c.Name, Type: data.Type{Kind: data.Time, Tick: time.Microsecond}, Integers: cells}, nil
	}
	if i := slices.IndexFunc(c.Symbols, localDate.MatchString); i >= 0 {
		return nil, fmt.Errorf("the order column %q has dates such as %q, whose day and month cannot be told apart; write them as 2027-01-31", c.Name, c.Symbols[i])
	}
	return c, nil
}
