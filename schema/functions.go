package schema

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"sync"

	"github.com/hashicorp/hcl/v2/ext/tryfunc"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"
	"github.com/zclconf/go-cty/cty/function/stdlib"

	"github.com/baum-pipelines/baum/plugins/blame"
	"github.com/baum-pipelines/baum/plugins/kernel"
	"github.com/baum-pipelines/baum/plugins/trees"
)

// FunctionNames lists the functions.
var FunctionNames = sync.OnceValue(func() []string { return slices.Sorted(maps.Keys(functions(&Pipeline{}))) })

// functions returns those of a pipeline. None reads a clock or draws a random number.
func functions(p *Pipeline) map[string]function.Function {
	return map[string]function.Function{
		"abs": stdlib.AbsoluteFunc, "ceil": stdlib.CeilFunc, "floor": stdlib.FloorFunc, "log": stdlib.LogFunc, "max": stdlib.MaxFunc,
		"min": stdlib.MinFunc, "parseint": stdlib.ParseIntFunc, "pow": stdlib.PowFunc, "signum": stdlib.SignumFunc, "int": stdlib.IntFunc,

		"chomp": stdlib.ChompFunc, "format": stdlib.FormatFunc, "formatlist": stdlib.FormatListFunc, "indent": stdlib.IndentFunc,
		"join": stdlib.JoinFunc, "lower": stdlib.LowerFunc, "regex": stdlib.RegexFunc, "regexall": stdlib.RegexAllFunc,
		"regexreplace": stdlib.RegexReplaceFunc, "replace": stdlib.ReplaceFunc, "split": stdlib.SplitFunc, "strlen": stdlib.StrlenFunc,
		"strrev": stdlib.ReverseFunc, "substr": stdlib.SubstrFunc, "title": stdlib.TitleFunc, "trim": stdlib.TrimFunc,
		"trimprefix": stdlib.TrimPrefixFunc, "trimspace": stdlib.TrimSpaceFunc, "trimsuffix": stdlib.TrimSuffixFunc, "upper": stdlib.UpperFunc,
		"formatdate": stdlib.FormatDateFunc, "timeadd": stdlib.TimeAddFunc,

		"chunklist": stdlib.ChunklistFunc, "coalesce": stdlib.CoalesceFunc, "coalescelist": stdlib.CoalesceListFunc, "compact": stdlib.CompactFunc,
		"concat": stdlib.ConcatFunc, "contains": stdlib.ContainsFunc, "distinct": stdlib.DistinctFunc, "element": stdlib.ElementFunc,
		"flatten": stdlib.FlattenFunc, "keys": stdlib.KeysFunc, "lookup": stdlib.LookupFunc, "merge": stdlib.MergeFunc,
		"reverse": stdlib.ReverseListFunc, "setintersection": stdlib.SetIntersectionFunc, "setproduct": stdlib.SetProductFunc,
		"setsubtract": stdlib.SetSubtractFunc, "setunion": stdlib.SetUnionFunc, "slice": stdlib.SliceFunc, "sort": stdlib.SortFunc,
		"values": stdlib.ValuesFunc, "zipmap": stdlib.ZipmapFunc, "csvdecode": stdlib.CSVDecodeFunc,

		"tobool": stdlib.MakeToFunc(cty.Bool), "tonumber": stdlib.MakeToFunc(cty.Number), "tostring": stdlib.MakeToFunc(cty.String),
		"tolist": stdlib.MakeToFunc(cty.List(cty.DynamicPseudoType)), "tomap": stdlib.MakeToFunc(cty.Map(cty.DynamicPseudoType)),
		"toset": stdlib.MakeToFunc(cty.Set(cty.DynamicPseudoType)), "try": tryfunc.TryFunc, "can": tryfunc.CanFunc,

		"file": of(func(path string) (any, error) { return p.readFile(path) }),
		// go-cty's own parses each level of nesting again, which takes seconds on a model's parameters.
		"jsondecode": of(func(text string) (tree any, err error) {
			err = json.Unmarshal([]byte(text), &tree)
			return tree, err
		}),
		"jsonencode": of(func(tree any) (any, error) {
			text, err := json.Marshal(trees.Plain(tree))
			return string(text), err
		}),
		"length":  of(length),
		"range":   variadic(numberRange),
		"exp":     of(func(v float64) (any, error) { return math.Exp(v), nil }),
		"sqrt":    of(func(v float64) (any, error) { return math.Sqrt(v), nil }),
		"sum":     over(kernel.Sum),
		"mean":    over(mean),
		"stddev":  over(deviation),
		"alltrue": of(func(truths []bool) (any, error) { return !slices.Contains(truths, false), nil }),
		"anytrue": of(func(truths []bool) (any, error) { return slices.Contains(truths, true), nil }),
		"argmin":  of(func(tree any) (any, error) { return best(tree, 1) }),
		"argmax":  of(func(tree any) (any, error) { return best(tree, -1) }),
	}
}

