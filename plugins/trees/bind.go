package trees

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"reflect"
	"slices"
	"strconv"

	"github.com/baum-pipelines/baum/plugins/blame"
)

// Bind checks a tree against the struct, list, map or value that dst points to, and stores it there with the
// defaults. It reports every mistake, each as an [blame.ArgumentError].
func Bind(tree, dst any) error {
	var b binder
	b.value(tree, reflect.ValueOf(dst).Elem(), "")
	return errors.Join(b.mistakes...)
}

// A Validator checks what tags cannot. Products in it may be empty stand-ins.
type Validator interface{ Validate() error }

type binder struct {
	mistakes []error
	unknowns int
	noun     string // of the field in hand
}

const mostMistakes = 20

func (b *binder) fail(path, format string, values ...any) {
	if len(b.mistakes) < mostMistakes {
		b.mistakes = append(b.mistakes, blame.Invalid(path, format, values...))
	}
}

func (b *binder) value(tree any, dst reflect.Value, path string) {
	t := dst.Type()
	switch {
	case tree == Unknown{}:
		b.unknowns++
	case t.Implements(productType):
		b.product(tree, dst, path)
	case t.Kind() == reflect.Interface && tree == nil:
	case tree != nil && reflect.TypeOf(tree) == t && t != reflect.TypeFor[map[string]any]() && t != reflect.TypeFor[[]any]():
		dst.Set(reflect.ValueOf(tree))
	case t.Kind() == reflect.Interface && reflect.TypeOf(tree).Implements(t):
		b.unknowns += len(Leaves[Unknown](tree))
		dst.Set(reflect.ValueOf(tree))
	case t.Kind() == reflect.Pointer:
		dst.Set(reflect.New(t.Elem()))
		b.value(tree, dst.Elem(), path)
	case !b.collection(tree, dst, path) && !scalar(tree, dst):
		b.fail(path, "must be a %s, not %s", describe(t), Brief(tree))
	}
}

func (b *binder) product(tree any, dst reflect.Value, path string) {
	found := reflect.ValueOf(tree)
	reference, isReference := tree.(*Reference)
	if isReference {
		found = reflect.New(reference.Type.Elem())
	}
	if tree != nil && found.Type().AssignableTo(dst.Type()) {
		dst.Set(found)
		return
	}
	noun := cmp.Or(b.noun, describe(dst.Type()))
	object, _ := tree.(map[string]any)
	if isReference {
		object = reference.Attributes
	}
	for _, key := range slices.Backward(slices.Sorted(maps.Keys(object))) {
		if inner, ok := object[key].(*Reference); ok && inner.Type.AssignableTo(dst.Type()) {
			b.fail(path, "must be one %s, but this holds several; pick one, as with [%q]", noun, key)
			return
		}
	}
	hint := ""
	if _, quoted := tree.(string); quoted {
		hint = "; refer to a block without quotes"
	}
	b.fail(path, "must be a %s, not %s%s", noun, Brief(tree), hint)
}

func (b *binder) collection(tree any, dst reflect.Value, path string) bool {
	object, isObject := tree.(map[string]any)
	items, isList := Items(tree)
	switch t := dst.Type(); {
	case t.Kind() == reflect.Struct && isObject:
		b.object(object, dst, path)
	case t.Kind() == reflect.Map && isObject:
		dst.Set(reflect.MakeMap(t))
		for _, key := range slices.Sorted(maps.Keys(object)) {
			item := reflect.New(t.Elem()).Elem()
			b.value(object[key], item, blame.Within(path, key))
			dst.SetMapIndex(reflect.ValueOf(key), item)
		}
	case t.Kind() == reflect.Slice && isList && len(items) == 0:
		dst.SetZero() // A tree does not tell nil from empty, so a round trip gives nil.
	case t.Kind() == reflect.Slice && isList:
		dst.Set(reflect.MakeSlice(t, len(items), len(items)))
		for i, item := range items {
			b.value(item, dst.Index(i), fmt.Sprintf("%s[%d]", path, i))
		}
	case t.Kind() == reflect.Slice && t.Elem().Implements(productType):
		// One product serves as a list of one, and the instances of a for_each as a list of all.
		items = []any{tree}
		if isObject {
			items = nil
			for _, key := range slices.Sorted(maps.Keys(object)) {
				items = append(items, object[key])
			}
		}
		return b.collection(items, dst, path)
	default:
		return false
	}
	return true
}

