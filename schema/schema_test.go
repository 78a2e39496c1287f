package schema

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hashicorp/hcl/v2"

	"github.com/baum-pipelines/baum/plugins/trees"
)

// outputs evaluates a pipeline that has no stages. It calls between after each block.
func outputs(dir, text string, between func(), flags ...string) (string, hcl.Diagnostics) {
	p, diagnostics := Parse(dir, map[string][]byte{"main.hcl": []byte(text)})
	settings, more := p.Settings(nil, flags)
	diagnostics = diagnostics.Extend(more).Extend(p.Link(nil))
	evaluator, more := p.Evaluator(settings, true)
	diagnostics = diagnostics.Extend(more)
	scope, values := evaluator.Scope(), map[string]any{}
	for _, b := range p.Blocks {
		if diagnostics.HasErrors() || b.Kind != Local && b.Kind != Output {
			continue
		}
		tree, more := scope.Value(b)
		diagnostics = diagnostics.Extend(more)
		if b.Kind == Output {
			values[b.Name] = trees.Plain(tree)
		}
		between()
	}
	encoded, _ := json.Marshal(values)
	return string(encoded), diagnostics
}

func TestFunctionsGiveTheirDefinitions(t *testing.T) {
	for expression, want := range map[string]string{
		"mean([1, 2, 6])":                 "3",
		"sum(range(1, 10, 4))":            "15",
		"argmin({ a = 2, b = 1, c = 1 })": `"b"`,
		"argmax([1, 5, 2])":               "1",
		`jsondecode(jsonencode([0.1]))`:   "[0.1]",
		`try(sqrt(-1), "none")`:           `"none"`,
	} {
		got, diagnostics := outputs("", "output \"x\" { value = "+expression+" }", func() {})
		if got != `{"x":`+want+"}" {
			t.Errorf("%s is %s, want %s (%v)", expression, got, want, diagnostics)
		}
	}
}

func TestBlocksComeAfterWhatTheyNeedAndFlagsBeatTheEnvironment(t *testing.T) {
	t.Setenv("BAUM_VAR_a", "2")
	t.Setenv("BAUM_VAR_b", "3")
	got, diagnostics := outputs("", `
output "x" { value = local.outer }
locals {
  outer = local.inner + var.c
  inner = 100 * var.a + 10 * var.b
}
variable "a" { default = 1 }
variable "b" { default = 1 }
variable "c" { default = 1 }`, func() {}, "b=4")
	if got != `{"x":241}` {
		t.Error(got, diagnostics)
	}
}

func TestAMistakeNamesItsLine(t *testing.T) {
	for text, want := range map[string]string{
		"locals { states = 1 }\noutput \"x\" { value = local.state }": `states"?`,
		"locals { a = 1 }\noutput \"x\" { value = stdev([1]) }":       `"stddev"?`,
		"locals { a = 1 }\nlocals { a = 2 }":                          "local.a",
		"\nlocals { a = local.a }":                                    "local.a",
		"\nvariable \"needed\" {}":                                    "needed",
	} {
		_, diagnostics := outputs("", text, func() {})
		if len(diagnostics) == 0 || diagnostics[0].Subject.Start.Line != 2 || !strings.Contains(diagnostics[0].Error(), want) {
			t.Errorf("%q: got %v, want %q on line 2", text, diagnostics, want)
		}
	}
}

func TestAFileGivesOneTextHoweverItChanges(t *testing.T) {
	dir, version := t.TempDir(), 0
	change := func() {
		version++
		if err := os.WriteFile(filepath.Join(dir, "limit"), fmt.Append(nil, version), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	change()
	got, diagnostics := outputs(dir, "output \"a\" { value = file(\"limit\") }\noutput \"b\" { value = file(\"./limit\") }", change)
	if got != `{"a":"1","b":"1"}` {
		t.Error(got, diagnostics)
	}
}
