//go:build unix

package main

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/baum-pipelines/baum/engine"
	"github.com/baum-pipelines/baum/engine/cache"
	"github.com/baum-pipelines/baum/plugins/contract"
	"github.com/baum-pipelines/baum/plugins/memory"
	"github.com/baum-pipelines/baum/stages"
)

const experiment = `
variable "rows" { default = 20000 }
variable "iterations" { default = 10 }
model "gmm" "truth" {
  components = 2
  initialization {
    weights     = [0.4, 0.6]
    means       = [[0, 0], [1, 2]]
    covariances = [[[1, 0], [0, 1]], [[2, 1], [1, 2]]]
  }
}
sample "rows" {
  model = model.truth
  rows  = var.rows
}
model "gmm" "m" { components = 5 }
train "m" {
  model = model.m
  data  = sample.rows
  em {
    max_iterations = var.iterations
    tolerance      = 0
    restarts       = 2
  }
}
decode "posterior" "d" {
  model = train.m
  data  = sample.rows
}
export "csv" "d" {
  data = decode.d
  path = "out.csv"
}
`

func experimentDir(t *testing.T) string {
	dir := t.TempDir()
	write(t, dir, "main.hcl", experiment)
	return dir
}

// A baseline is an undisturbed run.
type baseline struct {
	digests map[string]string
	files   map[string][]byte
}

func newBaseline(t *testing.T, arguments ...string) baseline {
	dir := experimentDir(t)
	b := baseline{succeed(t, dir, "baum", append([]string{"run"}, arguments...)...).digests(), map[string][]byte{}}
	for _, name := range []string{"out.csv", "baum.lock"} {
		b.files[name] = must(os.ReadFile(filepath.Join(dir, name)))
	}
	return b
}

// whole fails on a file that is there but is not as it should be.
func (b baseline) whole(t *testing.T, dir string) {
	t.Helper()
	for name, want := range b.files {
		if got, err := os.ReadFile(filepath.Join(dir, name)); err == nil && !bytes.Equal(got, want) {
			t.Fatalf("%s is half written or wrong", name)
		}
	}
}

// recovers runs the pipeline to its end, which must be that of the undisturbed run.
func (b baseline) recovers(t *testing.T, dir string, arguments ...string) result {
	t.Helper()
	b.whole(t, dir)
	r := succeed(t, dir, "baum", append([]string{"run"}, arguments...)...)
	if !maps.Equal(r.digests(), b.digests) {
		t.Fatal("the digests differ:", r.said)
	}
	for name, want := range b.files {
		if got, _ := os.ReadFile(filepath.Join(dir, name)); !bytes.Equal(got, want) {
			t.Fatalf("%s is missing or wrong", name)
		}
	}
	return r
}

func start(t *testing.T, c *exec.Cmd) *exec.Cmd {
	t.Helper()
	if err := c.Start(); err != nil {
		t.Fatal(err)
	}
	return c
}

func matching(parts ...string) []string { return must(filepath.Glob(filepath.Join(parts...))) }

// signalWhen signals a process as soon as something holds, unless it ends first, and waits for its end.
func signalWhen(c *exec.Cmd, signal os.Signal, holds func() bool) {
	ended := make(chan struct{})
	go func() {
		_ = c.Wait()
		close(ended)
	}()
	for !holds() {
		select {
		case <-ended:
			return
		case <-time.After(200 * time.Microsecond):
		}
	}
	_ = c.Process.Signal(signal)
	<-ended
}

func TestAKillAfterAnyStageCostsOnlyTime(t *testing.T) {
	t.Parallel()
	b := newBaseline(t)
	for done := range len(b.digests) {
		dir := experimentDir(t)
		signalWhen(start(t, command(t, dir, "baum", "run")), os.Kill, func() bool { return len(matching(dir, ".baum", "results", "*")) > done })
		b.recovers(t, dir)
	}
}

func TestAKillWithinAWriteLeavesNoPartOfAFile(t *testing.T) {
	t.Parallel()
	b := newBaseline(t)
	for tries, hits := 0, 0; hits < 3; tries++ {
		if tries == 200 {
			t.Fatal("no kill came within a write")
		}
		dir := experimentDir(t)
		begun := func() bool { return len(matching(dir, "*")) > len([]string{"main.hcl", ".baum"}) }
		signalWhen(start(t, command(t, dir, "baum", "run")), os.Kill, begun)
		if begun() && len(matching(dir, "out.csv")) == 0 {
			hits++
		}
		b.recovers(t, dir)
	}
}

func TestADamagedEntryIsMadeAgain(t *testing.T) {
	t.Parallel()
	b, dir := newBaseline(t), experimentDir(t)
	b.recovers(t, dir)
	remade := map[string]int{}
	for _, path := range matching(dir, ".baum", "results", "*") {
		contents := must(os.ReadFile(path))
		contents[bytes.Index(contents, []byte("Address"))+len("Address")+1] ^= 1 // It still decodes, so only the checksum can tell.
		write(t, "", path, string(contents))
		for _, stage := range b.recovers(t, dir).Stages {
			if stage.Status == engine.Ran {
				remade[stage.Address]++
			}
		}
	}
	for address := range b.digests {
		if remade[address] != 1 {
			t.Errorf("%s ran %d times, want once: when its own entry was damaged", address, remade[address])
		}
	}
}

