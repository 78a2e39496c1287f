package schema

import (
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/baum-pipelines/baum/plugins/formula"
	"github.com/baum-pipelines/baum/plugins/trees"
)

var operators = map[*hclsyntax.Operation]string{
	hclsyntax.OpAdd: "+", hclsyntax.OpSubtract: "-", hclsyntax.OpMultiply: "*", hclsyntax.OpDivide: "/", hclsyntax.OpModulo: "%",
	hclsyntax.OpNegate: "-", hclsyntax.OpLogicalNot: "!", hclsyntax.OpLogicalAnd: "&&", hclsyntax.OpLogicalOr: "||",
	hclsyntax.OpEqual: "==", hclsyntax.OpNotEqual: "!=", hclsyntax.OpLessThan: "<", hclsyntax.OpLessThanOrEqual: "<=",
	hclsyntax.OpGreaterThan: ">", hclsyntax.OpGreaterThanOrEqual: ">=",
}

// A translator turns expressions over row and previous into formulas. All that reads neither becomes its value.
type translator struct {
	context     *hcl.EvalContext
	diagnostics *hcl.Diagnostics
}

// formulas translates an object of expressions into a list of [formula.Named], in the order written.
func formulas(expression hclsyntax.Expression, context *hcl.EvalContext) (any, hcl.Diagnostics) {
	var diagnostics hcl.Diagnostics
	t := translator{context, &diagnostics}
	var named any
	switch e := expression.(type) {
	case *hclsyntax.ObjectConsExpr:
		var all []any
		for _, item := range e.Items {
			all = append(all, t.named(item.KeyExpr, item.ValueExpr))
		}
		named = all
	case *hclsyntax.ForExpr:
		named = t.each(e)
	default:
		if value, _ := expression.Value(context); !value.IsNull() {
			t.refuse(expression, "This takes an object of new columns, such as { r = log(row.close / previous.close) }.")
		}
	}
	if diagnostics != nil || !trees.Known(named) {
		return trees.Unknown{}, diagnostics
	}
	return named, nil
}

func (t translator) refuse(e hcl.Expression, detail string) any {
	*t.diagnostics = append(*t.diagnostics, Mistake(e.Range(), "Invalid formula", "%s", detail))
	return trees.Unknown{}
}

func (t translator) value(e hcl.Expression) cty.Value {
	if readsColumns(e) {
		t.refuse(e, "This part cannot depend on a row.")
		return cty.DynamicVal
	}
	value, diagnostics := evaluate(e, t.context)
	*t.diagnostics = append(*t.diagnostics, diagnostics...)
	return value
}

func (t translator) named(key, value hclsyntax.Expression) any {
	return map[string]any{"name": treeOf(t.value(key)), "formula": t.translate(value)}
}

// each unrolls { for name in local.names : name => log(row[name]) }.
func (t translator) each(e *hclsyntax.ForExpr) any {
	collection := t.value(e.CollExpr)
	switch {
	case !collection.IsWhollyKnown():
		return trees.Unknown{}
	case e.KeyExpr == nil || e.Group || collection.IsNull() || !collection.CanIterateElements():
		return t.refuse(e, "This must make an object from a list or a map, as in { for name in local.names : name => log(row[name]) }.")
	}
	var all []any
	for key, item := range collection.Elements() {
		inner := translator{t.context.NewChild(), t.diagnostics}
		inner.context.Variables = map[string]cty.Value{e.KeyVar: key, e.ValVar: item}
		var keep any = true
		if e.CondExpr != nil {
			keep = treeOf(inner.value(e.CondExpr))
		}
		if keep == (trees.Unknown{}) {
			return keep
		}
		if keep == true {
			all = append(all, inner.named(e.KeyExpr, e.ValExpr))
		}
	}
	return all
}

func isRow(name string) bool { return name == formula.Row || name == formula.Previous }

func readsColumns(e hcl.Expression) bool {
	return slices.ContainsFunc(e.Variables(), func(traversal hcl.Traversal) bool { return isRow(traversal.RootName()) })
}

// isFormula reports whether only a formula can work an expression out: it reads a column, or calls a function, such as
// the natural log, that the rest of the language lacks.
func isFormula(e hclsyntax.Expression) bool {
	found := readsColumns(e)
	_ = hclsyntax.VisitAll(e, func(node hclsyntax.Node) hcl.Diagnostics { // It reports nothing.
		if call, ok := node.(*hclsyntax.FunctionCallExpr); ok && formula.Check(call.Name, len(call.Args)) == nil {
			found = found || !slices.Contains(FunctionNames(), call.Name) || call.Name == "log" && len(call.Args) == 1
		}
		return nil
	})
	return found
}

func (t translator) translate(expression hclsyntax.Expression) any {
	if !isFormula(expression) {
		return t.constant(expression, t.value(expression))
	}
	switch e := expression.(type) {
	case *hclsyntax.ParenthesesExpr:
		return t.translate(e.Expression)
	case *hclsyntax.ScopeTraversalExpr:
		if len(e.Traversal) == 2 && secondName(e.Traversal) != "" {
			return []any{e.Traversal.RootName(), secondName(e.Traversal)}
		}
	case *hclsyntax.IndexExpr:
		if root := hcl.ExprAsKeyword(e.Collection); isRow(root) {
			return []any{root, t.constant(e.Key, t.value(e.Key))}
		}
	case *hclsyntax.UnaryOpExpr:
		return t.call(e, operators[e.Op], e.Val)
	case *hclsyntax.BinaryOpExpr:
		return t.call(e, operators[e.Op], e.LHS, e.RHS)
	case *hclsyntax.ConditionalExpr:
		return t.call(e, formula.If, e.Condition, e.TrueResult, e.FalseResult)
	case *hclsyntax.FunctionCallExpr:
		if e.Name == "contains" && len(e.Args) == 2 {
			return t.contains(e.Args[0], e.Args[1])
		}
		return t.call(e, e.Name, e.Args...)
	}
	return t.refuse(expression, "A formula is made of columns such as row.x and previous.x, arithmetic, comparisons, conditions and functions of numbers.")
}

func (t translator) constant(e hcl.Expression, value cty.Value) any {
	if value.IsKnown() && !value.IsNull() && !value.Type().IsPrimitiveType() {
		return t.refuse(e, "A formula takes numbers, text, truths and null, but this is "+trees.Brief(treeOf(value))+".")
	}
	return treeOf(value)
}

func (t translator) call(e hcl.Expression, operation string, arguments ...hclsyntax.Expression) any {
	if err := formula.Check(operation, len(arguments)); err != nil {
		return t.refuse(e, "In a formula, "+err.Error())
	}
	list := []any{operation}
	for _, argument := range arguments {
		list = append(list, t.translate(argument))
	}
	return list
}

// contains compares a value with each of a list's.
func (t translator) contains(list, value hclsyntax.Expression) any {
	items, wanted := t.value(list), t.translate(value)
	if !items.IsKnown() {
		return trees.Unknown{}
	}
	if items.IsNull() || !items.CanIterateElements() {
		return t.refuse(list, "contains takes a list first.")
	}
	var found any = false
	for _, item := range items.Elements() {
		found = []any{"||", found, []any{"==", wanted, t.constant(list, item)}}
	}
	return found
}
