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