// variadic makes a function on trees, whose result is unknown if any argument is.
func variadic[T any](call func(arguments []T) (any, error)) function.Function {
	return function.New(&function.Spec{
		VarParam: &function.Parameter{Name: "value", Type: cty.DynamicPseudoType},
		Type:     function.StaticReturnType(cty.DynamicPseudoType),
		Impl: func(values []cty.Value, _ cty.Type) (cty.Value, error) {
			arguments := make([]T, len(values))
			for i, value := range values {
				tree := treeOf(value)
				if len(trees.Leaves[trees.Unknown](tree)) > 0 {
					return cty.DynamicVal, nil
				}
				if err := trees.Bind(tree, &arguments[i]); err != nil {
					return cty.NilVal, function.NewArgError(i, blame.Each(err)[0])
				}
			}
			result, err := call(arguments)
			if number, ok := result.(float64); ok && math.IsNaN(number) {
				err = errors.New("the result is not a number")
			}
			return valueOf(result, nil), err
		},
	})
}

func of[T any](call func(T) (any, error)) function.Function {
	return variadic(func(arguments []T) (any, error) {
		if len(arguments) != 1 {
			return nil, fmt.Errorf("it takes one argument, not %d", len(arguments))
		}
		return call(arguments[0])
	})
}

// elements lists those of a list or a map, with their keys.
func elements(tree any) (keys, items []any, err error) {
	if object, ok := tree.(map[string]any); ok {
		for _, key := range slices.Sorted(maps.Keys(object)) {
			keys, items = append(keys, key), append(items, object[key])
		}
		return keys, items, nil
	}
	items, ok := trees.Items(tree)
	if !ok {
		return nil, nil, fmt.Errorf("it takes a list or a map, not %s", trees.Brief(tree))
	}
	for i := range items {
		keys = append(keys, float64(i))
	}
	return keys, items, nil
}

func length(tree any) (any, error) {
	if text, ok := tree.(string); ok {
		return float64(len([]rune(text))), nil
	}
	keys, _, err := elements(tree)
	return float64(len(keys)), err
}

func mean(values []float64) float64 { return kernel.Sum(values) / float64(len(values)) }

func deviation(values []float64) float64 {
	middle, squares := mean(values), 0.0
	for _, v := range values {
		squares += (v - middle) * (v - middle)
	}
	return math.Sqrt(squares / max(0, float64(len(values)-1)))
}

func over(reduce func([]float64) float64) function.Function {
	return of(func(tree any) (any, error) {
		_, items, err := elements(tree)
		var numbers []float64
		if err == nil {
			err = trees.Bind(items, &numbers)
		}
		return reduce(numbers), err
	})
}

// best returns the first key whose value, times a sign, is least. It passes over nulls.
func best(tree any, sign float64) (key any, err error) {
	keys, items, err := elements(tree)
	least := 0.0
	for i, item := range items {
		number, ok := item.(float64)
		if !ok && item != nil {
			return nil, fmt.Errorf("it takes numbers, but %s is %s", trees.Brief(keys[i]), trees.Brief(item))
		}
		if ok && (key == nil || sign*number < least) {
			key, least = keys[i], sign*number
		}
	}
	if key == nil && err == nil {
		err = errors.New("there is no number to pick")
	}
	return key, err
}

// numberRange is go-cty's range, without its limit of 1024 numbers.
func numberRange(arguments []float64) (any, error) {
	const most = 1 << 20
	if len(arguments) == 1 {
		arguments = []float64{0, arguments[0]}
	}
	if len(arguments) == 2 {
		arguments = append(arguments, math.Copysign(1, arguments[1]-arguments[0]))
	}
	if len(arguments) != 3 {
		return nil, errors.New("it takes a limit, or a start, a limit and perhaps a step")
	}
	count := math.Ceil((arguments[1]-arguments[0])/arguments[2] - 1e-9)
	if !(count >= 0 && count <= most) {
		return nil, fmt.Errorf("the step must reach the limit within %d numbers", most)
	}
	numbers := make([]float64, int(count))
	for i := range numbers {
		numbers[i] = arguments[0] + float64(i)*arguments[2]
	}
	return numbers, nil
}