// scalar converts between numbers, text and truth as HCL does.
func scalar(tree any, dst reflect.Value) bool {
	text, isText := tree.(string)
	number, isNumber := tree.(float64)
	if parsed, err := strconv.ParseFloat(text, 64); isText && err == nil && !math.IsNaN(parsed) {
		number, isNumber = parsed, true
	}
	whole := isNumber && number == math.Trunc(number) && math.Abs(number) <= 1<<53
	truth, isTruth := tree.(bool)
	switch kind := dst.Kind(); {
	case kind == reflect.String && isText:
		dst.SetString(text)
	case kind == reflect.String && isNumber:
		dst.SetString(FormatNumber(number))
	case kind == reflect.String && isTruth:
		dst.SetString(strconv.FormatBool(truth))
	case kind == reflect.Bool && (text == "true" || text == "false"):
		dst.SetBool(text == "true")
	case kind == reflect.Float64 && isNumber:
		dst.SetFloat(number)
	case dst.CanInt() && whole:
		dst.SetInt(int64(number))
	case dst.CanUint() && whole && number >= 0:
		dst.SetUint(uint64(number))
	default:
		return false
	}
	return true
}

func (b *binder) object(object map[string]any, dst reflect.Value, path string) {
	fields, before := FieldsOf(dst.Type()), len(b.mistakes)+b.unknowns
	rest := maps.Clone(object)
	for _, f := range fields {
		delete(rest, f.Name)
	}
	for _, f := range fields {
		if f.Rest {
			b.value(rest, dst.FieldByIndex(f.index), path)
			rest = nil
		} else {
			b.field(f, object[f.Name], dst.FieldByIndex(f.index), blame.Within(path, f.Name))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(rest)) {
		b.fail(blame.Within(path, name), "is not expected here.%s", blame.Suggest(name, Names(fields)))
	}
	if validator, ok := dst.Addr().Interface().(Validator); ok && len(b.mistakes)+b.unknowns == before {
		if err := validator.Validate(); err != nil {
			b.mistakes = append(b.mistakes, blame.Under(path, err))
		}
	}
}

func (b *binder) field(f Field, tree any, dst reflect.Value, path string) {
	switch {
	case tree != nil:
	case f.Required:
		b.fail(path, "is required. %s", f.Help)
		return
	case f.Default != "":
		tree = f.Default
	case f.Block:
		tree = map[string]any{}
	default:
		return
	}
	before := len(b.mistakes) + b.unknowns
	b.noun = f.Noun
	b.value(tree, dst, path)
	if len(b.mistakes)+b.unknowns > before {
		return
	}
	if len(f.Choices) > 0 && !slices.Contains(f.Choices, dst.String()) && dst.String()+f.Default != "" {
		b.fail(path, "cannot be %q.%s", dst.String(), blame.Suggest(dst.String(), f.Choices))
	}
	if len(f.Range) == 2 {
		least, _ := strconv.ParseFloat(f.Range[0], 64)
		most, _ := strconv.ParseFloat(f.Range[1], 64)
		switch number, _ := Of(dst.Interface()).(float64); {
		case number < least:
			b.fail(path, "must be at least %s, not %s", f.Range[0], FormatNumber(number))
		case number > most:
			b.fail(path, "must be at most %s, not %s", f.Range[1], FormatNumber(number))
		}
	}
}
