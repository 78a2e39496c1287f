package schema

import (
	"errors"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/baum-pipelines/baum/plugins/blame"
	"github.com/baum-pipelines/baum/plugins/trees"
)

// An Evaluator is a pipeline with its variables. It remembers what no stage's result can change, so that validation
// and the run do not both work it out.
type Evaluator struct {
	Seed uint64

	pipeline  *Pipeline
	mentioned func() map[string]bool
	root      *hcl.EvalContext
	fixed     sync.Map // a block's value, or an argument's tree
}

// Evaluator sets the variables. Unless they are required, those without a value are unknown.
func (p *Pipeline) Evaluator(settings []Setting, required bool) (*Evaluator, hcl.Diagnostics) {
	e := &Evaluator{pipeline: p, root: &hcl.EvalContext{Functions: functions(p), Variables: map[string]cty.Value{}}}
	e.mentioned = sync.OnceValue(e.words)
	diagnostics := e.variables(settings, required)
	if p.settings != nil {
		var s struct {
			Seed uint64 `baum:"seed"`
		}
		diagnostics = append(diagnostics, e.Constants(p.settings, &s)...)
		e.Seed = s.Seed
	}
	return e, diagnostics
}

// Constants binds the arguments of a block that may refer only to variables.
func (e *Evaluator) Constants(b *Block, dst any) hcl.Diagnostics {
	var diagnostics hcl.Diagnostics
	eachAttribute(b.body, func(attribute *hclsyntax.Attribute) {
		diagnostics = append(diagnostics, checkFunctions(attribute.Expr, false)...)
		for _, traversal := range attribute.Expr.Variables() {
			if traversal.RootName() != Variable || e.pipeline.Find(Variable+"."+secondName(traversal)) == nil {
				diagnostics = append(diagnostics, Mistake(traversal.SourceRange(), "Invalid reference", "A %s block can refer only to declared variables.", b.Kind))
			}
		}
	})
	if b.Kind == "plugin" && len(b.labels) != 1 {
		diagnostics = append(diagnostics, Mistake(b.Range, "Wrong labels", `A plugin block takes one label, its name: plugin "name" { }.`))
	}
	if diagnostics != nil {
		return diagnostics
	}
	constant := *b
	constant.Needs = slices.DeleteFunc(slices.Clone(e.pipeline.Blocks), func(b *Block) bool { return b.Kind != Variable })
	s := e.Scope()
	tree, diagnostics := s.body(b.body, nil, s.context(&constant))
	if diagnostics.HasErrors() {
		return diagnostics
	}
	return b.Explain("Invalid argument", trees.Bind(tree, dst))
}

// Explain turns errors into diagnostics, each at the argument that it blames.
func (b *Block) Explain(summary string, err error) (diagnostics hcl.Diagnostics) {
	for _, one := range blame.Each(err) {
		place, detail := b.Range, one.Error()
		if argument, ok := errors.AsType[*blame.ArgumentError](one); ok {
			place = b.Locate(argument.Path)
		}
		if !strings.HasSuffix(detail, ".") && !strings.HasSuffix(detail, "?") {
			detail += "."
		}
		diagnostics = append(diagnostics, Mistake(place, summary, "%s", detail))
	}
	return diagnostics
}

// A Scope holds the blocks' values in one walk over the graph. Blocks that do not need each other may use it at once.
type Scope struct {
	*Evaluator
	values sync.Map
}

// Scope starts a walk.
func (e *Evaluator) Scope() *Scope { return &Scope{Evaluator: e} }

// context holds only what a block refers to, so that its cost does not grow with the pipeline.
func (s *Scope) context(b *Block) *hcl.EvalContext {
	byKind := map[string]map[string]cty.Value{}
	for _, need := range b.Needs {
		value, found := s.fixed.Load(need)
		if !found {
			value, found = s.values.Load(need)
		}
		if !found {
			value = cty.DynamicVal
		}
		if byKind[need.Kind] == nil {
			byKind[need.Kind] = map[string]cty.Value{}
		}
		byKind[need.Kind][need.Name] = value.(cty.Value)
	}
	context := s.root.NewChild()
	context.Variables = map[string]cty.Value{}
	for kind, values := range byKind {
		context.Variables[kind] = cty.ObjectVal(values)
	}
	return context
}

