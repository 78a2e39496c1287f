package formula

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/baum-pipelines/baum/plugins/data"
	"github.com/baum-pipelines/baum/plugins/memory"
	"github.com/baum-pipelines/baum/plugins/parallel"
	"github.com/baum-pipelines/baum/plugins/trees"
)

// Evaluate works a formula out for each row of a set. What is made of a missing cell is missing. It gives numbers or,
// for text, places among the symbols, which are sorted.
func Evaluate(ctx context.Context, formula any, s *data.Set) (values []float64, symbols []string, err error) {
	c := &compiler{ctx: ctx, set: s}
	t, err := c.compile(formula)
	if err != nil {
		return nil, nil, err
	}
	values = memory.Allocate[float64](s.Rows())
	err = parallel.Ranges(ctx, len(values), 1<<14, func(first, end int) error {
		for row := first; row < end; row++ {
			values[row] = t.at(row)
			if math.IsInf(values[row], 0) {
				return fmt.Errorf("%s gives no finite number, as with the log of 0 or a division by it; "+
					"for a missing value there, write a condition such as row.x > 0 ? log(row.x) : null", s.Place(row))
			}
		}
		return nil
	})
	if err == nil && t.kind == text {
		symbols = sortCodes(values, c.texts.Symbols)
	}
	return values, symbols, err
}

// sortCodes renumbers codes by the order of their symbols, and returns those that occur.
func sortCodes(codes []float64, symbols []string) []string {
	c := data.NewText("", symbols, len(codes))
	for row, code := range codes {
		c.Integers[row] = data.Null
		if code >= 0 {
			c.Integers[row] = int64(code)
		}
	}
	ranks, sorted := c.Categories()
	for row, rank := range ranks {
		if rank >= 0 {
			codes[row] = float64(rank)
		}
	}
	return sorted
}

type kind int

const (
	null kind = iota
	number
	text
)

// A term is a compiled formula. At a row it gives NaN for null, an infinity for a value that does not exist, and for
// text a code in the compiler's dictionary.
type term struct {
	kind kind
	at   func(row int) float64
}

func constant(k kind, value float64) term { return term{k, func(int) float64 { return value }} }

type compiler struct {
	ctx   context.Context
	set   *data.Set
	texts data.Dictionary
}

func (c *compiler) compile(formula any) (term, error) {
	switch v := formula.(type) {
	case nil:
		return constant(null, math.NaN()), nil
	case bool:
		return constant(number, truth(v)), nil
	case float64:
		return constant(number, v), nil
	case string:
		return constant(text, float64(c.texts.Code(v))), nil
	}
	list, _ := formula.([]any)
	if len(list) == 0 {
		return term{}, fmt.Errorf("%s is no formula", trees.Brief(formula))
	}
	operation, arguments := fmt.Sprint(list[0]), list[1:]
	if err := Check(operation, len(arguments)); err != nil {
		return term{}, err
	}
	if operation == Row || operation == Previous {
		return c.column(fmt.Sprint(arguments[0]), operation == Previous)
	}
	terms := make([]term, len(arguments))
	for i, argument := range arguments {
		var err error
		if terms[i], err = c.compile(argument); err != nil {
			return term{}, err
		}
	}
	return c.operate(operation, terms)
}

// column reads a date as days and a time as seconds, since 1970, and a duration as seconds.
func (c *compiler) column(name string, previous bool) (term, error) {
	column, err := c.set.Measure(c.ctx, name)
	if err != nil {
		return term{}, err
	}
	t := term{number, column.Number}
	switch column.Kind {
	case data.Time:
		t.at = func(row int) float64 { return column.Number(row) * column.Tick.Seconds() }
	case data.Text:
		codes := make([]float64, len(column.Symbols))
		for i, symbol := range column.Symbols {
			codes[i] = float64(c.texts.Code(symbol))
		}
		t = term{text, func(row int) float64 {
			if column.IsNull(row) {
				return math.NaN()
			}
			return codes[column.Integers[row]]
		}}
	}
	if previous {
		return c.previous(t), c.set.InOrder()
	}
	return t, nil
}

// previous is null at the start of each sequence.
func (c *compiler) previous(t term) term {
	starts := memory.Allocate[bool](c.set.Rows() + 1)
	for sequence := range c.set.Sequences() {
		first, _ := c.set.Sequence(sequence)
		starts[first] = true
	}
	return term{t.kind, func(row int) float64 {
		if starts[row] {
			return math.NaN()
		}
		return t.at(row - 1)
	}}
}

func (c *compiler) operate(operation string, terms []term) (term, error) {
	switch operation {
	case If:
		return choose(terms[0], terms[1], terms[2])
	case "coalesce":
		return coalesce(terms)
	case "==", "!=":
		return compare(terms[0], terms[1], operation == "==")
	case "tostring":
		return c.toText(terms[0]), nil
	}
	switch {
	case slices.ContainsFunc(terms, func(t term) bool { return t.kind == text }):
		return term{}, fmt.Errorf("%s takes numbers, but is given text; check the quotes, and the column's cells", operation)
	case operation == "&&" || operation == "||":
		return connect(terms[0], terms[1], operation == "||"), nil
	case len(terms) == 1:
		f := unary[operation]
		return apply(func(x, _ float64) float64 { return f(x) }, terms[0], constant(number, 0)), nil
	}
	result := terms[0]
	for _, next := range terms[1:] {
		result = apply(binary[operation], result, next)
	}
	return result, nil
}

// toText makes a factor of numbers.
func (c *compiler) toText(t term) term {
	if t.kind != number {
		return t
	}
	codes, known := memory.Allocate[float64](c.set.Rows()), map[float64]float64{}
	for row := range codes {
		value := t.at(row) + 0 // Adding 0 turns −0 into 0.
		if !isFinite(value) {
			codes[row] = value
			continue
		}
		if _, found := known[value]; !found {
			known[value] = float64(c.texts.Code(trees.FormatNumber(value)))
		}
		codes[row] = known[value]
	}
	return term{text, func(row int) float64 { return codes[row] }}
}
