package schema

import (
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/baum-pipelines/baum/plugins/blame"
	"github.com/baum-pipelines/baum/plugins/contract"
)

// eachAttribute visits the attributes of a body and of its nested blocks.
func eachAttribute(body *hclsyntax.Body, visit func(*hclsyntax.Attribute)) {
	for _, attribute := range attributesOf(body) {
		visit(attribute)
	}
	for _, block := range body.Blocks {
		eachAttribute(block.Body, visit)
	}
}

// secondName returns the b of a.b or a["b"], or "".
func secondName(traversal hcl.Traversal) string {
	if len(traversal) > 1 {
		switch step := traversal[1].(type) {
		case hcl.TraverseAttr:
			return step.Name
		case hcl.TraverseIndex:
			if step.Key.Type() == cty.String {
				return step.Key.AsString()
			}
		}
	}
	return ""
}

// resolve finds the blocks that a block refers to.
func (p *Pipeline) resolve(b *Block, registry contract.Registry) (diagnostics hcl.Diagnostics) {
	needed := map[*Block]bool{}
	eachAttribute(b.body, func(attribute *hclsyntax.Attribute) {
		if b.Kind == Variable && attribute.Name == "type" {
			return
		}
		diagnostics = append(diagnostics, checkFunctions(attribute.Expr, b.takesFormulas(attribute.Name))...)
		for _, traversal := range attribute.Expr.Variables() {
			target, mistake := p.target(b, attribute, traversal, registry)
			switch {
			case mistake != nil:
				diagnostics = append(diagnostics, mistake)
			case b.Kind == Variable && (target == nil || target.Kind != Variable || attribute.Name == "default"):
				diagnostics = append(diagnostics, Mistake(traversal.SourceRange(), "Invalid reference", "A variable's default is a plain value, and its validation sees only variables. Use locals for the rest."))
			case target != nil && b.Kind != Variable && !needed[target]:
				b.Needs, needed[target] = append(b.Needs, target), true
			}
		}
	})
	return diagnostics
}

func (p *Pipeline) target(from *Block, attribute *hclsyntax.Attribute, traversal hcl.Traversal, registry contract.Registry) (*Block, *hcl.Diagnostic) {
	root, name, place := traversal.RootName(), secondName(traversal), traversal.SourceRange()
	kinds := append(registry.Kinds(), Variable, Local)
	switch target := p.byAddress[root+"."+name]; {
	case isRow(root) && from.takesFormulas(attribute.Name):
		return nil, nil
	case root == "each" && (from.forEach == nil || attribute.Expr == from.forEach):
		return nil, Mistake(place, "Invalid reference", "each is only known inside a block that has for_each.")
	case root == "row" && (!from.takesRule(attribute.Name) || name == ""):
		return nil, Mistake(place, "Invalid reference", "row is only known in a rule, such as a split's test or a filter's where, and only with a column's name: row.age.")
	case root == "each", root == "row":
		return nil, nil
	case !slices.Contains(kinds, root):
		return nil, Mistake(place, "Unknown name", "%s", p.explainName(root, name, from.takesRule(attribute.Name), kinds))
	case target == nil:
		return nil, Mistake(place, "Unknown reference", "%s", p.explainAddress(traversal))
	default:
		return target, nil
	}
}

func (b *Block) takesRule(argument string) bool {
	if b.Declaration == nil {
		return b.Kind != Variable && b.Kind != Local && b.Kind != Output && b.Kind != Check // An unknown type has its own message.
	}
	f, _ := fieldNamed(b.Declaration.Arguments, argument)
	return f.IsRule() || f.Formulas
}

func (b *Block) takesFormulas(argument string) bool {
	if b.Declaration == nil {
		return false
	}
	f, _ := fieldNamed(b.Declaration.Arguments, argument)
	return f.Formulas
}

