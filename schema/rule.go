package schema

import (
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/baum-pipelines/baum/plugins/trees"
)

// A rule is an expression that waits for its row.
type rule struct {
	expression hcl.Expression
	context    *hcl.EvalContext
	columns    []string
	key        []any

	comparisons []*hclsyntax.BinaryOpExpr
	compared    sync.Map // the values' types for which those have been checked
}

func (s *Scope) newRule(expression hcl.Expression, context *hcl.EvalContext) (any, hcl.Diagnostics) {
	r := &rule{expression: expression, context: context}
	trial, diagnostics := evaluate(expression, r.with(cty.DynamicVal))
	switch {
	case diagnostics != nil:
		return trees.Unknown{}, diagnostics
	case trial.IsNull():
		return nil, nil
	case trial.IsKnown() && trial.Type() != cty.Bool:
		return trees.Unknown{}, hcl.Diagnostics{Mistake(expression.Range(), "Invalid rule", "A rule is a condition on row, without quotes, such as row.index < 5.")}
	}
	place := expression.Range()
	tokens, _ := hclsyntax.LexExpression(place.SliceBytes(s.pipeline.Files[place.Filename].Bytes), "", hcl.InitialPos)
	for _, token := range tokens {
		if token.Type != hclsyntax.TokenComment && token.Type != hclsyntax.TokenNewline {
			r.key = append(r.key, string(token.Bytes))
		}
	}
	for _, traversal := range expression.Variables() {
		if traversal.RootName() != "row" {
			value, _ := traversal.TraverseAbs(context)
			r.key = append(r.key, exact(value))
		} else if name := secondName(traversal); !slices.Contains(r.columns, name) {
			r.columns = append(r.columns, name)
		}
	}
	diagnostics = hclsyntax.VisitAll(expression.(hclsyntax.Node), func(node hclsyntax.Node) hcl.Diagnostics {
		if comparison, ok := node.(*hclsyntax.BinaryOpExpr); ok && (comparison.Op == hclsyntax.OpEqual || comparison.Op == hclsyntax.OpNotEqual) {
			r.comparisons = append(r.comparisons, comparison)
		}
		call, ok := node.(*hclsyntax.FunctionCallExpr)
		if !ok || call.Name != "file" {
			return nil
		}
		contents, mistakes := call.Value(context)
		r.key = append(r.key, exact(contents))
		if mistakes.HasErrors() {
			return hcl.Diagnostics{Mistake(call.Range(), "Invalid rule", "Read this file in a local value, and use that in the rule.")}
		}
		return nil
	})
	if diagnostics != nil {
		return trees.Unknown{}, diagnostics
	}
	if !trees.Known(r.key) {
		return trees.Unknown{}, nil
	}
	return r, nil
}

// exact is a tree that tells apart even the numbers that a float64 cannot.
func exact(value cty.Value) any {
	spelt, _ := cty.Transform(value, func(_ cty.Path, v cty.Value) (cty.Value, error) {
		if v.Type() == cty.Number && v.IsKnown() && !v.IsNull() {
			return cty.StringVal(v.AsBigFloat().Text('p', 0)), nil
		}
		return v, nil
	})
	return []any{trees.Plain(treeOf(value)), trees.Plain(treeOf(spelt))}
}

// checkTypes refuses to compare text with a number, which HCL would call unequal without a word.
func (r *rule) checkTypes(values []any, context *hcl.EvalContext) error {
	types := ""
	for _, value := range values {
		types += fmt.Sprintf("%T", value)
	}
	if _, checked := r.compared.Load(types); checked {
		return nil
	}
	for _, comparison := range r.comparisons {
		left, _ := comparison.LHS.Value(context)
		right, _ := comparison.RHS.Value(context)
		if left.Type().IsPrimitiveType() && right.Type().IsPrimitiveType() && left.Type() != right.Type() && left.IsKnown() && right.IsKnown() {
			return fmt.Errorf("it compares the %s %s with the %s %s, which are never equal; check the quotes, and the column's cells",
				left.Type().FriendlyName(), trees.Brief(treeOf(left)), right.Type().FriendlyName(), trees.Brief(treeOf(right)))
		}
	}
	r.compared.Store(types, true)
	return nil
}

func (r *rule) with(row cty.Value) *hcl.EvalContext {
	context := r.context.NewChild()
	context.Variables = map[string]cty.Value{"row": row}
	return context
}

func (r *rule) Columns() []string { return r.columns }
func (r *rule) Key() any          { return r.key }

func (r *rule) Holds(values []any) (bool, error) {
	row := make(map[string]cty.Value, len(values))
	for i, value := range values {
		row[r.columns[i]] = valueOf(value, nil)
	}
	context := r.with(cty.ObjectVal(row))
	if err := r.checkTypes(values, context); err != nil {
		return false, err
	}
	result, diagnostics := r.expression.Value(context)
	switch sound := !diagnostics.HasErrors() && result.Type() == cty.Bool && !result.IsNull(); {
	case sound:
		return result.True(), nil
	case slices.Contains(values, nil):
		return false, nil
	case diagnostics.HasErrors():
		return false, errors.New(diagnostics[0].Detail)
	}
	return false, errors.New("the rule must give true or false")
}
