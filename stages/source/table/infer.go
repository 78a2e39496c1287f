package table

import (
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/baum-pipelines/baum/plugins/data"
	"github.com/baum-pipelines/baum/plugins/memory"
)

// IsGap knows the words that stand for a missing number.
func IsGap(text string) bool {
	return slices.Contains([]string{"", "na", "n/a", "#n/a", "nan", "null"}, strings.ToLower(text))
}

var wellName = regexp.MustCompile(`^\d+[eE]\d+$`)

// plainNumber reads text that is a number and nothing more. Codes such as 007, 1E5 and 1_2 are not.
func plainNumber(text string) (float64, bool) {
	number, err := strconv.ParseFloat(text, 64)
	if err != nil || strings.Contains(text, "_") {
		return 0, false
	}
	digits := strings.TrimPrefix(text, "-")
	padded := len(digits) > 1 && digits[0] == '0' && digits[1] != '.'
	tooLong := math.Abs(number) >= 1<<53 && !strings.ContainsAny(text, ".eE")
	code := strings.ContainsAny(text, "eE") && wellName.MatchString(text)
	return number, !padded && !tooLong && !code && digits[0] != '+' && digits[0] <= '9'
}

// parsed reads every symbol of a column that is no gap. It gives nil if one cannot be read, or all are gaps.
func parsed[T int64 | float64](c *data.Column, null T, parse func(string) (T, bool)) []T {
	values, found := make([]T, len(c.Symbols)), false
	for i, symbol := range c.Symbols {
		value, ok := parse(symbol)
		switch {
		case ok:
			values[i], found = value, true
		case IsGap(symbol):
			values[i] = null
		default:
			return nil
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

// Infer turns a column of text into one of whole numbers, numbers or truths, if that makes no two things one. Where
// such a cell would be written otherwise, the column keeps its spelling.
func Infer(c *data.Column) *data.Column {
	if cells := parsed(c, data.Null, wholeNumber); cells != nil {
		return &data.Column{Name: c.Name, Type: data.Type{Kind: data.Integer}, Integers: cells}
	}
	spellings := make(map[float64]string)
	numbers := parsed(c, math.NaN(), func(text string) (float64, bool) {
		number, ok := plainNumber(text)
		earlier, seen := spellings[number]
		if ok {
			spellings[number] = text
		}
		return number, ok && (!seen || data.Plain(earlier) == data.Plain(text)) // 1.1 and 1.10 may be two things.
	})
	if numbers != nil {
		return &data.Column{Name: c.Name, Numbers: numbers, Spelling: c}
	}
	if cells := parsed(c, data.Null, truth); cells != nil {
		return &data.Column{Name: c.Name, Type: data.Type{Kind: data.Boolean}, Integers: cells, Spelling: c}
	}
	return c
}

func wholeNumber(text string) (int64, bool) {
	whole, _ := strconv.ParseInt(text, 10, 64)
	return whole, strconv.FormatInt(whole, 10) == text
}

func truth(text string) (int64, bool) {
	plain := data.Plain(text)
	return Bit(plain == "true"), plain == "true" || plain == "false"
}
