package schema

import (
	"reflect"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/baum-pipelines/baum/plugins/blame"
	"github.com/baum-pipelines/baum/plugins/contract"
	"github.com/baum-pipelines/baum/plugins/trees"
)

// The arguments of the language's own blocks.
type (
	// Condition is a check, or a variable's validation.
	Condition struct {
		Condition    bool   `baum:"condition,required" help:"What must be true."`
		ErrorMessage string `baum:"error_message" help:"What to say if it is not."`
	}
	variable struct {
		Type        any       `baum:"type" noun:"type" help:"A type, such as number, string or list(number)."`
		Default     any       `baum:"default" help:"The value if none is given. Without it, one must be."`
		Description string    `baum:"description" help:"What the variable is for."`
		Validation  Condition `baum:"validation,block" help:"A condition on the value. There may be several."`
	}
	output struct {
		Value       any    `baum:"value,required" help:"The value to print and to keep in the lock file."`
		Description string `baum:"description" help:"What the value is."`
	}
	settings struct {
		Seed uint64 `baum:"seed" help:"Seeds every stage. The default is 0."`
	}
	locals struct {
		Values map[string]any `baum:",rest" help:"Any names, each referred to as local.name."`
	}
)

func language[A any](kind, help string) *contract.Declaration {
	return &contract.Declaration{Kind: kind, Help: help, Arguments: trees.FieldsOf(reflect.TypeFor[A]())}
}

// Language describes the blocks that are not stages.
var Language = contract.Registry{
	language[settings]("pipeline", "Settings of the whole pipeline. It takes no name."),
	language[variable]("variable", "An input, referred to as var.name. It is set by BAUM_VAR_name, --var-file or --var; the later wins."),
	language[locals]("locals", "Named values. It takes no name."),
	language[output]("output", "A result of the pipeline."),
	language[Condition](Check, "A condition on the results. If it does not hold, baum exits with status 3."),
	language[contract.Executable]("plugin", "An executable that adds types of block."),
}

// ForEach is the argument that every stage has.
var ForEach = trees.Field{Name: "for_each", Type: reflect.TypeFor[any](), Noun: "map, set or list",
	Help: "Makes an instance for each element, with each.key and each.value. A list of strings or numbers is keyed by its values, and any other by position."}

// Link checks each block's structure, and orders the blocks by their references.
func (p *Pipeline) Link(registry contract.Registry) hcl.Diagnostics {
	var diagnostics hcl.Diagnostics
	blocks := p.Blocks
	p.Blocks = nil
	for _, b := range blocks {
		mistakes := b.declare(registry)
		if twin := p.byAddress[b.Address]; twin != nil {
			mistakes = append(mistakes, Mistake(b.Range, "Duplicate block", "%s is already declared at %s. Blocks of one kind need different names, whatever their types.",
				strings.TrimSuffix(b.Address, "."), twin.Range))
		} else {
			p.register(b)
		}
		diagnostics = append(diagnostics, mistakes...)
	}
	for _, b := range p.Blocks {
		diagnostics = append(diagnostics, p.resolve(b, registry)...)
	}
	return append(diagnostics, p.order()...)
}

