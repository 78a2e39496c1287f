// Package parameter owns the two forms of a model's parameters: the tree that users see, and the vector of free numbers.
package parameter

import (
	"maps"
	"slices"
	"strings"

	"github.com/baum-pipelines/baum/plugins/trees"
)

// Derived is the key under which a full set of parameters lists those that follow from the others, and so need not be given.
const Derived = "_derived"

// Lacks names a parameter of a full set that is not given, or returns "".
func Lacks(given, full any) string { return lacks(given, full, "") }

func lacks(given, full any, name string) string {
	if object, ok := full.(map[string]any); ok {
		have, _ := given.(map[string]any)
		derived, _ := object[Derived].([]any)
		for _, name := range slices.Sorted(maps.Keys(Visible(object))) {
			if slices.Contains(derived, any(name)) {
				continue
			}
			if inner := lacks(have[name], object[name], name); inner != "" {
				return inner
			}
		}
		return ""
	}
	items, _ := trees.Items(full)
	have, isList := trees.Items(given)
	if given == nil && full != nil || isList && len(have) == 0 && len(items) > 0 {
		return name
	}
	for i := range min(len(items), len(have)) {
		if inner := lacks(have[i], items[i], name); inner != "" {
			return inner
		}
	}
	return ""
}

// Visible returns parameters without their bookkeeping.
func Visible(parameters map[string]any) map[string]any {
	return trees.Rewrite(parameters, func(node any) any {
		if object, ok := node.(map[string]any); ok {
			maps.DeleteFunc(object, func(name string, _ any) bool { return strings.HasPrefix(name, "_") })
		}
		return node
	}).(map[string]any)
}

// First returns the first object of a given list of them, or nil.
func First(list any) map[string]any {
	if items, _ := list.([]any); len(items) > 0 {
		first, _ := items[0].(map[string]any)
		return first
	}
	return nil
}

// Placed reports whether a given list of members' parameters already tells them apart by where they lie. Their other
// parameters then start alike, since those of clusters would be in another order.
func Placed(list any) bool {
	items, _ := list.([]any)
	places := map[string]bool{}
	for _, item := range items {
		if object, ok := item.(map[string]any); ok {
			object = maps.Clone(object)
			maps.DeleteFunc(object, func(name string, _ any) bool { return name == "weights" || strings.HasPrefix(name, "covariance") })
			item = object
		}
		places[trees.Digest(item)] = true
	}
	return len(places) > 1
}

// Depth follows a given parameter down its first elements, and returns the length of the innermost list, or 0.
func Depth(tree any) int {
	switch v := tree.(type) {
	case []float64:
		return len(v)
	case []any:
		if len(v) > 0 {
			return Depth(v[0])
		}
	}
	return 0
}
