//go:build linux

package main

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"syscall"
	"testing"
	"time"
)

// timed runs a command, and returns its result, its seconds and its peak memory in MiB.
func timed(b *testing.B, dir, program string, arguments ...string) (r result, seconds, peak float64) {
	c, began := command(b, dir, program, append(arguments, "--json")...), time.Now()
	if err := c.Run(); err != nil {
		b.Fatal(err, resultOf(b, c).said)
	}
	seconds = time.Since(began).Seconds()
	return resultOf(b, c), seconds, float64(c.ProcessState.SysUsage().(*syscall.Rusage).Maxrss) / 1024
}

func BenchmarkValidate(b *testing.B) {
	for b.Loop() {
		succeed(b, root, "baum", "validate", "pipelines/japanese-vowels")
	}
}

// BenchmarkSweep has stages that do next to nothing, so its time is the engine's.
func BenchmarkSweep(b *testing.B) {
	const stages = 10_000
	for b.Loop() {
		dir := b.TempDir()
		write(b, dir, "main.hcl", fmt.Sprintf(`
model "gaussian" "m" {
  for_each = range(%d)
  initialization {
    mean       = [each.value]
    covariance = [[1]]
  }
}
sample "s" {
  for_each = model.m
  model    = model.m[each.key]
  rows     = 1
}
output "rows" { value = sum([for s in sample.s : s.rows]) }`, stages/2))
		for _, cache := range []string{"cold", "warm"} {
			_, seconds, _ := timed(b, dir, "baum", "run")
			b.ReportMetric(1000*seconds/stages, "ms/stage-"+cache)
		}
	}
}

// largeData writes sequences of 32 features, and a pipeline that trains a GMM and an HMM on them.
func largeData(b *testing.B, gigabytes, components, iterations int) string {
	dir, maker := b.TempDir(), b.TempDir()
	write(b, maker, "main.hcl", fmt.Sprintf(`
variable "part" { type = number }
pipeline { seed = var.part }
model "gmm" "m" {
  components = 4
  covariance = "spherical"
  initialization {
    weights     = [0.1, 0.2, 0.3, 0.4]
    means       = [for k in range(4) : [for d in range(32) : (k * d) %% 3]]
    covariances = [1, 2, 3, 4]
  }
}
sample "s" {
  model     = model.m
  sequences = 4096
  length    = 1024
}
export "parquet" "e" {
  data = sample.s
  path = %q
}`, filepath.Join(dir, "rows", "${var.part}.parquet")))
	for part := range gigabytes {
		succeed(b, maker, "baum", "run", "--no-cache", "--var", fmt.Sprint("part=", part))
	}
	write(b, dir, "main.hcl", fmt.Sprintf(`
source "parquet" "rows" {
  path     = "rows"
  features = ["x*"]
  sequence = "sequence"
}
model "gmm" "gmm" {
  components = %d
  covariance = "diagonal"
}
model "gaussian" "frame" { covariance = "diagonal" }
model "hmm" "hmm" {
  states   = 8
  emission = model.frame
}
train "m" {
  for_each = { gmm = model.gmm, hmm = model.hmm }
  model    = each.value
  data     = source.rows
  em {
    max_iterations = %d
    tolerance      = 0
  }
}`, components, iterations))
	return dir
}

func BenchmarkUnchangedPipeline(b *testing.B) {
	dir := largeData(b, 1, 128, 60)
	time.Sleep(3 * time.Second) // A file that has only just changed is always read again.
	for b.Loop() {
		_, first, _ := timed(b, dir, "baum", "run", "--target", "train.m[gmm]")
		_, again, _ := timed(b, dir, "baum", "run", "--target", "train.m[gmm]")
		b.ReportMetric(first, "s/first")
		b.ReportMetric(again, "s/again")
		_ = os.RemoveAll(filepath.Join(dir, ".baum"))
	}
}

func BenchmarkBeyondMemory(b *testing.B) {
	dir := largeData(b, 4, 16, 10)
	for b.Loop() {
		for _, name := range []string{"gmm", "hmm"} {
			run := []string{"run", "--no-cache", "--target", "train.m[" + name + "]", "--memory"}
			inside, fast, _ := timed(b, dir, "baum", append(run, "16GiB")...)
			beyond, slow, peak := timed(b, dir, "baum", append(run, "512MiB")...)
			last := len(inside.Stages) - 1
			if inside.Stages[last].Digest != beyond.Stages[last].Digest {
				b.Fatal("the digests differ")
			}
			b.ReportMetric(slow/fast, "x-run-"+name)
			b.ReportMetric(beyond.Stages[last].Seconds/inside.Stages[last].Seconds, "x-training-"+name)
			b.ReportMetric(peak, "MiB-"+name)
		}
	}
}

func BenchmarkPluginInItsOwnProcess(b *testing.B) {
	dir, source := b.TempDir(), filepath.Join(root, "examples", "plugins", "wald")
	write(b, dir, "main.hcl", string(must(os.ReadFile(filepath.Join(source, "main.hcl")))))
	plugin := build(b, dir, source, "plugin")
	bare := b.TempDir()
	write(b, bare, "main.hcl", regexp.MustCompile(`(?s)plugin "wald" \{.*?\}`).ReplaceAllString(string(must(os.ReadFile(filepath.Join(dir, "main.hcl")))), ""))
	for b.Loop() {
		_, apart, _ := timed(b, dir, "baum", "run", "--no-cache", "--var", "rows=1000000")
		_, within, _ := timed(b, bare, plugin, "run", "--no-cache", "--var", "rows=1000000")
		b.ReportMetric(apart, "s/apart")
		b.ReportMetric(within, "s/compiled-in")
	}
}
