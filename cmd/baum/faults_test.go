//go:build unix

package main

import (
	"bytes"
	"maps"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"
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
	took    time.Duration
}

func newBaseline(t *testing.T, arguments ...string) baseline {
	dir, began := experimentDir(t), time.Now()
	b := baseline{succeed(t, dir, "baum", append([]string{"run"}, arguments...)...).digests(), map[string][]byte{}, time.Since(began)}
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

func (b baseline) recovers(t *testing.T, dir string, arguments ...string) {
	t.Helper()
	b.whole(t, dir)
	if r := succeed(t, dir, "baum", append([]string{"run"}, arguments...)...); !maps.Equal(r.digests(), b.digests) {
		t.Fatal("the digests differ:", r.said)
	}
	b.whole(t, dir)
}

func start(t *testing.T, c *exec.Cmd) *exec.Cmd {
	t.Helper()
	if err := c.Start(); err != nil {
		t.Fatal(err)
	}
	return c
}

func TestAKillAtAnyMomentCostsOnlyTime(t *testing.T) {
	t.Parallel()
	b, random := newBaseline(t), rand.New(rand.NewPCG(1, 1))
	for kills := 0; kills < 100; {
		dir := experimentDir(t)
		for range 2 {
			c := start(t, command(t, dir, "baum", "run"))
			time.Sleep(time.Duration(random.Float64() * float64(b.took)))
			_ = c.Process.Kill()
			_ = c.Wait()
			if c.ProcessState.ExitCode() < 0 {
				kills++
			}
			b.whole(t, dir)
		}
		b.recovers(t, dir)
	}
}

func TestADamagedEntryIsMadeAgain(t *testing.T) {
	b, dir := newBaseline(t), experimentDir(t)
	b.recovers(t, dir)
	for i, path := range must(filepath.Glob(filepath.Join(dir, ".baum", "*", "*"))) {
		contents := must(os.ReadFile(path))
		contents[len(contents)*2/3] ^= 1
		if i%2 == 0 {
			contents = contents[:len(contents)/2]
		}
		write(t, "", path, string(contents))
		b.recovers(t, dir)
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

func TestAnInterruptedTrainingResumesToTheSameBits(t *testing.T) {
	t.Parallel()
	long := []string{"--var", "iterations=1500", "--var", "rows=50000"}
	b, dir := newBaseline(t, long...), experimentDir(t)
	c := start(t, command(t, dir, "baum", append([]string{"run", "--json"}, long...)...))
	for len(must(filepath.Glob(filepath.Join(dir, ".baum", "results", "*")))) < 3 {
		time.Sleep(5 * time.Millisecond)
	}
	time.Sleep(200 * time.Millisecond)
	_ = c.Process.Signal(os.Interrupt)
	_ = c.Wait()
	if resultOf(t, c).exit != 130 || resultOf(t, c).Status != "interrupted" {
		t.Fatal(resultOf(t, c).said)
	}
	b.recovers(t, dir, append(long, "--trace", "spans.json")...)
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

func TestACollectorThatNeverAnswersOnlyCausesAWarning(t *testing.T) {
	deaf := must(new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0"))
	defer deaf.Close()
	t.Setenv("OTEL_EXPORTER_OTLP_ENDPOINT", "http://"+deaf.Addr().String())
	if r := succeed(t, experimentDir(t), "baum", "run"); !strings.Contains(r.said, "Telemetry was not all sent") {
		t.Error(r.said)
	}
}
