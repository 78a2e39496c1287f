// Package sourcetest helps the tests of the readers, which compare what a file gives with one line of text.
package sourcetest

import (
	"bytes"
	"compress/gzip"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/baum-pipelines/baum/plugins"
	"github.com/baum-pipelines/baum/plugins/contract"
	"github.com/baum-pipelines/baum/plugins/data"
	"github.com/baum-pipelines/baum/stages/source"
)

// An Object holds a block's arguments.
type Object = map[string]any

// Save writes a file, and returns its path.
func Save(t testing.TB, dir, name, contents string) string {
	t.Helper()
	path := filepath.Join(dir, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(contents), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// Contents returns a file's bytes.
func Contents(t testing.TB, path string) string {
	t.Helper()
	contents, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(contents)
}

// Packed packs text by gzip.
func Packed(text string) string {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	_, _ = w.Write([]byte(text)) // A buffer does not fail.
	w.Close()
	return out.String()
}

type warnings struct {
	contract.Unobserved
	said []string
}

func (w *warnings) Warn(message string) { w.said = append(w.said, "warning: "+message) }

// Load runs a source.
func Load(t testing.TB, format, path string, arguments Object) (*data.Set, error) {
	return load(t, new(warnings), format, path, arguments)
}

func load(t testing.TB, w *warnings, format, path string, arguments Object) (*data.Set, error) {
	all := Object{"path": path}
	maps.Copy(all, arguments)
	product, _, err := plugins.Registry{source.Parquet, source.Arrow, source.CSV, source.WAV, source.FASTA, source.CoNLLU}.Call(t.Context(), w, "source", format, all)
	set, _ := product.(*data.Set)
	return set, err
}

// Read gives a source's carried columns, its features and its warnings as text, or else its error. It fails the test
// on a panic, except in the decoders of binary formats, which report damage so.
func Read(t testing.TB, format, path string, arguments Object) string {
	t.Helper()
	var w warnings
	var columns []*data.Column
	set, err := load(t, &w, format, path, arguments)
	if err == nil {
		columns, err = set.Flatten(t.Context())
	}
	if err != nil {
		if strings.Contains(err.Error(), "internal fault") || format != "parquet" && format != "arrow" && strings.Contains(err.Error(), "runtime error") {
			t.Fatal(err)
		}
		return "error: " + err.Error()
	}
	var texts []string
	for _, c := range columns {
		cells := make([]string, c.Len())
		for i := range cells {
			cells[i] = c.Text(i)
		}
		texts = append(texts, c.Name+"="+strings.Join(cells, "|"))
	}
	return strings.Join(append(texts, w.said...), " ")
}

// Check compares what Read gave. What is wanted may be "error: " or "warning: " and then some words of that.
func Check(t testing.TB, got, want string) {
	t.Helper()
	for _, kind := range []string{"error: ", "warning: "} {
		words, wanted := strings.CutPrefix(want, kind)
		if _, message, said := strings.Cut(got, kind); wanted && said && strings.Contains(message, words) {
			return
		}
	}
	if got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}
