package main

import (
	"encoding/csv"
	"encoding/json"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
)

func glob(t *testing.T, parts ...string) []string {
	t.Helper()
	found := must(filepath.Glob(filepath.Join(append([]string{root}, parts...)...)))
	if len(found) == 0 {
		t.Fatal("nothing matches", parts)
	}
	return found
}

func TestCasesAgreeWithTheirReferences(t *testing.T) {
	for _, path := range glob(t, "testdata", "cases", "*", "*", "expected.json") {
		name := must(filepath.Rel(root, filepath.Dir(path)))
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var want struct {
				Exit      int
				Tolerance float64
				Mentions  []string
				Outputs   map[string]any
				Tables    map[string]any
			}
			if err := json.Unmarshal(must(os.ReadFile(path)), &want); err != nil {
				t.Fatal(err)
			}
			dir := filepath.Join(copyOf(t, name), name)
			r := attempt(t, dir, "baum", "run", "--no-cache")
			if r.exit != want.Exit {
				t.Fatalf("exit status %d: %s", r.exit, r.said)
			}
			for _, word := range want.Mentions {
				if !strings.Contains(strings.ToLower(r.said), word) {
					t.Errorf("%q is not in %s", word, r.said)
				}
			}
			compare(t, "output", r.Outputs, want.Outputs, want.Tolerance, 0)
			for file, columns := range want.Tables {
				compare(t, file, readColumns(filepath.Join(dir, file)), columns, want.Tolerance, 0)
			}
		})
	}
}

func readColumns(path string) map[string]any {
	records, columns := must(csv.NewReader(strings.NewReader(string(must(os.ReadFile(path))))).ReadAll()), map[string]any{}
	for i, name := range records[0] {
		var cells []any
		for _, record := range records[1:] {
			if number, err := strconv.ParseFloat(record[i], 64); err == nil && !math.IsInf(number, 0) {
				cells = append(cells, number)
			} else {
				cells = append(cells, record[i])
			}
		}
		columns[name] = cells
	}
	return columns
}

// compare holds each number to a share of the largest in its list.
func compare(t *testing.T, place string, got, want any, tolerance, scale float64) {
	t.Helper()
	switch want := want.(type) {
	case map[string]any:
		object, _ := got.(map[string]any)
		for key, value := range want {
			compare(t, place+"."+key, object[key], value, tolerance, 0)
		}
	case []any:
		list, _ := got.([]any)
		if len(list) != len(want) {
			t.Fatalf("%s has %d elements, want %d", place, len(list), len(want))
		}
		largest := 0.0
		for _, value := range want {
			number, _ := value.(float64)
			largest = max(largest, math.Abs(number))
		}
		for i, value := range want {
			compare(t, fmt.Sprintf("%s[%d]", place, i), list[i], value, tolerance, largest)
		}
	case float64:
		if number, ok := got.(float64); !ok || math.Abs(number-want) > tolerance*max(scale, math.Abs(want)) {
			t.Fatalf("%s is %v, want %v", place, got, want)
		}
	default:
		if got != want {
			t.Fatalf("%s is %v, want %v", place, got, want)
		}
	}
}

// Each mistake is a pipeline, with the status and the words that it must give.
func TestMistakesSayWhereAndWhatToDo(t *testing.T) {
	archive := must(txtar.ParseFile(filepath.Join(root, "testdata", "invalid", "mistakes.txtar")))
	expectation := regexp.MustCompile(`# (\d): (.*)`)
	for _, file := range archive.Files[2:] {
		t.Run(file.Name, func(t *testing.T) {
			t.Parallel()
			dir := t.TempDir()
			for _, shared := range append(archive.Files[:2:2], txtar.File{Name: "main.hcl", Data: file.Data}) {
				write(t, dir, shared.Name, string(shared.Data))
			}
			r, marks := attempt(t, dir, "baum", "run"), 0
			for i, line := range strings.Split(string(file.Data), "\n") {
				mark := expectation.FindStringSubmatch(line)
				if mark == nil {
					continue
				}
				marks++
				if len(r.Diagnostics) < marks {
					t.Fatal("too few diagnostics:", r.said)
				}
				if d := r.Diagnostics[marks-1]; strconv.Itoa(r.exit) != mark[1] || d.File != "main.hcl" || d.Line != i+1 || !strings.Contains(d.Summary+": "+d.Detail, mark[2]) {
					t.Errorf("want status %s and %q at line %d, got %d and %+v", mark[1], mark[2], i+1, r.exit, d)
				}
			}
			if marks == 0 || len(r.Diagnostics) != marks {
				t.Errorf("want %d diagnostics, got %s", marks, r.said)
			}
		})
	}
}

func TestExamplesRunAndPassTheirChecks(t *testing.T) {
	scratch := copyOf(t, "pipelines/japanese-vowels")
	for _, path := range glob(t, "examples", "*", "main.hcl") {
		if err := os.CopyFS(filepath.Join(scratch, "examples", filepath.Base(filepath.Dir(path))), os.DirFS(filepath.Dir(path))); err != nil {
			t.Fatal(err)
		}
	}
	for _, path := range must(filepath.Glob(filepath.Join(scratch, "*", "*", "main.hcl"))) {
		t.Run(filepath.Base(filepath.Dir(path)), func(t *testing.T) {
			t.Parallel()
			r := succeed(t, filepath.Dir(path), "baum", "run", "--no-cache", "--report", "report.html")
			page := string(must(os.ReadFile(filepath.Join(filepath.Dir(path), "report.html"))))
			if len(r.Checks) == 0 || len(r.Diagnostics) > 0 || strings.Contains(page, "A figure cannot be drawn") || !strings.Contains(page, "<figure") {
				t.Error("want checks, figures and no warnings:", r.said)
			}
		})
	}
}

func TestPipelinesAreValidAndFormatted(t *testing.T) {
	for _, path := range glob(t, "pipelines", "*", "main.hcl") {
		succeed(t, ".", "baum", "validate", path)
	}
	do(t, ".", "baum", append([]string{"fmt", "--check"}, glob(t, "[ep]*", "*", "main.hcl")...)...)
}

// The HCL on a page, taken together, is a pipeline. It runs beside the penguins and the tunes.
func TestPipelinesInTheDocsRun(t *testing.T) {
	fenced, pages := regexp.MustCompile("(?s)```hcl\n(.*?)```"), 0
	for _, page := range append(glob(t, "docs", "*.md"), glob(t, "README.md")...) {
		pipeline := ""
		for _, block := range fenced.FindAllStringSubmatch(string(must(os.ReadFile(page))), -1) {
			pipeline += block[1]
		}
		if pipeline == "" || filepath.Base(page) == "plugins.md" { // That one is run with its plugin.
			continue
		}
		pages++
		t.Run(filepath.Base(page), func(t *testing.T) {
			dir := t.TempDir()
			write(t, dir, "penguins.csv", string(must(os.ReadFile(filepath.Join(root, "examples", "penguins", "penguins.csv")))))
			if err := os.CopyFS(dir, os.DirFS(filepath.Join(root, "examples", "tunes"))); err != nil {
				t.Fatal(err)
			}
			write(t, dir, "main.hcl", pipeline)
			succeed(t, dir, "baum", "run")
		})
	}
	if pages == 0 {
		t.Error("no page has a pipeline")
	}
}

func TestTheReferenceIsCurrent(t *testing.T) {
	if do(t, ".", "baum", "docs", "--markdown") != string(must(os.ReadFile(filepath.Join(root, "docs", "reference.md")))) {
		t.Error("docs/reference.md is out of date; run make generate")
	}
}
