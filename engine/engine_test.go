package engine

import (
	"context"
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/baum-pipelines/baum/engine/cache"
	"github.com/baum-pipelines/baum/plugins/contract"
	"github.com/baum-pipelines/baum/plugins/data"
	"github.com/baum-pipelines/baum/plugins/disk"
	"github.com/baum-pipelines/baum/plugins/memory"
)

// A bench runs pipelines of toy stages in a folder of its own.
type bench struct {
	t     *testing.T
	mutex sync.Mutex
	calls map[string]int // by kind
	// during is called within each stage, with its kind.
	during func(kind string)
}

type (
	reading struct {
		Path string `baum:"path,required"`
	}
	writing struct {
		Path string    `baum:"path,required"`
		Data *data.Set `baum:"data,required"`
	}
	scaling struct {
		Data *data.Set `baum:"data,required"`
		By   float64   `baum:"by,required"`
	}
	summing struct {
		Data *data.Table `baum:"data,required"`
	}
	total struct {
		Value float64 `baum:"value"`
	}
)

func (r *reading) Reads(dir string) ([]disk.File, error) { return disk.Find(dir, r.Path) }
func (w *writing) Writes(dir string) string              { return disk.Resolve(dir, w.Path) }
func (*writing) ReadsCarried() bool                      { return true }

func toy[A, R any](b *bench, kind string, run func(*A) (R, error)) *contract.Declaration {
	return contract.Declare(kind, "", "", func(_ context.Context, _ *contract.Run, a *A) (R, error) {
		b.mutex.Lock()
		defer b.mutex.Unlock()
		b.calls[kind]++
		b.during(kind)
		return run(a)
	})
}

// read makes a row of each byte, and reads the file again for the carried column.
func read(a *reading) (data.Result, error) {
	files, _ := a.Reads(".")
	text, err := os.ReadFile(files[0].Path)
	set := data.Set{Features: data.NumberFeatures("x"), Values: memory.Allocate[float64](len(text))}
	for i, c := range text {
		set.Values[i] = float64(c - '0')
	}
	origin := data.NewOrigin(len(text))
	origin.Carried = []string{"text"}
	origin.Read = func(context.Context, []string) ([]*data.Column, error) {
		text, err := os.ReadFile(files[0].Path)
		return []*data.Column{data.NewText("text", []string{string(text)}, 1)}, err
	}
	return origin.Adopt(set).Result(), err
}

func (b *bench) registry() contract.Registry {
	return contract.Registry{
		toy(b, "source", read),
		toy(b, "export", func(a *writing) (reading, error) {
			c, err := a.Data.Origin.Column(b.t.Context(), "text")
			if err != nil {
				return reading{}, err
			}
			return reading{a.Path}, disk.WriteBytes(a.Path, []byte(c.Text(0)))
		}),
		toy(b, "scale", func(a *scaling) (data.TableResult, error) {
			table := data.NewTable(a.Data, false)
			scaled := table.Add("scaled", data.Number).Numbers
			for i, v := range a.Data.Values {
				scaled[i] = v * a.By
			}
			return table.Result(), nil
		}),
		toy(b, "sum", func(a *summing) (sum total, _ error) {
			for _, v := range a.Data.Columns[0].Numbers {
				sum.Value += v
			}
			return sum, nil
		}),
	}
}

func newBench(t *testing.T) *bench {
	t.Chdir(t.TempDir())
	b := &bench{t: t, during: func(string) {}}
	b.write("rows", "123")
	return b
}

func (b *bench) write(name, text string) {
	if err := disk.WriteBytes(name, []byte(text)); err != nil {
		b.t.Error(err)
	}
}

func (b *bench) holds(name, want string) {
	b.t.Helper()
	if got, _ := os.ReadFile(name); string(got) != want {
		b.t.Errorf("%s holds %q, want %q", name, got, want)
	}
}

// run runs a pipeline, which must end with a status, and with some words in its diagnostics.
func (b *bench) run(pipeline string, options Options, status, words string) *Report {
	b.t.Helper()
	b.write("main.hcl", pipeline)
	b.calls = map[string]int{}
	options.Path, options.Store = ".", cache.Dir(".baum")
	job, diagnostics := Load(b.t.Context(), b.registry(), options)
	if diagnostics.HasErrors() {
		b.t.Fatal(diagnostics)
	}
	r := job.Run(b.t.Context())
	if said := fmt.Sprint(r.Diagnostics); r.Status != status || !strings.Contains(said, words) {
		b.t.Fatalf("got %s and %s, want %s and %q", r.Status, said, status, words)
	}
	return r
}

const source = `source "rows" { path = "rows" }` + "\n"

