package schema

import (
	"fmt"
	"reflect"
	"strings"

	"github.com/baum-pipelines/baum/plugins/blame"
	"github.com/baum-pipelines/baum/plugins/contract"
	"github.com/baum-pipelines/baum/plugins/trees"
)

// Reference writes the reference for one block, in Markdown.
func Reference(d *contract.Declaration) string {
	var text strings.Builder
	fmt.Fprintf(&text, "## %s\n\n%s\n", d, d.Help)
	if len(d.Arguments) > 0 {
		text.WriteString("\n| Argument | Type | Default | Meaning |\n| --- | --- | --- | --- |\n")
		Flatten(d.Arguments, "", func(name string, f trees.Field) {
			fmt.Fprintf(&text, "| `%s` | %s | %s | %s |\n", name, f.Describe(), defaultOf(f), cell(Meaning(f)))
		})
	}
	if len(trees.Names(d.Results)) > 0 {
		text.WriteString("\n| Result | Meaning |\n| --- | --- |\n")
		Flatten(d.Results, "", func(name string, f trees.Field) { fmt.Fprintf(&text, "| `%s` | %s |\n", name, cell(f.Help)) })
	}
	return text.String()
}

func cell(text string) string { return strings.NewReplacer("|", `\|`, "<", `\<`).Replace(text) }

// Flatten visits the fields that users name, with those of nested blocks as block.name.
func Flatten(fields []trees.Field, prefix string, visit func(name string, f trees.Field)) {
	for _, f := range fields {
		switch {
		case f.Block:
			Flatten(f.Fields, prefix+f.Name+".", visit)
		case f.Rest:
			f.Type = reflect.TypeFor[any]()
			visit(prefix+"…", f)
		case !f.Product:
			visit(prefix+f.Name, f)
		}
	}
}

func defaultOf(f trees.Field) string {
	if f.Required {
		return "required"
	}
	return f.Default
}

// Meaning is a field's help, with its choices.
func Meaning(f trees.Field) string {
	if len(f.Choices) > 0 {
		return f.Help + " One of " + blame.Some(f.Choices) + "."
	}
	return f.Help
}

// Signature gives a field's type, and its default or that it is required.
func Signature(f trees.Field) string {
	if f.Default != "" {
		return f.Describe() + ", default " + f.Default
	}
	return strings.TrimSuffix(f.Describe()+", "+defaultOf(f), ", ")
}
