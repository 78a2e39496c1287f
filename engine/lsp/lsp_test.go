package lsp

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tliron/glsp"
	protocol "github.com/tliron/glsp/protocol_3_16"
)

// An editor counts the mistakes that it was last told of, by URI.
type editor struct {
	*session
	mistakes map[string]int
}

func (e editor) opens(uri, text string) {
	e.change(&glsp.Context{Notify: func(_ string, parameters any) {
		published := parameters.(protocol.PublishDiagnosticsParams)
		e.mistakes[published.URI] = len(published.Diagnostics)
	}}, uri, []byte(text))
}

func TestOnlyALocalDocumentJoinsTheFilesOfItsFolder(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "a b")
	t.Chdir(filepath.Dir(dir))
	if err := os.Mkdir(dir, 0o777); err != nil {
		t.Fatal(err)
	}
	for _, path := range []string{filepath.Join(dir, "locals.hcl"), "locals.hcl"} {
		if err := os.WriteFile(path, []byte("locals { x = 1 }"), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	e := editor{&session{open: map[string]document{}}, map[string]int{}}
	path := strings.TrimPrefix(e.uriOf(dir), "file://")
	want := map[string]int{
		"file://" + path + "/m%61in.hcl":         0,
		"file://localhost" + path + "/other.hcl": 0,
		"file://elsewhere" + path + "/main.hcl":  1,
		"sftp://elsewhere" + path + "/main.hcl":  1,
		"git:" + path + "/main.hcl":              1,
		"untitled:Untitled-1":                    1,
	}
	name := "a"
	for uri := range want {
		name += "a"
		e.opens(uri, `output "`+name+`" { value = local.x }`)
	}
	for uri, mistakes := range want {
		if got, told := e.mistakes[uri]; !told || got != mistakes {
			t.Errorf("%s: want %d mistakes among %v", uri, mistakes, e.mistakes)
		}
	}
}

func TestADefinitionIsInTheDocumentAsTheEditorNamesIt(t *testing.T) {
	const uri = "sftp://elsewhere/work/main.hcl"
	e := editor{&session{open: map[string]document{}}, map[string]int{}}
	e.opens(uri, "variable \"x\" {}\noutput \"é\" { value = var.x }\n")
	at := protocol.TextDocumentPositionParams{TextDocument: protocol.TextDocumentIdentifier{URI: uri}, Position: protocol.Position{Line: 1, Character: 25}}
	if found := e.cursor(at).definition(e.uriOf); len(found) != 1 || found[0].URI != uri || found[0].Range.Start.Line != 0 {
		t.Error(found)
	}
}
