package report

import (
	"context"
	"encoding/json"
	"html/template"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/baum-pipelines/baum/engine"
	"github.com/baum-pipelines/baum/plugins"
)

type trial struct {
	Size  float64 `baum:"size"`
	Fault bool    `baum:"fault"`
}

type merit struct {
	Accuracy float64 `baum:"accuracy"`
}

// drawn is a plugin's block whose accuracy peaks at size 3, and whose figure shows its size.
var drawn = plugins.Declare("score", "trial", "", func(_ context.Context, _ *plugins.Run, a *trial) (merit, error) {
	return merit{1 / (1 + math.Abs(a.Size-3))}, nil
}).Drawn(func(_ context.Context, _ *plugins.Run, arguments, _ map[string]any, _ plugins.Product) ([]plugins.Figure, error) {
	if arguments["fault"] == true {
		panic("no ink")
	}
	dots := plugins.Series{Style: plugins.Dots, X: []float64{1, 2}, Y: []float64{arguments["size"].(float64), math.NaN()}}
	return []plugins.Figure{{Title: "<its size>", Series: []plugins.Series{dots}}}, nil
})

func pageOf(t *testing.T, pipeline string) string {
	t.Helper()
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "main.hcl"), []byte(pipeline), 0o600); err != nil {
		t.Fatal(err)
	}
	job, diagnostics := engine.Load(t.Context(), plugins.Registry{drawn}, engine.Options{Path: dir})
	if diagnostics.HasErrors() {
		t.Fatal(diagnostics)
	}
	path := filepath.Join(dir, "report.html")
	if err := Write(t.Context(), path, job, job.Run(t.Context()), "test"); err != nil {
		t.Fatal(err)
	}
	page, _ := os.ReadFile(path)
	return string(page)
}

func holds(t *testing.T, page string, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if got := strings.Count(page, text); got != 1 {
			t.Errorf("the page has %q %d times, want once", text, got)
		}
	}
}

func TestAPluginDrawsTheWinnerOfItsSweep(t *testing.T) {
	page := pageOf(t, "score \"trial\" \"s\" {\nfor_each = range(1, 9)\nsize = each.value\n}")
	holds(t, page, "&lt;its size&gt;", `"y":[3,null]`, "★ 3<", "★ highest accuracy", "accuracy by size", ">0.166667<")
}

func TestAFigureThatPanicsCostsOnlyItself(t *testing.T) {
	page := pageOf(t, "score \"trial\" \"a\" { fault = true }\nscore \"trial\" \"b\" { size = 7 }")
	holds(t, page, "cannot be drawn: no ink", `"y":[7,null]`)
}

func TestNoOutputIsDropped(t *testing.T) {
	page := pageOf(t, `output "squares" { value = { for n in range(40) : "key ${n}" => { square = n * n + 0.5 } } }`)
	holds(t, page, `>key 39</td><td>1521.5<`, `>key 0</td><td>0.5<`, `>square</th>`)
}

func TestASmallMatrixIsATable(t *testing.T) {
	page := pageOf(t, `output "confusion" { value = { no = { no = 21, yes = 2 }, yes = { no = 0, yes = 17 } } }`)
	holds(t, page, `>no</td><td>21</td><td>2<`, `>yes</td><td>0</td><td>17<`)
}

func TestCoordinatesKeepTheDigitsThatDiffer(t *testing.T) {
	got, err := json.Marshal(numbers{1e9 + 0.75, math.Inf(1), 1e9 + 0.123456789, 1e9})
	if want := "[1000000000.75,null,1000000000.12346,1000000000]"; string(got) != want || err != nil {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestTheLargestFiguresGiveWay(t *testing.T) {
	large, small := &picture{JSON: template.JS(strings.Repeat("0", 4e6))}, &picture{JSON: "{}"}
	p := page{Sections: []*section{{Pictures: []*picture{large, small}}}}
	p.fit()
	if large.JSON != "" || large.Note == "" || small.JSON != "{}" {
		t.Errorf("the large one has %d bytes, and the small one %q", len(large.JSON), small.JSON)
	}
}