// isFixed reports whether an expression refers only to variables, and to local values that do the same.
func (s *Scope) isFixed(expression hcl.Expression) bool {
	return !slices.ContainsFunc(expression.Variables(), func(traversal hcl.Traversal) bool {
		_, fixed := s.fixed.Load(s.pipeline.Find(traversal.RootName() + "." + secondName(traversal)))
		return !fixed
	})
}

// evaluate gives an unknown value for a mistake, so that nothing else reports it again.
func evaluate(expression hcl.Expression, context *hcl.EvalContext) (cty.Value, hcl.Diagnostics) {
	value, diagnostics := expression.Value(context)
	if diagnostics == nil {
		return value, nil
	}
	var kept hcl.Diagnostics
	for _, d := range diagnostics {
		if d.Summary == "Unsupported attribute" || d.Summary == "Invalid index" {
			d.Detail += suggestKey(d)
		}
		d.Detail, _, _ = strings.Cut(d.Detail, "\ngoroutine ") // go-cty adds the stack to arithmetic that has no answer.
		if d.Summary != "Call to unknown function" && !isUnresolved(d) {
			kept = append(kept, &hcl.Diagnostic{Severity: d.Severity, Summary: d.Summary, Detail: d.Detail, Subject: d.Subject})
		}
	}
	return cty.DynamicVal, kept
}

// isUnresolved knows the mistakes that linking has reported in better words.
func isUnresolved(d *hcl.Diagnostic) bool {
	reference, ok := d.Expression.(*hclsyntax.ScopeTraversalExpr)
	if !ok || d.EvalContext == nil {
		return false
	}
	root := reference.Traversal.RootName()
	for context := d.EvalContext; context != nil; context = context.Parent() {
		if value, found := context.Variables[root]; found {
			linked := context.Parent() != nil && context.Parent().Parent() == nil
			return linked && !value.Type().HasAttribute(secondName(reference.Traversal))
		}
	}
	return true
}

// suggestKey follows a traversal to the object that lacks its next name.
func suggestKey(d *hcl.Diagnostic) string {
	var value cty.Value
	var steps hcl.Traversal
	switch expression := d.Expression.(type) {
	case *hclsyntax.ScopeTraversalExpr:
		value, _ = expression.Traversal[:1].TraverseAbs(d.EvalContext)
		steps = expression.Traversal[1:]
	case *hclsyntax.RelativeTraversalExpr:
		value, _ = expression.Source.Value(d.EvalContext)
		steps = expression.Traversal
	}
	for _, step := range steps {
		next, diagnostics := step.TraversalStep(value)
		if diagnostics.HasErrors() && value.Type().IsObjectType() {
			names := slices.DeleteFunc(slices.Sorted(maps.Keys(value.Type().AttributeTypes())), func(name string) bool { return name == handle })
			return blame.Suggest(secondName(hcl.Traversal{nil, step}), names)
		}
		value = next
	}
	return ""
}

// Value works out a local value or an output.
func (s *Scope) Value(b *Block) (tree any, diagnostics hcl.Diagnostics) {
	attribute := b.body.Attributes["value"]
	if _, done := s.fixed.Load(b); done || attribute == nil {
		return trees.Unknown{}, nil
	}
	value, diagnostics := evaluate(attribute.Expr, s.context(b))
	if b.Kind == Output {
		return treeOf(value), diagnostics
	}
	s.values.Store(b, value)
	if diagnostics == nil && s.isFixed(attribute.Expr) {
		s.fixed.Store(b, value)
	}
	return nil, diagnostics
}

// words collects the names and texts that the pipeline and its variables hold.
func (e *Evaluator) words() map[string]bool {
	words := map[string]bool{}
	for name, file := range e.pipeline.Files {
		tokens, _ := hclsyntax.LexConfig(file.Bytes, name, hcl.InitialPos)
		for _, token := range tokens {
			if token.Type == hclsyntax.TokenIdent || token.Type == hclsyntax.TokenQuotedLit {
				words[string(token.Bytes)] = true
			}
		}
	}
	for _, b := range e.pipeline.Blocks {
		if value, ok := e.fixed.Load(b); ok && b.Kind == Variable {
			for _, text := range trees.Leaves[string](treeOf(value.(cty.Value))) {
				words[text] = true
			}
		}
	}
	return words
}
