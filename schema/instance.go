package schema

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/baum-pipelines/baum/plugins/trees"
)

const mostInstances = 1 << 17

// An Instance is a stage block, or one element of its for_each.
type Instance struct {
	*Block
	Address string // such as train.sweep["4"]
	// Pending says that for_each is not known yet, so this instance stands for all.
	Pending bool

	key     string
	context *hcl.EvalContext
}

// Instances expands a stage block.
func (s *Scope) Instances(b *Block) ([]*Instance, hcl.Diagnostics) {
	context := s.context(b)
	if b.forEach == nil {
		return []*Instance{{Block: b, Address: b.Address, context: context}}, nil
	}
	with := func(key, value cty.Value) *hcl.EvalContext {
		child := context.NewChild()
		child.Variables = map[string]cty.Value{"each": cty.ObjectVal(map[string]cty.Value{"key": key, "value": value})}
		return child
	}
	collection, diagnostics := evaluate(b.forEach, context)
	keys, values, err := expand(collection)
	if err != nil {
		diagnostics = append(diagnostics, Mistake(b.forEach.Range(), "Invalid for_each", "for_each %v.", err))
	}
	if keys == nil {
		return []*Instance{{Block: b, Address: b.Address, Pending: true, context: with(cty.UnknownVal(cty.String), cty.DynamicVal)}}, diagnostics
	}
	instances := make([]*Instance, len(keys))
	for i, key := range keys {
		instances[i] = &Instance{Block: b, Address: fmt.Sprintf("%s[%q]", b.Address, key), key: key, context: with(cty.StringVal(key), values[i])}
	}
	return instances, diagnostics
}

// expand gives nil keys if they are not known yet.
func expand(collection cty.Value) (keys []string, values []cty.Value, err error) {
	t := collection.Type()
	switch {
	case !collection.IsKnown(), t.IsSetType() && !collection.IsWhollyKnown():
		return nil, nil, nil
	case collection.IsNull() || !collection.CanIterateElements() || t.IsObjectType() && t.HasAttribute(handle):
		return nil, nil, fmt.Errorf("takes a map, a set or a list, not %s; for a count, write range(n)", trees.Brief(treeOf(collection)))
	case collection.LengthInt() > mostInstances:
		return nil, nil, fmt.Errorf("has %d elements, and the limit is %d", collection.LengthInt(), mostInstances)
	}
	keys, seen := []string{}, map[string]bool{}
	for key, value := range collection.Elements() {
		name := strconv.Itoa(len(keys))
		switch {
		case t.IsMapType() || t.IsObjectType():
			name = key.AsString()
		case !value.IsKnown():
			return nil, nil, nil
		case value.Type().IsPrimitiveType():
			_ = trees.Bind(treeOf(value), &name) // Only null fails, and keeps its position.
		}
		if seen[name] {
			return nil, nil, fmt.Errorf("has the key %q twice", name)
		}
		keys, values, seen[name] = append(keys, name), append(values, value), true
	}
	return keys, values, nil
}

// Arguments works out an instance's arguments, with their defaults and the stage's seed.
func (s *Scope) Arguments(i *Instance) (map[string]any, hcl.Diagnostics) {
	tree, diagnostics := s.body(i.body, i.Declaration.Arguments, i.context)
	delete(tree, ForEach.Name)
	for _, f := range i.Declaration.Arguments {
		if f.Seed && tree[f.Name] == nil {
			// From the address, so that no other stage can change it.
			seed, _ := strconv.ParseUint(trees.Digest(s.Seed, i.Address)[:12], 16, 64)
			tree[f.Name] = float64(seed)
		}
	}
	return tree, diagnostics
}

// body leaves out the names that no field has, and makes the required ones unknown: linking has reported both.
func (s *Scope) body(body *hclsyntax.Body, fields []trees.Field, context *hcl.EvalContext) (map[string]any, hcl.Diagnostics) {
	tree, open := map[string]any{}, fields == nil || slices.ContainsFunc(fields, func(f trees.Field) bool { return f.Rest })
	var diagnostics, mistakes hcl.Diagnostics
	for name, attribute := range body.Attributes {
		if f, known := fieldNamed(fields, name); known || open {
			tree[name], mistakes = s.argument(attribute.Expr, f, context)
			diagnostics = append(diagnostics, mistakes...)
		}
	}
	for _, f := range fields {
		_, given := tree[f.Name]
		switch {
		case f.Block && !given:
			nested := &hclsyntax.Body{}
			if at := slices.IndexFunc(body.Blocks, func(b *hclsyntax.Block) bool { return b.Type == f.Name }); at >= 0 {
				nested = body.Blocks[at].Body
			}
			tree[f.Name], mistakes = s.body(nested, f.Fields, context)
			diagnostics = append(diagnostics, mistakes...)
		case f.Required && !given:
			tree[f.Name] = trees.Unknown{}
		case tree[f.Name] == nil && f.Default != "":
			tree[f.Name] = f.DefaultTree()
		case tree[f.Name] == nil:
			delete(tree, f.Name)
		}
	}
	return tree, diagnostics
}

func (s *Scope) argument(expression hclsyntax.Expression, f trees.Field, context *hcl.EvalContext) (any, hcl.Diagnostics) {
	if f.IsRule() {
		return s.newRule(expression, context)
	}
	if f.Formulas {
		return formulas(expression, context)
	}
	if tree, done := s.fixed.Load(expression); done {
		return tree, nil
	}
	value, diagnostics := evaluate(expression, context)
	tree := treeOf(value)
	if diagnostics == nil && s.isFixed(expression) {
		s.fixed.Store(expression, tree)
	}
	return tree, diagnostics
}

// Set gives a stage block the results of its instances.
func (s *Scope) Set(b *Block, instances []*Instance, results []any) {
	skip := map[string]bool{}
	for _, f := range b.Declaration.Results {
		skip[f.Name] = f.Large && !s.mentioned()[f.Name]
	}
	values := make(map[string]cty.Value, len(instances))
	for i, instance := range instances {
		values[instance.key] = valueOf(results[i], skip)
	}
	switch {
	case b.forEach == nil:
		s.values.Store(b, values[""])
	case len(instances) == 0 || !instances[0].Pending:
		s.values.Store(b, cty.ObjectVal(values))
	}
}
