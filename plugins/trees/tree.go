// Package trees owns the plain values that cross between the engine and a stage, and their tagged structs.
package trees

import (
	"maps"
	"math"
	"reflect"
	"slices"
)

// Arguments, results and parameters are trees. A tree is nil, a bool, a float64, a string, a []float64, a []any or
// a map[string]any, or one of the leaves below.
type (
	// A Product is what one stage hands to the next: a data set, a table or a model.
	Product interface {
		// Noun names the kind of product. It is called on a nil pointer.
		Noun() string
		// Digest hashes all that a later stage can see.
		Digest() string
	}

	// A Reference stands for a product, which may not be loaded, beside the results that describe it.
	Reference struct {
		Type       reflect.Type
		Digest     string
		Attributes map[string]any
		Load       func() (Product, error) // nil before the stage has a result
		Replays    bool                    // The product is a [Replayer] that does.

		Address    string // of the stage
		Provenance string // hashes the files from which the product derives
	}

	// A Replayer is a product that may read the carried columns of the data to which a stage applies it.
	Replayer interface{ ReplaysCarried() bool }

	// A Rule is an expression over the columns of a row.
	Rule interface {
		// Columns lists the names that follow "row.".
		Columns() []string
		// Holds takes a value for each of Columns: nil, a bool, an int64, a float64 or a string.
		Holds(values []any) (bool, error)
		// Key is a tree that changes whenever the rule's meaning does.
		Key() any
	}

	// Unknown is a value that depends on a stage which has not run.
	Unknown struct{}
)

var (
	productType = reflect.TypeFor[Product]()
	ruleType    = reflect.TypeFor[Rule]()
)

// NounOf names a type of product.
func NounOf(t reflect.Type) string { return reflect.Zero(t).Interface().(Product).Noun() }

// Of converts a Go value. A struct with a product field becomes a [Reference], and NaN becomes nil.
func Of(value any) any {
	switch v := value.(type) {
	case nil, bool, string, *Reference, Rule, Unknown:
		return v
	case float64:
		if math.IsNaN(v) {
			return nil
		}
		return v
	case []float64:
		if len(v) > 0 && !slices.ContainsFunc(v, math.IsNaN) {
			return slices.Clone(v)
		}
	}
	v := reflect.ValueOf(value)
	switch {
	case (v.Kind() == reflect.Pointer || v.Kind() == reflect.Map) && v.IsNil():
		return nil
	case v.Type().Implements(productType):
		return value
	case v.CanInt():
		return float64(v.Int())
	case v.CanUint():
		return float64(v.Uint())
	}
	switch v.Kind() {
	case reflect.Pointer:
		return Of(v.Elem().Interface())
	case reflect.String:
		return v.String()
	case reflect.Slice:
		items := make([]any, v.Len())
		for i := range items {
			items[i] = Of(v.Index(i).Interface())
		}
		return List(items)
	case reflect.Map:
		object := make(map[string]any, v.Len())
		for key, item := range v.Seq2() {
			object[key.String()] = Of(item.Interface())
		}
		return object
	default:
		return structTree(v)
	}
}

func structTree(v reflect.Value) any {
	object := map[string]any{}
	var product Product
	for _, f := range FieldsOf(v.Type()) {
		switch item := Of(v.FieldByIndex(f.index).Interface()); {
		case f.Product:
			if own, ok := item.(Product); ok {
				product = own
			}
		case f.Sparse && v.FieldByIndex(f.index).IsZero():
		case f.Rest:
			rest, _ := item.(map[string]any)
			maps.Copy(object, rest)
		default:
			object[f.Name] = item
		}
	}
	if product == nil {
		return object
	}
	return &Reference{
		Type: reflect.TypeOf(product), Digest: product.Digest(), Attributes: object, Replays: Replays(product),
		Load: func() (Product, error) { return product, nil },
	}
}

// Replays reports whether a tree holds a [Replayer] that does, or a reference to one.
func Replays(tree any) bool {
	return slices.ContainsFunc(Leaves[Replayer](tree), Replayer.ReplaysCarried) ||
		slices.ContainsFunc(Leaves[*Reference](tree), func(r *Reference) bool { return r.Replays })
}

// List gives a list its one form: []float64 if it holds numbers and nothing else.
func List(items []any) any {
	numbers := make([]float64, 0, len(items))
	for _, item := range items {
		number, ok := item.(float64)
		if !ok {
			return items
		}
		numbers = append(numbers, number)
	}
	if len(items) == 0 {
		return []any{}
	}
	return numbers
}

// Items returns the elements of a list in either form.
func Items(tree any) ([]any, bool) {
	if numbers, ok := tree.([]float64); ok {
		items := make([]any, len(numbers))
		for i, v := range numbers {
			items[i] = v
		}
		return items, true
	}
	items, ok := tree.([]any)
	return items, ok
}

// Rewrite copies a tree with each node replaced, children first and in a fixed order. A []float64 is one node.
func Rewrite(tree any, replace func(node any) any) any {
	switch v := tree.(type) {
	case []any:
		items := make([]any, len(v))
		for i, item := range v {
			items[i] = Rewrite(item, replace)
		}
		tree = List(items)
	case map[string]any:
		object := make(map[string]any, len(v))
		for _, key := range slices.Sorted(maps.Keys(v)) {
			object[key] = Rewrite(v[key], replace)
		}
		tree = object
	}
	return replace(tree)
}

// Leaves lists a tree's nodes of one type, without looking inside references.
func Leaves[T any](tree any) []T {
	var found []T
	Rewrite(tree, func(node any) any {
		if leaf, ok := node.(T); ok {
			found = append(found, leaf)
		}
		return nil
	})
	return found
}

// Placeholder is the tree of a stage's results before it has run.
func Placeholder(fields []Field) any {
	object := map[string]any{}
	var reference *Reference
	for _, f := range fields {
		switch {
		case f.Product:
			reference = &Reference{Type: f.Type, Attributes: object}
		case f.Type.Kind() == reflect.Struct:
			object[f.Name] = Placeholder(f.Fields)
		default:
			object[f.Name] = Unknown{}
		}
	}
	if reference != nil {
		return reference
	}
	return object
}

// Plain gives a tree as JSON can hold it: a reference as its attributes, and infinities as "inf" and "-inf".
func Plain(tree any) any {
	return Rewrite(tree, func(node any) any {
		switch v := node.(type) {
		case *Reference:
			return Plain(v.Attributes)
		case float64:
			if math.IsInf(v, 0) {
				return FormatNumber(v)
			}
		case []float64:
			if slices.ContainsFunc(v, func(number float64) bool { return math.IsInf(number, 0) }) {
				items, _ := Items(v)
				for i, item := range items {
					items[i] = Plain(item)
				}
				return items
			}
		}
		return node
	})
}

// Known reports whether a tree holds no unknown, and no reference to a stage that has not run.
func Known(tree any) bool {
	return len(Leaves[Unknown](tree)) == 0 && !slices.ContainsFunc(Leaves[*Reference](tree), func(r *Reference) bool { return r.Load == nil })
}

// References lists a tree's references, and those in their attributes.
func References(tree any) []*Reference {
	var all []*Reference
	for _, r := range Leaves[*Reference](tree) {
		all = append(append(all, r), References(r.Attributes)...)
	}
	return all
}

// Products replaces each reference in a stage's arguments by its product.
func Products(arguments map[string]any) (map[string]any, error) {
	var failure error
	loaded := Rewrite(arguments, func(node any) any {
		if r, ok := node.(*Reference); ok && failure == nil {
			node, failure = r.Load()
		}
		return node
	})
	return loaded.(map[string]any), failure
}
