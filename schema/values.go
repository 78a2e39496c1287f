package schema

import (
	"math"
	"reflect"

	"github.com/zclconf/go-cty/cty"

	"github.com/baum-pipelines/baum/plugins/trees"
)

// A stage's results are an object that carries its product in an attribute which no expression can make.
const handle = "_product"

var handleType = cty.Capsule("product", reflect.TypeFor[trees.Reference]())

// valueOf converts a tree. It leaves out the attributes of a reference that skip names, since cty's numbers are large.
func valueOf(tree any, skip map[string]bool) cty.Value {
	switch v := tree.(type) {
	case nil:
		return cty.NullVal(cty.DynamicPseudoType)
	case bool:
		return cty.BoolVal(v)
	case int64:
		return cty.NumberIntVal(v)
	case float64:
		if math.IsNaN(v) {
			return cty.NullVal(cty.Number)
		}
		return cty.NumberFloatVal(v)
	case string:
		return cty.StringVal(v)
	case map[string]any:
		return cty.ObjectVal(attributeValues(v, nil))
	case *trees.Reference:
		attributes := attributeValues(v.Attributes, skip)
		attributes[handle] = cty.CapsuleVal(handleType, v)
		return cty.ObjectVal(attributes)
	}
	items, isList := trees.Items(tree)
	if !isList {
		return cty.DynamicVal
	}
	values := make([]cty.Value, len(items))
	for i, item := range items {
		values[i] = valueOf(item, nil)
	}
	return cty.TupleVal(values)
}

func attributeValues(object map[string]any, skip map[string]bool) map[string]cty.Value {
	values := make(map[string]cty.Value, len(object)+1)
	for name, item := range object {
		if !skip[name] {
			values[name] = valueOf(item, nil)
		}
	}
	return values
}

// treeOf converts a value.
func treeOf(v cty.Value) any {
	switch t := v.Type(); {
	case !v.IsKnown():
		return trees.Unknown{}
	case v.IsNull():
		return nil
	case t == cty.Number:
		number, _ := v.AsBigFloat().Float64()
		return number
	case t == cty.String:
		return v.AsString()
	case t == cty.Bool:
		return v.True()
	case t.IsCapsuleType():
		return v.EncapsulatedValue()
	case t.IsObjectType() && t.HasAttribute(handle):
		return treeOf(v.GetAttr(handle))
	case t.IsObjectType(), t.IsMapType():
		object := map[string]any{}
		for key, item := range v.Elements() {
			object[key.AsString()] = treeOf(item)
		}
		return object
	}
	items := make([]any, 0, v.LengthInt())
	for _, item := range v.Elements() {
		items = append(items, treeOf(item))
	}
	return trees.List(items)
}
