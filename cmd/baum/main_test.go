package main

import (
	"bytes"
	"encoding/json"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/baum-pipelines/baum/engine"
)

const root = "../.."

var update = flag.Bool("update", false, "rewrite what the tests compare with")

// The test binary doubles as baum, which testscript puts first in PATH.
func TestMain(m *testing.M) { testscript.Main(m, map[string]func(){"baum": main}) }

func TestScripts(t *testing.T) {
	penguins := absolute(t, root, "examples", "penguins", "penguins.csv")
	testscript.Run(t, testscript.Params{
		Dir: filepath.Join(root, "testdata", "scripts"), UpdateScripts: *update,
		Setup: func(env *testscript.Env) error {
			env.Setenv("PENGUINS", penguins)
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"replace": replace, "status": status},
	})
}

// replace FILE OLD NEW edits a file.
func replace(ts *testscript.TestScript, _ bool, arguments []string) {
	text := []byte(ts.ReadFile(arguments[0]))
	if !bytes.Contains(text, []byte(arguments[1])) {
		ts.Fatalf("%s does not hold %q", arguments[0], arguments[1])
	}
	ts.Check(os.WriteFile(ts.MkAbs(arguments[0]), bytes.Replace(text, []byte(arguments[1]), []byte(arguments[2]), 1), 0o666))
}

// status CODE COMMAND... runs a command that must exit so.
func status(ts *testscript.TestScript, _ bool, arguments []string) {
	got := "exit status 0"
	if err := ts.Exec(arguments[1], arguments[2:]...); err != nil {
		got = err.Error()
	}
	if got != "exit status "+arguments[0] {
		ts.Fatalf("got %s", got)
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func absolute(t testing.TB, parts ...string) string {
	t.Helper()
	return must(filepath.Abs(filepath.Join(parts...)))
}

func write(t testing.TB, dir, name, text string) {
	t.Helper()
	if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o666); err != nil {
		t.Fatal(err)
	}
}

func copyOf(t testing.TB, dirs ...string) string {
	t.Helper()
	scratch := t.TempDir()
	for _, dir := range dirs {
		if err := os.CopyFS(filepath.Join(scratch, dir), os.DirFS(filepath.Join(root, dir))); err != nil {
			t.Fatal(err)
		}
	}
	return scratch
}

// A result is what a command with --json gave.
type result struct {
	engine.Report
	exit int
	said string
}

func command(t testing.TB, dir, program string, arguments ...string) *exec.Cmd {
	c := exec.CommandContext(t.Context(), program, arguments...)
	c.Dir, c.Stdout, c.Stderr = dir, new(bytes.Buffer), new(bytes.Buffer)
	return c
}

func resultOf(t testing.TB, c *exec.Cmd) (r result) {
	t.Helper()
	stdout := c.Stdout.(*bytes.Buffer)
	r.exit, r.said = c.ProcessState.ExitCode(), stdout.String()+c.Stderr.(*bytes.Buffer).String()
	if err := json.Unmarshal(stdout.Bytes(), &r.Report); err != nil {
		t.Fatalf("%v gave no JSON: %s", c.Args, r.said)
	}
	return r
}

func attempt(t testing.TB, dir, program string, arguments ...string) result {
	t.Helper()
	c := command(t, dir, program, append(arguments, "--json")...)
	_ = c.Run() // The result has the status.
	return resultOf(t, c)
}

func succeed(t testing.TB, dir, program string, arguments ...string) result {
	t.Helper()
	r := attempt(t, dir, program, arguments...)
	if r.exit != 0 {
		t.Fatalf("%s %v: exit status %d: %s", program, arguments, r.exit, r.said)
	}
	return r
}

func do(t testing.TB, dir, program string, arguments ...string) string {
	t.Helper()
	c := command(t, dir, program, arguments...)
	if err := c.Run(); err != nil {
		t.Fatalf("%s %v: %v\n%s%s", program, arguments, err, c.Stdout, c.Stderr)
	}
	return c.Stdout.(*bytes.Buffer).String()
}

func (r result) digests() map[string]string {
	digests := map[string]string{}
	for _, stage := range r.Stages {
		digests[stage.Address] = stage.Digest
	}
	return digests
}
