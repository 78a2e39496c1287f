package trees

import (
	"maps"
	"math"
	"reflect"
	"slices"
)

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

// Replays reports whether a tree holds a [Replayer] that does, or a reference to one.
func Replays(tree any) bool {
	return slices.ContainsFunc(Leaves[Replayer](tree), Replayer.ReplaysCarried) ||
		slices.ContainsFunc(Leaves[*Reference](tree), func(r *Reference) bool { return r.Replays })
}
