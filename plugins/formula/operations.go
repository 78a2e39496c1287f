// Package formula owns expressions over a row's columns, in a form that a model file can hold and that runs quickly
// without HCL.
//
// A formula is a tree: null, a truth, a number, a text, or a list of an operation's name and its arguments, as in
// ["log", ["/", ["row", "close"], ["previous", "close"]]].
package formula

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"unicode"

	"github.com/baum-pipelines/baum/plugins/blame"
)

// These operations read a column, by its name.
const (
	Row      = "row"
	Previous = "previous"
)

// If takes a condition and two values.
const If = "?"

// A Named is the formula of a new column.
type Named struct {
	Name    string `baum:"name,required"`
	Formula any    `baum:"formula"`
}

func truth(holds bool) float64 {
	if holds {
		return 1
	}
	return 0
}

// unary and binary are the operations on numbers. A truth is 0 or 1.
var (
	unary = map[string]func(x float64) float64{
		"abs": math.Abs, "ceil": math.Ceil, "floor": math.Floor, "int": math.Trunc, "exp": math.Exp, "log": math.Log, "sqrt": math.Sqrt,
		"sin": math.Sin, "cos": math.Cos,
		"signum": func(x float64) float64 { return truth(x > 0) - truth(x < 0) },
		"-":      func(x float64) float64 { return -x },
		"!":      func(x float64) float64 { return truth(x == 0) },
	}
	binary = map[string]func(x, y float64) float64{
		"pow": math.Pow, "atan2": math.Atan2, "min": math.Min, "max": math.Max, "%": math.Mod,
		"log": func(x, base float64) float64 { return math.Log(x) / math.Log(base) },
		"+":   func(x, y float64) float64 { return x + y },
		"-":   func(x, y float64) float64 { return x - y },
		"*":   func(x, y float64) float64 { return x * y },
		"/":   func(x, y float64) float64 { return x / y },
		"<":   func(x, y float64) float64 { return truth(x < y) },
		"<=":  func(x, y float64) float64 { return truth(x <= y) },
		">":   func(x, y float64) float64 { return truth(x > y) },
		">=":  func(x, y float64) float64 { return truth(x >= y) },
	}
)

// counts gives the least and most arguments of the other operations, and of those that take a choice of counts.
var counts = map[string][2]int{
	Row: {1, 1}, Previous: {1, 1}, If: {3, 3}, "==": {2, 2}, "!=": {2, 2}, "&&": {2, 2}, "||": {2, 2}, "tostring": {1, 1},
	"coalesce": {2, math.MaxInt}, "min": {2, math.MaxInt}, "max": {2, math.MaxInt}, "log": {1, 2}, "-": {1, 2},
}

// Check refuses an operation that does not exist, or that takes another number of arguments.
func Check(operation string, arguments int) error {
	count, listed := counts[operation]
	switch {
	case listed:
	case unary[operation] != nil:
		count = [2]int{1, 1}
	case binary[operation] != nil:
		count = [2]int{2, 2}
	default:
		return fmt.Errorf("there is no function %q of a row's columns.%s", operation, blame.Suggest(operation, functions()))
	}
	if arguments < count[0] || arguments > count[1] {
		return fmt.Errorf("%s cannot take %d arguments", operation, arguments)
	}
	return nil
}

func functions() []string {
	all := slices.Concat(slices.Collect(maps.Keys(unary)), slices.Collect(maps.Keys(binary)), []string{"coalesce", "tostring"})
	slices.Sort(all)
	return slices.DeleteFunc(slices.Compact(all), func(name string) bool { return !unicode.IsLetter(rune(name[0])) })
}

// Columns lists the columns that a formula reads.
func Columns(formula any) (names []string) {
	list, _ := formula.([]any)
	if len(list) == 2 && (list[0] == Row || list[0] == Previous) {
		return []string{fmt.Sprint(list[1])}
	}
	for _, argument := range list {
		names = append(names, Columns(argument)...)
	}
	return names
}

// LooksBack reports whether a formula reads the previous row.
func LooksBack(formula any) bool {
	list, _ := formula.([]any)
	return len(list) > 0 && list[0] == Previous || slices.ContainsFunc(list, LooksBack)
}