func (p *Pipeline) explainName(root, name string, inRule bool, kinds []string) string {
	i := slices.IndexFunc(p.Blocks, func(b *Block) bool { return b.Name == root && slices.Contains(kinds, b.Kind) })
	switch {
	case i >= 0:
		return "A reference starts with the kind of block. Did you mean " + p.Blocks[i].Address + "?"
	case inRule && name == "":
		return "A rule reads a column as row." + root + "."
	case name == "":
		return `Nothing is named ` + root + `. If it is text, put it in quotes: "` + root + `".`
	}
	return "A reference cannot start with " + root + "." + blame.Suggest(root, kinds)
}

func (p *Pipeline) explainAddress(traversal hcl.Traversal) string {
	root, name := traversal.RootName(), secondName(traversal)
	var addresses []string
	for _, b := range p.Blocks {
		if b.Kind == root && b.Type == name && name != "" && (len(traversal) == 2 || secondName(traversal[1:]) == b.Name) {
			return "A reference leaves out the block's type. Did you mean " + b.Address + "?"
		} else if b.Kind == root {
			addresses = append(addresses, b.Address)
		}
	}
	if addresses == nil {
		return "The pipeline declares no " + strings.Replace(root, Variable, "variable", 1) + "."
	}
	return "There is no " + strings.TrimSuffix(root+"."+name, ".") + "." + blame.Suggest(root+"."+name, addresses)
}

// checkFunctions leaves a formula's functions of columns to its translator.
func checkFunctions(expression hclsyntax.Expression, inFormula bool) hcl.Diagnostics {
	return hclsyntax.VisitAll(expression, func(node hclsyntax.Node) hcl.Diagnostics {
		call, ok := node.(*hclsyntax.FunctionCallExpr)
		if !ok || inFormula && isFormula(call) {
			return nil
		}
		if names := FunctionNames(); !slices.Contains(names, call.Name) {
			return hcl.Diagnostics{Mistake(call.NameRange, "Unknown function", "There is no function %q.%s", call.Name, blame.Suggest(call.Name, names))}
		}
		return nil
	})
}

// order sorts the blocks so that each follows those that it needs, and otherwise as they are written.
func (p *Pipeline) order() (diagnostics hcl.Diagnostics) {
	var sorted, path []*Block
	finished := map[*Block]bool{} // false while a block is on the path
	var visit func(b *Block)
	visit = func(b *Block) {
		finished[b], path = false, append(path, b)
		b.Needs = slices.DeleteFunc(b.Needs, func(need *Block) bool {
			done, seen := finished[need]
			if !seen {
				visit(need)
			}
			if done || !seen {
				return false
			}
			var cycle []string
			for _, link := range append(slices.Clone(path[slices.Index(path, need):]), need) {
				cycle = append(cycle, link.Address)
			}
			diagnostics = append(diagnostics, Mistake(need.Range, "Cycle", "These blocks each need the next: %s. Remove one of those references.", strings.Join(cycle, " → ")))
			return true
		})
		finished[b], path, sorted = true, path[:len(path)-1], append(sorted, b)
	}
	for _, b := range p.Blocks {
		if _, seen := finished[b]; !seen {
			visit(b)
		}
	}
	p.Blocks = sorted
	return diagnostics
}

// Needed lists, in order, some blocks and all that they need.
func (p *Pipeline) Needed(targets []*Block) []*Block {
	needed := map[*Block]bool{}
	for _, b := range targets {
		needed[b] = true
	}
	for _, b := range slices.Backward(p.Blocks) {
		for _, need := range b.Needs {
			needed[need] = needed[need] || needed[b]
		}
	}
	return slices.DeleteFunc(slices.Clone(p.Blocks), func(b *Block) bool { return !needed[b] })
}

// StagesNeeded lists the stages that a block refers to, directly or through local values.
func (b *Block) StagesNeeded() []*Block {
	stages, seen := map[string]*Block{}, map[*Block]bool{}
	var visit func(*Block)
	visit = func(from *Block) {
		for _, need := range from.Needs {
			if need.Declaration != nil {
				stages[need.Address] = need
			} else if !seen[need] {
				seen[need] = true
				visit(need)
			}
		}
	}
	visit(b)
	return slices.SortedFunc(maps.Values(stages), func(a, b *Block) int { return strings.Compare(a.Address, b.Address) })
}
