package schema

import (
	"errors"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/baum-pipelines/baum/plugins"
)

// A rule is an expression that waits for its row.
type rule struct {
	expression hcl.Expression
	context    *hcl.EvalContext
	columns    []string
	key        []any
}

func (s *Scope) newRule(expression hcl.Expression, context *hcl.EvalContext) (any, hcl.Diagnostics) {
	r := &rule{expression: expression, context: context}
	trial, diagnostics := evaluate(expression, r.with(cty.DynamicVal))
	switch {
	case diagnostics != nil:
		return plugins.Unknown{}, diagnostics
	case trial.IsNull():
		return nil, nil
	case trial.IsKnown() && trial.Type() != cty.Bool:
		return plugins.Unknown{}, hcl.Diagnostics{Mistake(expression.Range(), "Invalid rule", "A rule is a condition on row, without quotes, such as row.index < 5.")}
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
			r.key = append(r.key, plugins.Plain(treeOf(value)))
		} else if name := secondName(traversal); !slices.Contains(r.columns, name) {
			r.columns = append(r.columns, name)
		}
	}
	if !plugins.Known(r.key) {
		return plugins.Unknown{}, nil
	}
	return r, nil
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
	result, diagnostics := r.expression.Value(r.with(cty.ObjectVal(row)))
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