func sweep(factors string) string {
	return source + `
scale "s" {
  for_each = { for i, by in ` + factors + ` : i => by }
  data     = source.rows
  by       = each.value
}
sum "s" {
  for_each = scale.s
  data     = each.value
}
output "total" { value = sum([for s in sum.s : s.value]) }`
}

func export(path string) string {
	return fmt.Sprintf("export \"e\" {\n  data = source.rows\n  path = %s\n}\n", path)
}

func TestOnlyWhatChangedRunsAgain(t *testing.T) {
	b := newBench(t)
	for _, c := range []struct {
		factors, calls string
		total          float64
	}{{"[1, 2]", "map[scale:2 source:1 sum:2]", 18}, {"[1, 2]", "map[]", 18}, {"[1, 3]", "map[scale:1 source:1 sum:1]", 24}} {
		if r := b.run(sweep(c.factors), Options{}, OK, ""); r.Outputs["total"] != c.total || fmt.Sprint(b.calls) != c.calls {
			t.Errorf("%v: got %v after %v", c, r.Outputs, b.calls)
		}
	}
	b.write("rows", "124")
	b.run(sweep("[1, 3]"), Options{Locked: true}, Drifted, "its files changed")
}

func TestASweepDoesNotKeepEveryTable(t *testing.T) {
	const rows, tableSize = 1000, 8 * 1000
	b := newBench(t)
	b.write("rows", strings.Repeat("1", rows))
	defer memory.SetBudget(memory.Budget())
	memory.SetBudget(0, t.TempDir())
	before, most := memory.Spooled(), 0
	b.during = func(string) { most = max(most, memory.Spooled()-before) }
	r := b.run(sweep("range(40)"), Options{Jobs: 1}, OK, "")
	if r.Outputs["total"] != rows*39*40/2.0 || most != 3*tableSize {
		t.Errorf("got %v with %d bytes at once; want the rows, the first table and the one in use", r.Outputs, most)
	}
}

func TestNoOutputReplacesAnInput(t *testing.T) {
	b := newBench(t)
	b.write("limits", "9")
	b.write("a.vars.hcl", "")
	pipeline := source + `output "limit" { value = file("limits") }` + "\n"
	for input, use := range map[string]string{"rows": "source.rows reads", "main.hcl": "a part of the pipeline", "limits": "file reads", "a.vars.hcl": "sets variables", "baum.lock": "the lock file"} {
		options := Options{VarFiles: []string{"a.vars.hcl"}}
		b.run(pipeline+export(`"`+input+`"`), options, StageFailed, use)
		options.Outputs = map[string]string{"--report": input}
		b.run(pipeline, options, Invalid, use)
	}
	if err := os.Symlink("rows", "baum.lock"); err != nil {
		t.Fatal(err)
	}
	b.run(pipeline, Options{}, Invalid, "The lock file would replace rows")
	if entries, _ := os.ReadDir(".baum/results"); len(entries) > 0 {
		t.Error("a stage ran")
	}
}

func TestAnExportWaitsForASourceWhosePathIsNotKnownYet(t *testing.T) {
	b := newBench(t)
	b.write("late6", "7")
	b.run(sweep("[1]")+"\n"+export(`"late6"`)+`source "late" { path = "late${sum.s["0"].value}" }`, Options{}, StageFailed, "source.late reads")
	b.holds("late6", "7")
	b.run(source+export(`"copy"`)+`source "copy" { path = export.e.path }`, Options{}, OK, "")
}

func TestAnInputThatChangesIsAnErrorAndIsNeverCached(t *testing.T) {
	for _, kind := range []string{"source", "export"} {
		b := newBench(t)
		b.during = func(now string) {
			if now == kind {
				b.write("rows", "4567")
			}
		}
		b.run(source+export(`"out"`), Options{}, StageFailed, "rows changed during the run")
		b.holds("out", "")
		b.during = func(string) {}
		b.write("rows", "123")
		b.run(source+export(`"out"`), Options{}, OK, "")
		b.holds("out", "123")
	}
}

func TestAChangeAfterTheReadingOrANewFileIsAnErrorToo(t *testing.T) {
	for kind, name := range map[string]string{"sum": "rows", "source": "rows2"} {
		b := newBench(t)
		b.during = func(now string) {
			if now == kind {
				b.write(name, "4567")
			}
		}
		b.run(strings.Replace(sweep("[1]"), `= "rows"`, `= "rows*"`, 1), Options{}, StageFailed, "changed during the run")
		b.holds("baum.lock", "")
	}
}

func TestALockFileThatCannotBeWrittenFailsTheRun(t *testing.T) {
	b := newBench(t)
	if err := os.Mkdir("baum.lock", 0o777); err != nil {
		t.Fatal(err)
	}
	b.run(source, Options{}, StageFailed, "The lock file cannot be written")
}
