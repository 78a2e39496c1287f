package main

import (
	"slices"
	"strings"
	"testing"
)

const module = "github.com/baum-pipelines/baum/"

func TestImportsRunOneWay(t *testing.T) {
	allowed := map[string][]string{
		"plugins": {"plugins"},
		"schema":  {"plugins", "schema"},
		"stages":  {"plugins", "stages"},
		"engine":  {"plugins", "schema", "engine"},
	}
	top := func(path string) string { return strings.Split(strings.TrimPrefix(path, module), "/")[0] }
	checked := 0
	for line := range strings.Lines(do(t, root, "go", "list", "-f", `{{.Name}} {{.ImportPath}} {{join .Imports " "}}`, "./...")) {
		words := strings.Fields(line)
		for _, imported := range words[2:] {
			if words[0] == "main" || !strings.HasPrefix(imported, module) {
				continue
			}
			checked++
			if !slices.Contains(allowed[top(words[1])], top(imported)) {
				t.Errorf("%s imports %s", words[1], imported)
			}
		}
	}
	if checked == 0 {
		t.Error("found no import")
	}
}

// The root of plugins gathers what an author needs from the packages below it, so none of those may import it.
func TestNoPackageBelowPluginsImportsItsRoot(t *testing.T) {
	for line := range strings.Lines(do(t, root, "go", "list", "-f", `{{.ImportPath}} {{join .Imports " "}}`, "./plugins/...")) {
		words := strings.Fields(line)
		if slices.Contains(words[1:], module+"plugins") {
			t.Error(words[0], "imports the root of plugins")
		}
	}
}

func TestPredictLinksNoReaderFigureOrCommand(t *testing.T) {
	for path := range strings.Lines(do(t, root, "go", "list", "-deps", "./stages/predict")) {
		for _, heavy := range []string{"github.com/apache", "github.com/spf13", "github.com/hashicorp/hcl", "gonum.org/v1/plot", module + "stages/source", module + "stages/figure", module + "stages/train", module + "plugins/em"} {
			if strings.HasPrefix(path, heavy) {
				t.Error("predict links", path)
			}
		}
	}
}

func TestPlainBaumLinksNoClusterCode(t *testing.T) {
	for path := range strings.Lines(do(t, ".", "go", "list", "-deps", ".")) {
		for _, heavy := range []string{"go.temporal.io", "gocloud.dev", "github.com/aws", "cloud.google.com"} {
			if strings.HasPrefix(path, heavy) {
				t.Error("baum links", path)
			}
		}
	}
}

// Go's own library is counted apart: it changes with each release, and its runtime, fmt, JSON and SHA-256 alone are
// about a hundred packages.
func TestPredictLinksFewPackages(t *testing.T) {
	standard := do(t, root, "go", "list", "-deps", "-f", "{{.Standard}}", "./stages/predict")
	if own, others := strings.Count(standard, "true"), strings.Count(standard, "false"); own > 120 || others > 104 || others == 0 {
		t.Errorf("predict links %d packages of Go's library and %d others; the limits are 120 and 104", own, others)
	}
}
