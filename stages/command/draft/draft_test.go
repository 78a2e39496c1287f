package draft_test

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/hashicorp/hcl/v2/hclwrite"

	"github.com/baum-pipelines/baum/engine"
	"github.com/baum-pipelines/baum/stages"
	"github.com/baum-pipelines/baum/stages/command/draft"
	"github.com/baum-pipelines/baum/stages/source/sourcetest"
)

const rows = 240

// A cell gives a column's value in a row.
type cell func(r *rand.Rand, row int) any

type column struct {
	name string
	cell cell
}

func normal(r *rand.Rand, _ int) any { return r.NormFloat64() }

func counter(_ *rand.Rand, row int) any { return row + 1 }

// twoLevels stays for 20 rows about 0, and then for 20 about 6.
func twoLevels(r *rand.Rand, row int) any { return r.NormFloat64() + 6*float64(row/20%2) }

func oneOf(values ...any) cell {
	return func(r *rand.Rand, _ int) any { return values[r.IntN(len(values))] }
}

func stretches(values ...any) cell {
	return func(_ *rand.Rand, row int) any { return values[row*len(values)/rows] }
}

func poisson(rate float64) cell {
	return func(r *rand.Rand, _ int) any {
		count := 0
		for wait := r.ExpFloat64(); wait < rate; wait += r.ExpFloat64() {
			count++
		}
		return count
	}
}

func day(layout string, of func(row int) int) cell {
	return func(_ *rand.Rand, row int) any {
		return time.Date(2020, 1, 1+of(row), 0, 0, 0, 0, time.UTC).Format(layout)
	}
}

func daily(row int) int { return row }

// price is a random walk that is calm and wild by turns.
func price() cell {
	level := 100.0
	return func(r *rand.Rand, row int) any {
		level *= math.Exp(r.NormFloat64() * []float64{0.003, 0.03}[row/40%2])
		return level
	}
}

// An outcome is what init printed and wrote.
type outcome struct {
	dir, said, pipeline string
	err                 error
}

func initialize(t *testing.T, columns []column, flags ...string) outcome {
	t.Helper()
	random := rand.New(rand.NewPCG(1, 2))
	records := make([][]string, rows+1)
	for _, c := range columns {
		records[0] = append(records[0], c.name)
		for row := range rows {
			records[row+1] = append(records[row+1], fmt.Sprint(c.cell(random, row)))
		}
	}
	var text, said strings.Builder
	if err := csv.NewWriter(&text).WriteAll(records); err != nil {
		t.Fatal(err)
	}
	dir := t.TempDir()
	output := filepath.Join(dir, "main.hcl")
	command := draft.Command(stages.All())
	command.SetOut(&said)
	command.SetErr(&said)
	command.SetArgs(append([]string{sourcetest.Save(t, dir, "rows.csv", text.String()), "-o", output}, flags...))
	if err := command.ExecuteContext(t.Context()); err != nil {
		return outcome{err: err}
	}
	written := []byte(sourcetest.Contents(t, output))
	if !bytes.Equal(hclwrite.Format(written), written) || bytes.Contains(written, []byte("\n\n\n")) {
		t.Errorf("this is not well formatted:\n%s", written)
	}
	return outcome{dir: dir, said: said.String(), pipeline: regexp.MustCompile(` +`).ReplaceAllString(string(written), " ")}
}

// holds checks pieces of the pipeline. One that starts with ! must be absent.
func (o outcome) holds(t *testing.T, pieces ...string) {
	t.Helper()
	if o.err != nil {
		t.Fatal(o.err)
	}
	for _, piece := range pieces {
		if text, absent := strings.CutPrefix(piece, "!"); strings.Contains(o.pipeline, text) == absent {
			t.Errorf("want %s, but init said:\n%s", piece, o.said)
		}
	}
}

// run returns the report of a run, as JSON.
func (o outcome) run(t *testing.T) string {
	t.Helper()
	job, diagnostics := engine.Load(t.Context(), stages.All(), engine.Options{Path: o.dir, Jobs: 2})
	if diagnostics.HasErrors() {
		t.Fatal(diagnostics, o.pipeline)
	}
	report, err := json.Marshal(job.Run(t.Context()))
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{"estimates.csv", "predictions.csv", "trained.model"} {
		if _, err := os.Stat(filepath.Join(o.dir, "results", name)); err != nil {
			t.Fatalf("%v: %s", err, report)
		}
	}
	return string(report)
}

func TestPipelinesRunAndFindWhatWasPlanted(t *testing.T) {
	dose := func(_ *rand.Rand, row int) any { return float64(row*row%17) / 3 }
	effect := func(r *rand.Rand, row int) any { return 3*dose(r, row).(float64) + r.NormFloat64() }
	kind := func(_ *rand.Rand, row int) any { return []string{"low", "high"}[row/20%2] }
	apart := func(r *rand.Rand, row int) any { return r.NormFloat64() + 20*float64(row/20%2) }
	for name, c := range map[string]struct {
		columns []column
		flags   []string
		pieces  []string
		output  string
	}{
		"clusters":   {[]column{{"a", twoLevels}, {"b", normal}}, nil, []string{`model "gmm"`}, `"components":2`},
		"states":     {[]column{{"date", day(time.DateOnly, daily)}, {"a", twoLevels}}, nil, []string{`model "hmm"`}, `"states":2`},
		"returns":    {[]column{{"date", day(time.DateOnly, daily)}, {"close", price()}}, nil, []string{`previous["close"]`}, `"states":2`},
		"classes":    {[]column{{"a", apart}, {"class", kind}}, nil, []string{`decision "map"`}, `"accuracy":1`},
		"tags":       {[]column{{"t", counter}, {"a", apart}, {"state", kind}}, nil, []string{`labels = "states"`, "shuffle = false"}, `"accuracy":1`},
		"compared":   {[]column{{"a", apart}, {"class", kind}}, []string{"--model", "gmm"}, []string{`labels = "ignore"`}, `"adjusted_rand":1`},
		"regression": {[]column{{"response", effect}, {"dose", dose}}, nil, []string{`mean_on = ["dose"]`}, `"components":1`},
		"names stay text": {
			[]column{{"t", counter}, {"${price}\"\n}", price()}, {"%{if}*", oneOf("${x}", `"`)}, {"for", normal}},
			nil, []string{`previous["$${price}\"\n}"]`, `"%%{if}*"`}, `"states":2`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			o := initialize(t, c.columns, c.flags...)
			o.holds(t, c.pieces...)
			if report := o.run(t); !strings.Contains(report, c.output) {
				t.Errorf("want %s in %s", c.output, report)
			}
		})
	}
}

func TestFlagsThatCannotBeObeyed(t *testing.T) {
	for flags, want := range map[string]string{
		"--model forest":                   "must be one of",
		"--features sizes":                 `"size"`,
		"--order when":                     `"when"`,
		"--label kind --features kind":     "one role",
		"--density size=poisson":           "cannot produce",
		"--density size":                   "must be a column",
		"--returns size":                   "above 0",
		"--model network":                  "--transcript",
		"--model classifier --label=":      "--label",
		"--model regression --covariates=": "--covariates",
	} {
		o := initialize(t, []column{{"size", normal}, {"kind", oneOf("a", "b")}}, strings.Fields(flags)...)
		if o.err == nil || !strings.Contains(o.err.Error(), want) {
			t.Errorf("%s gave %v", flags, o.err)
		}
	}
}