// A limit on the size of files fails a write part of the way through, as a full disk does.
func TestAFullDiskLeavesNothingHalfWritten(t *testing.T) {
	b, dir := newBaseline(t), experimentDir(t)
	r := attempt(t, dir, "sh", "-c", `ulimit -f 1; exec baum run --json`)
	if _, err := os.Stat(filepath.Join(dir, "out.csv")); r.exit != 1 || err == nil || !strings.Contains(r.said, "out.csv cannot be written") || !strings.Contains(r.said, "cache cannot be written") {
		t.Fatal("want a failed export and a warning about the cache:", r.said)
	}
	b.recovers(t, dir)
}

func TestRunsCanShareACache(t *testing.T) {
	b := newBaseline(t)
	for range 5 {
		dir, runs := experimentDir(t), make([]*exec.Cmd, 3)
		var group sync.WaitGroup
		for i := range runs {
			runs[i] = command(t, dir, "baum", "run", "--json")
			group.Go(func() { _ = runs[i].Run() })
		}
		group.Wait()
		for _, c := range runs {
			if r := resultOf(t, c); r.exit != 0 || !maps.Equal(r.digests(), b.digests) {
				t.Fatal(r.said)
			}
		}
		b.recovers(t, dir)
	}
}

// An interrupter interrupts a run in the fifth iteration of its training.
type interrupter struct {
	interrupt func()
	stopped   chan struct{}
}

func (interrupter) Started(*engine.Stage) {}

func (i interrupter) Progressed(_ *engine.Stage, p contract.Progress) {
	if p.Iteration == 5 {
		i.interrupt()
	}
}

func (i interrupter) Finished(stage *engine.Stage) {
	if stage.Address == "train.m" {
		close(i.stopped)
	}
}

func TestAnInterruptEndsARunWithItsStatus(t *testing.T) {
	t.Parallel()
	dir := experimentDir(t)
	c := start(t, command(t, dir, "baum", "run", "--json", "--var", "iterations=1000000"))
	signalWhen(c, os.Interrupt, func() bool { return len(matching(dir, ".baum", "results", "*")) >= 3 })
	if r := resultOf(t, c); r.exit != 130 || r.Status != engine.Interrupted {
		t.Fatal(r.said)
	}
}

func TestAnInterruptedTrainingResumesToTheSameBits(t *testing.T) {
	t.Parallel()
	b, dir := newBaseline(t), experimentDir(t)
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	listener := interrupter{interrupt, make(chan struct{})}
	job, _ := engine.Load(ctx, stages.All(), engine.Options{Path: dir, Store: cache.Dir(filepath.Join(dir, ".baum")), Listener: listener})
	if r := job.Run(ctx); r.Status != engine.Interrupted {
		t.Fatal(r)
	}
	<-listener.stopped
	b.recovers(t, dir, "--trace", "spans.json")
	if !bytes.Contains(must(os.ReadFile(filepath.Join(dir, "spans.json"))), []byte("baum.resumed")) {
		t.Error("the training started again")
	}
	if left := must(filepath.Glob(filepath.Join(dir, ".baum", "checkpoints", "*"))); len(left) > 0 {
		t.Error("checkpoints are left:", left)
	}
}

func TestDataBeyondTheBudgetGivesTheSameBits(t *testing.T) {
	rows, dir := []string{"--var", "rows=200000", "--var", "iterations=2"}, experimentDir(t)
	newBaseline(t, rows...).recovers(t, dir, append(rows, "--memory", "1MiB")...)
	if _, err := os.Stat(filepath.Join(dir, ".baum", "spool")); err != nil {
		t.Error("nothing went to disk")
	}
}

// With no budget every array is spooled, so one that is freed too soon stops the test.
func TestExamplesGiveTheSameBitsWithEveryArrayOnDisk(t *testing.T) {
	defer memory.SetBudget(memory.Budget())
	for _, example := range []string{"cpg-islands", "cross-validation", "penguins", "regimes"} {
		dir := filepath.Join(copyOf(t, "examples/penguins"), "examples", example)
		if example != "penguins" {
			if err := os.CopyFS(dir, os.DirFS(filepath.Join(root, "examples", example))); err != nil {
				t.Fatal(err)
			}
		}
		succeed(t, dir, "baum", "run", "--no-cache")
		memory.SetBudget(0, t.TempDir())
		job, _ := engine.Load(t.Context(), stages.All(), engine.Options{Path: dir, Locked: true})
		if r := job.Run(t.Context()); r.Status != engine.OK {
			t.Error(example, r.Diagnostics)
		}
	}
}

func TestOutputThatCannotBeWrittenFailsTheCommand(t *testing.T) {
	dir := experimentDir(t)
	write(t, dir, "outputs.hcl", `output "rows" { value = var.rows }`)
	readOnly := must(os.Open(os.DevNull))
	defer readOnly.Close()
	for _, line := range []string{"run", "run --json", "output", "plan", "show train.m", "validate", "graph", "docs", "cache", "version", "--help"} {
		c := command(t, dir, "baum", strings.Fields(line)...)
		c.Stdout = readOnly
		if c.Run() == nil || !strings.Contains(fmt.Sprint(c.Stderr), "Error") {
			t.Errorf("baum %s said %q", line, c.Stderr)
		}
	}
}

func TestACollectorThatNeverAnswersOnlyCausesAWarning(t *testing.T) {
	deaf := must(new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0"))
	defer deaf.Close()
	t.Setenv("OTEL_EXPORTER_OTLP_ENDPOINT", "http://"+deaf.Addr().String())
	if r := succeed(t, experimentDir(t), "baum", "run"); !strings.Contains(r.said, "Telemetry was not all sent") {
		t.Error(r.said)
	}
}