// declare finds a block's declaration, and checks its labels and the names in its body.
func (b *Block) declare(registry contract.Registry) hcl.Diagnostics {
	kind := b.Kind
	if kind == Variable {
		kind = "variable"
	}
	all := slices.Concat(registry, Language)
	types, d := all.Types(kind), all.Find(kind, b.Type)
	switch {
	case kind == Local && len(b.labels) > 0 && b.body.Attributes["value"] != nil:
		return nil
	case types == nil:
		return hcl.Diagnostics{Mistake(b.Range, "Unknown kind of block", "There is no %q block.%s", kind, blame.Suggest(kind, all.Kinds()))}
	case kind == "locals", kind == "pipeline" && len(b.labels) > 0:
		return hcl.Diagnostics{Mistake(b.Range, "Wrong block", "A %s block takes no name, and holds only lines of the form name = value.", kind)}
	case kind == "pipeline":
	case types[0] == "" && len(b.labels) != 1:
		return hcl.Diagnostics{Mistake(b.Range, "Wrong labels", `A %s block takes one label, its name: %[1]s "name" { }.`, kind)}
	case types[0] != "" && len(b.labels) != 2:
		return hcl.Diagnostics{Mistake(b.Range, "Wrong labels", `A %s block takes a type and a name: %[1]s %q "name" { }. The types are %s.`, kind, types[0], blame.Some(types))}
	case d == nil:
		return hcl.Diagnostics{Mistake(b.labels[0], "Unknown type of "+kind, "There is no %s %q.%s", kind, b.Type, blame.Suggest(b.Type, types))}
	case !hclsyntax.ValidIdentifier(b.Name) && kind != Output && kind != Check: // Nothing refers to these.
		return hcl.Diagnostics{Mistake(b.labels[len(b.labels)-1], "Invalid name", "A name starts with a letter, and has only letters, digits, _ and -.")}
	}
	fields := d.Arguments
	if d.Run != nil {
		b.Declaration, fields = d, append(slices.Clip(fields), ForEach)
		if attribute := b.body.Attributes[ForEach.Name]; attribute != nil {
			b.forEach = attribute.Expr
		}
	}
	return checkBody(b.body, fields, d.String(), b.Range)
}

func fieldNamed(fields []trees.Field, name string) (trees.Field, bool) {
	i := slices.IndexFunc(fields, func(f trees.Field) bool { return f.Name == name })
	if i < 0 {
		return trees.Field{}, false
	}
	return fields[i], true
}

// checkBody finds names that have no field, and required fields that have no argument.
func checkBody(body *hclsyntax.Body, fields []trees.Field, owner string, header hcl.Range) (diagnostics hcl.Diagnostics) {
	open, hints := slices.ContainsFunc(fields, func(f trees.Field) bool { return f.Rest }), ""
	for _, attribute := range attributesOf(body) {
		if _, known := fieldNamed(fields, attribute.Name); !known && !open {
			hint := suggestField(attribute.Name, fields)
			diagnostics, hints = append(diagnostics, Mistake(attribute.NameRange, "Unknown argument", "%s has no argument %q.%s", owner, attribute.Name, hint)), hints+hint
		}
	}
	seen := map[string]bool{}
	for _, block := range body.Blocks {
		switch f, known := fieldNamed(fields, block.Type); {
		case !known:
			diagnostics = append(diagnostics, Mistake(block.TypeRange, "Unknown block", "%s has no %q block.%s", owner, block.Type, suggestField(block.Type, fields)))
		case !f.Block:
			diagnostics = append(diagnostics, Mistake(block.TypeRange, "Argument written as a block", "Write %s = { }, with an equals sign.", block.Type))
		case len(block.Labels) > 0, (seen[block.Type] || body.Attributes[block.Type] != nil) && block.Type != "validation":
			diagnostics = append(diagnostics, Mistake(block.DefRange(), "Wrong block", "%s takes one %s block, with no name.", owner, block.Type))
		default:
			diagnostics = append(diagnostics, checkBody(block.Body, f.Fields, block.Type, block.DefRange())...)
		}
		seen[block.Type] = true
	}
	for _, f := range fields {
		if f.Required && body.Attributes[f.Name] == nil && !strings.Contains(hints, `mean "`+f.Name+`"`) {
			diagnostics = append(diagnostics, Mistake(header, "Missing argument", "%s needs the argument %q. %s", owner, f.Name, f.Help))
		}
	}
	return diagnostics
}

// suggestField also looks in nested blocks, where users forget to put things.
func suggestField(name string, fields []trees.Field) string {
	for _, f := range fields {
		if _, inside := fieldNamed(f.Fields, name); inside && f.Block {
			return " It goes inside " + f.Name + " { }."
		}
	}
	return blame.Suggest(name, trees.Names(fields))
}

func (p *Pipeline) register(b *Block) {
	p.byAddress[b.Address] = b
	if b.Kind == "pipeline" {
		p.settings = b
	} else {
		p.Blocks = append(p.Blocks, b)
	}
}
