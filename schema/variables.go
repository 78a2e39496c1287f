package schema

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/ext/typeexpr"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/hashicorp/hcl/v2/json"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

	"github.com/baum-pipelines/baum/plugins/blame"
)

// A Setting gives a variable a value: as text that a user typed, or as HCL.
type Setting struct {
	Name, Text string
	Expression hcl.Expression // from a file
	From       string         // where it was given
}

// Settings collects the variables' values from BAUM_VAR_ names, files and name=value flags. The later wins.
func (p *Pipeline) Settings(files, flags []string) (settings []Setting, diagnostics hcl.Diagnostics) {
	for _, b := range p.Blocks {
		if text, set := os.LookupEnv("BAUM_VAR_" + b.Name); set && b.Kind == Variable {
			settings = append(settings, Setting{b.Name, text, nil, "BAUM_VAR_" + b.Name})
		}
	}
	for _, path := range files {
		more, mistakes := p.readSettings(path)
		settings, diagnostics = append(settings, more...), append(diagnostics, mistakes...)
	}
	for _, flag := range flags {
		name, text, ok := strings.Cut(flag, "=")
		if !ok {
			diagnostics = append(diagnostics, Placeless("Invalid --var", "%q must have the form name=value.", flag))
			continue
		}
		settings = append(settings, Setting{strings.TrimSpace(name), text, nil, "--var"})
	}
	return settings, diagnostics
}

// Placeless makes an error that no line of the pipeline causes.
func Placeless(summary, detail string, values ...any) *hcl.Diagnostic {
	return &hcl.Diagnostic{Severity: hcl.DiagError, Summary: summary, Detail: fmt.Sprintf(detail, values...)}
}

func (p *Pipeline) readSettings(path string) (settings []Setting, diagnostics hcl.Diagnostics) {
	source, err := os.ReadFile(path)
	if err != nil {
		return nil, hcl.Diagnostics{Placeless("Invalid --var-file", "%v.", err)}
	}
	if diagnostics = checkDepth(path, source); diagnostics != nil {
		return nil, diagnostics
	}
	file, diagnostics := hclsyntax.ParseConfig(source, path, hcl.InitialPos)
	if strings.HasSuffix(path, ".json") {
		file, diagnostics = json.Parse(source, path)
	}
	p.Files[path] = file
	if diagnostics.HasErrors() {
		return nil, diagnostics
	}
	attributes, diagnostics := file.Body.JustAttributes()
	for _, name := range slices.Sorted(maps.Keys(attributes)) {
		text := string(attributes[name].Expr.Range().SliceBytes(source))
		settings = append(settings, Setting{name, text, attributes[name].Expr, fmt.Sprintf("%s, line %d", path, attributes[name].Range.Start.Line)})
	}
	return settings, diagnostics
}

// variables works out every variable. One that has no value is unknown and, if required, a mistake.
func (e *Evaluator) variables(settings []Setting, required bool) (diagnostics hcl.Diagnostics) {
	given, values := map[string]*Setting{}, map[string]cty.Value{}
	var names []string
	for _, b := range e.pipeline.Blocks {
		if b.Kind == Variable {
			names = append(names, b.Name)
		}
	}
	for i, s := range settings {
		given[s.Name] = &settings[i]
		if !slices.Contains(names, s.Name) {
			diagnostics = append(diagnostics, Placeless("Unknown variable", "%s sets %q, which the pipeline does not declare.%s", s.From, s.Name, blame.Suggest(s.Name, names)))
		}
	}
	for _, name := range names {
		b := e.pipeline.Find("var." + name)
		value, mistakes := e.variable(b, given[name])
		if mistakes.HasErrors() {
			value = cty.DynamicVal
		} else if !value.IsKnown() && required {
			mistakes = append(mistakes, Mistake(b.Range, "Variable not set", "%q has no default. Give it a value with --var %s=VALUE.", name, name))
		}
		values[name], diagnostics = value, append(diagnostics, mistakes...)
		e.fixed.Store(b, value)
	}
	context := e.root.NewChild()
	context.Variables = map[string]cty.Value{Variable: cty.ObjectVal(values)}
	for _, name := range names {
		for _, validation := range e.pipeline.Find("var." + name).body.Blocks {
			verdict, mistakes := judge(validation.Body, context)
			diagnostics = append(diagnostics, mistakes...)
			if verdict.Known && !verdict.Holds {
				diagnostics = append(diagnostics, Mistake(validation.DefRange(), "Invalid value for var."+name, "%s", verdict.Message))
			}
		}
	}
	return diagnostics
}

func (e *Evaluator) variable(b *Block, setting *Setting) (value cty.Value, diagnostics hcl.Diagnostics) {
	wanted, defaults, value, from := cty.DynamicPseudoType, (*typeexpr.Defaults)(nil), cty.DynamicVal, "The default"
	if attribute := b.body.Attributes["type"]; attribute != nil {
		wanted, defaults, diagnostics = typeexpr.TypeConstraintWithDefaults(attribute.Expr)
	}
	if attribute := b.body.Attributes["default"]; attribute != nil && !diagnostics.HasErrors() && len(attribute.Expr.Variables()) == 0 {
		value, diagnostics = attribute.Expr.Value(e.root)
	}
	if setting != nil && !diagnostics.HasErrors() {
		var err error
		if value, err = e.parseSetting(setting, wanted, value); err != nil {
			return value, hcl.Diagnostics{Mistake(b.Range, "Invalid value for "+b.Address, "%s gives %q, which is not a %s.", setting.From, strings.TrimSpace(setting.Text), strings.Replace(typeexpr.TypeString(wanted), "any", "value of the default's kind", 1))}
		}
		from = "The value from " + setting.From
	}
	if diagnostics.HasErrors() {
		return value, diagnostics
	}
	if defaults != nil {
		value = defaults.Apply(value)
	}
	value, err := convert.Convert(value, wanted)
	if err != nil {
		return value, hcl.Diagnostics{Mistake(b.Range, "Invalid value for "+b.Address, "%s is not a %s: %v.", from, typeexpr.TypeString(wanted), err)}
	}
	return value, nil
}

// parseSetting takes typed text as it is for a string, and as HCL for anything else. Without a type, the default says
// which it is.
func (e *Evaluator) parseSetting(s *Setting, wanted cty.Type, fallback cty.Value) (cty.Value, error) {
	if wanted == cty.DynamicPseudoType {
		wanted = fallback.Type()
	}
	if s.Expression != nil {
		value, diagnostics := s.Expression.Value(nil) // With no context, JSON's text is no template.
		return value, errors.Join(diagnostics.Errs()...)
	}
	if wanted == cty.String || wanted == cty.DynamicPseudoType {
		return cty.StringVal(s.Text), nil
	}
	if tooDeep := checkDepth(s.From, []byte(s.Text)); tooDeep != nil {
		return cty.NilVal, tooDeep
	}
	expression, diagnostics := hclsyntax.ParseExpression([]byte(s.Text), s.From, hcl.InitialPos)
	if diagnostics.HasErrors() {
		return cty.NilVal, diagnostics
	}
	value, diagnostics := expression.Value(e.root)
	if diagnostics.HasErrors() {
		return cty.NilVal, diagnostics
	}
	if wanted.IsPrimitiveType() {
		return convert.Convert(value, wanted)
	}
	return value, nil
}
