//go:build unix

package main

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// servingBlocks returns the code in one language that docs/serving.md shows.
func servingBlocks(language string) (blocks []string) {
	page := string(must(os.ReadFile(filepath.Join(root, "docs", "serving.md"))))
	for _, block := range regexp.MustCompile("(?s)```"+language+"\n(.*?)```").FindAllStringSubmatch(page, -1) {
		blocks = append(blocks, block[1])
	}
	return blocks
}

const moreModels = `
source "csv" "islands" {
  path     = "penguins.csv"
  features = ["bill_length_mm", "bill_depth_mm"]
  sequence = "island"
}
model "hmm" "islands" {
  states   = 2
  emission = model.species
}
train "islands" {
  model = model.islands
  data  = source.islands
  em { restarts = 1 }
}
export "model" "islands" {
  model = train.islands
  path  = "islands.model"
}
decode "filter" "islands" {
  model = train.islands
  data  = source.islands
}
export "csv" "filtered" {
  data = decode.islands
  path = "filtered.csv"
}
decision "map" "species" {
  model = train.species
  data  = source.penguins
}
export "csv" "classified" {
  data = decision.species
  path = "classified.csv"
}
export "arrow" "penguins" {
  data = source.penguins
  path = "penguins.arrow"
}
`

// servingDir has the penguins, the page's models and an HMM, and what a pipeline finds with those.
func servingDir(t *testing.T) (dir string, read func(name string) string) {
	dir = filepath.Join(copyOf(t, "examples/penguins"), "examples", "penguins")
	write(t, dir, "main.hcl", strings.Join(servingBlocks("hcl"), "")+moreModels)
	succeed(t, dir, "baum", "run")
	return dir, func(name string) string { return string(must(os.ReadFile(filepath.Join(dir, name)))) }
}

// piped runs baum predict on some input. It returns both outputs, and the exit status.
func piped(t *testing.T, dir, input string, arguments ...string) (stdout, stderr string, status int) {
	c := command(t, dir, "baum", append([]string{"predict", arguments[0], "-"}, arguments[1:]...)...)
	c.Stdin = strings.NewReader(input)
	_ = c.Run() // The status tells.
	return c.Stdout.(*bytes.Buffer).String(), c.Stderr.(*bytes.Buffer).String(), c.ProcessState.ExitCode()
}

func TestAPipeAnswersEachRowBeforeItGetsTheNext(t *testing.T) {
	t.Parallel()
	dir, read := servingDir(t)
	rows := slices.Collect(strings.Lines(read("penguins.csv")))
	asJSON := func(row string) string {
		var pairs []string
		names := strings.Split(strings.TrimSpace(rows[0]), ",")
		for i, cell := range strings.Split(strings.TrimSpace(row), ",") {
			if cell == "NA" {
				cell = "null"
			} else if cell[0] > '9' {
				cell = `"` + cell + `"`
			}
			pairs = append(pairs, fmt.Sprintf("%q:%s", names[i], cell))
		}
		return "{" + strings.Join(pairs, ",") + "}\n"
	}
	for model, wanted := range map[string]string{"species.model": "classified.csv", "islands.model": "filtered.csv"} {
		for header, spell := range map[string]func(string) string{rows[0]: strings.Clone, "": asJSON} {
			c := exec.CommandContext(t.Context(), "baum", "predict", filepath.Join(dir, model), "-")
			in, out := must(c.StdinPipe()), bufio.NewReader(must(c.StdoutPipe()))
			start(t, c)
			must(io.WriteString(in, header))
			got := ""
			for i, row := range rows[1:] {
				must(io.WriteString(in, spell(row)))
				if i == 0 {
					got = must(out.ReadString('\n'))
				}
				got += must(out.ReadString('\n'))
			}
			if err := errors.Join(in.Close(), c.Wait()); err != nil || got != read(wanted) {
				t.Errorf("%s gives %v and\n%.400s", model, err, got)
			}
		}
	}
}

func TestAStreamIsAnsweredAsItsFileIs(t *testing.T) {
	t.Parallel()
	dir, read := servingDir(t)
	for _, name := range []string{"penguins.csv", "penguins.arrow"} {
		for _, flags := range []string{"--task viterbi", "--task posterior --json", "--task filter --json", "--task score --per row", "--task forecast --steps 2"} {
			want := do(t, dir, "baum", append([]string{"predict", "islands.model", name}, strings.Fields(flags)...)...)
			if got, said, _ := piped(t, dir, read(name), strings.Fields("islands.model "+flags)...); got != want {
				t.Errorf("%s %s: %s%.300s", name, flags, said, got)
			}
		}
	}
	answer, _, _ := piped(t, dir, read("penguins.arrow"), "species.model", "--arrow")
	write(t, dir, "answer.arrows", answer)
	write(t, dir, "back.hcl", "source \"arrow\" \"a\" {\npath = \"answer.arrows\"\nfeatures = [\"p_*\"]\nlabel = \"prediction\"\n}\n"+
		"export \"csv\" \"a\" {\ndata = source.a\npath = \"back.csv\"\n}\n")
	succeed(t, dir, "baum", "run", "back.hcl")
	if read("back.csv") != read("classified.csv") {
		t.Errorf("the Arrow stream holds %.300s", read("back.csv"))
	}
}

const penguinHeader = "bill_length_mm,bill_depth_mm,flipper_length_mm\n"

// badInputs gives words that the refusal of each must hold.
var badInputs = map[string]string{
	penguinHeader + "39,18,181\n39,tall,181\n": `line 3, column "bill_depth_mm"`,
	penguinHeader + "39,18,181\n39,18\n":       "line 3 needs a cell for each",
	penguinHeader + "39,18,1e200\n":            `line 2, column "flipper_length_mm"`,
	"bill_length_mm,bill_depth_mm\n39,18\n":    `"flipper_length_mm"`,
	"{\"bill_length_mm\":39,\"bill_depth_mm\":18,\"flipper_length_mm\":181}\n{\"bill_depth_mm\":\"tall\"}\n": `line 2, column "bill_depth_mm"`,
	"{\"bill_length_mm\":39,\n":         "line 1 is not JSON",
	"\xff\xff\xff\xff\xff\xff\xff\x7f.": "not an Arrow stream",
}

func TestABadRowEndsAStreamWithItsPlace(t *testing.T) {
	t.Parallel()
	dir, _ := servingDir(t)
	for input, words := range badInputs {
		if got, said, status := piped(t, dir, input, "species.model", "--json"); status != 1 || !strings.Contains(said, words) || strings.Contains(got, "diagnostics") {
			t.Errorf("%q gives status %d and %s%s", input, status, got, said)
		}
	}
	if got, said, status := piped(t, dir, penguinHeader, "species.model"); got != "" || status != 0 {
		t.Errorf("no rows give status %d and %s%s", status, got, said)
	}
}

func TestTheServingPagesShellAndGoRun(t *testing.T) {
	t.Parallel()
	dir, _ := servingDir(t)
	if got := do(t, dir, "sh", "-ec", servingBlocks("sh")[0]); !strings.Contains(got, "log_likelihood") || !strings.Contains(got, `{"prediction":"Adelie",`) {
		t.Errorf("the commands print %.300s", got)
	}
	write(t, dir, "main.go", servingBlocks("go")[0])
	do(t, root, "go", "build", "-o", filepath.Join(dir, "example"), filepath.Join(dir, "main.go"))
	if got := do(t, dir, "./example"); !strings.HasPrefix(got, "Gentoo 0.99") {
		t.Error("the program prints", got)
	}
}
